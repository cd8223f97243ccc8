"""Draws what the box sees and hears on the outgoing picture."""

import numpy as np

from speakercam import boxes
from speakercam.arrays import Floats
from speakercam.director.shot import Tile
from speakercam.frame import Frame
from speakercam.lens import Direction, Lens, wraps
from speakercam.loop import Moment
from speakercam.picture import pen
from speakercam.settings.schema import RoomSettings


def _on_tile(box: Floats, tile: Tile, frame: Frame) -> tuple[float, ...] | None:
    """A camera box in the outgoing picture, clipped to the tile; None if the tile misses it."""
    if frame.wraps:
        laps = round((boxes.centre(tile.crop)[0] - boxes.centre(box)[0]) / frame.size[0])
        box = boxes.shifted(box, laps * frame.size[0])
    area = np.array(tile.area, float)
    corners = (box.reshape(2, 2) - tile.crop[:2]) * boxes.size(area) / boxes.size(tile.crop) + area[
        :2
    ]
    corners = np.clip(corners, area[:2], area[2:])
    return tuple(corners.ravel().tolist()) if (corners[1] > corners[0]).all() else None


def _zone_box(zone: tuple[float, ...], lens: Lens) -> Floats | None:
    right, left, low, high = zone
    azimuths = right + np.linspace(0, (left - right) % 360 or left - right, 25)
    pixels = (lens.pixel(Direction(a, e)) for a in azimuths for e in (max(low, -80), min(high, 80)))
    corners = np.array([p for p in pixels if p]).reshape(-1, 2)
    if wraps(lens) and len(corners):
        corners[:, 0] = np.unwrap(corners[:, 0], period=lens.size[0])
    return np.concatenate([corners.min(0), corners.max(0)]) if len(corners) else None


def _draw_ignored(picture: Frame, moment: Moment, tile: Tile, room: RoomSettings) -> None:
    zones = [(_zone_box(z, moment.lens), f"zone {n}") for n, z in enumerate(room.ignore_deg, 1)]
    for area, why in (*zones, *((p.head, p.ignored or "") for p in moment.ignored)):
        if area is not None and (box := _on_tile(area, tile, moment.frame)):
            pen.rectangle(picture, box, pen.RED)
            pen.label(picture, why, box[0] + 4, box[1] - 10, 0.8)


def draw(picture: Frame, moment: Moment, room: RoomSettings) -> None:
    frame, tall, marks_deg = moment.frame, picture.size[1], moment.talkers_deg
    if moment.camera:  # zones and bearings are seen from the main camera
        room, marks_deg = RoomSettings(), ()
    for tile in moment.shot.tiles:
        _draw_ignored(picture, moment, tile, room)
        for person in moment.people:
            if box := _on_tile(person.body, tile, frame):
                pen.rectangle(
                    picture, box, pen.GREEN if person.id in moment.floor.turns else pen.WHITE
                )
                pen.label(picture, f"{person.id} {person.mouth}", box[0] + 4, box[1] - 10)
                where = f"{person.azimuth_deg:.0f} deg {person.distance_m:.1f} m"
                pen.label(picture, where, box[0] + 4, box[3] - 12, 0.8)
        for azimuth_deg in marks_deg:
            if pixel := moment.lens.pixel(Direction(azimuth_deg, 0)):
                column = np.array([pixel[0], 0, pixel[0] + 1, frame.size[1]])
                if box := _on_tile(column, tile, frame):
                    mark = box[0] - 3, box[3] - tall / 8, box[0] + 3, box[3]
                    pen.rectangle(picture, mark, pen.AMBER, filled=True)
    voices = ", ".join(f"{a:.0f}" for a in moment.talkers_deg)
    caption = f"{moment.shot.kind}: {moment.shot.reason}" + (
        f" | voice at {voices} deg" if voices else ""
    )
    pen.label(picture, caption, 10, tall - 14)
