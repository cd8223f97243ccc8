"""The real reader, on ALSA's file plugin."""

import errno
import os
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from speakercam.devices import alsa, sysfs
from speakercam.errors import DeviceError
from speakercam.settings.schema import Settings

READER = """
import sys, numpy
from speakercam.devices.alsa import AlsaCapture
array = AlsaCapture("mic", 8, 44100, 40, formats=(sys.argv[1],))
assert (array.rate_hz, array.channels) == (44100, 8)
numpy.save(sys.argv[2], numpy.concatenate([array.read().samples for _ in range(5)]))
"""


@pytest.mark.parametrize(
    ("encoding", "bits", "width"),
    [("S16_LE", 16, 2), ("S24_3LE", 24, 3), ("S24_LE", 24, 4), ("S32_LE", 32, 4)],
)
def test_every_sample_arrives_exactly(tmp_path, monkeypatch, encoding, bits, width):
    words = np.random.default_rng(0).integers(-(2 ** (bits - 1)), 2 ** (bits - 1), (44100, 8))
    stored = (words & (2**bits - 1)).astype("<u4")
    (tmp_path / "in.raw").write_bytes(stored.view(np.uint8).reshape(-1, 4)[:, :width].tobytes())
    plugin = 'pcm.mic { type file slave.pcm { type null } file "/dev/null" format raw '
    plugin += f'infile "{tmp_path}/in.raw" }}'
    (tmp_path / "alsa.conf").write_text(plugin)
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(tmp_path / "alsa.conf"))
    subprocess.run([sys.executable, "-c", READER, encoding, tmp_path / "out.npy"], check=True)
    got = np.load(tmp_path / "out.npy")
    assert len(got) > 2000
    assert (got == (words[: len(got)] / 2 ** (bits - 1)).astype(np.float32)).all()


class Pcm:
    """A PlayStation Eye that overruns once: it grants 16 kHz whatever is asked."""

    def __init__(self, *_, **__):
        self.reads = iter([(-errno.EPIPE, b""), (1, bytes(8)), (1, bytes(8))])
        self.getformats, self.getchannels, self.close = (
            lambda: {"S16_LE": 2},
            lambda: [4],
            lambda: None,
        )
        self.info, self._file = lambda: {"rate": 16000, "channels": 4}, open(os.devnull)  # noqa: SIM115
        self.polldescriptors, self.polldescriptors_revents = lambda: [(self._file.fileno(), 1)], len
        self.read = lambda: next(self.reads)


def test_report_12_an_overrun_is_survived_and_marked_and_the_granted_rate_is_used(monkeypatch):
    monkeypatch.setattr(alsa.alsaaudio, "PCM", Pcm)
    array = alsa.AlsaCapture("hw:0", 2, 48000, 40)
    assert (array.rate_hz, array.channels) == (16000, 4)
    assert [array.read().after_gap for _ in range(2)] == [True, False]


class Running(Pcm):
    """As the kernel: a read takes whatever has come, and only an interrupt that finds a whole
    period wakes the reader. As dsnoop, it goes on waking them until its events are collected.
    """

    def __init__(self, *_, **__):
        super().__init__()
        self.made = self.taken = 0
        self.read, self.uncollected = self._read, False
        self.polldescriptors_revents = lambda _: setattr(self, "uncollected", False)

    def _read(self):
        count = min(self.made - self.taken, 160)
        self.taken += count
        return count, bytes(8 * count)

    def poll(self, _):
        while self.made - self.taken < 160 and not self.uncollected:
            self.made += 160 - self.made % 160
        self.uncollected = True
        return [(self._file.fileno(), 1)]


def test_each_period_comes_whole_and_on_time_though_the_reader_takes_time(monkeypatch):
    monkeypatch.setattr(alsa.alsaaudio, "PCM", Running)
    array = alsa.AlsaCapture("hw:0", 4, 16000, 40)
    array._poll = pcm = array._pcm
    for number in range(1, 9):
        assert (len(array.read().samples), pcm.made) == (160, 160 * number)
        pcm.made += 48


def test_a_source_may_take_longer_to_start_than_it_may_later_pause(monkeypatch):
    monkeypatch.setattr(alsa.alsaaudio, "PCM", Running)
    array = alsa.AlsaCapture("default", 4, 16000, 40)
    array._poll = SimpleNamespace(poll=lambda ms: array._pcm.poll(ms) if ms > 2100 else [])
    assert len(array.read().samples) == 160
    with pytest.raises(DeviceError, match="sends no sound"):
        array.read()


def test_a_16_khz_loudspeaker_is_not_left_to_alsas_resampler(monkeypatch):
    def card(*_, device, rate, **__):
        granted = {"rate": rate if device.startswith("plug") else 16000, "buffer_size": 5120}
        return SimpleNamespace(device=device, info=lambda: granted, drop=list, close=list)

    monkeypatch.setattr(alsa.alsaaudio, "PCM", card)
    monkeypatch.setattr(alsa, "sound_cards", lambda: [sysfs.Card("Array", "", "2886:001a", 1)])
    outlet = alsa.open_loudspeaker(Settings())
    assert (outlet._pcm.device, outlet.rate_hz) == ("plughw:CARD=Array", 16000)


def plug(root, number, card_id, usb_id=None):
    device = root / f"devices/{number}"
    card = device / f"interface/sound/card{number}"
    card.mkdir(parents=True)
    (card / "id").write_text(card_id + "\n")
    for name, value in zip(
        ("idVendor", "idProduct"), usb_id.split(":") if usb_id else (), strict=False
    ):
        (device / name).write_text(value + "\n")
    (root / "class/sound").mkdir(parents=True, exist_ok=True)
    (root / "class/sound" / card.name).symlink_to(card)


@pytest.mark.parametrize(
    ("card_id", "usb_id", "name"),
    [
        ("Renamed", "2886:0018", "ReSpeaker USB Mic Array v2.0"),
        ("Array", "2886:001a", "ReSpeaker XVF3800"),
        ("seeed8micvoicec", None, "ReSpeaker 6-mic circular HAT"),
        ("SPK", "2752:001d", "miniDSP UMA-8"),
        ("CameraB409241", "1415:2000", "PlayStation Eye"),
    ],
)
def test_report_13_an_array_is_found_whatever_its_card_number(
    tmp_path, monkeypatch, card_id, usb_id, name
):
    monkeypatch.setattr(sysfs, "ROOT", tmp_path)
    plug(tmp_path, 0, "UAC1Gadget")
    with pytest.raises(DeviceError, match="plug it in"):
        alsa.find_card("")
    plug(tmp_path, 1, "Webcam", "046d:0825")
    plug(tmp_path, 7, card_id, usb_id)
    assert alsa.profiles_of(alsa.find_card(""))[0].name == name
    assert alsa.find_card("webcam").id == "Webcam"
