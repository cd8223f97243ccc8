"""Where the head has lately been."""

from collections import deque

from speakercam.frame import Pose


class Poses:
    """One thread may add while another asks."""

    def __init__(self) -> None:
        self._past: deque[tuple[float, Pose]] = deque(maxlen=100)

    def add(self, t_s: float, pose: Pose) -> None:
        self._past.append((t_s, pose))

    def at(self, t_s: float) -> Pose | None:
        """Between readings, in proportion; beyond them, the nearest."""
        later: tuple[float, Pose] | None = None
        for then_s, pose in reversed(self._past.copy()):
            if then_s <= t_s:
                if later is None:
                    return pose
                share = (t_s - then_s) / (later[0] - then_s)
                return Pose(*(a + share * (b - a) for a, b in zip(pose, later[1], strict=True)))
            later = then_s, pose
        return later[1] if later else None
