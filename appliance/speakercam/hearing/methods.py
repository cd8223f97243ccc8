"""Chooses the way of hearing that the settings ask for."""

import numpy as np

from speakercam.hearing.heard import Locator
from speakercam.hearing.steering import Steering
from speakercam.hearing.voting import VotingLocator
from speakercam.settings.schema import Settings


def locator_for(settings: Settings) -> Locator:
    mics_m = np.array(settings.mics_in_room_m)
    if settings.fusion.method.startswith("paper"):
        from speakercam.hearing.paper import PairLocator

        return PairLocator(mics_m)
    return VotingLocator(Steering(mics_m, front_only=settings.array.span_deg == 180))
