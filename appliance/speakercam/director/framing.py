"""Where to crop, for one person or for all of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from speakercam import boxes
from speakercam.angles import turn_deg
from speakercam.arrays import Floats
from speakercam.director.shot import Area, Tile
from speakercam.frame import Size
from speakercam.lens import Direction, Lens

FACE_SHARE = 0.24  # of a close-up's height: head to waist, with headroom
FACE_LINE = 0.34  # from the top of the crop to the middle of the face
WITH_HAIR = np.array(
    [-0.55, -0.8, 0.55, 0.6]
)  # a whole head, in face heights from the face's middle
GROUP_FACE_SHARE = 0.11  # at most; any closer and a group shot reads as a close-up of someone
GROUP_MARGIN = np.array([-2.2, -1.6, 2.2, 3.6])
BAND_HEADROOM = 0.35  # the share of a band's spare height that is above the heads
WIDE_PICTURE = 3.0  # a strip more than this many times as wide as tall is shown in two rows


def share_inside(heads: Floats, crop: Floats) -> Floats:
    """How much of each whole head the crop shows."""
    whole = boxes.reach(heads, WITH_HAIR)
    share: Floats = boxes.common_area(whole, crop[None])[:, 0] / boxes.size(whole).prod(1)
    return share


@dataclass(frozen=True)
class Framing:
    picture: Size
    wraps: bool
    output: Size
    max_zoom: float
    face_share: float = FACE_SHARE

    @property
    def _face_line(self) -> float:
        return FACE_LINE + 0.7 * (self.face_share - FACE_SHARE)  # a larger face needs more headroom

    def _crop(self, point: Floats, at: tuple[float, float], tall: float, area: Area) -> Floats:
        """The crop of about that height which shows `point` at fractions `at` of the area."""
        shape = np.array([area[2] - area[0], area[3] - area[1]])
        extent = shape * min(max(tall / shape[1], 1 / self.max_zoom), (self.picture / shape).min())
        corner = point - extent * at
        return boxes.keep_inside(
            np.concatenate([corner, corner + extent]), self.picture, self.wraps
        )

    def beside(self, heads: Floats, x_px: float) -> Floats:
        """In a panorama, the copy of each box that is nearest to a column."""
        if not self.wraps:
            return heads
        laps = np.round((x_px - boxes.centre(heads)[..., :1]) / self.picture[0])
        moved: Floats = heads + laps * self.picture[0] * np.array([1, 0, 1, 0])
        return moved

    def centred(self, head: Floats, area: Area) -> Floats:
        return self._crop(
            boxes.centre(head), (0.5, self._face_line), boxes.size(head)[1] / self.face_share, area
        )

    def fixed(self, lens: Lens, toward: Direction, zoom: float) -> Tile:
        """As near to that view as the picture reaches."""
        aside_deg = turn_deg(
            toward.azimuth_deg, ahead := lens.direction(*np.divide(self.picture, 2))[0]
        )
        reach_deg, area = lens.hfov_deg / 2, (0, 0, *self.output)
        toward = Direction(
            ahead + min(max(aside_deg, -reach_deg), reach_deg), min(max(toward[1], -80), 80)
        )
        point = np.array(lens.pixel(toward) or np.divide(self.picture, 2))
        tall = min(self.picture[1], self.picture[0] * area[3] / area[2]) / zoom
        return Tile(self._crop(point, (0.5, 0.5), tall, area), area)

    def close_up(self, head: Floats, others: Floats, area: Area) -> Floats:
        """Half-length, moved or tightened a little to centre the talker and slice no other head."""
        middle, usual = boxes.centre(head), boxes.size(head)[1] / self.face_share
        others = self.beside(others, middle[0])
        options = []
        for tighter, aside in product((1, 0.9, 0.8, 0.7, 1.12), (0, -0.05, 0.05, -0.1, 0.1)):
            crop = self._crop(middle, (0.5 + aside, self._face_line), usual * tighter, area)
            across = (np.append(boxes.centre(others)[:, 0], middle[0]) - crop[0]) / (
                crop[2] - crop[0]
            )
            inside = share_inside(others, crop)
            cost = abs(tighter - 1) + 10 * (across[-1] - 0.5) ** 2
            cost += 0.5 * ((inside > 0.02) & (inside < 0.98)).sum()
            cost += (inside * np.where(np.abs(across[:-1] - 0.5) < 0.35, 0.4, 0.15)).sum()
            options.append((cost, crop))
        return min(options, key=lambda option: option[0])[1]

    def _letterboxed(self, crop: Floats, area: Area) -> Tile:
        room = np.array([area[2] - area[0], area[3] - area[1]])
        bars = ((room - boxes.size(crop) * (room / boxes.size(crop)).min()) / 4).round().astype(
            int
        ) * 2
        x, y = bars.tolist()
        return Tile(crop, (area[0] + x, area[1] + y, area[2] - x, area[3] - y))

    def _cuts_px(self, heads: Floats) -> tuple[float, float, float]:
        """Where to cut a strip into two rows: in the gaps between people, nearest the even cut."""
        width = self.picture[0]
        xs = np.linspace(0, width, 72, endpoint=False)
        gaps = np.abs((xs[:, None] - boxes.centre(heads)[:, 0] + width / 2) % width - width / 2)
        clear = np.minimum((gaps / boxes.size(heads)[:, 0]).min(1, initial=np.inf), 3)
        if not self.wraps:
            return 0, float(xs[(clear - 8 * np.abs(xs / width - 0.5)).argmax()]), width
        start = float(xs[np.minimum(clear, np.roll(clear, 36))[:36].argmax()])
        return start - width / 2, start, start + width / 2

    def seam_px(self, heads: Floats) -> float:
        """Where to cut a panorama open: in the widest gap between people."""
        if not self.wraps or not len(heads):
            return 0
        width = self.picture[0]
        xs = np.sort(boxes.centre(heads)[:, 0] % width)
        gaps = np.diff(xs, append=xs[0] + width)
        return float(((xs + gaps / 2)[gaps.argmax()] + width / 2) % width - width / 2)

    def band(self, heads: Floats, area: Area) -> Tile:
        """The picture's whole width, at the height of the heads."""
        (w, h), (x0, y0, x1, y1) = self.picture, area
        tall = min(w * (y1 - y0) / (x1 - x0), h)
        rows = boxes.reach(heads, WITH_HAIR)[:, 1::2] if len(heads) else np.array([h / 2])
        top = min(max(rows.min() - (tall - np.ptp(rows)) * BAND_HEADROOM, 0), h - tall)
        left = self.seam_px(heads)
        return self._letterboxed(np.array([left, top, left + w, top + tall]), area)

    def group(self, heads: Floats) -> Sequence[Tile]:
        (w, h), (out_w, out_h) = self.picture, self.output
        area, whole = (0, 0, out_w, out_h), np.array([0.0, 0, w, h])
        if len(heads):
            heads = self.beside(heads, boxes.centre(heads[0])[0])
            reach = boxes.reach(heads, GROUP_MARGIN)
            span = np.concatenate([reach[:, :2].min(0), reach[:, 2:].max(0)])
            wide, tall = boxes.size(span)
            tall = max(tall, wide * out_h / out_w, boxes.size(heads).max() / GROUP_FACE_SHARE)
            crop = self._crop(boxes.centre(span), (0.5, 0.5), tall, area)
            if (share_inside(heads, crop) >= share_inside(heads, whole) - 0.01).all():
                return [Tile(crop, area)]
        if w < WIDE_PICTURE * h:
            return [self._letterboxed(whole, area)]
        left, middle, right = self._cuts_px(heads)
        half = out_h // 4 * 2
        # Floor and ceiling go, as far as that fills the rows and spares every head.
        reach = boxes.reach(heads, GROUP_MARGIN)
        top, bottom = (reach[:, 1].min(), reach[:, 3].max()) if len(heads) else (h / 2, h / 2)
        tall = min(max(bottom - top, max(middle - left, right - middle) * half / out_w), h)
        top = min(max((top + bottom - tall) / 2, 0), h - tall)
        return [
            self._letterboxed(np.array([left, top, middle, top + tall]), (0, 0, out_w, half)),
            self._letterboxed(np.array([middle, top, right, top + tall]), (0, half, out_w, out_h)),
        ]
