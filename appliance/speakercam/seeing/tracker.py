"""Who is who, from one look to the next."""

import math
from collections.abc import Callable

import numpy as np

from speakercam import boxes
from speakercam.seeing.detector import SURE
from speakercam.seeing.tracks import Observation, Track

CONFIRMED, MOST_BELIEF = 1.0, 5.0
MISS = 1.0  # belief lost to a look that should have found someone
HIDDEN_MISS = 0.1  # the same, if they sat where someone else now blocks the view
REMEMBER_S = 120.0  # whoever returns to a seat within this time gets its id back
SAME_PLACE, WALKED = 1.6, 4.5  # misfits
SETS_OFF = 3.0  # face heights a second, from rest
SAME_SIZE = math.log(1.45)  # nobody comes that much nearer between two looks


class Tracker:
    def __init__(self) -> None:
        self.tracks: list[Track] = []
        self._ids = 0

    def update(
        self, t_s: float, seen: list[Observation], looked_at: Callable[[Track], bool]
    ) -> None:
        """Take one look's observations. `looked_at` says whether it should have found a track."""
        costs = np.array([[self._cost(t, o, looked_at(t)) for o in seen] for t in self.tracks])
        pairs = dict(boxes.cheapest_pairs(costs.reshape(len(self.tracks), len(seen)), WALKED))
        for k, n in pairs.items():
            self._sighted(self.tracks[k], seen[n])
        for k, track in enumerate(self.tracks):
            if k not in pairs and looked_at(track):
                hidden = track.settled and any(self.tracks[n].hides(track) for n in pairs)
                loss = 2 * MISS if track.speed_deg_per_s else HIDDEN_MISS if hidden else MISS
                track.belief = max(track.belief - loss, 0)
                track.present &= track.belief > 0
        for k, new in enumerate(seen):
            taken = any(t.present and t.misfit(new) < 0.8 for t in self.tracks)
            if k not in pairs.values() and new.sighting.score >= SURE and not taken:
                self.tracks.append(Track(new.t_s, new.direction, new.size_deg, new.body))
                self._sighted(self.tracks[-1], new)
        self.tracks = [
            t
            for t in self.tracks
            if t.belief > 0 or (t.id and t_s - max(t.seen_s, t.hidden_s) < REMEMBER_S)
        ]

    @staticmethod
    def _cost(track: Track, seen: Observation, looked_at: bool) -> float:
        misfit = track.misfit(seen)
        if misfit < SAME_PLACE:
            return misfit + (0 if track.present else 0.5)
        # Only someone who has just gone from their place can be the one seen elsewhere.
        moved = looked_at and track.belief > 0 and seen.sighting.score >= SURE
        alike = abs(math.log(seen.size_deg / track.size_deg)) < SAME_SIZE
        seated = track.belief == MOST_BELIEF and not track.speed_deg_per_s
        leapt = seated and misfit > SAME_PLACE + SETS_OFF * (seen.t_s - track.seen_s)
        return misfit + 0.5 if moved and alike and not leapt else np.inf

    def _sighted(self, track: Track, seen: Observation) -> None:
        track.update(seen)
        score, face = seen.sighting.score, seen.sighting.masked is not None
        # A weak sighting keeps someone, but cannot make someone of a coat on a chair.
        gain = score if track.present else (2.6 if face else 1.5) * (score - SURE)
        track.belief = min(max(track.belief + gain, 0), MOST_BELIEF)
        track.settled = track.belief == MOST_BELIEF or (track.settled and track.present)
        if track.belief >= CONFIRMED and not track.present:
            track.present, track.since_s = True, seen.t_s
            if not track.id:
                self._ids = track.id = self._ids + 1
