"""From who is speaking to the crops of the outgoing picture."""

import math
from collections.abc import Sequence

import numpy as np

from speakercam import boxes
from speakercam.arrays import Floats
from speakercam.director.casting import Cast
from speakercam.director.follow import Follow
from speakercam.director.framing import Framing, share_inside
from speakercam.director.shot import Shot, Tile, grid
from speakercam.frame import Frame, Pose, Size
from speakercam.lens import Direction, Lens
from speakercam.people import Person
from speakercam.settings.schema import Settings
from speakercam.settings.section import View

GROUP_REVIEW_S = 0.5
LOOSE, LOOSE_S = 1.4, 6.0  # a group shot this much wider than needed, for this long, is tightened
STILL_DEG = 0.3  # a head at rest reports a step or two either way
KINDS = ("group", "speaker", "two")


def _heads(people: Sequence[Person]) -> Floats:
    return np.array([p.head for p in people]).reshape(-1, 4)


def _area_px(tiles: Sequence[Tile]) -> float:
    return float(sum(boxes.size(tile.crop).prod() for tile in tiles))


class Director:
    def __init__(self) -> None:
        self._framing: Framing | None = None
        self._follows: dict[int, Follow] = {}
        self._group: Sequence[Tile] = ()
        self._t_s = self._reviewed_s = self._snug_s = 0.0
        self._aimed: tuple[Pose, Lens] | None = None

    def start_afresh(self) -> None:
        """The next picture has nothing in common with the last."""
        self._follows, self._group, self._aimed = {}, (), None

    def step(
        self,
        frame: Frame,
        lens: Lens,
        people: Sequence[Person],
        cast: Cast,
        settings: Settings,
        output: Size,
        view: View | None = None,
    ) -> Shot:
        wishes = settings.director
        framing = Framing(frame.size, frame.wraps, output, wishes.max_zoom)
        if framing != self._framing:
            self._framing = framing
            self.start_afresh()
        if frame.pose:
            self._turn(frame.pose, lens)
        elapsed_s, self._t_s = frame.t_s - self._t_s, frame.t_s
        by_id = {p.id: p for p in people}
        if fixed := view or settings.fixed_view:
            reason = "manual pan, tilt and zoom" if view else f"preset {wishes.preset}"
            right_deg, up_deg, zoom = fixed
            return Shot(
                "fixed", reason, (framing.fixed(lens, Direction(90 - right_deg, up_deg), zoom),)
            )
        if (shown := by_id.keys() & cast.ids) != self._follows.keys():
            self._cut(framing, [by_id[k] for k in shown], people)
        tiles = [follow.step(by_id[k].head, elapsed_s) for k, follow in self._follows.items()]
        kind = wishes.mode if tiles and wishes.mode != "speaker" else KINDS[len(tiles)]
        return Shot(kind, cast.reason, tuple(tiles or self._group_tiles(framing, people)))

    def _turn(self, pose: Pose, lens: Lens) -> None:
        was, old = self._aimed = self._aimed or (pose, lens)
        if math.dist(pose, was) > STILL_DEG:
            self._aimed = pose, lens
            for follow in self._follows.values():
                follow.carry(old, lens)

    def _cut(self, framing: Framing, subjects: list[Person], people: Sequence[Person]) -> None:
        self._follows, self._group = {}, ()
        subjects.sort(key=lambda p: p.head[0])
        for subject, area in zip(subjects, grid(len(subjects), framing.output), strict=True):
            others = _heads([p for p in people if p is not subject])
            self._follows[subject.id] = Follow(framing, subject.head, others, area)

    def _group_tiles(self, framing: Framing, people: Sequence[Person]) -> Sequence[Tile]:
        """Held as it is, until someone is left out or it has long been far too wide."""
        if self._group and self._t_s - self._reviewed_s < GROUP_REVIEW_S:
            return self._group
        self._reviewed_s, heads = self._t_s, _heads(people)

        def shown(tiles: Sequence[Tile]) -> Floats:
            shares = [
                share_inside(framing.beside(heads, boxes.centre(t.crop)[0]), t.crop) for t in tiles
            ]
            best: Floats = np.max(shares, 0)
            return best

        ideal = framing.group(heads)
        if not self._group or (shown(self._group) < shown(ideal) - 0.02).any() or not people:
            self._group = ideal
        if _area_px(self._group) < LOOSE**2 * _area_px(ideal):
            self._snug_s = self._t_s
        elif self._t_s - self._snug_s > LOOSE_S:
            self._group = ideal
        return self._group
