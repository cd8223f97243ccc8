"""Two cameras face each other across two people, each of whom has their back to one of them."""

import math
from contextlib import closing
from dataclasses import replace
from fractions import Fraction

import cv2
import numpy as np
import pytest
import soundfile

from bench_head import SQUARE
from fakes import Camera, Room, wait_until
from helpers import between, events_of, person
from speakercam.demo import film, voices
from speakercam.demo.scene import Line, Scene, Seat
from speakercam.director.casting import Cast
from speakercam.director.switcher import Switcher
from speakercam.errors import BadInput
from speakercam.frame import Frame
from speakercam.lens import Direction, Pinhole
from speakercam.live.box import Box
from speakercam.live.demand import Demand
from speakercam.people import Vantage
from speakercam.recording.folder import Recording
from speakercam.recording.movie import Movie
from speakercam.settings.load import dump, load
from speakercam.settings.schema import Settings

SIZE, PLACES_M = (960, 540), ((-0.6, 1.9), (0.6, 2.0))
FAR = {"at_m": (0, 4), "azimuth_deg": 270}
LINES = (
    Line(0, 1, "Good morning, shall we begin?"),
    Line(1, 3.6, "The new boards arrived on Monday."),
)


def scene_from(at_m, azimuth_deg):
    offsets = np.subtract(PLACES_M, at_m)
    seats = tuple(
        Seat(
            name, (math.degrees(math.atan2(y, x)) - azimuth_deg + 90) % 360, math.hypot(x, y), name
        )
        for name, (x, y) in zip(("collins", "hopper"), offsets, strict=True)
    )
    return Scene(seats, LINES, 6, size=SIZE, fps=10, mics_m=SQUARE)


def shoot(scene, turned_away, path):
    lens, seat = Pinhole(SIZE, scene.hfov_deg), scene.seats[turned_away]
    x, y = lens.pixel(Direction(seat.azimuth_deg, math.degrees(0.15 / seat.distance_m)))
    face_px = 0.195 * lens.focal_px / seat.distance_m
    with closing(Movie(path, Fraction(scene.fps), None, live=True)) as movie:
        for t_s, picture, _ in film.Set(scene).pictures():
            cv2.ellipse(
                picture, ((x, y - 0.1 * face_px), (face_px, 1.3 * face_px), 0), (35, 50, 75), -1
            )
            movie.add_picture(film._as_video(t_s, picture))


def test_the_camera_that_faces_the_talker_is_sent(tmp_path):
    main = scene_from((0, 0), 90)
    shoot(main, 1, tmp_path / "video.mp4")
    soundfile.write(tmp_path / "audio.flac", voices.record(main), 16_000)
    (tmp_path / "rig.yaml").write_text(
        dump(Settings(array={"mics_m": SQUARE}, room={"cameras": [FAR]}))
    )
    with pytest.raises(BadInput, match=r"video2\.mp4 is missing"):
        Recording(tmp_path)
    shoot(scene_from(**FAR), 0, tmp_path / "video2.mp4")
    events = events_of(tmp_path)
    assert len({p["id"] for e in between(events, 1, 6) for p in e["people"]}) == 2
    for camera, seat, (start_s, end_s) in zip(
        (1, 2), main.seats, ((2, 2.6), (4.7, 5.3)), strict=True
    ):
        for e in between(events, start_s, end_s):
            (talker,), ((x0, _, x1, _),) = (
                [p for p in e["people"] if p["speaking"]],
                e["shot"]["crops"],
            )
            assert (e["camera"], e["shot"]["kind"], len(e["people"])) == (camera, "speaker", 2)
            assert x0 < talker["box"][0] < talker["box"][2] < x1
            assert talker["azimuth_deg"] == pytest.approx(seat.azimuth_deg, abs=3)


def test_a_glance_causes_no_cut_but_turning_round_does_and_so_does_a_lost_camera():
    switcher, cast, sent = Switcher(), Cast(frozenset([1]), "", frozenset([1])), {}
    for t_s in range(80):
        facing = 0.2 if 10 <= t_s < 20 or t_s >= 30 else 1.0
        vantages = [
            Vantage(k, Frame(0, (), (1920, 1080)), None, [person(1, facing=f)])
            for k, f in enumerate((facing, 0.6)[: 2 if t_s < 70 else 1])
        ]
        sent[t_s] = switcher.step(t_s * 0.099, vantages, cast)[0].camera
    assert [t_s for t_s in sent if sent[t_s]] == list(range(45, 70))


def test_live_a_second_camera_comes_and_goes_and_is_recorded(tmp_path, pins):
    room, second = Room(), Camera()
    rig = replace(
        room.rig, open_camera=lambda s: (second if s.camera.device else room.camera).open(s)
    )
    settings = Settings(room={"cameras": [{"device": "second", **FAR}]}, detector={"rate_hz": 0.5})
    room.array.plugged, second.plugged, room.laptop.wants = False, False, Demand(size=(640, 360))
    with closing(Box(settings, rig, room.laptop)) as box:

        def until(what):
            wait_until(
                lambda: room.laptop.pictures and room.laptop.status["further_cameras"][0][what],
                step=box.step,
            )

        until("problem")
        second.plugged = True
        until("name")
        room.laptop.wants = Demand(record_to=str(tmp_path / "take"))
        wait_until(lambda: box.recorder.seconds > 0.3, step=box.step)
        room.laptop.wants = Demand(privacy=True)
        wait_until(lambda: not room.laptop.status["capturing"], step=box.step)
        assert second.users == 0
    with Recording(tmp_path / "take") as recording:
        assert {frame.others[0].size for frame, _ in recording.play()} == {(640, 360)}


def test_a_camera_has_to_say_where_it_looks():
    with pytest.raises(BadInput, match=r"room\.cameras\.azimuth_deg is missing"):
        load(None, ["room.cameras=[{at_m: [1, 2]}]"])
