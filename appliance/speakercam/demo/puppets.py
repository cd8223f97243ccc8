"""Two public-domain portraits, cut out and given a jaw that moves."""

from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import cast

import cv2
import numpy as np

from speakercam.arrays import Pixels
from speakercam.demo.scene import Portrait

FACE_PX = 120  # every puppet's face height
JAW_STEPS = 8


PORTRAITS = {
    "collins": Portrait(
        Path(str(files("skimage") / "data/astronaut.png")),
        (224, 120, 116),
        (223, 148, 22),
        "225,15 270,25 298,65 296,105 272,135 256,175 295,205 305,238 345,270 360,335 372,430 "
        "24,430 28,330 55,258 112,205 122,175 150,152 185,150 178,125 155,100 156,55 190,32",
    ),
    "hopper": Portrait(
        Path(str(files("matplotlib") / "mpl-data/sample_data/grace_hopper.jpg")),
        (264, 225, 215),
        (262, 279, 40),
        "260,23 300,35 345,62 368,95 371,180 372,235 355,285 330,312 360,335 470,388 500,440 511,599 "
        "8,599 30,430 50,382 180,335 203,312 198,295 165,275 155,215 160,160 160,95 180,65 218,35",
    ),
}


def _open_mouth(pixels: Pixels, mouth: tuple[int, int, int], opening: float) -> Pixels:
    x, y, half = mouth
    rows, columns = np.mgrid[: pixels.shape[0], : pixels.shape[1]].astype(np.float32)
    across, down = (columns - x) / half, (rows - y) / half
    reach = np.maximum(1 - across**2 / (1 + np.clip(down, 0, 2)) ** 2, 0)
    drop = 0.55 * half * opening * reach * np.clip(3 - down, 0, 1) * (down > 0)
    out = cv2.remap(pixels, columns, (rows - drop).astype(np.float32), cv2.INTER_LINEAR)
    out[(down > 0) & (rows - drop < y)] = (25, 20, 55)
    return cast(Pixels, out)


def _wear_mask(pixels: Pixels, face: tuple[int, int, int]) -> None:
    shape = np.array(
        [(-41, 2), (0, -3), (41, 2), (36, 30), (18, 50), (0, 55), (-18, 50), (-36, 30)]
    )
    cv2.fillPoly(
        pixels, [(shape * face[2] / 100 + face[:2]).astype(np.int32)], (225, 200, 160), cv2.LINE_AA
    )
    for down in (12, 23, 34):
        middle, axes = (
            (face[0], face[1] + down * face[2] // 100),
            (face[2] * (42 - down // 2) // 100, 4),
        )
        cv2.ellipse(pixels, middle, axes, 0, 0, 180, (195, 168, 128), 1, cv2.LINE_AA)


@cache
def puppet(who: str | Portrait, masked: bool, jaw_step: int) -> tuple[Pixels, tuple[float, float]]:
    """A BGRA sprite, and where the middle of its face is."""
    portrait = PORTRAITS[who] if isinstance(who, str) else who
    pixels = cast(Pixels, cv2.imread(str(portrait.file)))
    if masked:
        _wear_mask(pixels, portrait.face)
        pixels[190:] = pixels[190:, :, ::-1]  # other clothes
    else:
        pixels = _open_mouth(pixels, portrait.mouth, jaw_step / JAW_STEPS)
    outline = np.array([point.split(",") for point in portrait.outline.split()], np.int32)
    cover = cv2.GaussianBlur(
        cv2.fillPoly(np.zeros(pixels.shape[:2], np.uint8), [outline], (255,)), (5, 5), 0
    )
    scale = FACE_PX / portrait.face[2]
    sprite = np.dstack([pixels, cover])[: outline[:, 1].max()]
    small = cv2.resize(sprite, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return cast(Pixels, small), (portrait.face[0] * scale, portrait.face[1] * scale)
