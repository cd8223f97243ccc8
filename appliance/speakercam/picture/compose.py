"""Cuts a shot's tiles out of the camera's frame, without leaving YUV."""

from dataclasses import replace

import cv2
import numpy as np

from speakercam.arrays import Floats, Pixels
from speakercam.director.shot import GUTTER_PX, Shot
from speakercam.frame import Frame, Size, blank, placement
from speakercam.loop import Moment
from speakercam.picture import overlay, pen
from speakercam.settings.schema import Settings

FLOOR, TABLE, TABLE_SHARES = 36, 62, (0.3, 0.22)  # behind planes: two greys, and the table's radii


def _stand(plane: Pixels, picture: Pixels, corners: Floats) -> None:
    """Draw a picture in perspective, between four corners."""
    h, w = picture.shape
    flat = np.array([(0, 0), (w, 0), (w, h), (0, h)], np.float32)
    place = cv2.getPerspectiveTransform(flat, corners.astype(np.float32))
    cv2.warpPerspective(picture, place, (w, h), plane, borderMode=cv2.BORDER_TRANSPARENT)


def compose(frame: Frame, shot: Shot, size: Size) -> Frame:
    out = blank(frame.t_s, size, frame)
    if shot.kind == "planes":
        out.planes[0][:], middle = FLOOR, (size[0] // 2, size[1] * 11 // 20)
        radii = np.multiply(size, TABLE_SHARES).astype(int).tolist()
        cv2.ellipse(out.planes[0], middle, radii, 0, 0, 360, (TABLE,), -1, cv2.LINE_AA)
    for k, plane in enumerate(out.planes):
        step = 2 if k else 1
        for tile in shot.tiles:
            x0, y0, x1, y1 = (edge // step for edge in tile.area)
            shape = x1 - x0, y1 - y0
            place = placement(tile.crop, shape)
            if tile.corners is None:
                gutter = GUTTER_PX // step if x0 and len(shot.tiles) > 1 else 0
                place[0, 2] += gutter * place[0, 0]
                area = plane[y0:y1, x0 + gutter : x1]
                frame.sample(k, place, area.shape[::-1], area)
            else:
                picture = frame.sample(k, place, shape)
                _stand(plane[y0:y1, x0:x1], picture, tile.corners / step - (x0, y0))
    for tile in shot.tiles:
        if tile.lit:
            box = np.take(tile.area, [[0, 1], [2, 1], [2, 3], [0, 3]])
            pen.outline(out, box if tile.corners is None else tile.corners, pen.GREEN)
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
