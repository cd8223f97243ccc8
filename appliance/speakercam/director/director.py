"""From who is speaking to the crops of the outgoing picture."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from speakercam import boxes
from speakercam.arrays import Floats
from speakercam.director import layouts
from speakercam.director.casting import Cast
from speakercam.director.follow import Follow
from speakercam.director.framing import Framing, share_inside
from speakercam.director.shot import GUTTER_PX, Shot, Tile
from speakercam.frame import Frame, Pose, Size
from speakercam.lens import Direction, Lens
from speakercam.people import Person
from speakercam.settings.schema import Settings
from speakercam.settings.section import View

GROUP_REVIEW_S = 0.5
LOOSE, LOOSE_S = 1.4, 6.0  # a group shot this much wider than needed, for this long, is tightened
PLANE_FACE_SHARE = 0.4
STILL_DEG = 0.3  # a head at rest reports a step or two either way
KINDS, OUTLINED = ("speaker", "two"), ("strip", "planes")


def _heads(people: Sequence[Person]) -> Floats:
    return np.array([p.head for p in people]).reshape(-1, 4)


def _area_px(tiles: Sequence[Tile]) -> float:
    return float(sum(boxes.size(tile.crop).prod() for tile in tiles))


class Director:
    def __init__(self) -> None:
        self._framing: Framing | None = None
        self._follows: dict[int, Follow] = {}
        self._corners: dict[int, Floats] = {}
        self._group: Sequence[Tile] = ()
        self._mode = ""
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
        if (framing, wishes.mode) != (self._framing, self._mode):
            self._framing, self._mode = framing, wishes.mode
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
        tiles = [
            follow.step(by_id[k].head, elapsed_s)._replace(
                corners=self._corners.get(k), lit=k in cast.talking and self._mode in OUTLINED
            )
            for k, follow in self._follows.items()
        ]
        if not tiles:
            return Shot("group", cast.reason, tuple(self._room(framing, people, framing.group)))
        kind = KINDS[len(tiles) - 1] if self._mode == "speaker" else self._mode
        if self._mode in ("strip", "inset"):
            area = layouts.strip(output) if kind == "strip" else layouts.inset(frame.size, output)
            tiles += self._room(framing, people, lambda heads: [framing.band(heads, area)])
        return Shot(kind, cast.reason, tuple(tiles))

    def _turn(self, pose: Pose, lens: Lens) -> None:
        was, old = self._aimed = self._aimed or (pose, lens)
        if math.dist(pose, was) > STILL_DEG:
            self._aimed = pose, lens
            for follow in self._follows.values():
                follow.carry(old, lens)

    def _cut(self, framing: Framing, subjects: list[Person], people: Sequence[Person]) -> None:
        self._follows, self._group = {}, ()
        subjects.sort(key=lambda p: p.head[0])
        if self._mode == "strip" and framing.wraps:  # in the strip's own order
            seam_px = framing.seam_px(_heads(people))
            subjects.sort(key=lambda p: (p.head[0] - seam_px) % framing.picture[0])
        top = layouts.strip(framing.output)[3] + GUTTER_PX if self._mode == "strip" else 0
        areas, self._corners = layouts.grid(len(subjects), framing.output, top), {}
        if self._mode == "planes" and subjects:
            planes = layouts.planes([p.azimuth_deg for p in subjects], framing.output)
            areas = [area for area, _ in planes]
            self._corners = {p.id: plane[1] for p, plane in zip(subjects, planes, strict=True)}
        closer = replace(framing, face_share=PLANE_FACE_SHARE)
        for subject, area in zip(subjects, areas, strict=True):
            others = _heads([p for p in people if p is not subject])
            self._follows[subject.id] = Follow(
                closer if self._corners else framing, subject.head, others, area
            )

    def _room(
        self,
        framing: Framing,
        people: Sequence[Person],
        frame_all: Callable[[Floats], Sequence[Tile]],
    ) -> Sequence[Tile]:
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

        ideal = frame_all(heads)
        if not self._group or (shown(self._group) < shown(ideal) - 0.02).any() or not people:
            self._group = ideal
        if _area_px(self._group) < LOOSE**2 * _area_px(ideal):
            self._snug_s = self._t_s
        elif self._t_s - self._snug_s > LOOSE_S:
            self._group = ideal
        return self._group
