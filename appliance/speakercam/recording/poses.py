"""A recording's head.csv: where the pan-tilt head looked, and when."""

import csv
import math
from collections.abc import Iterator
from pathlib import Path

from speakercam.errors import BadInput
from speakercam.frame import Pose
from speakercam.head.poses import Poses

COLUMNS = ("t_s", "right_deg", "up_deg")


def row_text(t_s: float, pose: Pose) -> str:
    return f"{t_s:.4f},{pose.right_deg:.2f},{pose.up_deg:.2f}\n"


class PoseFile:
    def __init__(self, path: Path) -> None:
        self._path, self._poses = path, Poses()
        try:
            self._file = path.open(encoding="utf-8-sig", errors="replace")
        except OSError as error:
            raise BadInput(f"cannot read {path}: {error.strerror}. Copy it again") from error
        self._rows = self._read()
        self._next: tuple[float, Pose] | None = None

    def _read(self) -> Iterator[tuple[float, Pose]]:
        last_s, names, comma = -math.inf, list[str](), ","
        for number, line in enumerate(iter(lambda: self._file.readline(1000), ""), 1):
            comma = comma if names else max(",;\t", key=line.count)
            cells = [cell.strip().lower() for cell in next(csv.reader([line], delimiter=comma))]
            if not any(cells):
                continue
            if not names and set(COLUMNS) <= set(cells):
                names = cells
                continue
            try:
                t_s, right, up = (float(cells[names.index(name)]) for name in COLUMNS)
            except (ValueError, IndexError):
                if last_s > -math.inf and not line.endswith("\n"):
                    return  # a live recording ends where the power did
                t_s = right = up = math.nan
            beyond = any(cells[len(names) :])  # as decimal commas leave
            if beyond or not (last_s <= t_s < math.inf and abs(right) <= 360 and abs(up) <= 180):
                raise BadInput(
                    f"{self._path}, line {number}: write a first line of {','.join(COLUMNS)}, and "
                    "then those three as plain numbers, such as -1.5, with times that rise"
                )
            last_s = t_s
            yield t_s, Pose(right, up)
        if last_s == -math.inf:
            raise BadInput(f"{self._path} has no poses: copy it again, or remove it")

    def at(self, t_s: float, known_s: float) -> Pose | None:
        """The pose at a time, from the rows up to `known_s`."""
        while row := self._next or next(self._rows, None):
            self._next = row if row[0] > known_s else None
            if self._next:
                break
            self._poses.add(*row)
        return self._poses.at(t_s)

    def close(self) -> None:
        self._file.close()
