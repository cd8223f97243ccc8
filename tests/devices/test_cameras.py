import math
from contextlib import closing
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from speakercam.devices import jpeg
from speakercam.devices.v4l2 import Mode
from speakercam.devices.webcam import MJPEG, YUYV, best_mode, from_yuyv
from speakercam.frame import Colours, Frame, blank
from speakercam.settings.profiles import board_defaults
from speakercam.settings.schema import CameraSettings, Settings

pytestmark = pytest.mark.filterwarnings("ignore:Corrupt JPEG")
WEBCAM = [Mode(YUYV, (1920, 1080), 5), Mode(YUYV, (640, 480), 30), Mode(b"H264", (3840, 2160), 30)]
WEBCAM += [
    Mode(MJPEG, size, fps)
    for size in ((1280, 720), (1600, 1200), (1920, 1080))
    for fps in (15, 30, 60)
]


def test_report_17_the_best_of_the_modes_on_offer_is_chosen():
    assert best_mode(WEBCAM, 2160) == (MJPEG, (1920, 1080), 30)
    assert best_mode(WEBCAM, 720) == (MJPEG, (1280, 720), 30)
    assert best_mode([Mode(YUYV, (1280, 720), 6), Mode(YUYV, (640, 480), 30)], 1080).size == (
        640,
        480,
    )
    assert best_mode([Mode(b"Z16 ", (1280, 720), 30)], 1080) is None


def test_yuyv_and_upside_down():
    pixels = np.zeros((32, 64, 3), np.uint8)
    pixels[:16, :32] = (200, 40, 90)
    frame = from_yuyv(0, cv2.cvtColor(pixels, cv2.COLOR_BGR2YUV_YUY2).reshape(32, -1))
    assert frame.bgr(frame.whole, (64, 32))[8, 16].tolist() == pytest.approx((200, 40, 90), abs=3)
    hanging = Frame(0, frame.planes, frame.size, frame.colours, upside_down=True)
    assert (
        hanging.bgr(frame.whole, (64, 32)) == frame.bgr(frame.whole, (64, 32))[::-1, ::-1]
    ).all()


def test_a_padded_frame_is_kept_but_not_one_whose_decoding_gave_up():
    jpeg._library.cache_clear()  # pytest has dropped its filters
    data = jpeg.Encoder()(blank(0, (64, 64)), 10**6)
    tables = data.index(b"\xff\xdb")
    assert jpeg.decode(0, data[:tables] + b"\0\0" + data[tables:]).size == (64, 64)
    unknown_table = bytearray(data[:tables] + b"\0\0" + data[tables:])
    unknown_table[unknown_table.index(b"\xff\xc0") + 12] = 3
    assert jpeg.decode(0, bytes(unknown_table)) is None


@given(
    st.sampled_from([0x111111, 0x211111, 0x221111]),  # 4:4:4, 4:2:2 and 4:2:0
    st.sampled_from([0, 3]),
    st.booleans(),
    st.lists(st.tuples(st.floats(0, 150), st.floats(-0.8, 0.8)), min_size=1, max_size=12),
)
def test_a_frame_decoded_in_part_shows_the_same(sampling, restart, upside_down, looks):
    pixels = np.random.default_rng(0).integers(0, 255, (184, 96, 3), np.uint8)
    options = [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, sampling, cv2.IMWRITE_JPEG_RST_INTERVAL, restart]
    data, decode = cv2.imencode(".jpg", pixels, options)[1].tobytes(), jpeg.Decoder((96, 184))
    for top, roll_rad in looks:
        part, whole = (replace(d(0, data), upside_down=upside_down) for d in (decode, jpeg.decode))
        cut = np.array([9, top, 59, top + 40]), (25, 20), roll_rad
        assert (part.bgr(*cut) == whole.bgr(*cut)).all()
    assert all((a == b).all() for a, b in zip(part.planes, whole.planes, strict=True))


def test_a_webcams_frame_needs_no_huffman_tables():
    pixels = np.random.default_rng(0).integers(0, 255, (48, 64, 3), np.uint8)
    data = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, 0x211111])[1].tobytes()
    bare = data[: data.index(b"\xff\xc4")] + data[data.index(b"\xff\xda") :]
    planes = zip(jpeg.Decoder((64, 48))(0, bare).planes, jpeg.decode(0, data).planes, strict=True)
    assert [a.shape for a, b in planes if (a == b).all()] == [(48, 64), (48, 32), (48, 32)]


def test_rows_that_nobody_looks_at_are_not_decoded_though_the_detector_sees_them_all():
    data, decode, rows = jpeg.Encoder()(blank(0, (640, 360)), 10**6), jpeg.Decoder((640, 360)), []
    for n in range(30):
        rows.append((frame := decode(0, data)).planes.down_to(0)[1])
        frame.bgr(np.array([0, 0, 160, 90]) if n % 8 else frame.whole, (64, 36))
    assert (rows[0], set(rows[9:])) == (360, {112})


def test_video_levels_come_out_of_the_encoder_as_jpeg_levels():
    picture = blank(0, (640, 360), Frame(0, (), (0, 0), Colours(full_range=False)))
    picture.planes[0][:, 320:] = 235
    data = jpeg.Encoder()(picture, 10**6)
    assert cv2.imdecode(np.frombuffer(data, np.uint8), 0)[
        100, [100, 500]
    ].tolist() == pytest.approx([0, 255], abs=1)
    assert jpeg.decode(0, data + bytes(5000)).size == (640, 360)
    assert [jpeg.decode(0, bad) for bad in (b"", data[: len(data) // 2], b"junk\xff\xd9")] == [
        None
    ] * 3


def test_report_19_no_frame_is_over_the_cap_and_quality_returns():
    encode, noise, plain = jpeg.Encoder(), blank(0, (1920, 1080)), blank(0, (640, 360))
    noise.planes[0][:] = np.random.default_rng(0).integers(0, 256, (1080, 1920))
    plain.planes[0][:] = noise.planes[0][:360, :640] // 16
    best = encode(plain, 100_000)
    assert len(encode(noise, 100_000)) <= 100_000
    assert [encode(plain, 100_000) for _ in range(90)][-1] == best


@pytest.mark.parametrize(
    ("model", "detector"),
    [
        ("Raspberry Pi 4 Model B", "nano"),
        ("Raspberry Pi 5 Model B", "tiny"),
        ("NVIDIA Jetson Orin Nano", "tiny"),
    ],
)
def test_each_board_has_its_detector(model, detector):
    assert Settings.model_validate(board_defaults(model)).detector.model == detector


def test_the_realsense_reader_on_a_real_bag(data):
    pytest.importorskip("pyrealsense2")
    from speakercam.devices.realsense import RealSense

    with closing(RealSense(CameraSettings(), next(data.glob("video/realsense/*.bag")))) as camera:
        frame = next(f for _ in range(20) if (f := camera.read()) and f.depth_m)
        assert frame.size == (640, 480)
        assert math.isclose(camera.hfov_deg, 55, abs_tol=3)  # VGA is a crop of the 69 degree sensor
        depths_m = [frame.depth_m(np.array([x, 200.0, x + 60, 260])) for x in range(100, 500, 50)]
        assert sum(0.2 < (d or 0) < 6 for d in depths_m) >= 6
