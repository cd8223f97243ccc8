"""Answers the laptop's USB Video Class requests. Pure logic: bytes in, bytes out."""

import struct
from collections.abc import Sequence
from typing import NamedTuple

from speakercam.gadget.configfs import INTERVALS, MOST_FRAME_BYTES, PACKET_BYTES
from speakercam.settings.section import View

SET_CUR, GET_CUR, GET_MIN, GET_MAX, GET_RES, GET_LEN, GET_INFO, GET_DEF = 1, *range(0x81, 0x88)
CONTROL, STREAMING = 0, 1  # interfaces, as the kernel renumbers them
CAMERA, PROBE, COMMIT, LAST_ERROR = 1, 1, 2, 2
ENTITIES = range(4)  # the interface itself, the camera, a processing unit and the output
ZOOM, PAN_TILT, PRIVACY = 0x0B, 0x0D, 0x11
BAD_UNIT, BAD_CONTROL, BAD_REQUEST = 5, 6, 7
ARC_SECONDS = 3600
PROBE_LAYOUT = struct.Struct("<HBBI10xIII4B")


class Control(NamedTuple):
    layout: str
    low: tuple[int, ...]
    high: tuple[int, ...]
    step: tuple[int, ...]
    default: tuple[int, ...]


CONTROLS = {
    ZOOM: Control("<H", (100,), (500,), (1,), (100,)),
    PAN_TILT: Control("<2i", (-648_000, -216_000), (648_000, 216_000), (ARC_SECONDS,) * 2, (0, 0)),
    PRIVACY: Control("<B", (0,), (1,), (1,), (0,)),
}


class Format(NamedTuple):
    frame_index: int = 1
    interval: int = INTERVALS[0]


class Requests:
    def __init__(self, sizes: Sequence[tuple[int, int]]) -> None:
        self._sizes = sizes
        self.reset()

    def reset(self) -> None:
        """The next laptop finds a camera that directs itself."""
        self._formats = {PROBE: Format(), COMMIT: Format()}
        self._values = {selector: control.default for selector, control in CONTROLS.items()}
        self._awaited: tuple[int, int] | None = None
        self._error = 0

    @property
    def size(self) -> tuple[int, int]:
        return self._sizes[self._formats[COMMIT].frame_index - 1]

    @property
    def fps(self) -> int:
        return round(1e7 / self._formats[COMMIT].interval)

    @property
    def privacy(self) -> bool:
        return bool(self._values[PRIVACY][0])

    @property
    def view(self) -> View | None:
        """None while pan, tilt and zoom are all at their defaults."""
        (pan, tilt), (zoom,) = self._values[PAN_TILT], self._values[ZOOM]
        return (
            (pan / ARC_SECONDS, tilt / ARC_SECONDS, zoom / 100)
            if pan or tilt or zoom != 100
            else None
        )

    def setup(self, packet: bytes) -> bytes | None:
        """The reply; for SET_CUR, zeros of the length to receive; None to stall."""
        kind, request, _, selector, interface, entity, length = struct.unpack("<6BH", packet)
        self._awaited = None
        if kind & 0x7F != 0x21:  # only class requests to an interface are ours
            return None
        if interface == CONTROL and (entity, selector) == (0, LAST_ERROR):
            return {GET_CUR: bytes([self._error]), GET_INFO: b"\1"}.get(request)
        if interface == STREAMING:
            answers = self._format_answers(selector) if selector in self._formats else {}
        else:
            answers = (
                self._control_answers(selector) if entity == CAMERA and selector in CONTROLS else {}
            )
        if not answers:
            self._error = BAD_CONTROL if entity in ENTITIES else BAD_UNIT
            return None
        answers |= {GET_INFO: b"\3", GET_LEN: struct.pack("<H", len(answers[GET_CUR]))}
        if request == SET_CUR and 0 < length <= 60:
            self._awaited, self._error = (interface, selector), 0
            return bytes(length)
        self._error = 0 if request in answers else BAD_REQUEST
        return answers[request][:length] if request in answers else None

    def data(self, payload: bytes) -> None:
        """What follows a SET_CUR. Anything out of range becomes the nearest that is on offer."""
        if self._awaited is None:
            return
        (interface, selector), self._awaited = self._awaited, None
        if interface == STREAMING:
            _, _, index, interval = struct.unpack_from("<HBBI", payload.ljust(8, b"\0"))
            nearest = min(INTERVALS, key=lambda offered: abs(offered - interval))
            self._formats[selector] = Format(min(max(index, 1), len(self._sizes)), nearest)
        elif len(payload) == struct.calcsize((control := CONTROLS[selector]).layout):
            asked = zip(
                struct.unpack(control.layout, payload), control.low, control.high, strict=True
            )
            self._values[selector] = tuple(min(max(value, low), high) for value, low, high in asked)

    def _format_answers(self, selector: int) -> dict[int, bytes]:
        def packed(chosen: Format) -> bytes:
            return PROBE_LAYOUT.pack(
                1, 1, *chosen, MOST_FRAME_BYTES, PACKET_BYTES, 48_000_000, 3, 1, 1, 1
            )

        largest = Format(len(self._sizes), INTERVALS[-1])
        formats = {
            GET_CUR: self._formats[selector],
            GET_MIN: Format(),
            GET_DEF: Format(),
            GET_MAX: largest,
        }
        return {
            GET_RES: bytes(PROBE_LAYOUT.size),
            **{request: packed(f) for request, f in formats.items()},
        }

    def _control_answers(self, selector: int) -> dict[int, bytes]:
        layout, *fixed = CONTROLS[selector]
        values = zip(
            (GET_MIN, GET_MAX, GET_RES, GET_DEF, GET_CUR),
            (*fixed, self._values[selector]),
            strict=True,
        )
        return {request: struct.pack(layout, *value) for request, value in values}
