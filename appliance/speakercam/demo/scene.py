"""Who sits where, and who says what when."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from speakercam.arrays import Floats
from speakercam.settings.section import Point

LINE_OF_FOUR = tuple((x, 0.0, 0.0) for x in (-0.105, -0.035, 0.035, 0.105))
COMING_DEG_PER_S = 15.0


class Portrait(NamedTuple):
    file: Path
    face: tuple[int, int, int]  # the middle's x and y, and the height
    mouth: tuple[int, int, int]  # the middle's x and y, and half the width
    outline: str  # x,y pairs


class Room(NamedTuple):
    size_m: Point = (7.3, 7.9, 3.1)
    box_at_m: Point = (3.4, 3.3, 1.0)
    reverberation_s: float = 0.3
    most_bounces: int = 12
    softness: tuple[float, ...] = (1.0,) * 6  # of the four walls, floor and ceiling, about 1


PLAIN_ROOM = Room()


@dataclass(frozen=True)
class Seat:
    name: str
    azimuth_deg: float
    distance_m: float
    portrait: str | Portrait
    voice: str = "en-us"
    masked: bool = False
    poster: bool = False
    stature: float = 1.0  # 1 is an average adult
    walk_deg_per_s: float = 0.0
    screen: bool = False  # the far end: a face on a display, and a loudspeaker
    stay_s: tuple[float, float] = (-math.inf, math.inf)  # walking in before, and out after
    height_m: float = 0.15  # of the mouth, over the box
    loudness: float = 1.0
    facing: float = 1.0  # scales the direct sound: less for someone turned away

    def azimuth_at_deg(self, t_s: float) -> float:
        away_s = max(self.stay_s[0] - t_s, t_s - self.stay_s[1], 0)
        away_deg = math.copysign(min(COMING_DEG_PER_S * away_s, 90), self.azimuth_deg - 90)
        return self.azimuth_deg + self.walk_deg_per_s * t_s + away_deg

    def place_m(self, t_s: float) -> Point:
        angle = math.radians(self.azimuth_at_deg(t_s))
        return self.distance_m * math.cos(angle), self.distance_m * math.sin(angle), self.height_m


@dataclass(frozen=True)
class Line:
    seat: int
    start_s: float
    words: str | Floats  # for the synthesiser, or as sound at 16 kHz and unit RMS
    aloud: bool = True  # otherwise only the jaw moves, as in chewing
    is_speech: bool = True  # laughter is not


class Noise(NamedTuple):
    place_m: Point
    start_s: float
    sound: Floats  # at 16 kHz; a voice has unit RMS


@dataclass(frozen=True)
class Scene:
    seats: tuple[Seat, ...]
    lines: tuple[Line, ...]
    seconds: float
    knocks: tuple[tuple[int, float], ...] = ()  # seat and time
    size: tuple[int, int] = (1920, 1080)
    hfov_deg: float = 69.4  # 360 makes a panorama
    fps: int = 25
    mics_m: tuple[Point, ...] = LINE_OF_FOUR
    depth: bool = False
    room: Room = PLAIN_ROOM
    noises: tuple[Noise, ...] = ()
    hiss: float = 0.03  # in each microphone, beside a voice's 1
    echo_delay_s: float | None = None  # if set, a last channel leads the screen's sound by this


DEMO = Scene(
    seats=(
        Seat("left", 111, 2.3, "collins", "en-us+f3"),
        Seat("middle", 91, 2.5, "hopper", "en-gb+f2"),
        Seat("right", 69, 2.3, "collins", "en-us+f4", masked=True),
    ),
    lines=(
        Line(0, 1.5, "Good morning everyone, shall we begin with the plan for next week?"),
        Line(1, 6.0, "The new boards arrived on Monday and all of them are running well."),
        Line(0, 7.0, "Munch munch munch munch munch", aloud=False),
        Line(2, 12.0, "I have a cold today, but the camera can still find me by my voice."),
        Line(1, 14.0, "Mm"),
        Line(
            0,
            17.0,
            "Then we can send the first ones out on Friday, if nobody minds working a little late.",
        ),
        Line(1, 19.0, "Sorry to cut in, but Friday is a holiday in most of our offices."),
    ),
    knocks=((0, 10.6),),
    seconds=25,
)
