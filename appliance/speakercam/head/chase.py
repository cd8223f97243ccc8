"""Voices from out of view: which to turn to, and which have proved to be nobody."""

from collections.abc import Sequence
from typing import NamedTuple

from speakercam.angles import apart_deg
from speakercam.fusion.floor import Floor
from speakercam.hearing.heard import Heard
from speakercam.settings.schema import Settings, in_zone

SAME_DEG = 15.0
SURE_SPEECH, GAP_S, FRESH_S = 0.5, 0.45, 0.25
ONSET_S = 0.15  # of a voice, before it is first named a talker
SHUN_S, MOST_SHUN_S = 120.0, 3600.0  # it doubles each time, but ends: someone may sit down there
FACES_DEG = (0.0, 15.0)  # a zone that covers these elevations leaves no room for a face


class Voice(NamedTuple):
    azimuth_deg: float
    start_s: float
    heard_s: float


class Dud(NamedTuple):
    azimuth_deg: float
    since_s: float
    shun_s: float


class Voices:
    def __init__(self) -> None:
        self._voice: Voice | None = None
        self._duds: list[Dud] = []

    def hear(self, heard: Sequence[Heard], array_turn_deg: float) -> None:
        for h in heard:
            if h.talkers_deg and h.speech > SURE_SPEECH and not h.far_end:
                was, azimuth_deg = self._voice, (h.talkers_deg[0] + array_turn_deg) % 360
                if was and (
                    apart_deg(azimuth_deg, was.azimuth_deg) > SAME_DEG
                    or h.t_s - was.heard_s > GAP_S
                ):
                    was = None
                self._voice = Voice(azimuth_deg, was.start_s if was else h.t_s - ONSET_S, h.t_s)

    def worth_a_look(self, t_s: float, floor: Floor, settings: Settings) -> Voice | None:
        """A voice that nobody owns, that has gone on, and is not where we know better."""
        voice = self._voice
        if (
            voice is None
            or floor.unclaimed_deg is None
            or t_s - voice.heard_s > FRESH_S
            or voice.heard_s - voice.start_s < settings.director.least_turn_s
        ):
            return None
        at = voice.azimuth_deg
        shunned = any(t_s - dud.since_s < dud.shun_s for dud in self._duds_near(at))
        zoned = any(all(in_zone(z, at, up) for up in FACES_DEG) for z in settings.room.ignore_deg)
        return None if shunned or zoned else voice

    def _duds_near(self, azimuth_deg: float) -> list[Dud]:
        return [dud for dud in self._duds if apart_deg(dud.azimuth_deg, azimuth_deg) <= SAME_DEG]

    def shun(self, t_s: float, voice: Voice) -> None:
        near = self._duds_near(voice.azimuth_deg)
        shun_s = min(max((2 * dud.shun_s for dud in near), default=SHUN_S), MOST_SHUN_S)
        self._duds = [d for d in self._duds if d not in near]
        self._duds.append(Dud(voice.azimuth_deg, t_s, shun_s))
