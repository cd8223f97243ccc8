"""A moment as the JSON line of docs/commands.md."""

from typing import Any

from speakercam.director.shot import Shot
from speakercam.loop import Moment


def event(moment: Moment) -> dict[str, Any]:
    frame, shot = moment.frame, moment.shot
    if moment.held and moment.held.share == 1:
        shot = Shot("held", "the head is turning", ())
    return {
        "t": round(frame.t_s, 3),
        "people": [
            {
                "id": p.id,
                "box": frame.fractions(p.body),
                "azimuth_deg": round(p.azimuth_deg, 1),
                "distance_m": round(p.distance_m, 2),
                "mouth": p.mouth,
                "speaking": p.id in moment.floor.turns,
            }
            for p in moment.people
        ],
        "shot": {
            "kind": shot.kind,
            "reason": shot.reason,
            "crops": [frame.fractions(tile.crop) for tile in shot.tiles],
        },
        **({"camera": moment.camera + 1} if moment.camera or frame.others else {}),
        **({"head_deg": [round(deg, 2) for deg in frame.pose]} if frame.pose else {}),
    }
