"""Which channels of an array can be trusted, from a second of its sound."""

from dataclasses import dataclass

import numpy as np

from speakercam.arrays import Floats
from speakercam.settings.profiles import ArrayProfile
from speakercam.settings.schema import ArraySettings

DEAD_SHARE = 0.03  # of the typical microphone's level: 30 dB down
CLIPPED_SHARE = 0.01  # of samples
ALIKE = 0.99999  # correlation; two real microphones always differ by their own noise


@dataclass(frozen=True)
class Health:
    array: ArraySettings  # the microphones to use, and where they are now
    problems: tuple[str, ...] = ()
    voice_channel: int = 0  # the one that the call hears


def _rotation(profile: ArrayProfile, alive: set[int], count: int) -> int | None:
    """The shift at which exactly this profile's microphones are alive. Needs a silent loudspeaker."""
    mics = profile.array.mic_channels
    return next((k for k in range(count) if {(c + k) % count for c in mics} == alive), None)


def _shifted(array: ArraySettings, by: int, count: int) -> ArraySettings:
    reference = array.reference_channel
    return ArraySettings(
        mics_m=array.mics_m,
        channels=tuple((c + by) % count for c in array.mic_channels),
        reference_channel=None if reference is None else (reference + by) % count,
    )


class ArrayCheck:
    def __init__(self, given: ArraySettings, profiles: list[ArrayProfile], channels: int) -> None:
        """`given` are the owner's settings, which outrank a profile."""
        self._given, self._channels = given, channels
        self._unsettled = [p for p in profiles if p.rotates] if not given.mics_m else []
        array = given if given.mics_m or not profiles else profiles[0].array
        if given.reference_channel not in (None, *array.mic_channels):
            array = array.model_copy(update={"reference_channel": given.reference_channel})
        self._array, self._standing = array, ""
        needed = array.highest_channel
        if profiles and profiles[0].raw_firmware and (needed >= channels or not array.mics_m):
            self._standing = (
                f"its firmware has no raw microphone channels: install {profiles[0].raw_firmware}"
            )
        elif needed >= channels:
            self._standing = (
                f"it has {channels} channels but channel {needed} is named: correct array.channels"
            )
        elif not array.mics_m:
            self._standing = (
                "where its microphones are is not known: run setup, or set array.mics_m"
            )
        if self._standing:
            self._array = ArraySettings()
        self.health = self._health(list(range(len(self._array.mics_m))), [])

    def _health(self, good: list[int], problems: list[str]) -> Health:
        array, channels = self._array, self._array.mic_channels
        mics_m, kept = tuple(array.mics_m[k] for k in good), tuple(channels[k] for k in good)
        rest = {"span_deg": self._given.span_deg, "reference_channel": array.reference_channel}
        try:
            usable = ArraySettings.model_validate({"mics_m": mics_m, "channels": kept, **rest})
        except ValueError:  # those that are left cannot give a direction
            usable = ArraySettings.model_validate(rest)
        return Health(usable, (*filter(None, [self._standing]), *problems), kept[0] if kept else 0)

    def listen(self, sound: Floats) -> Health:
        """Take samples x channels."""
        levels = sound.std(0)
        alive = set(np.flatnonzero(levels > DEAD_SHARE * np.quantile(levels, 0.75)).tolist())
        for profile in self._unsettled:
            if (by := _rotation(profile, alive, self._channels)) is not None:
                self._array, self._unsettled = _shifted(profile.array, by, self._channels), []
                self._standing = (
                    f"its channels started rotated by {by}; that is allowed for" * bool(by)
                )
        channels = list(self._array.mic_channels)
        if not channels:
            return self.health
        mics, levels = sound[:, channels], levels[channels]
        dead = levels <= DEAD_SHARE * np.quantile(levels, 0.75)
        clipped = (np.abs(mics) > 0.98).mean(0) > CLIPPED_SHARE
        good = np.flatnonzero(~dead).tolist()
        problems = [
            f"channel {channels[k]} is dead: check its gain and wiring"
            for k in np.flatnonzero(dead)
        ]
        problems += [
            f"channel {channels[k]} clips: lower its gain" for k in np.flatnonzero(clipped)
        ]
        if not good:
            problems = ["every microphone is silent: unmute the array"]
        elif len(good) > 1 and np.corrcoef(mics[:, good].T).min() > ALIKE:
            good, problems = (
                [],
                ["every channel carries the same sound: install firmware with raw channels"],
            )
        self.health = self._health(good, problems)
        return self.health
