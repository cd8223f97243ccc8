"""The loop's state as plain values, for the console."""

from speakercam.live.demand import Status
from speakercam.live.ears import Ears
from speakercam.live.eyes import Eyes
from speakercam.live.keeper import Keeper
from speakercam.live.loudspeaker import Loudspeaker
from speakercam.loop import Moment


def kept(keeper: Keeper) -> Status:
    return {"name": keeper.name, "problem": keeper.problem}


def device_status(eyes: Eyes, ears: Ears, loudspeaker: Loudspeaker) -> Status:
    working = ears.keeper.name is not None
    return {
        "camera": {**kept(eyes.keeper), "dropped": eyes.dropped, "damaged": eyes.damaged},
        "array": {
            **kept(ears.keeper),
            "faults": list(ears.health.problems) if working else [],
            "channels": list(ears.in_force.mic_channels),
            "levels_db": ears.levels_db if working else [],  # the last is the reference's
            "overruns": ears.overruns,
            "gaps": ears.gaps,
        },
        "loudspeaker": kept(loudspeaker.keeper),
        "laptop_sound": {"microphone": ears.laptop.active, "speaker": loudspeaker.laptop.active},
    }


def moment_status(moment: Moment | None) -> Status:
    if moment is None:
        return {"people": [], "voices_deg": [], "shot": None}
    people = [
        {
            "id": p.id,
            "azimuth_deg": round(p.azimuth_deg),
            "elevation_deg": round(p.elevation_deg),
            "distance_m": round(p.distance_m, 1),
            "mouth": p.mouth,
            "speaking": p.id in moment.floor.turns,
            "ignored": p.ignored,
        }
        for p in (*moment.people, *moment.ignored)
    ]
    shot = {"kind": moment.shot.kind, "reason": moment.shot.reason}
    return {"people": people, "voices_deg": [round(a) for a in moment.talkers_deg], "shot": shot}
