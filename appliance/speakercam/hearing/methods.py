"""Chooses the way of hearing that the settings ask for. The others are never imported."""

from collections.abc import Callable

import numpy as np

from speakercam.hearing.heard import Locator, Speech
from speakercam.model_files import model_file
from speakercam.settings.schema import Settings


def detector_for(settings: Settings) -> Callable[[int, int], Speech]:
    if settings.hearing.speech == "muscle":
        from speakercam.hearing.muscle import MuscleDetector

        return MuscleDetector
    from speakercam.hearing.speech import SpeechDetector

    return SpeechDetector


def locator_for(settings: Settings) -> Locator:
    mics_m, hearing = np.array(settings.mics_in_room_m), settings.hearing
    front_only = settings.array.span_deg == 180
    if settings.fusion.method.startswith("paper"):
        from speakercam.hearing.paper import PairLocator

        return PairLocator(mics_m)
    if hearing.method in ("auto", "voting"):
        from speakercam.hearing.steering import Steering
        from speakercam.hearing.voting import VotingLocator

        voting = VotingLocator(Steering(mics_m, front_only), speech=detector_for(settings))
        if hearing.method == "voting" or len(mics_m) > 2:
            return voting
        from speakercam.hearing.binaural import Sharpened

        return Sharpened(mics_m, voting)
    from speakercam.hearing.gate import Gate

    gate = Gate(detector_for(settings))
    if hearing.method == "binaural":
        from speakercam.hearing.binaural import BinauralLocator

        return BinauralLocator(mics_m, gate)
    from speakercam.hearing.cnn import CnnLocator
    from speakercam.seeing.runtime import Network

    network = Network(model_file(hearing.cnn_file))
    return CnnLocator(mics_m, front_only, hearing.method, network, gate)
