"""Seeing as a whole: frames in, tracked people out, with the slow parts on workers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from speakercam import boxes
from speakercam.arrays import Floats
from speakercam.frame import Frame
from speakercam.lens import Lens
from speakercam.people import Person
from speakercam.seeing.detector import Detector
from speakercam.seeing.lips import LipReader, Lips
from speakercam.seeing.lookout import Lookout
from speakercam.seeing.tracker import Tracker
from speakercam.seeing.tracks import Observation, Track, observe
from speakercam.seeing.window import is_cut
from speakercam.settings.schema import Settings
from speakercam.worker import Worker

LEAST_HEAD_INPUT_PX = 8.5  # a smaller head is often missed, so a miss says nothing
CLOSE_READING_S, IDLE_READING_S = 0.15, 1.4
MOST_WATCHED = 2
UNSEEN_BELIEF = 2.0  # in someone the camera has turned from: two looks then clear an empty seat


@dataclass(frozen=True)
class Look:
    frame: Frame
    lens: Lens
    window: Floats
    seen: list[Observation]


Readings = list[tuple[Track, float, Lips | None]]


class Sight:
    def __init__(self, settings: Settings, looks: Worker[Look], readings: Worker[Readings]) -> None:
        self._looks, self._readings = looks, readings
        self._detector, self._lips, self._tracker = (
            Detector(settings.detector.model),
            LipReader(),
            Tracker(),
        )
        self._settings = settings
        self._lookout: tuple[object, Lookout] | None = None
        self._looked_s = -math.inf
        self._calm_looks = 0
        self.thinning = 1.0  # stretches the time between looks and readings, on a slow or hot board
        self.blurred = False  # the camera is turning too fast to see

    def twin(self, settings: Settings) -> "Sight":
        """For another camera."""
        return Sight(settings, self._looks.twin(), self._readings.twin())

    def configure(self, settings: Settings) -> None:
        if settings.detector.model != self._settings.detector.model:
            self._detector = Detector(settings.detector.model)
        old, new = ((s.camera, s.head.scale, s.head.centre_deg) for s in (self._settings, settings))
        if old != new:  # the room's angles have changed
            self.forget()
        self._settings = settings

    def forget(self) -> None:
        """Drop everyone, and any picture that a finished job still holds."""
        self._tracker, self._lookout, self._calm_looks = Tracker(), None, 0
        self._looks.abandon()
        self._readings.abandon()

    def step(
        self, frame: Frame, lens: Lens, watch: Sequence[int], unclaimed_deg: float | None
    ) -> list[Person]:
        """Everyone in view, ignored or not.

        `watch` has the talkers, whose lips are read most; `unclaimed_deg` is a voice with no owner.
        """
        t_s = frame.t_s
        if look := self._looks.collect(t_s):
            self._take(look)
        for track, read_s, lips in self._readings.collect(t_s) or ():
            track.mouth.add_reading(read_s, lips)
        present = (t for t in self._tracker.tracks if t.present)
        heads = [(t, h) for t in present if (h := t.head(t_s, lens)) is not None]
        for track, head in () if self.blurred else heads:
            track.mouth.watch(frame, head)
        seen = [(track, track.person(t_s, head, self._settings.room)) for track, head in heads]
        shown = [(track, person.head) for track, person in seen if not person.ignored]
        if self.blurred:  # look again as soon as it stops, and at all of the new view
            self._lookout, self._calm_looks, self._looked_s = None, 0, -math.inf
            for track in self._tracker.tracks:
                track.stillness.look_away()
            return [person for _, person in seen]
        if not self._looks.busy:
            self._start_look(frame, lens, unclaimed_deg, [head for _, head in shown])
        if not self._readings.busy:
            self._start_readings(frame, shown, watch[: max(round(MOST_WATCHED / self.thinning), 1)])
        return [person for _, person in seen]

    def out_of_view(self, t_s: float, lens: Lens) -> list[Person]:
        """Participants whom a turning camera has left where they were. Their boxes are empty."""
        hidden = [track for track in self._tracker.tracks if track.head(t_s, lens) is None]
        for track in hidden:
            track.hidden_s, track.belief = t_s, min(track.belief, UNSEEN_BELIEF)
        people = (t.person(t_s, np.zeros(4), self._settings.room) for t in hidden if t.present)
        return [person for person in people if not person.ignored]

    def _findable(self, head: Floats, window: Floats) -> bool:
        scale = (self._detector.size_px / boxes.size(window)).min()
        return bool(boxes.size(head)[1] * scale >= LEAST_HEAD_INPUT_PX)

    def _start_look(
        self, frame: Frame, lens: Lens, unclaimed_deg: float | None, heads: list[Floats]
    ) -> None:
        shape = lens.size, lens.hfov_deg
        if self._lookout is None or self._lookout[0] != shape:
            self._lookout = shape, Lookout(lens, self._detector.size_px)
        lookout = self._lookout[1]
        calm = self._calm_looks > 2 * len(lookout.sweep) and unclaimed_deg is None
        if (
            frame.t_s - self._looked_s
            < (2 if calm else 1) * self.thinning / self._settings.detector.rate_hz - 1e-6
        ):
            return
        small = [head for head in heads if not self._findable(head, lookout.sweep[0])]
        self._looked_s, window = frame.t_s, lookout.next(frame.t_s, lens, unclaimed_deg, small)

        def look() -> Look:
            seen = [observe(s, frame, lens) for s in self._detector.look(frame, window)]
            return Look(frame, lens, window, seen)

        self._looks.start(frame.t_s, look)

    def _take(self, look: Look) -> None:
        frame, window = look.frame, look.window
        whole = bool((boxes.size(window) >= frame.size).all())

        def looked_at(track: Track) -> bool:
            head = track.head(frame.t_s, look.lens)
            if head is None:
                return bool(track.speed_deg_per_s)  # walked out of the picture
            if frame.pose and (boxes.keep_inside(head, frame.size, False) != head).any():
                return bool(track.speed_deg_per_s)  # it is the camera that has cut them off
            if frame.wraps and head[0] < window[0]:
                head = boxes.shifted(head, frame.size[0])
            # A close look rightly drops those who overflow it.
            reach = head if whole else boxes.around(boxes.centre(head), 2.5 * boxes.size(head))
            return not is_cut(reach, window, frame) and (
                not track.id or self._findable(head, window)
            )

        tracks = self._tracker.tracks
        before = [t.belief for t in tracks]
        self._tracker.update(frame.t_s, look.seen, looked_at)
        for track in self._tracker.tracks:
            if track.present and (head := track.head(frame.t_s, look.lens)) is not None:
                track.stillness.watch(frame, head)
                track.bezel.watch(frame, head)
        restless = any(t.belief < was for t, was in zip(tracks, before, strict=False)) or any(
            t.belief > 0 and (t.speed_deg_per_s or not t.present) for t in self._tracker.tracks
        )
        self._calm_looks = 0 if restless else self._calm_looks + 1

    def _start_readings(
        self, frame: Frame, shown: list[tuple[Track, Floats]], watch: Sequence[int]
    ) -> None:
        bare = [(t, head) for t, head in shown if t.mouth.face_shows and not t.mouth.masked]
        due = [
            (t, h)
            for t, h in bare
            if t.id in watch and frame.t_s - t.mouth.read_s >= CLOSE_READING_S
        ]
        if (
            due := due
            or [
                (t, h)
                for t, h in bare
                if frame.t_s - t.mouth.read_s >= IDLE_READING_S * self.thinning
            ][:1]
        ):
            self._readings.start(frame.t_s, partial(self._read, frame, due))

    def _read(self, frame: Frame, due: list[tuple[Track, Floats]]) -> Readings:
        return [
            (
                t,
                frame.t_s,
                self._lips.read(frame, head, t.mouth.lips.roll_rad if t.mouth.lips else 0.0),
            )
            for t, head in due
        ]
