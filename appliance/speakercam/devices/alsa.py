"""Sound capture and playback through pyalsaaudio."""

import errno
import select
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import alsaaudio
import numpy as np

from speakercam.arrays import Floats
from speakercam.devices.interfaces import Block
from speakercam.devices.sysfs import Card, sound_cards
from speakercam.errors import DeviceError
from speakercam.settings.profiles import ArrayProfile, array_profiles
from speakercam.settings.schema import Settings

FORMATS = ("S32_LE", "S24_3LE", "S24_LE", "S16_LE")  # widest first: some arrays are very quiet
SHARED_DEVICES = ("default", "pipewire", "pulse")
PLAYBACK_RATE_HZ = 48_000
FIRST_SOUND_MS = 4000  # an idle PulseAudio source can take two seconds


def to_floats(data: bytes, encoding: str, channels: int) -> Floats:
    if encoding == "S16_LE":
        words = np.frombuffer(data, "<i2")
    elif encoding == "S24_3LE":
        words = np.pad(np.frombuffer(data, np.uint8).reshape(-1, 3), ((0, 0), (1, 0))).view("<i4")
    else:  # S24_LE leaves its top byte undefined
        words = np.frombuffer(data, "<i4") << (8 if encoding == "S24_LE" else 0)
    samples: Floats = words.astype(np.float32).reshape(-1, channels)
    samples *= 2.0 ** (1 - 8 * words.itemsize)
    return samples


@contextmanager
def _as_device_error(name: str) -> Iterator[None]:
    try:
        yield
    except alsaaudio.ALSAAudioError as error:
        raise DeviceError(f"{name}: {error}") from error


def _open(
    kind: int, device: str, channels: int, rate_hz: int, encoding: str, buffer_ms: int
) -> Any:
    """Periods are a quarter of `buffer_ms`, in a device buffer with room for a stall."""
    code, period = (
        getattr(alsaaudio, f"PCM_FORMAT_{encoding}"),
        rate_hz * min(buffer_ms, 400) // 4000,
    )
    periods = max(32, 8 * buffer_ms // 400)
    return alsaaudio.PCM(
        kind,
        alsaaudio.PCM_NONBLOCK,
        device=device,
        rate=rate_hz,
        channels=channels,
        format=code,
        periodsize=period,
        periods=periods,
    )


class AlsaCapture:
    def __init__(
        self,
        device: str,
        channels: int,
        rate_hz: int,
        buffer_ms: int,
        name: str = "",
        profiles: list[ArrayProfile] | None = None,
        formats: tuple[str, ...] = FORMATS,
    ) -> None:
        self.name, self.profiles = name or device, profiles or []
        with _as_device_error(self.name):
            probe = alsaaudio.PCM(alsaaudio.PCM_CAPTURE, alsaaudio.PCM_NONBLOCK, device=device)
            # A plugin offers every count up to a billion, and listing them would take minutes.
            offered, counts = (
                probe.getformats(),
                probe.getchannels() if device.startswith("hw:") else [channels],
            )
            probe.close()
            self._encoding = next((f for f in formats if f in offered), "")
            if not self._encoding:
                raise DeviceError(f"{self.name} offers no 16, 24 or 32-bit sound")
            channels = min((n for n in counts if n >= channels), default=max(counts))
            self._pcm = _open(
                alsaaudio.PCM_CAPTURE, device, channels, rate_hz, self._encoding, buffer_ms
            )
            granted = self._pcm.info()  # devices substitute a nearby rate without a word
            self.rate_hz, self.channels = int(granted["rate"]), int(granted["channels"])
            self._usual_ms, self._poll = 1500 + 2 * buffer_ms, select.poll()
            self._patience_ms = max(self._usual_ms, FIRST_SOUND_MS)
            self._descriptors, self._running = dict(self._pcm.polldescriptors()), False
            for descriptor, events in self._descriptors.items():
                self._poll.register(descriptor, events)

    def _await_period(self) -> bool:
        events = dict(self._poll.poll(self._patience_ms))
        # A plugin such as dsnoop goes on waking us until this is called.
        self._pcm.polldescriptors_revents([(fd, events.get(fd, 0)) for fd in self._descriptors])
        return bool(events)

    def read(self) -> Block:
        """Waits first. A read would take part of a period, and the rest would then come one late."""
        after_gap = False
        with _as_device_error(self.name):
            for _ in range(100):
                if self._running and not self._await_period():
                    break
                count, data = self._pcm.read()
                self._running = count != -errno.EPIPE  # after an overrun, a read starts it again
                after_gap |= not self._running
                if count > 0:
                    self._patience_ms = self._usual_ms
                    return Block(to_floats(data, self._encoding, self.channels), after_gap)
        raise DeviceError(f"{self.name} sends no sound: replug it")

    def close(self) -> None:
        self._pcm.close()


class AlsaPlayback:
    def __init__(self, device: str, buffer_ms: int, rate_hz: int = PLAYBACK_RATE_HZ) -> None:
        self._name = device
        with _as_device_error(device):
            self._pcm = _open(alsaaudio.PCM_PLAYBACK, device, 1, rate_hz, "S16_LE", buffer_ms)
            granted = self._pcm.info()
        self.rate_hz, self._room = int(granted["rate"]), int(granted["buffer_size"])

    def queued_s(self) -> float:
        with _as_device_error(self._name):
            free = int(self._pcm.avail())  # negative after an underrun
        return max(self._room - free, 0) / self.rate_hz if free >= 0 else 0.0

    def write(self, samples: Floats) -> None:
        data = (np.minimum(np.maximum(samples, -1), 1) * 32767).astype("<i2").tobytes()
        with _as_device_error(self._name):
            if self._pcm.write(data) == -errno.EPIPE:
                self._pcm.write(data)

    def close(self) -> None:
        try:
            self._pcm.drop()  # closing would wait for the queue to play out
        except alsaaudio.ALSAAudioError:
            pass
        finally:
            self._pcm.close()


def profiles_of(card: Card) -> list[ArrayProfile]:
    profiles = array_profiles()
    by_usb_id = [p for p in profiles if p.usb_id and p.usb_id == card.usb_id]
    return by_usb_id or [p for p in profiles if p.card_id == card.id]


def find_card(wanted: str) -> Card:
    """By id or part of its name; if none is named, the first with a profile, else the first on USB."""
    cards = [card for card in sound_cards() if not card.is_gadget]
    if wanted:
        found = [c for c in cards if wanted == c.id] or [
            c for c in cards if wanted.lower() in c.name.lower()
        ]
    else:
        found = [c for c in cards if profiles_of(c)] or [c for c in cards if c.usb_id]
    if not found:
        present = ", ".join(card.id for card in cards) or "none"
        raise DeviceError(
            f"no {wanted or 'microphone array'} found: plug it in (sound cards: {present})"
        )
    return found[0]


def _is_direct(device: str) -> bool:
    return ":" in device or device in SHARED_DEVICES


def open_array(settings: Settings) -> AlsaCapture:
    array, buffer_ms = settings.array, settings.sound.buffer_ms
    channels = 1 + array.highest_channel
    if _is_direct(array.device):
        return AlsaCapture(array.device, channels, 16_000, buffer_ms)
    card = find_card(array.device)
    if profiles := profiles_of(card):
        capture, name = profiles[0].capture, profiles[0].name
        return AlsaCapture(
            f"hw:CARD={card.id}", capture.channels, capture.rate_hz, buffer_ms, name, profiles
        )
    return AlsaCapture(
        f"hw:CARD={card.id}", channels if array.mics_m else 16, 16_000, buffer_ms, card.name
    )


def open_loudspeaker(settings: Settings) -> AlsaPlayback:
    """At the card's own rate, as ALSA would resample for a 16 kHz array with no filter."""
    device, buffer_ms = settings.sound.speaker or settings.array.device, settings.sound.buffer_ms
    if _is_direct(device):
        return AlsaPlayback(device, buffer_ms)
    card = f"hw:CARD={find_card(device).id}"
    with closing(AlsaPlayback(card, buffer_ms)) as probe:
        rate_hz = probe.rate_hz
    return AlsaPlayback(f"plug{card}", buffer_ms, rate_hz)  # for its channels and its format
