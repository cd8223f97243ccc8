import re
from pathlib import Path

import numpy as np

from speakercam.lens import Direction
from speakercam.seeing.detector import Sighting
from speakercam.seeing.tracker import Tracker
from speakercam.seeing.tracks import Observation
from speakercam.settings.schema import RoomSettings

TESTS = Path(__file__).parent


def test_each_of_the_twenty_names_tests_that_exist():
    page = (TESTS.parent / "docs/field-reports.md").read_text()
    rows = dict(re.findall(r"^\| (\d+) \|(.*)$", page, re.MULTILINE))
    assert list(rows) == [str(number) for number in range(1, 21)]
    for row in rows.values():
        named = re.findall(r"`([\w/]+\.py)::(\w+)", row)
        assert named
        assert len(named) == row.count("::")
        for path, test in named:
            assert f"def {test}(" in (TESTS / path).read_text()


def test_report_5_faces_past_the_rooms_edge_or_its_depth_are_left_out():
    tracker, box = Tracker(), np.array([0.0, 0, 1, 1])
    for t_s in (0, 0.3, 0.6):
        seen = [
            Observation(t_s, Direction(deg, 0), size_deg, box, None, Sighting(box, box, 0.95, 0.0))
            for deg, size_deg in ((60, 4), (90, 4), (110, 1.6))
        ]
        tracker.update(t_s, seen, lambda _: True)
    room = RoomSettings(max_distance_m=5, ignore_deg=[(0, 70, -90, 90)])
    assert [t.ignored(room) for t in tracker.tracks] == [
        "in ignore zone 1",
        None,
        "further than 5 m",
    ]
