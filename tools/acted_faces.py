"""Makes a real portrait act an expression: its mesh is moved, and the picture goes with it.

The actions follow the Facial Action Coding System, and their sizes are estimates. Places are right,
down and away from between the eyes, in spans of the eyes (about 9 cm).
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial import Delaunay

from speakercam.analysis.pose import Face, axes_of
from speakercam.frame import Frame
from speakercam.jit import kernel

SIDE_PX, SPAN_PX, ORIGIN_PX = 144, 54, np.array([72, 56])
ROWS, COLUMNS = np.mgrid[:SIDE_PX, :SIDE_PX].astype(np.float32) + 0.5
RIM = np.array([[1.9 * np.cos(a), 0.3 + 2.1 * np.sin(a)] for a in np.arange(20) * np.pi / 10])
# Mesh points along the upper and the lower edge of each opening
MOUTH = (
    [78, 191, 80, 81, 82, 13, 312, 311, 310, 415, 308],
    [78, 95, 88, 178, 87, 14, 317, 402, 318, 324, 308],
)
EYES = (
    ([33, 246, 161, 160, 159, 158, 157, 173, 133], [33, 7, 163, 144, 145, 153, 154, 155, 133]),
    ([263, 466, 388, 387, 386, 385, 384, 398, 362], [263, 249, 390, 373, 374, 380, 381, 382, 362]),
)
PARTS_LIPS = {"speak", "drop jaw", "sneer"}
# Each expression's forms: how common each is, and the chance of each action in it
FORMS = {
    "neutral": [(0.6, {"squint": 0.2}), (0.25, {"speak": 1}), (0.15, {"droop": 1})],
    "happy": [(1, {"squint": 0.3, "drop jaw": 0.15, "raise brows": 0.15})],
    "angry": [
        (0.35, {"frown": 1, "squint": 0.6, "press": 0.6, "corners down": 0.4, "stare": 0.1}),
        (0.3, {"frown": 1, "squint": 0.6, "speak": 1, "sneer": 0.4, "pucker": 0.2}),
        (0.35, {"frown": 0.85, "squint": 0.7, "sneer": 1, "drop jaw": 0.6, "stretch": 0.5}),
    ],
    "sad": [
        (0.5, {"worry": 1, "droop": 0.5, "corners down": 0.8, "press": 0.4, "speak": 0.15}),
        (0.35, {"droop": 1, "corners down": 0.9, "press": 0.4, "worry": 0.3, "frown": 0.15}),
        (0.15, {"corners down": 1, "press": 0.8}),
    ],
    "surprised": [
        (0.6, {"raise brows": 0.9, "stare": 0.7, "drop jaw": 1, "pucker": 0.4}),
        (0.4, {"raise brows": 1, "stare": 0.8, "speak": 0.5, "pucker": 0.2}),
    ],
}
Rng = np.random.Generator
Acts = defaultdict[str, float]  # the strength of each action


class Portrait(NamedTuple):
    picture: np.ndarray  # grey
    shape: np.ndarray  # the mesh, in the face's own axes
    axes: np.ndarray

    @classmethod
    def of(cls, frame: Frame, face: Face) -> "Portrait":
        origin, axes = face.points[[33, 133, 263, 362]].mean(0), axes_of(face.points)
        span_px = np.linalg.norm(face.points[263] - face.points[33])
        scale = span_px / SPAN_PX
        place = np.column_stack([np.eye(2) * scale, origin[:2] - scale * ORIGIN_PX])
        picture = frame.sample(0, place, (SIDE_PX, SIDE_PX))
        return cls(picture, (face.points - origin) / span_px @ axes.T, axes)


def _actions(mean: np.ndarray) -> dict[str, np.ndarray]:
    """How each moves the mesh at full strength. `mean` is a face with its lips apart."""
    x, y, _ = mean.T

    def move(point, wide, tall, outward, down, share=1.0):
        """The skin round a point, and round its twin on the other side."""
        share = share * np.exp(-(((abs(x) - abs(x[point])) / wide) ** 2))
        share *= np.exp(-(((y - y[point]) / tall) ** 2))
        return np.column_stack([share * outward * np.tanh(x / 0.12), share * down, 0 * x])

    def under(upper, lower, blend):
        line = np.interp(-abs(x), x[upper], (y[upper] + y[lower]) / 2)
        return 0.5 + 0.5 * np.tanh((y - line) / (0.002 + blend))

    jaw = under(*MOUTH, 0.9 * np.maximum(abs(x) - 0.55 * abs(x[78]), 0))
    cheek, brow = under(*EYES[0], 0), np.clip((-y - 0.03) / 0.12, 0, 1)
    arch = np.maximum(1 - ((2 * abs(x) + x[33] + x[133]) / (x[33] - x[133])) ** 2, 0)
    lid = move(159, 9, 0.09, 0, 1, arch * (1 - cheek))
    return {
        "frown": move(55, 0.3, 0.22, -0.035, 0.075, brow),
        "worry": move(107, 0.17, 0.25, -0.03, -0.07, brow) + move(70, 0.15, 0.2, 0, 0.025, brow),
        "raise brows": move(105, 0.45, 0.28, 0.005, -0.095, brow),
        "stare": move(145, 9, 0.06, 0, 0.008, arch * cheek) - 0.035 * lid,
        "droop": 0.055 * lid,
        "squint": move(145, 9, 0.2, 0, -0.022, np.sqrt(arch) * cheek) + 0.012 * lid,
        "sneer": move(39, 0.2, 0.25, 0.01, -0.055, 1 - jaw) + move(17, 0.25, 0.15, 0, 0.03, jaw),
        "corners down": move(57, 0.17, 0.2, 0, 0.05) + move(17, 0.16, 0.25, 0, -0.02),
        "press": move(0, 0.3, 0.07, 0, 0.015, 1 - jaw) + move(17, 0.3, 0.1, 0, -0.035, jaw),
        "stretch": move(61, 0.2, 0.2, 0.05, 0.03),
        "pucker": move(61, 0.25, 0.22, -0.06, 0),
        "drop jaw": move(17, 0.7, 9, -0.02, 0.17, jaw),
        "speak": move(17, 0.6, 9, 0, 0.06, jaw) + move(0, 0.25, 0.12, 0, -0.012, 1 - jaw),
    }


def _pixels(places: np.ndarray) -> np.ndarray:
    return places[..., :2] * SPAN_PX + ORIGIN_PX


def _gap(shape: np.ndarray) -> float:
    return shape[14, 1] - shape[13, 1]


def _blurred(picture: np.ndarray, by_px: float) -> np.ndarray:
    return cv2.GaussianBlur(picture, (0, 0), by_px)


def _drawn(lines: Sequence[np.ndarray], blur_px: float, filled: bool = False) -> np.ndarray:
    """From 0 to 1."""
    ink = np.zeros((SIDE_PX, SIDE_PX), np.uint8)
    sixteenths = [np.int32(16 * _pixels(line) - 8) for line in lines]
    if filled:
        cv2.fillPoly(ink, sixteenths, 255, cv2.LINE_8, 4)
    else:
        cv2.polylines(ink, sixteenths, False, 255, 1, cv2.LINE_AA, 4)
    return _blurred(ink / np.float32(255), blur_px)


@kernel
def _raster(triangles: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Spreads the three values at each corner over a picture. The last is depth: nearest wins."""
    out = np.full((3, SIDE_PX, SIDE_PX), 9, np.float32)
    for n in range(len(triangles)):
        (ax, ay), (bx, by), (cx, cy) = triangles[n, 0], triangles[n, 1], triangles[n, 2]
        area, at = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay), values[n]
        if abs(area) < 1e-6:
            continue
        for y in range(max(int(min(ay, by, cy)), 0), min(int(max(ay, by, cy)) + 1, SIDE_PX)):
            for x in range(max(int(min(ax, bx, cx)), 0), min(int(max(ax, bx, cx)) + 1, SIDE_PX)):
                b = ((x + 0.5 - ax) * (cy - ay) - (cx - ax) * (y + 0.5 - ay)) / area
                c = ((bx - ax) * (y + 0.5 - ay) - (x + 0.5 - ax) * (by - ay)) / area
                a, depth = 1 - b - c, out[2, y, x]
                if min(a, b, c) > -1e-9 and a * at[0, 2] + b * at[1, 2] + c * at[2, 2] < depth:
                    for k in range(3):
                        out[k, y, x] = a * at[0, k] + b * at[1, k] + c * at[2, k]
    return out


def _crease(rng: Rng, picture: np.ndarray, p: np.ndarray, acts: Acts) -> None:
    """Every face gets a few faint lines, so that a drawn one gives nothing away."""
    brow, hair = p[[63, 105, 66, 9, 296, 334, 293]], p[[54, 103, 67, 10, 297, 332, 284]]
    heights = np.arange(rng.uniform(0.3, 0.5), 1.2, rng.uniform(0.22, 0.35))
    forehead, middle = [brow + k * (hair - brow) for k in heights], p[[8, 9]]
    furrows = [
        middle + rng.uniform(0.25, 0.6) * (p[side] - middle) + [[0, 0.03, 0], [0, -0.06, 0]]
        for side in ([55, 107], [285, 336])
    ]
    chin = [p[[61, 43, 202]], p[[291, 273, 422]], p[[182, 83, 18, 313, 406]]]
    for lines, strength in (
        (forehead, acts["raise brows"]),
        ([line[2:5] for line in forehead], 0.7 * acts["worry"]),
        (furrows, 1.5 * acts["frown"] + 0.7 * acts["worry"]),
        ([p[[193, 168, 417]]], 0.6 * acts["frown"] + 0.5 * acts["sneer"]),
        ([p[[209, 203, 206, 216]], p[[429, 423, 426, 436]]], acts["sneer"] + 0.4 * acts["squint"]),
        (chin, 0.8 * acts["corners down"]),
    ):
        ink = _drawn([line + rng.normal(0, 0.008, line.shape) for line in lines], 0.5)
        wide_px = rng.uniform(0.6, 1.3)
        deep = 0.65 * wide_px * (strength * rng.uniform(0.2, 1.1) + rng.exponential(0.08))
        picture *= np.exp(deep * (0.7 * _blurred(ink, 2.5 * wide_px) - _blurred(ink, wide_px)))
    sockets = [p[[226, 225, 223, 221, 189, 243]], p[[446, 445, 443, 441, 413, 463]]]
    lit = rng.uniform(0, 0.3) * (acts["raise brows"] + 0.5 * acts["droop"] - acts["frown"])
    picture *= np.exp(_drawn(sockets, 2, filled=True) * (lit - rng.exponential(0.15)))


def _paint_eyes(rng: Rng, picture: np.ndarray, p: np.ndarray, skin: float) -> None:
    """A stretched eye shows no more white."""
    gaze_px = rng.normal((0, -1), (1.2, 0.3))
    white, dark = skin * rng.uniform((0.75, 0.1), (1.2, 0.4))
    for upper, lower in EYES:
        x, y = _pixels(p[[upper[0], upper[-1]]].mean(0)) + gaze_px
        iris = np.clip(0.072 * SPAN_PX - np.hypot(COLUMNS - x, ROWS - y), 0, 1)
        cover = rng.uniform(0.5, 0.9) * _drawn([p[upper + lower[::-1]]], 0.7, filled=True) ** 2
        picture += cover * (white + iris * (dark - white) - picture)


def _paint_mouth(rng: Rng, picture: np.ndarray, p: np.ndarray, skin: float, bared: float) -> None:
    (x, y), gap = _pixels(p[13]), _gap(p)
    upper = min(rng.uniform(-0.02, 0.04) + 0.05 * bared, gap - 0.01)
    lower = gap - rng.uniform(-0.04, 0.02) - 0.03 * bared
    teeth = np.maximum(y + upper * SPAN_PX - ROWS, 0.7 * (ROWS - y - lower * SPAN_PX)).clip(0, 1)
    teeth *= (gap > 0.025) * np.exp(-(((COLUMNS - x) / SPAN_PX / 0.22) ** 2))
    inside = skin * (rng.uniform(0.08, 0.4) + teeth * rng.uniform(0.5, 1))
    picture += _drawn([p[MOUTH[0] + MOUTH[1][::-1]]], 0.6, filled=True) * (inside - picture)


def _photographed(rng: Rng, picture: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """Lit from any side, at any size, with noise."""
    down, across = np.tanh(np.gradient(_blurred(np.minimum(depth, 0.4), 2) * SPAN_PX))
    picture = picture * np.exp(rng.normal(0, 0.35) * across - rng.normal(0.2, 0.35) * down)
    picture *= 200 / max(np.percentile(picture[40:110:2, 45:100:2], 97), 1)
    side = min(int(rng.uniform(0.4, 1.3) * SIDE_PX), SIDE_PX)
    small = cv2.resize(picture, (side, side), interpolation=cv2.INTER_AREA)
    small += rng.standard_normal(small.shape, np.float32) * rng.uniform(0, 4)
    whole = cv2.resize(small, (SIDE_PX, SIDE_PX), interpolation=cv2.INTER_CUBIC)
    return whole.clip(0, 255).astype(np.uint8)


class Troupe:
    def __init__(self, plain: Sequence[Portrait], smiling: Sequence[Portrait]) -> None:
        """Learns what a smile is from the same people with and without one."""
        self._plain, smiles = (np.mean([p.shape for p in group], 0) for group in (plain, smiling))
        self._smile = smiles - self._plain
        mean = self._plain + 0.8 * self._smile
        self._actions = _actions(mean)
        self._triangles = Delaunay(np.vstack([mean[:, :2], RIM])).simplices

    def smile_of(self, portrait: Portrait) -> float:
        """0 for the mean plain face, and 1 for the mean smile."""
        own, usual = (
            s[291, 0] - s[61, 0] + s[[13, 14], 1].sum() - s[[61, 291], 1].sum()
            for s in (portrait.shape - self._plain, self._smile)
        )
        return own / usual

    def act(self, rng: Rng, portrait: Portrait, expression: str) -> tuple[np.ndarray, np.ndarray]:
        """A grey picture, and where the mesh's points went in it."""
        shares, forms = zip(*FORMS[expression], strict=True)
        chances = forms[rng.choice(len(forms), p=shares)]
        acts = {name: rng.uniform(0.3, 1.2) for name, p in chances.items() if rng.random() < p}
        shape, own_mouth = self._shaped(rng, portrait, expression == "happy", acts)
        acts = defaultdict(float, acts)
        turn = cv2.Rodrigues(np.radians(rng.normal(0, (9, 16, 3))))[0]
        points = (shape - (0, 0, 0.15)) @ portrait.axes @ turn + 0.15 * portrait.axes[2]
        picture, depth = self._warped(portrait, points)
        _crease(rng, picture, points, acts)
        x, y = np.int32(_pixels(points[[50, 280, 6, 205, 425, 151, 4]])).clip(0, SIDE_PX - 1).T
        skin = float(np.median(picture[y, x]))
        if acts["stare"] or rng.random() < 0.2:
            _paint_eyes(rng, picture, points, skin)
        if not own_mouth:
            _paint_mouth(rng, picture, points, skin, acts["sneer"] + (expression == "happy"))
        return _photographed(rng, picture, depth), _pixels(points)

    def _shaped(
        self, rng: Rng, portrait: Portrait, happy: bool, acts: dict[str, float]
    ) -> tuple[np.ndarray, bool]:
        """The new shape, and whether the portrait's own teeth, or closed lips, will do for it."""
        smile, shape = self.smile_of(portrait), portrait.shape.copy()
        as_it_is = smile > 0.9 if happy else smile < 0.5 and _gap(shape) < 0.025
        as_it_is &= not PARTS_LIPS & acts.keys()
        if not as_it_is:
            least, most = max(1, 0.7 * smile), max(1.8, smile + 0.2)
            wanted = rng.uniform(least, most) if happy else rng.normal(0, 0.25)
            shape += (wanted - smile) * self._smile
            if not happy or rng.random() < 0.4:  # close the lips
                shape -= self._actions["speak"] * _gap(shape) / _gap(self._actions["speak"])
                shape[MOUTH[0]] = shape[MOUTH[1]] = (shape[MOUTH[0]] + shape[MOUTH[1]]) / 2
        side = 1 + rng.normal(0, 0.35) * shape[:, :1]  # no face is even
        for name, moves in self._actions.items():
            stray = 0 if name in PARTS_LIPS else rng.normal(0, 0.13)
            shape += (acts.get(name, 0) * side + stray) * moves
        own_mouth = as_it_is or 0.04 < _gap(shape) < 1.2 * _gap(portrait.shape)
        return shape * rng.normal(1, 0.03, 3), own_mouth

    def _warped(self, portrait: Portrait, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The picture, with each triangle taken to its new place, and its depth."""
        was, now = (np.vstack([p[:, :2], RIM]) for p in (portrait.shape @ portrait.axes, points))
        depths = np.r_[points[:, 2], np.full(len(RIM), points[:, 2].max())]
        values = np.column_stack([_pixels(was) - 0.5, depths])
        x, y, depth = _raster(_pixels(now)[self._triangles], values[self._triangles])
        picture = cv2.remap(portrait.picture, x, y, cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE)
        return picture.astype(np.float32), depth
