"""What is known about arrays and boards, as data: firmware/arrays and firmware/boards."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml

from speakercam.settings.schema import ArraySettings
from speakercam.settings.section import Section

PROFILES = Path(__file__).parents[1] / "profiles"
BOARD_MODEL = Path("/proc/device-tree/model")


class Capture(Section):
    channels: int
    rate_hz: int


class ArrayProfile(Section):
    name: str
    capture: Capture
    usb_id: str | None = None
    card_id: str | None = None
    array: ArraySettings = ArraySettings()
    rotates: bool = False  # its driver may start with the channels shifted round
    raw_firmware: str | None = None  # what to install if the raw channels are missing


def _read(kind: str) -> list[Any]:
    return [yaml.safe_load(path.read_bytes()) for path in sorted((PROFILES / kind).glob("*.yaml"))]


@cache
def array_profiles() -> list[ArrayProfile]:
    return [ArrayProfile.model_validate(tree) for tree in _read("arrays")]


def board_defaults(model: str | None = None) -> dict[str, Any]:
    """The settings that suit this board, which the owner's own override."""
    if model is None:
        model = BOARD_MODEL.read_text() if BOARD_MODEL.exists() else ""
    boards = (b["settings"] for b in _read("boards") if any(name in model for name in b["models"]))
    return next(boards, {})
