"""Plays a recording through the loop, deterministically."""

from collections.abc import Iterator

from speakercam.arrays import Floats
from speakercam.fusion.floor import Fusion
from speakercam.fusion.methods import fusion_for
from speakercam.hearing.listener import Listener
from speakercam.lens import lens_of
from speakercam.loop import Loop, Moment
from speakercam.recording.folder import Recording
from speakercam.seeing.sight import Sight
from speakercam.worker import ReplayWorker

DETECTION_LATENCY_S = 0.3  # as on a slow board


def replay(recording: Recording, fusion: Fusion | None = None) -> Iterator[tuple[Moment, Floats]]:
    """Each frame's outcome, and the sound that goes with it."""
    settings = recording.settings
    listener = Listener(settings, recording.sound.rate_hz) if settings.array.mics_m else None
    sight = Sight(settings, ReplayWorker(DETECTION_LATENCY_S), ReplayWorker(0.0))
    loop = Loop(settings, sight, fusion or fusion_for(settings))
    for frame, sound in recording.play():
        if listener:
            listener.feed(sound)
        heard = list(listener.poll()) if listener else []
        yield (
            loop.step(
                frame,
                lens_of(settings.camera, frame.size, frame.pose),
                heard,
                settings.picture.size,
            ),
            sound,
        )
