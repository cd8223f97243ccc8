"""Label, train, convert and evaluate. Run it again after an interruption and it goes on."""

import argparse
import hashlib
import json
import logging
import os
import pickle
from pathlib import Path

import numpy as np
import torch
from torch import nn

from recipe import convert, detector, evaluate, face_net, far_mesh, start, teachers, widen
from recipe.augment import Scenes
from recipe.photos import Photo, read_folder
from recipe.yolox import Yolox
from speakercam.model_files import model_file
from speakercam.seeing.mesh import FAR_SIGHTED

INPUT_PX = (512, 288)
STEPS = {"face": 2500, "mesh": 1200, "nano": 2500, "tiny": 6000}
CALIBRATION_PICTURES = 32


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("make models RECIPE='...'", description=__doc__)
    add = parser.add_argument
    add(
        "--data",
        type=Path,
        default=os.environ.get("SPEAKERCAM_DATA"),
        help="has photos/ and weights/",
    )
    add(
        "--hold-out",
        type=Path,
        required=True,
        help="photos to keep for testing, one folder/file a line",
    )
    add(
        "--photos", type=Path, action="append", default=[], help="a further folder with labels.json"
    )
    add("--without", action="append", default=[], metavar="NAME", help="a collection to leave out")
    add("--effort", type=float, default=1.0, help="multiplies the training steps")
    add("--seed", type=int, default=1)
    add("--work", type=Path, default=Path("build/models"), help="for checkpoints")
    add("--out", type=Path, default=Path("models"))
    options = parser.parse_args()
    if options.data is None:
        parser.error("set SPEAKERCAM_DATA, or give --data")
    found = sorted(path.parent for path in options.data.glob("photos/*/labels.json"))
    options.folders = [f for f in found + options.photos if f.name not in options.without]
    for path in (options.hold_out, *(f / "labels.json" for f in options.folders)):
        if not path.is_file():
            parser.error(f"{path} is missing")
    return options


def _work_folder(options: argparse.Namespace) -> Path:
    """Named for its inputs, so that new photos or a new seed never resume from old checkpoints."""
    digest = hashlib.sha256(f"{options.seed} {options.effort} {options.folders}".encode())
    for path in (options.hold_out, *(f / "labels.json" for f in options.folders)):
        digest.update(path.read_bytes())
    folder = options.work / digest.hexdigest()[:12]
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _keep(path: Path, data: bytes) -> None:
    path.with_suffix(".part").write_bytes(data)
    path.with_suffix(".part").replace(path)


class Recipe:
    def __init__(self, options: argparse.Namespace) -> None:
        self._options, self._work, self._seed = options, _work_folder(options), options.seed
        self._steps = {name: max(round(n * options.effort), 1) for name, n in STEPS.items()}
        self._photos = self._labelled()
        self._train = [p for p in self._photos if p.split == "train"]

    def _coco_nano(self) -> Yolox:
        torch.manual_seed(self._seed)
        return start.nano_from_onnx(self._options.data / "weights/yolox_nano.onnx")

    def _labelled(self) -> list[Photo]:
        cache = self._work / "photos.pickle"
        if not cache.exists():
            hold_out = set(self._options.hold_out.read_text("utf-8-sig").splitlines())
            photos = [p for f in self._options.folders for p in read_folder(f, hold_out)]
            teachers.label(photos, self._coco_nano())
            _keep(cache, pickle.dumps(photos))
        return pickle.loads(cache.read_bytes())

    def _schedule(self, name: str) -> tuple[list[Photo], int, int, Path]:
        return self._train, self._steps[name], self._seed, self._work / f"{name}.pt"

    def _ship(self, name: str, model: nn.Module, pictures: np.ndarray) -> None:
        made = self._work / f"{name}.tflite"
        if not made.exists():
            _keep(
                self._work / f"{name}_float.tflite",
                float_file := convert.to_float_file(model, pictures[:1]),
            )
            _keep(made, convert.to_int8_file(float_file, pictures))
        self._publish(made.name, made.read_bytes())

    def _publish(self, name: str, file: bytes) -> None:
        self._options.out.mkdir(parents=True, exist_ok=True)
        for target in (self._options.out / name, Path(model_file(name))):
            _keep(target, file)

    def _tiny(self, nano: Yolox) -> Yolox:
        if tiny := start.official_tiny(self._options.work / "yolox_tiny.pth"):
            detector.fine_tune(tiny, *self._schedule("tiny")[:3], self._work / "official_tiny.pt")
            return tiny
        resuming = (self._work / "tiny.pt").exists()
        tiny = Yolox("tiny") if resuming else widen.widen(nano, self._train, self._seed)
        widen.distil(tiny, nano, *self._schedule("tiny"))
        return tiny

    def run(self) -> None:
        self._publish(FAR_SIGHTED, far_mesh.train(*self._schedule("mesh")))
        checker = face_net.FaceNet(self._coco_nano())
        face_net.train(checker, *self._schedule("face"))
        self._ship(
            "face_check", checker, face_net.calibration_crops(self._train, np.random.default_rng(0))
        )
        scenes, rng = Scenes(self._train, INPUT_PX), np.random.default_rng(0)
        pictures = detector.draw_batch(scenes, rng, CALIBRATION_PICTURES)[0].numpy()
        nano = self._coco_nano()
        detector.fine_tune(nano, *self._schedule("nano"))
        self._ship("yolox_nano", nano, pictures)
        self._ship("yolox_tiny", self._tiny(nano), pictures)
        unseen = [p for p in self._photos if p.split != "train"]
        for variant in ("nano", "tiny"):
            files = {"float": f"yolox_{variant}_float.tflite", "int8": f"yolox_{variant}.tflite"}
            ap50 = {
                kind: evaluate.person_ap50(self._work / name, unseen)
                for kind, name in files.items()
            }
            print(
                json.dumps(
                    {"model": variant, "ap50": ap50, **evaluate.faces_by_group(variant, unseen)}
                )
            )


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("recipe").setLevel(logging.INFO)
    Recipe(_options()).run()
