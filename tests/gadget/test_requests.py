import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from speakercam.gadget.configfs import frame_sizes
from speakercam.gadget.requests import (
    COMMIT,
    GET_CUR,
    GET_MAX,
    PAN_TILT,
    PROBE,
    SET_CUR,
    ZOOM,
    Requests,
)
from speakercam.settings.schema import Settings

SIZES = frame_sizes(Settings())


def get(requests, request, selector, interface, entity=0, length=34):
    return requests.setup(
        struct.pack("<6BH", 0xA1, request, 0, selector, interface, entity, length)
    )


def put(requests, selector, interface, payload, entity=0):
    assert requests.setup(
        struct.pack("<6BH", 0x21, SET_CUR, 0, selector, interface, entity, len(payload))
    )
    requests.data(payload)


def mode(index, interval):
    return struct.pack("<HBBI18x", 1, 1, index, interval)


def test_report_18_720p_is_the_default_and_only_a_commit_changes_the_mode():
    requests = Requests(SIZES)
    assert SIZES == [(1280, 720), (640, 360)]
    put(requests, PROBE, 1, mode(2, 700_000))
    assert get(requests, GET_CUR, PROBE, 1, length=26)[:8] == mode(2, 666_666)[:8]
    assert (requests.size, requests.fps) == ((1280, 720), 30)
    put(requests, COMMIT, 1, mode(9, 666_666))
    assert (requests.size, requests.fps) == ((640, 360), 15)


def test_pan_tilt_and_zoom_override_until_they_are_home_or_the_laptop_goes():
    requests = Requests(SIZES)
    put(requests, PAN_TILT, 0, bytes.fromhex("A08C0000B0B9FFFF"), entity=1)
    put(requests, ZOOM, 0, b"\xff\xff", entity=1)
    assert requests.view == (10, -5, 5)
    assert get(requests, GET_MAX, ZOOM, 0, 1, 2) == struct.pack("<H", 500)
    requests.reset()
    assert requests.view is None


@pytest.mark.parametrize(("entity", "error"), [(1, b"\6"), (2, b"\6"), (9, b"\5")])
def test_an_unknown_control_stalls_and_says_why(entity, error):
    requests = Requests(SIZES)
    assert get(requests, GET_CUR, 2, 0, entity) is None
    assert get(requests, GET_CUR, 2, 0, length=1) == error


packets = st.tuples(
    *map(
        st.sampled_from,
        ([0x21, 0xA1, 0], [1, 0x81, 0x83, 0x85, 9], [0], [0, 1, 2, 11, 13, 17], [0, 1], [0, 1, 2]),
    ),
    st.integers(1, 300),
)


@given(st.lists(packets | st.binary(max_size=40)))
def test_report_19_any_order_of_anything_leaves_a_mode_on_offer(steps):
    requests = Requests(SIZES)
    for step in steps:
        if isinstance(step, bytes):
            requests.data(step)
        else:
            assert len(requests.setup(struct.pack("<6BH", *step)) or b"") <= min(step[-1], 60)
        assert requests.size in SIZES
