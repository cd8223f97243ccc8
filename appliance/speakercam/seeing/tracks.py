"""One person over time, kept in room angles so that a seam or a turning camera changes nothing."""

import math
from dataclasses import dataclass, field

import numpy as np

from speakercam import boxes
from speakercam.angles import turn_deg
from speakercam.arrays import Floats
from speakercam.frame import Frame
from speakercam.lens import Direction, Lens
from speakercam.people import MouthOdds, Person
from speakercam.seeing.detector import Sighting
from speakercam.seeing.mouths import MouthHistory
from speakercam.seeing.screens import ON_SCREEN, Bezel
from speakercam.seeing.stillness import Stillness
from speakercam.settings.schema import RoomSettings, in_zone

FACE_HEIGHT_M = 0.195  # an adult's, hairline to chin
UNREAD_FACING = 0.6  # of a face that shows, but is masked or too small for the mesh
NO_NEARER = 1.15  # a face up to this much larger may yet be further off
COAST_S = 0.8  # how long a walker is assumed to keep walking unseen


@dataclass(frozen=True, slots=True)
class Observation:
    """A sighting in the room's terms."""

    t_s: float
    direction: Direction
    size_deg: float  # of the face's height
    body: Floats  # from the middle of the face, in face heights
    depth_distance_m: float | None
    sighting: Sighting


def observe(sighting: Sighting, frame: Frame, lens: Lens) -> Observation:
    (x, y), tall = boxes.centre(sighting.head).tolist(), float(boxes.size(sighting.head)[1])
    stretch = lens.stretch(x, y)
    depth_m = frame.depth_m(sighting.head) if frame.depth_m else None
    return Observation(
        frame.t_s,
        lens.direction(x, y),
        math.degrees(tall / (lens.focal_px * stretch)),
        (sighting.body - (x, y, x, y)) / tall,
        depth_m and depth_m * stretch,
        sighting,
    )


@dataclass
class Track:
    seen_s: float
    direction: Direction
    size_deg: float
    body: Floats
    id: int = 0  # 0 until confirmed
    since_s: float = math.inf  # when they were last confirmed
    belief: float = 0.0  # grows with sightings, and falls with looks that miss
    present: bool = False
    settled: bool = False  # believed in fully, at some time since they were last confirmed
    hidden_s: float = -math.inf  # when a turning camera last looked elsewhere
    velocity: tuple[float, float] = (0.0, 0.0)  # of azimuth and elevation, in degrees a second
    depth_distance_m: float | None = None
    mouth_odds: MouthOdds | None = None
    mouth: MouthHistory = field(default_factory=MouthHistory)
    stillness: Stillness = field(default_factory=Stillness)
    bezel: Bezel = field(default_factory=Bezel)

    @property
    def distance_m(self) -> float:
        return self.depth_distance_m or FACE_HEIGHT_M / math.radians(self.size_deg)

    @property
    def speed_deg_per_s(self) -> float:
        """Zero for the sway of someone seated, which is not worth extrapolating."""
        speed = math.hypot(*self.velocity)
        return speed if speed > 0.6 * self.size_deg else 0.0

    @property
    def facing(self) -> float:
        if not self.mouth.face_shows:
            return 0.0
        lips = None if self.mouth.masked else self.mouth.lips
        return max(math.cos(math.radians(lips.yaw_deg)), 0) if lips else UNREAD_FACING

    def expected(self, t_s: float) -> Direction:
        if not self.speed_deg_per_s:
            return self.direction
        (azimuth, elevation), ahead_s = self.direction, min(t_s - self.seen_s, COAST_S)
        return Direction(
            (azimuth + self.velocity[0] * ahead_s) % 360,
            elevation + 0.5 * self.velocity[1] * ahead_s,
        )

    def misfit(self, seen: Observation) -> float:
        """How unlike this person an observation is; about 1 for a face's width aside."""
        size_deg = (self.size_deg + seen.size_deg) / 2
        apart_deg = min(
            math.hypot(turn_deg(seen.direction[0], at[0]), seen.direction[1] - at[1])
            for at in (self.expected(seen.t_s), self.direction)
        )
        return apart_deg / size_deg + 2 * abs(math.log(seen.size_deg / self.size_deg))

    def hides(self, other: "Track") -> bool:
        """Whether the other's head is behind this person, who was here beside them before."""
        (left, top, right, bottom), (azimuth, elevation) = self.body * self.size_deg, self.direction
        return bool(
            self.since_s <= other.seen_s
            and other.size_deg < NO_NEARER * self.size_deg
            and left < turn_deg(azimuth, other.direction.azimuth_deg) < right
            and top - other.size_deg / 2 < elevation - other.direction.elevation_deg < bottom
        )

    def update(self, seen: Observation) -> None:
        sighting, elapsed_s = seen.sighting, seen.t_s - self.seen_s
        moved = (
            turn_deg(seen.direction[0], self.direction[0]),
            seen.direction[1] - self.direction[1],
        )
        if elapsed_s > 0:
            share = 0.6 if self.present or not self.id else 0.0
            azimuth, elevation = (
                (1 - 0.6) * v + share * m / max(elapsed_s, 0.2)
                for v, m in zip(self.velocity, moved, strict=True)
            )
            self.velocity = azimuth, elevation
        # A head placed from the body alone is a rougher measure than a face.
        far = math.hypot(*moved) > 0.5 * self.size_deg
        trust = 1.0 if far else 0.4 if sighting.masked is None else 0.7
        self.direction = Direction(
            (self.direction[0] + trust * moved[0]) % 360, self.direction[1] + trust * moved[1]
        )
        self.size_deg += 0.5 * trust * (seen.size_deg - self.size_deg)
        self.body = self.body + 0.4 * (seen.body - self.body)
        self.seen_s, self.mouth_odds = seen.t_s, sighting.mouth_odds
        self.depth_distance_m = seen.depth_distance_m or (None if far else self.depth_distance_m)
        self.mouth.add_sighting(sighting.masked)

    def head(self, t_s: float, lens: Lens) -> Floats | None:
        """Where the head is in the picture; None if it is out of view."""
        pixel = lens.pixel(self.expected(t_s))
        if pixel is None:
            return None
        (x, y), half = pixel, math.radians(self.size_deg) * lens.focal_px * lens.stretch(*pixel) / 2
        if not (-half < x < lens.size[0] + half and -half < y < lens.size[1] + half):
            return None
        return np.array([x - half, y - half, x + half, y + half])

    def ignored(self, room: RoomSettings) -> str | None:
        for number, zone in enumerate(room.ignore_deg, 1):
            if in_zone(zone, *self.direction):
                return f"in ignore zone {number}"
        if self.distance_m > room.max_distance_m:
            return f"further than {room.max_distance_m:g} m"
        if self.bezel.found:
            return ON_SCREEN
        return "never moves, like a picture" if self.stillness.lifeless else None

    def person(self, t_s: float, head: Floats, room: RoomSettings) -> Person:
        x0, y0, x1, y1 = head.tolist()
        x, y = (x0 + x1) / 2, (y0 + y1) / 2
        return Person(
            self.id,
            head,
            self.body * (y1 - y0) + (x, y, x, y),
            self.expected(t_s).azimuth_deg,
            self.distance_m,
            self.mouth.state(t_s),
            self.mouth.motion(t_s),
            self.mouth_odds,
            self.speed_deg_per_s,
            self.direction.elevation_deg,
            self.ignored(room),
            facing=self.facing,
            jaws=self.mouth.jaws,
        )
