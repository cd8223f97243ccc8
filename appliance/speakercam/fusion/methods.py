"""Chooses the fusion that the settings ask for."""

import numpy as np

from speakercam.fusion.evidence import EvidenceFusion
from speakercam.fusion.floor import Fusion
from speakercam.fusion.learned import LearnedFusion
from speakercam.fusion.lips_only import LipsFusion
from speakercam.fusion.paper import PaperFusion
from speakercam.hearing.paper import outer_pair
from speakercam.hearing.shape import ArrayShape
from speakercam.settings.schema import Settings


def fusion_for(settings: Settings) -> Fusion:
    method, mics_m = settings.fusion.method, np.array(settings.mics_in_room_m)
    if method == "oscillator" and len(mics_m):
        from speakercam.fusion.oscillator import OscillatorFusion

        return OscillatorFusion(ArrayShape(mics_m))
    # The network knows the voting locator's detail, which the other locators do not give.
    if method == "learned" and len(mics_m) and settings.hearing.method in ("auto", "voting"):
        return LearnedFusion(ArrayShape(mics_m))
    if not method.startswith("paper"):
        return EvidenceFusion(ArrayShape(mics_m)) if len(mics_m) else LipsFusion()
    if method == "paper-sight" or not len(mics_m):
        return PaperFusion(None, sight=True)
    return PaperFusion(ArrayShape(mics_m[outer_pair(mics_m)]), sight=method == "paper")
