"""Which of several cameras is sent."""

import math
from collections.abc import Sequence

from speakercam import boxes
from speakercam.director.casting import Cast
from speakercam.people import Person, Vantage

AMPLE_FACE_PX, SIZE_WORTH = 120, 0.25  # merit lost as a face shrinks by a factor of e
EDGE_COST, TALKER_WEIGHT = 0.4, 3.0
BETTER, BETTER_S = 0.15, 1.5  # by how much, and for how long, to cut within one person's turn
POOR = 0.6  # this far short of their best view, a listener is left out of a two-shot


def merit(person: Person, vantage: Vantage) -> float:
    """From about 1 for the back of a head to 2 for a large face that looks this way."""
    face_px, x = boxes.size(person.head)[1], boxes.centre(person.head)[0]
    at_edge = not vantage.frame.wraps and min(x, vantage.frame.size[0] - x) < face_px
    size = SIZE_WORTH * math.log(min(face_px / AMPLE_FACE_PX, 1))
    return 1 + person.facing + size - EDGE_COST * bool(at_edge)


class Switcher:
    def __init__(self) -> None:
        self._camera, self._cast_ids, self._good_s = 0, frozenset[int](), -math.inf
        self._dropped = frozenset[int]()

    def step(self, t_s: float, vantages: Sequence[Vantage], cast: Cast) -> tuple[Vantage, Cast]:
        """The camera that best sees the cast, or everyone; and those of the cast to show from it."""
        merits = {
            v.camera: {p.id: merit(p, v) for p in v.people if p.id in cast.ids or not cast.ids}
            for v in vantages
        }
        weights = dict.fromkeys(cast.talking & cast.ids, TALKER_WEIGHT)
        whole = sum(weights.get(k, 1) for k in set[int]().union(*merits.values())) or 1
        scores = {
            camera: sum(weights.get(k, 1) * m for k, m in each.items()) / whole
            for camera, each in merits.items()
        }
        best, score = max(scores, key=scores.__getitem__), scores.get(self._camera, -1)
        if scores[best] - score < BETTER:
            best, self._good_s = self._camera, t_s
        if cast.ids != self._cast_ids or score <= 0 or t_s - self._good_s > BETTER_S:
            self._camera, self._cast_ids, self._good_s = best, cast.ids, t_s
            self._dropped = frozenset(
                k
                for k, here in merits[best].items()
                if len(cast.ids) == 2
                and max(each.get(k, 0) for each in merits.values()) - here > POOR
            )
        chosen = next(v for v in vantages if v.camera == self._camera)
        return chosen, cast._replace(ids=cast.ids - self._dropped or cast.ids)
