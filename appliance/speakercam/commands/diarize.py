"""speakercam diarize"""

import sys
from argparse import Namespace
from contextlib import ExitStack

import numpy as np

from speakercam import rttm
from speakercam.commands.locate import array_settings, hear_file
from speakercam.fusion.diarizer import diarize
from speakercam.hearing.shape import ArrayShape
from speakercam.output_file import refuse_clashes, replacing
from speakercam.settings.methods import FusionSettings, HearingSettings


def run(options: Namespace) -> None:
    beside = options.audio.with_name("rig.yaml")
    config = options.config or (beside if beside.is_file() else None)
    # The network that judges turns knows the default locator's votes and no other's.
    defaults = {"hearing": HearingSettings(), "fusion": FusionSettings()}
    settings = array_settings(config, options.set).model_copy(update=defaults)
    with ExitStack() as files:
        out = sys.stdout
        if options.out:
            refuse_clashes([options.out], [options.audio, config or options.audio])
            out = files.enter_context(files.enter_context(replacing(options.out)).open("w"))
        array = ArrayShape(np.array(settings.mics_in_room_m))
        segments = diarize(hear_file(options.audio, settings), array)
        out.writelines(rttm.lines(options.audio.stem, segments))
