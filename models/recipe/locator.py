"""Trains SI-GCC-CNN or SI-CNN for an array in simulated rooms, or fine-tunes on collected sound."""

import argparse
import hashlib
import json
import logging
import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from recipe import convert, rooms
from recipe.fit import fit
from speakercam.angles import turn_deg
from speakercam.errors import BadInput
from speakercam.hearing.cnn import directions
from speakercam.hearing.frames import HOP, STEP, spectra_of
from speakercam.hearing.intensity import CHANNELS, DIRECTIONS, Features
from speakercam.hearing.onsets import Onsets
from speakercam.model_files import model_file
from speakercam.output_file import replacing
from speakercam.recording.collection import Collection
from speakercam.seeing.runtime import Network
from speakercam.settings.load import load
from speakercam.settings.section import WORD

MODELS = Path(__file__).parents[1]
WIDTH, BATCH, STEPS, TUNING_STEPS, CLIPS_PER_SEAT = 32, 64, 5000, 400, 3
FIRST_STEP, EVERY_STEPS = 9, 3  # a clip's pictures, from 0.25 s after its talker starts
KEPT_BACK = 10  # the last tenth of the simulated rooms, or every tenth collected direction


class LocatorNet(nn.Module):
    """Convolutions round the circle of azimuths, ending in one logit per direction."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        shapes = [(channels, 5, 1), (WIDTH, 5, 2), (WIDTH, 7, 1), (WIDTH, 5, 1)]
        self.layers = nn.ModuleList(nn.Conv2d(c, WIDTH, (1, k), (1, s)) for c, k, s in shapes)
        self.direction_preds = nn.Conv2d(WIDTH, 1, 1)

    def forward(self, pictures: Tensor) -> Tensor:
        x = pictures.permute(0, 3, 1, 2)
        for layer in self.layers:
            x = F.silu(layer(x))
        return self.direction_preds(x).flatten(1)


def examples(clips: Iterable[rooms.Clip]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pictures as the product makes them, their azimuths, and the number of each one's clip."""
    rows, array_m = [], None
    for number, (mics_m, clip, azimuth_deg) in enumerate(clips):
        if mics_m is not array_m:
            array_m, features = mics_m, Features(mics_m, "si-gcc-cnn")
        sound, onsets = np.pad(clip.T.astype(np.float32), ((0, 0), (HOP, 0))), Onsets()
        features.forget()
        for step in range(len(clip) // STEP):
            spectra = spectra_of(sound[:, step * STEP : HOP + (step + 1) * STEP])
            features.add(spectra, onsets(spectra)[1])
            if step >= FIRST_STEP and step % EVERY_STEPS == 0:
                rows.append((features.picture(), azimuth_deg, number))
    return tuple(np.array(column) for column in zip(*rows, strict=True))


def train(model: LocatorNet, pictures, azimuths_deg, rate, steps, seed, checkpoint) -> None:
    # Shared between the two nearest directions, so that the output also tells where between them.
    off = (azimuths_deg[:, None] * DIRECTIONS / 360 - np.arange(DIRECTIONS) + 1) % DIRECTIONS - 1
    truth = torch.from_numpy(np.maximum(1 - np.abs(off), 0).astype(np.float32))

    def losses(rng: np.random.Generator) -> dict[str, Tensor]:
        chosen = rng.integers(len(pictures), size=BATCH)
        batch, wanted = torch.from_numpy(pictures[chosen]), truth[chosen]
        return {"direction": F.cross_entropy(model(batch), wanted, label_smoothing=0.01)}

    fit(model, losses, lambda _: rate, steps, seed, checkpoint)


def _within_5_deg(logits: np.ndarray, azimuths_deg: np.ndarray) -> float:
    found_deg = np.array([directions(row)[0][0] for row in logits])
    return round(float((np.abs(turn_deg(found_deg - azimuths_deg, 0)) <= 5).mean()), 3)


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("make locator RECIPE='...'", description=__doc__)
    add, data = parser.add_argument, os.environ.get("SPEAKERCAM_DATA")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--rig", type=Path, help="settings with array.mics_m; default: 20 cm cross")
    source.add_argument("--collected", type=Path, help="a folder from `speakercam collect`")
    add("--name", default="", help="what hearing.trained_for will call it")
    add("--method", nargs="+", choices=CHANNELS, default=["si-gcc-cnn"])
    add(
        "--speech", type=Path, default=data and Path(data, "audio/speech"), help="FLAC or WAV files"
    )
    add("--seed", type=int, default=1)
    add("--work", type=Path, default=Path("build/models"), help="for checkpoints")
    add("--out", type=Path, default=MODELS)
    options = parser.parse_args()
    if (options.rig or options.collected or options.name) and not re.match(WORD, options.name):
        parser.error("give --name, of up to 24 letters, digits, - and _")
    if not options.collected and not options.speech:
        parser.error("give --speech FOLDER, or set SPEAKERCAM_DATA")
    return options


def _material(options: argparse.Namespace) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pictures, azimuths, and which of them are kept back for testing."""
    if options.collected:
        collection = Collection(options.collected)
        if len(collection.azimuths_deg) < KEPT_BACK:
            raise BadInput(f"{options.collected} has under {KEPT_BACK} directions: collect more")
        mics_m = np.array(collection.array.mics_m)
        pictures, azimuths_deg, clip = examples((mics_m, *take) for take in collection.clips())
        return pictures, azimuths_deg, clip % KEPT_BACK == 0
    mics_m = np.array(load(options.rig).array.mics_m) if options.rig else rooms.ORTHOGONAL_M
    if not len(mics_m):
        raise BadInput(f"{options.rig}: array.mics_m is needed, with each microphone's [x, y, z]")
    rng = np.random.default_rng(options.seed)
    clips = rooms.clips(mics_m, rooms.voices(options.speech), CLIPS_PER_SEAT, rng)
    pictures, azimuths_deg, clip = examples(clips)
    return pictures, azimuths_deg, clip > clip[-1] * (1 - 1 / KEPT_BACK)


def run(options: argparse.Namespace) -> None:
    everything, azimuths_deg, unseen = _material(options)
    digest = hashlib.sha256(everything.tobytes() + str(options.seed).encode()).hexdigest()[:12]
    for folder in (options.work, options.out):
        folder.mkdir(parents=True, exist_ok=True)
    for method in options.method:
        torch.manual_seed(options.seed)
        model, name = LocatorNet(CHANNELS[method]), f"{method}-{options.name}".rstrip("-")
        pictures = np.ascontiguousarray(everything[..., : CHANNELS[method]])
        tests, scores = torch.from_numpy(pictures[unseen]), {}
        if options.collected:
            model.load_state_dict(load_file(MODELS / f"{method}.safetensors"))
            scores["before"] = model(tests).detach().numpy()
        rate, steps = (2e-3, TUNING_STEPS) if options.collected else (2e-2, STEPS)
        checkpoint = options.work / f"{method}-{digest}.pt"
        train(
            model, pictures[~unseen], azimuths_deg[~unseen], rate, steps, options.seed, checkpoint
        )
        scores["float"] = model(tests).detach().numpy()
        sample = pictures[~unseen][:: len(pictures) // 400 + 1]
        file = convert.to_int8_file(convert.to_float_file(model, sample[:1]), sample, 0)
        for target in (options.out / f"{name}.tflite", Path(model_file(f"{name}.tflite"))):
            with replacing(target) as draft:
                draft.write_bytes(file)
        if not options.name:  # what fine-tuning starts from
            save_file(model.state_dict(), options.out / f"{name}.safetensors")
        network = Network(model_file(f"{name}.tflite"))
        scores["int8"] = np.array([network(picture)[0] for picture in pictures[unseen]])
        shares = {kind: _within_5_deg(s, azimuths_deg[unseen]) for kind, s in scores.items()}
        print(json.dumps({"model": name, "within_5_deg": shares}), flush=True)


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("recipe").setLevel(logging.INFO)
    try:
        run(_options())
    except BadInput as error:
        print(f"speakercam: {error}", file=sys.stderr)
        sys.exit(2)
