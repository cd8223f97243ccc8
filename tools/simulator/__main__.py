"""Writes a named meeting as a recording, with its true turns as turns.rttm."""

import argparse
from pathlib import Path

from simulator import scenes, turns
from speakercam import rttm
from speakercam.demo import film, voices

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="the evaluation data")
parser.add_argument(
    "scene", help=f"{', '.join(scenes.FILMED)}, or an RTTM file of four people's timings"
)
parser.add_argument("out", type=Path)
parser.add_argument("--seconds", type=float, default=120, help="of an RTTM file")
options = parser.parse_args()
if make := scenes.FILMED.get(options.scene):
    scene = make(options.data)
else:
    scene = scenes.at_table(options.data, turns.from_rttm(Path(options.scene), 0, options.seconds))
film.write_recording(scene, options.out)
truth = (rttm.Segment(scene.seats[k].name, *span) for k, *span in voices.spoken(scene))
(options.out / "turns.rttm").write_text("".join(rttm.lines("audio", truth)))
