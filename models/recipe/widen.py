"""Make a Tiny from a trained Nano, for where the official Tiny checkpoint is out of reach.

Tiny is Nano's graph half as wide again, with one dense 3x3 for each depthwise pair. Each Tiny layer
is fitted by least squares to its Nano layer's output, in running order so that it also corrects the
errors before it. Distillation on fresh pictures then recovers what a linear fit cannot.
"""

from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from recipe.augment import Scenes
from recipe.detector import draw_batch
from recipe.fit import fit
from recipe.loss import detection_loss
from recipe.photos import Photo
from recipe.yolox import Csp, Yolox
from speakercam.seeing import decode

SIZE_PX, BATCH = (352, 288), 4
FIT_PICTURES, MOST_ROWS, RIDGE = 90, 40_000, 3e-3


def _solve(layer: nn.Conv2d, x: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
    """Ridge regression of `target` on the layer's input patches."""
    share = min(1.0, MOST_ROWS / target[:, 0].numel())
    patches, answers = [], []
    for picture, answer in zip(x, target, strict=True):
        keep = torch.rand(answer[0].numel()) < share
        columns = F.unfold(picture, layer.kernel_size, 1, layer.padding, layer.stride)
        patches.append(columns[:, keep].T)
        answers.append(answer.flatten(1)[:, keep].T)
    a, b = torch.cat(patches), torch.cat(answers)
    mean, spread = a.mean(0), a.std(0) + 0.05 * a.std(0).median()
    a = (a - mean) / spread
    gram = (a.T @ a).double() / len(a) + RIDGE * torch.eye(a.shape[1])
    weight = torch.linalg.solve(gram, (a.T @ b).double() / len(a)).float().T / spread
    return weight, b.mean(0) - weight @ mean


@torch.no_grad()
def widen(nano: Yolox, photos: list[Photo], seed: int) -> Yolox:
    tiny, teacher, targets = Yolox("tiny"), dict(nano.named_modules()), {}
    pictures, _ = draw_batch(Scenes(photos, SIZE_PX), np.random.default_rng(seed), FIT_PICTURES)
    pairs = {
        layer: teacher.get(name) or teacher[name.removesuffix("conv") + "pconv.conv"]
        for name, layer in tiny.named_modules()
        if isinstance(layer, nn.Conv2d)
    }

    def fit_layer(layer: nn.Conv2d, inputs: tuple[Tensor]) -> None:
        source, target = pairs[layer], targets.pop(pairs[layer])
        if layer is tiny.backbone.backbone.stem.conv:
            weight, bias = source.weight.flatten(1), source.bias
        else:
            weight, bias = _solve(layer, inputs[0], target)
        # The spare channels negate the busiest ones: silu(z) - silu(-z) = z, so nothing is lost.
        spare = target.std((0, 2, 3)).argsort(descending=True)[: layer.out_channels - len(bias)]
        layer.weight.copy_(torch.cat([weight, -weight[spare]]).view(layer.weight.shape))
        layer.bias.copy_(torch.cat([bias, -bias[spare]]))

    hooks = [layer.register_forward_pre_hook(fit_layer) for layer in pairs]
    hooks += [
        m.register_forward_hook(lambda m, _, y: targets.update({m: y})) for m in pairs.values()
    ]
    nano(pictures)
    tiny(pictures)
    for hook in hooks:
        hook.remove()
    return tiny


def _answer_loss(ours: Tensor, theirs: Tensor) -> Tensor:
    """Match the teacher's scores everywhere, and the rest of its answer where it sees something."""
    scores = [decode.OBJECT, decode.FACE_SCORE]
    odds = theirs[..., scores].sigmoid()
    person = odds[..., 0] * theirs[..., decode.PERSON].sigmoid()
    error = F.smooth_l1_loss(ours, theirs, reduction="none", beta=0.1)
    loss = F.binary_cross_entropy_with_logits(ours[..., scores], odds, reduction="sum")
    loss = loss + (person * error[..., : decode.HEAD.stop].sum(-1)).sum()
    loss = loss + (odds[..., 1] * error[..., decode.FACE.start :].sum(-1)).sum()
    return loss / (person.sum() + odds[..., 1].sum() + 10)


def distil(
    tiny: Yolox, nano: Yolox, photos: list[Photo], steps: int, seed: int, checkpoint: Path
) -> None:
    scenes, grid = Scenes(photos, SIZE_PX), torch.from_numpy(decode.anchors(SIZE_PX))
    features: dict[nn.Module, Tensor] = {}
    towers = [f"head.{kind}_convs.{k}" for kind in ("cls", "reg", "face") for k in range(3)]
    blocks = [name for name, m in nano.named_modules() if isinstance(m, Csp)]
    pairs = [(tiny.get_submodule(name), nano.get_submodule(name)) for name in blocks + towers]
    weights = [1.0] * len(blocks) + [0.2] * len(towers)
    hooks = [
        m.register_forward_hook(lambda m, _, y: features.update({m: y}))
        for pair in pairs
        for m in pair
    ]

    def losses(rng: np.random.Generator) -> dict[str, Tensor]:
        pictures, labels = draw_batch(scenes, rng, BATCH)
        with torch.no_grad():
            theirs = nano(pictures)
        ours, errors = tiny(pictures), []
        for student, teacher in pairs:
            target = features[teacher]
            error = F.mse_loss(features[student][:, : target.shape[1]], target)
            errors.append(error / target.var((0, 2, 3)).mean())
        return {
            "features": 4 * sum(w * e for w, e in zip(weights, errors, strict=True)),
            "answers": 0.5 * _answer_loss(ours, theirs),
            "labels": 0.15 * sum(detection_loss(ours, labels, grid).values()),
        }

    fit(tiny, losses, lambda name: 0.0 if ".stem." in name else 1.5e-3, steps, seed, checkpoint)
    for hook in hooks:
        hook.remove()
