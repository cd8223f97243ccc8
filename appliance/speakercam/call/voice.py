"""What the far end hears: the talkers, without the echo and the noise, at an even level."""

from typing import Any

import numpy as np
from pywebrtc_audio import AudioProcessor, GainController

from speakercam.arrays import Floats
from speakercam.call.beam import CHUNK, Beam
from speakercam.hearing.frames import RATE_HZ
from speakercam.hearing.heard import Heard
from speakercam.settings.schema import Settings

PLAYING_LEVEL, ECHO_TAIL = 0.003, RATE_HZ // 2
STILL_PLAYING = ECHO_TAIL - RATE_HZ // 8
DUCKED, DUCK_STEP, RISE_STEP = 0.1, 0.7, 4.0  # a gain, and its factors a chunk
CUTS_IN = 0.17  # the cue that tells a talker from echo which only sounds like one
DELAY = 2 * CHUNK + 64  # samples from in to out, not counting the wait for a whole chunk


class VoiceCleaner:
    def __init__(self, settings: Settings) -> None:
        self._clean = AudioProcessor(RATE_HZ, echo_cancellation=True, noise_suppression=True)
        self._level = GainController(RATE_HZ, max_gain_db=30)
        self.use(settings)
        self._waiting: Floats | None = None
        self._echo_left, self._gain, self._cue = 0, 1.0, 0.0

    def use(self, settings: Settings, voice_channel: int = 0) -> None:
        """`voice_channel` is heard if the array has no positions. What echo has taught is kept."""
        self._channels = list(settings.array.mic_channels or [voice_channel])
        self._beam = Beam(np.array(settings.mics_in_room_m or [(0.0, 0.0, 0.0)]))
        self._steers, self._nobody = settings.sound.beam, False

    def aim(self, heard: Heard) -> None:
        """While only a shut-out voice is heard the beam stays where it was, which keeps it out."""
        cue = heard.speech * float(heard.cues.weights.sum()) if heard.cues else 1.0
        self._cue += 0.25 * (cue - self._cue)
        doubtful = self._nobody and heard.far_end and self._cue < CUTS_IN
        self._nobody = doubtful or not heard.talkers_deg
        if heard.far_end and self._echo_left <= 0:
            self._beam.expect_rival()
        if self._steers and (heard.talkers_deg or not heard.far_end):
            self._beam.aim(heard.talkers_deg)

    def __call__(self, sound: Floats) -> Floats:
        """Take any number of samples x channels, of which the last is the loudspeaker's."""
        if not np.abs(sound).max(initial=0) <= 1:
            sound = np.clip(np.nan_to_num(sound), -1, 1)
        sound = sound.astype(np.float32, copy=False)
        sound = sound if self._waiting is None else np.concatenate([self._waiting, sound])
        whole = len(sound) // CHUNK * CHUNK
        self._waiting = sound[whole:]
        chunks = sound[:whole].reshape(-1, CHUNK, sound.shape[1])
        return np.array([self._chunk(chunk) for chunk in chunks], np.float32).ravel()

    def _chunk(self, chunk: Floats) -> Any:
        far: Any = chunk[:, -1].copy()
        self._echo_left = ECHO_TAIL if far.max() > PLAYING_LEVEL else self._echo_left - CHUNK
        # The beam opens for an echo, so that the canceller always meets the same path.
        near: Any = self._beam(chunk[:, self._channels], hold_open=self._echo_left > 0)
        clean = self._clean.process(near, far)
        # Left to itself, the level control takes what remains of the echo for a quiet talker.
        voice = self._level.process(clean, 0.0 if self._echo_left > 0 else None)
        return voice * self._ducking(cancelled=bool(clean @ clean < 0.25 * (near @ near)))

    def _ducking(self, cancelled: bool) -> Floats | float:
        """Some echo outlives the canceller. With nobody here talking, nothing is lost with it."""
        only_echo = self._nobody and self._echo_left > (0 if cancelled else STILL_PLAYING)
        was, step = self._gain, DUCK_STEP if only_echo else RISE_STEP
        self._gain = min(max(was * step, DUCKED), 1)
        return was if was == self._gain else np.linspace(was, self._gain, CHUNK)
