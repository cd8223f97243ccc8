"""No two sound devices tick alike. These keep them in step."""

import math
import threading

import numpy as np

from speakercam.arrays import Floats
from speakercam.call.stretch import Stretcher
from speakercam.devices.interfaces import Outlet

MOST_DRIFT = 0.002
SETTLE_S, SMOOTH_S = 20.0, 2.0  # slow, so that neither ears nor the echo canceller notice
JUMP_S = 0.025
REVIEW_S = 0.5  # how long a queue has to be out before it is put right at a stroke


class SampleClock:
    """Places a device's samples on the system's clock, from when its blocks arrive.

    A block can be late but never early, so the least delay seen is the truth.
    """

    def __init__(self, rate_hz: int) -> None:
        self._rate_hz, self._samples, self._late_s = rate_hz, 0, 0.0
        self.offset_s = math.inf  # system time less sample time

    @property
    def now_s(self) -> float:
        """When the newest sample was taken."""
        return self._samples / self._rate_hz + self.offset_s

    def tick(self, now_s: float, samples: int, after_gap: bool = False) -> None:
        self._samples += samples
        block_s, seen_s = samples / self._rate_hz, now_s - self._samples / self._rate_hz
        self._late_s = self._late_s + block_s if seen_s > self.offset_s + JUMP_S else 0.0
        lost = after_gap or self._late_s > 1
        self.offset_s = seen_s if lost else min(self.offset_s + MOST_DRIFT * block_s, seen_s)


class Bridge:
    """Feeds an outlet that has its own clock, stretching the sound so that its queue stays level.

    Stretching would take a minute to undo a hold-up or a jump. So a queue that stays out by more
    than `slack`, a share of its length, is cut or padded. That has to be more than the steps in
    which the outlet reports its progress, which may be whole periods: a quarter of the queue.

    The queue may `start` at a share of its length. It then grows to cover each hold-up that it
    meets, unless its whole length would not have done.
    """

    def __init__(
        self, outlet: Outlet, rate_hz: int, queue_s: float, slack: float = 0.3, start: float = 1.0
    ) -> None:
        self._outlet, self._rate_hz = outlet, rate_hz
        self._target_s, self._most_s, self._opening = start * queue_s, queue_s, True
        self._stretch, self._faster = Stretcher(rate_hz, outlet.rate_hz), 0.0
        self._excess_s, self._drift, self._started = 0.0, 0.0, False
        self._slack_s, self._unwanted = slack * queue_s, 0
        self._levels_s: list[float] = []
        self._review_s = REVIEW_S
        self.gaps = 0

    def write(self, samples: Floats) -> None:
        cut = min(self._unwanted, len(samples))
        samples, self._unwanted = samples[cut:], self._unwanted - cut
        if not len(samples):
            return
        queued_s, block_s = self._outlet.queued_s(), len(samples) / self._rate_hz
        if queued_s > 3 * self._most_s + 0.1:  # nobody is taking it, and a backlog is only delay
            return
        if queued_s <= 0:
            self.gaps += self._started
            self._pad(self._target_s)
            self._started, queued_s, self._levels_s = True, self._target_s, []
        self._steer(queued_s - cut / self._rate_hz, block_s)
        if len(stretched := self._stretch(samples, self._faster)):
            self._outlet.write(stretched)

    def _pad(self, seconds: float) -> None:
        self._outlet.write(np.zeros(round(seconds * self._outlet.rate_hz), np.float32))

    def _grow(self, low_s: float, high_s: float) -> None:
        """A hold-up shows as a dip, or after a gap as a burst, of its own length."""
        if not self._opening and high_s < self._target_s + self._most_s:
            self._target_s = min(max(self._target_s, high_s - low_s + self._slack_s), self._most_s)
        self._opening = False  # the first burst is only what gathered while the outlet opened

    def _steer(self, level_s: float, block_s: float) -> None:
        self._levels_s.append(level_s)
        self._review_s -= block_s
        if self._review_s > 0:
            return
        self._grow(min(self._levels_s), max(self._levels_s))
        overs_s = [level_s - self._target_s for level_s in self._levels_s]
        self._levels_s, self._review_s = [], REVIEW_S
        if min(overs_s) > self._slack_s:
            self._unwanted = round(min(overs_s) * self._rate_hz)
        elif max(overs_s) < -self._slack_s:
            self._pad(-max(overs_s))
        mean_s = min(max(sum(overs_s) / len(overs_s), -self._slack_s), self._slack_s)
        self._excess_s += REVIEW_S / SMOOTH_S * (mean_s - self._excess_s)
        self._drift = _possible(self._drift + self._excess_s * REVIEW_S / (2 * SETTLE_S) ** 2)
        self._faster = _possible(self._drift + self._excess_s / SETTLE_S)


def _possible(drift: float) -> float:
    return min(max(drift, -MOST_DRIFT), MOST_DRIFT)


class ReferenceLine:
    """An outlet from which the microphones' thread takes what the loudspeaker was given."""

    def __init__(self, rate_hz: int) -> None:
        self.rate_hz, self._lock = rate_hz, threading.Lock()
        self._queue: Floats = np.zeros(0, np.float32)

    def queued_s(self) -> float:
        return len(self._queue) / self.rate_hz

    def write(self, samples: Floats) -> None:
        with self._lock:
            self._queue = np.concatenate([self._queue, samples])

    def take(self, count: int) -> Floats:
        if not len(self._queue):
            return np.zeros(count, np.float32)
        with self._lock:
            taken, self._queue = self._queue[:count], self._queue[count:]
        return taken if len(taken) == count else np.pad(taken, (0, count - len(taken)))

    def close(self) -> None:
        self.take(len(self._queue))
