"""Shows that this installation works: every model loads, and the built-in clip's talker is found."""

import sys
from pathlib import Path

from ai_edge_litert.interpreter import Interpreter
from numba.core import event

from speakercam.devices.jpeg import Encoder
from speakercam.errors import DeviceError
from speakercam.gadget.configfs import MOST_FRAME_BYTES
from speakercam.model_files import model_file
from speakercam.picture.compose import outgoing
from speakercam.recording.folder import Recording
from speakercam.replay import replay

CLIP = Path(sys.prefix, "clip")
RUN_IN_PARTS = "face_attention.tflite"  # LiteRT lacks some of its steps; only `analyze` uses it


def load_models() -> list[Path]:
    models = sorted(m for m in Path(model_file("")).glob("*.tflite") if m.name != RUN_IN_PARTS)
    for model in models:
        try:
            Interpreter(str(model), num_threads=1).allocate_tensors()
        except (ValueError, RuntimeError) as error:
            raise DeviceError(f"the model {model.name} does not load") from error
    return models


def check(clip: Path = CLIP) -> str:
    models = load_models()
    frames = speaking = 0
    with event.install_recorder("numba:compile") as compiling, Recording(clip) as recording:
        for moment, _ in replay(recording):
            frames, speaking = frames + 1, speaking + bool(moment.floor.turns)
        settings = recording.settings
        Encoder()(outgoing(moment, settings.picture.size, settings), MOST_FRAME_BYTES)
    if speaking < frames / 4:
        raise DeviceError(f"the built-in clip's talker was found in {speaking} of {frames} frames")
    compiled = sum(happening.is_start for _, happening in compiling.buffer)
    return (
        f"{len(models)} models load, the talker is found in {speaking} of {frames} frames, "
        f"and {compiled} functions were compiled"
    )
