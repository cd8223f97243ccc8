"""Who sits where, and who says what when."""

import math
from dataclasses import dataclass

from speakercam.settings.section import Point

LINE_OF_FOUR = tuple((x, 0.0, 0.0) for x in (-0.105, -0.035, 0.035, 0.105))


@dataclass(frozen=True)
class Seat:
    name: str
    azimuth_deg: float
    distance_m: float
    portrait: str
    voice: str = "en-us"
    masked: bool = False
    poster: bool = False
    stature: float = 1.0  # 1 is an average adult
    walk_deg_per_s: float = 0.0

    def azimuth_at_deg(self, t_s: float) -> float:
        return self.azimuth_deg + self.walk_deg_per_s * t_s

    def place_m(self, t_s: float) -> Point:
        angle = math.radians(self.azimuth_at_deg(t_s))
        return self.distance_m * math.cos(angle), self.distance_m * math.sin(angle), 0.15


@dataclass(frozen=True)
class Line:
    seat: int
    start_s: float
    words: str
    aloud: bool = True  # otherwise only the jaw moves, as in chewing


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
