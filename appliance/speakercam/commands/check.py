"""speakercam check"""

import logging
from argparse import Namespace

from speakercam.settings.faults import doubts
from speakercam.settings.load import dump, load


def run(options: Namespace) -> None:
    settings = load(options.rig, options.set)
    print(dump(settings, everything=True), end="")
    for doubt in doubts(settings):
        logging.warning("%s", doubt)
