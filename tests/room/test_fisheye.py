from contextlib import closing
from dataclasses import replace
from fractions import Fraction

import cv2
import numpy as np
import pytest
import soundfile
from scipy.spatial.transform import Rotation

from bench_head import SAYING, TABLE
from fakes import Room, wait_until
from helpers import between, events_of
from speakercam.angles import apart_deg
from speakercam.demo import film, voices
from speakercam.demo.scene import Line, Seat
from speakercam.errors import BadInput
from speakercam.frame import Frame
from speakercam.lens import developed, lens_of
from speakercam.live.box import Box
from speakercam.live.demand import Demand
from speakercam.recording.folder import Recording
from speakercam.recording.movie import Movie
from speakercam.settings.camera import CameraSettings
from speakercam.settings.load import dump, load
from speakercam.settings.schema import Settings


def rays(side_px, circle_deg, tilt_deg=0, turn_deg=0):
    """Where in the room each pixel of a fisheye looks: azimuth and elevation; NaN outside its circle."""
    x, down = np.meshgrid(*[np.linspace(-1, 1, 2 * side_px + 1)[1::2]] * 2)
    off, spin = np.hypot(x, down) * np.radians(circle_deg / 2), np.arctan2(-down, x)
    own = np.stack([np.sin(off) * np.cos(spin), np.cos(off), np.sin(off) * np.sin(spin)], -1)
    ray = own @ Rotation.from_euler("xz", [tilt_deg, turn_deg], degrees=True).as_matrix().T
    angles = np.degrees([np.arctan2(ray[..., 1], ray[..., 0]), np.arcsin(ray[..., 2].clip(-1, 1))])
    return np.where(np.hypot(x, down) <= 1, angles, np.nan)


def dual(side_px, circle_deg=190):
    return np.concatenate([rays(side_px, circle_deg, 0, turn) for turn in (0, 180)], 2)


def off_centre(angles):
    return np.pad(angles, ((0, 0), (40, 60), (200, 100)), constant_values=np.nan)


@pytest.mark.parametrize(
    ("wishes", "seen", "places"),
    [
        ({"hfov_deg": 220}, lambda: rays(500, 220, 90), [(90, 5), (10, -12), (250, 30)]),
        ({"points": "down"}, lambda: rays(500, 190, -90), [(45, -20), (200, -50)]),
        ({"points": "ahead"}, lambda: rays(500, 190), [(90, 0), (160, 20), (15, -20)]),
        (
            {"points": "ahead", "upside_down": True},
            lambda: rays(500, 190)[:, ::-1, ::-1],
            [(50, 15)],
        ),
        (
            {"circles": [(450 / 800, 290 / 600, 250 / 600)]},
            lambda: off_centre(rays(500, 190, 90)),
            [(140, 15)],
        ),
        ({"lens": "dual-fisheye"}, lambda: dual(500), [(90, 9), (0, 20), (180, 0), (240, -20)]),
    ],
)
def test_a_spot_in_the_room_is_found_at_its_angles(wishes, seen, places):
    camera, (azimuths, elevations) = CameraSettings(**{"lens": "fisheye", **wishes}), seen()
    for azimuth, elevation in places:
        spot = np.hypot((azimuths - azimuth + 180) % 360 - 180, elevations - elevation) < 3
        strip = developed(Frame.from_bgr(np.dstack([spot * np.uint8(255)] * 3)), camera)
        rows, columns = np.nonzero(strip.planes[0] > 128)
        found = lens_of(camera, strip.size).direction(columns.mean() + 0.5, rows.mean() + 0.5)
        assert apart_deg(found[0], azimuth) < 0.3 and abs(found[1] - elevation) < 0.3
        assert strip.wraps == (camera.points != "ahead") and not strip.upside_down


def test_talkers_keep_their_ids_as_they_walk_across_the_join_of_the_lenses_and_the_seam(tmp_path):
    seats = tuple(
        Seat(name, azimuth, 1.2, name, walk_deg_per_s=6)
        for name, azimuth in (("collins", 168), ("hopper", 256))
    )
    scene = replace(
        TABLE, seats=seats, lines=(Line(1, 1.2, SAYING),), seconds=5, size=(1920, 400), fps=10
    )
    azimuths, elevations = np.nan_to_num(dual(900), nan=-89).astype(np.float32)
    columns = (270 - azimuths) % 360 / 360 * 1920
    rows = np.clip(200 - np.tan(np.radians(elevations)) * (1920 / 2 / np.pi), 0, 399)
    with closing(Movie(tmp_path / "video.mp4", Fraction(10), None, live=True)) as movie:
        for t_s, picture, _ in film.Set(scene).pictures():
            circles = cv2.remap(
                picture, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP
            )
            movie.add_picture(film._as_video(t_s, circles))
    soundfile.write(tmp_path / "audio.flac", voices.record(scene), 16_000)
    rig = Settings(camera={"lens": "dual-fisheye"}, array={"mics_m": scene.mics_m})
    (tmp_path / "rig.yaml").write_text(dump(rig))
    events = events_of(tmp_path)
    assert {p["id"] for e in events for p in e["people"]} == {1, 2}
    last = sorted(events[-1]["people"], key=lambda p: p["azimuth_deg"])
    assert [p["azimuth_deg"] for p in last] == pytest.approx([197, 285], abs=7)  # a look a second
    assert {e["shot"]["kind"] for e in between(events, 3, 4.5)} == {"speaker"}


def test_live_it_is_dewarped_and_recorded_as_a_strip_with_the_same_angles(tmp_path):
    room, settings = Room(), Settings(camera={"lens": "fisheye"}, detector={"rate_hz": 0.5})
    room.array.plugged, room.laptop.wants = False, Demand(record_to=str(tmp_path / "take"))
    with closing(Box(settings, room.rig, room.laptop)) as box:
        wait_until(lambda: box.recorder.seconds, step=box.step)
    with Recording(tmp_path / "take") as recording:
        frame, _ = next(recording.play())
        assert frame.wraps and frame.size[0] > 4 * frame.size[1]
        assert lens_of(recording.settings.camera, frame.size) == lens_of(
            settings.camera, frame.size
        )


@pytest.mark.parametrize(
    ("override", "words"),
    [
        ("camera.hfov_deg=360", "what one lens sees"),
        ("camera.circles=[[0.5, 0.5, 0.5]]", "give 2"),
        ("camera.elevation_deg=[30, -30]", "lowest first"),
    ],
)
def test_impossible_lenses_are_refused(override, words):
    with pytest.raises(BadInput, match=words):
        load(None, ["camera.lens=dual-fisheye", override])
