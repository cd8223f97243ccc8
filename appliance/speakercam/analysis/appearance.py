"""The numbers that an expression is judged from: the shapes of lips and eyes, and a face's lines.

The plain mesh hardly moves its brows or lids. MediaPipe's attention mesh has a small network each
for the lips and the eyes, and the layer from which each places its points is what is used here.
"""

from pathlib import Path
from typing import Any

import cv2
import flatbuffers  # type: ignore[import-untyped]
import numpy as np
from ai_edge_litert.interpreter import Interpreter
from ai_edge_litert.schema_py_generated import ModelT
from flatbuffers import flexbuffers

from speakercam.arrays import Floats, Pixels
from speakercam.model_files import model_file
from speakercam.seeing.runtime import without_banner

# The file's tensors: the picture; the rough mesh and a map of features, both at a quarter of its
# size; the map's patches for the lips and each eye; and their networks' last layers.
PICTURE, ROUGH, MAP, SHRINK = 0, 191, 35, 4
PATCHES, LAYERS, PATCH_PX, PATCH_MARGIN = [199, 200, 201], [673, 675, 679], 16, 1.5
CROP_PX, CROP_SPANS, CELLS, DIRECTIONS = 64, 1.7, 10, 8
FROM_CUT = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP


class _Part:
    """Some of the network. LiteRT lacks the steps that cut the patches, so `_patch` does that."""

    def __init__(self, model: Any, steps: list[Any], inputs: list[int], outputs: list[int]) -> None:
        (graph,), needed = model.subgraphs, set(outputs)
        graph.operators, graph.inputs, graph.outputs = [], inputs, outputs
        for step in reversed(steps):
            if needed.difference(inputs).intersection(step.outputs):
                graph.operators.insert(0, step)
                needed.update(step.inputs)
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), b"TFL3")
        self._interpreter = Interpreter(model_content=bytes(builder.Output()), num_threads=1)
        with without_banner():
            self._interpreter.allocate_tensors()
        self._inputs, self._outputs = inputs, outputs

    def __call__(self, *values: Floats) -> list[Floats]:
        for index, value in zip(self._inputs, values, strict=True):
            self._interpreter.tensor(index)()[0] = value
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index)[0] for index in self._outputs]


def _levelled(left: Floats, right: Floats) -> Floats:
    """The turn that takes the picture's right onto the line between two points."""
    cos, sin = (right - left)[:2] / np.linalg.norm((right - left)[:2])
    return np.array([[cos, -sin], [sin, cos]])


def _patch(features: Floats, points: Floats, part: dict[str, Any]) -> Floats:
    turn = _levelled(points[part["left_rotation_idx"]], points[part["right_rotation_idx"]])
    level = points[part["subset_idxs"], :2] @ turn
    low, high = level.min(0), level.max(0)
    size = PATCH_MARGIN * (high - low)
    place = np.column_stack([turn * size / PATCH_PX, turn @ (low + high - size) / 2])
    fours = np.dsplit(features, features.shape[2] // 4)  # OpenCV is exact only up to four channels
    return np.dstack([cv2.warpAffine(f, place, (PATCH_PX,) * 2, flags=FROM_CUT) for f in fours])


def _lines(picture: Pixels, points: Floats) -> Floats:
    """A histogram of oriented gradients, with the two halves of the face added together."""
    left, right, nose = (points[k].mean(0) for k in ([33, 133], [263, 362], [2, 98, 327]))
    scale = float(CROP_SPANS * np.linalg.norm(points[263] - points[33]) / CROP_PX)
    turn = scale * _levelled(left, right)
    corner = (left + right + 2 * nose)[:2] / 4 - turn.sum(1) * (CROP_PX - 1) / 2
    crop = cv2.warpAffine(
        cv2.GaussianBlur(picture, (0, 0), 0.35 * scale),
        np.column_stack([turn, corner]),
        (CROP_PX, CROP_PX),
        flags=FROM_CUT,
        borderMode=cv2.BORDER_REPLICATE,
    )
    down, across = np.gradient(np.sqrt(crop, dtype=np.float32))
    strength = np.hypot(across, down)
    strength /= cv2.GaussianBlur(strength, (0, 0), 6) + 0.3 * strength.mean() + 1e-3
    way, ways = np.arctan2(down, across) * (DIRECTIONS / 2 / np.pi), range(DIRECTIONS)
    offs = (abs((way - k + DIRECTIONS / 2) % DIRECTIONS - DIRECTIONS / 2) for k in ways)
    planes = (cv2.GaussianBlur(strength * np.maximum(1 - off, 0), (0, 0), 2) for off in offs)
    cells = np.sqrt([cv2.resize(p, (CELLS, CELLS), interpolation=cv2.INTER_AREA) for p in planes])
    mirrored = cells[[DIRECTIONS // 2 - k for k in ways], :, ::-1]
    lines: Floats = (cells + mirrored)[..., : CELLS // 2].ravel()
    return lines


class Appearance:
    def __init__(self) -> None:
        model = ModelT.InitFromPackedBuf(Path(model_file("face_attention.tflite")).read_bytes(), 0)
        steps, kinds = model.subgraphs[0].operators, model.operatorCodes
        self._parts = [
            flexbuffers.Loads(bytes(step.customOptions))
            for step in steps
            if kinds[step.opcodeIndex].customCode == b"Landmarks2TransformMatrix"
        ]
        model.operatorCodes = [kinds[0] if kind.customCode else kind for kind in kinds]
        self._whole = _Part(model, steps, [PICTURE], [ROUGH, MAP])
        self._close = _Part(model, steps, PATCHES, LAYERS)

    def __call__(self, picture: Pixels) -> Floats:
        """Takes the picture that the plain mesh was read from. Its colour is ignored."""
        grey: Any = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
        points, features = self._whole(grey[..., None] * np.float32(1 / 255))
        layers = self._close(*(_patch(features, points, part) for part in self._parts))
        return np.concatenate([np.ravel(layers), _lines(grey, SHRINK * points)])
