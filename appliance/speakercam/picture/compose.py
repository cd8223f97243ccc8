"""Cuts a shot's tiles out of the camera's frame, without leaving YUV."""

from dataclasses import replace

import cv2

from speakercam.director.shot import Shot
from speakercam.frame import Frame, Size, blank, placement
from speakercam.loop import Moment
from speakercam.picture import overlay
from speakercam.settings.schema import Settings

GUTTER_PX = 4


def compose(frame: Frame, shot: Shot, size: Size) -> Frame:
    out = blank(frame.t_s, size, frame)
    for k, plane in enumerate(out.planes):
        step = 2 if k else 1
        for tile in shot.tiles:
            x0, y0, x1, y1 = (edge // step for edge in tile.area)
            shape = x1 - x0, y1 - y0
            gutter = GUTTER_PX // step if x0 and len(shot.tiles) > 1 else 0
            plane[y0:y1, x0 + gutter : x1] = frame.sample(k, placement(tile.crop, shape), shape)[
                :, gutter:
            ]
    return out


def outgoing(moment: Moment, size: Size, settings: Settings) -> Frame:
    held = moment.held
    if held and held.share == 1:
        return replace(compose(held.frame, held.shot, size), t_s=moment.frame.t_s)
    picture = compose(moment.frame, moment.shot, size)
    if held:
        for new, old in zip(
            picture.planes, compose(held.frame, held.shot, size).planes, strict=True
        ):
            cv2.addWeighted(old, held.share, new, 1 - held.share, 0, new)
    if settings.picture.overlay:
        overlay.draw(picture, moment, settings.room)
    return picture
