"""Trains the talk network on the meetings that `listen` left. Resumes after any epoch."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor, nn

from speakercam.arrays import Floats
from speakercam.fusion.clues import CLUES
from speakercam.fusion.talk_net import HIDDEN
from talk.examples import example

WIDE, TOLD = 48, 12
BATCH_PEOPLE, HELD_OUT = 48, 40
Lesson = dict[str, Floats]


class Net(nn.Module):
    """The same layers as speakercam.fusion.talk_net, over whole meetings."""

    def __init__(self) -> None:
        super().__init__()
        self.read, self.own = nn.Linear(CLUES, WIDE), nn.GRU(WIDE, HIDDEN)
        self.tell, self.join = nn.Linear(HIDDEN, TOLD), nn.Linear(HIDDEN + 3 * TOLD, WIDE)
        self.all, self.answer = nn.GRU(WIDE, HIDDEN), nn.Linear(HIDDEN, 3)

    def forward(self, clues: Tensor, links: Tensor) -> Tensor:
        """`clues` is step x meeting x person x clue."""
        shape = clues.shape[1:3]
        own = self.own(self.read(clues).relu().flatten(1, 2))[0].unflatten(1, shape)
        told = (links.flatten(2, 3) @ self.tell(own).relu()).unflatten(2, (3, -1))
        both = self.join(torch.cat([own, *told.unbind(2)], -1)).relu()
        return self.answer(self.all(both.flatten(1, 2))[0]).unflatten(1, shape)


def batches(lessons: list[Lesson], rng: np.random.Generator) -> Iterator[list[Tensor]]:
    """Meetings with the same number of people in view go together."""
    waiting: dict[int, list] = {}
    for index in rng.permutation(len(lessons)):
        lesson = lessons[index]
        more = rng.choice([-2, -1, 0, 1], p=[0.04, 0.14, 0.55, 0.27])
        count = int(np.clip(len(lesson["turns"]) + more, 1, 8))
        waiting.setdefault(count, []).append(example(lesson, count, rng))
        if count * len(waiting[count]) >= BATCH_PEOPLE:
            yield [
                torch.from_numpy(np.stack(part, 1))
                for part in zip(*waiting.pop(count), strict=True)
            ]


def loss_of(net: Net, clues: Tensor, links: Tensor, answers: Tensor, weights: Tensor) -> Tensor:
    return nn.functional.binary_cross_entropy_with_logits(net(clues, links), answers, weights)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--epochs", type=int, default=30)
    options = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    lessons = [dict(np.load(path)) for path in sorted(options.work.glob("*.npz"))]
    held_out = list(batches(4 * lessons[:HELD_OUT], np.random.default_rng(0)))
    net, first, checkpoint = Net(), 0, options.work / "checkpoint.pt"
    optimiser = torch.optim.AdamW(net.parameters(), betas=(0.9, 0.98), weight_decay=0.03)
    if checkpoint.exists():
        first, *states = torch.load(checkpoint)
        net.load_state_dict(states[0])
        optimiser.load_state_dict(states[1])
    for epoch in range(first, options.epochs):
        optimiser.param_groups[0]["lr"] = 0.008 * min(1.6 * (1 - epoch / options.epochs), 1) ** 1.3
        for batch in batches(lessons[HELD_OUT:], np.random.default_rng(epoch + 1)):
            optimiser.zero_grad()
            loss_of(net, *batch).backward()
            nn.utils.clip_grad_norm_(net.parameters(), 0.1)
            optimiser.step()
        with torch.no_grad():
            loss = np.mean([loss_of(net, *batch).item() for batch in held_out])
        print(f"epoch {epoch + 1}: held-out loss {loss:.5f}", flush=True)
        torch.save((epoch + 1, net.state_dict(), optimiser.state_dict()), checkpoint)
        save_file(net.state_dict(), options.out)


if __name__ == "__main__":
    main()
