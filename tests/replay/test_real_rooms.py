"""Real footage, given silence."""

import cv2
import numpy as np
import pytest
import soundfile

from helpers import events_of
from speakercam.frame import Frame
from speakercam.seeing.stills import StillReader

MODELS = ["nano", "tiny"]


def silent(video, folder):
    (folder / "video.mp4").symlink_to(video)
    soundfile.write(folder / "audio.flac", np.zeros((13 * 16000, 2)), 16000)
    (folder / "rig.yaml").write_text("array: {mics_m: [[0, 0, 0], [0.1, 0, 0]]}")
    return folder


@pytest.mark.parametrize("model", MODELS)
def test_four_at_a_table_are_held_and_framed(data, tmp_path, model):
    events = events_of(
        silent(data / "video/rooms/four-people.mp4", tmp_path), f"detector.model={model}"
    )
    for number in (1, 2, 3, 4):
        assert np.mean([any(p["id"] == number for p in e["people"]) for e in events]) >= 0.95
    for event in events:
        ((left, top, right, _),) = event["shot"]["crops"]
        assert not any(p["speaking"] for p in event["people"])
        assert all(
            top <= p["box"][1] and left < (p["box"][0] + p["box"][2]) / 2 < right
            for p in event["people"]
        )


@pytest.mark.parametrize("model", MODELS)
def test_no_phantom_in_an_empty_room(data, model):
    reader, rooms = StillReader(model), sorted((data / "video/backgrounds").iterdir())
    assert rooms
    assert [len(reader.people(Frame.from_bgr(cv2.imread(str(path))))) for path in rooms] == [
        0
    ] * len(rooms)


@pytest.mark.parametrize("model", MODELS)
def test_six_who_lean_across_each_other_are_held_once_found(data, tmp_path, model):
    events = events_of(
        silent(data / "video/rooms/meeting-3205627.mp4", tmp_path), f"detector.model={model}"
    )
    seen = [{p["id"] for p in event["people"]} for event in events]
    # The last to be found starts behind a sheet of paper. A seventh, who stands, may be held too.
    assert len(set.intersection(*seen[25:])) >= 5
    assert len(set.intersection(*seen[80:])) >= 6
    assert len(set.union(*seen)) <= 8
