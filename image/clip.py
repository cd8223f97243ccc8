"""Writes the built-in clip: one made-up person, who speaks. usage: clip.py FOLDER"""

import sys
from pathlib import Path

from speakercam.demo.film import write_recording
from speakercam.demo.scene import Line, Scene, Seat

SCENE = Scene(
    seats=(Seat("talker", 100, 1.4, "collins", "en-us+f3"),),
    lines=(Line(0, 0.3, "Good morning everyone, shall we begin?"),),
    seconds=3,
    size=(640, 360),
    fps=15,
)

write_recording(SCENE, Path(sys.argv[1]))
