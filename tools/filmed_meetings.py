"""A scripted meeting as a recording, with a camera and a lapel microphone for each person.

Each frame is the photo of a real person from Pointing'04 that is nearest to the scripted pose, which
comes in steps of 15 degrees or more. The voices are LibriSpeech's, and every lapel hears them all.
"""

import csv
from contextlib import closing
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np
import soundfile

from scripted_meetings import PER_TICK, RATE_HZ, Script
from scripted_meetings import marks as marks_of
from speakercam.analysis.conversation import Conversation
from speakercam.frame import Frame
from speakercam.recording.movie import Movie

SOUND_HZ = 16_000
FITTED_PEOPLE = 5  # of Pointing'04's, for head pose; the rest are kept for judging


def _film(path: Path, folder: Path, person: int, heads_deg: np.ndarray) -> None:
    rows = csv.DictReader((folder / "labels.csv").read_text().splitlines())
    rows = [row for row in rows if int(row["person"]) == person]
    poses = np.array([[int(row["pan_deg"]), int(row["tilt_deg"])] for row in rows])
    shown = 0
    with closing(Movie(path, Fraction(RATE_HZ), None)) as movie:
        for n, head in enumerate(heads_deg):
            apart = np.hypot(*((poses - head) * (1, 0.5)).T)
            shown = apart.argmin() if apart.min() < apart[shown] - 3 else shown  # without flicker
            whole = Frame.from_bgr(cv2.imread(str(folder / rows[shown]["file"])))
            y, u, v = whole.planes
            movie.add_picture(Frame(n / RATE_HZ, (y, u[::2, ::2], v[::2, ::2]), whole.size))


def _voice(folder: Path, speaking: np.ndarray) -> np.ndarray:
    """A reader, with their own pauses cut out, heard only while the script has them speak."""
    sound = np.concatenate([soundfile.read(path)[0] for path in sorted(folder.glob("*.*"))])
    blocks = sound[: len(sound) // 1600 * 1600].reshape(-1, 1600)
    sound = blocks[blocks.std(1) > 0.25 * sound.std()].ravel()
    on = np.repeat(speaking, SOUND_HZ // RATE_HZ)
    return np.resize(sound / sound.std(), len(on)) * on


def film(script: Script, data: Path, folder: Path) -> None:
    rng, count = np.random.default_rng(0), len(script.places_m)
    readers = sorted(path for path in (data / "audio/speech").iterdir() if path.is_dir())
    voices = np.array([_voice(readers[k], script.speaking[:, k]) for k in range(count)])
    rig = "camera: {hfov_deg: 30}\nanalysis:\n  seats:\n"
    for k, place in enumerate(script.places_m):
        name = "ABCDEF"[k]
        rig += f"    {name}: [{np.angle(place, deg=True) % 360:.0f}, {abs(place):.1f}]\n"
        person = FITTED_PEOPLE + 1 + k
        _film(folder / f"{name}.mp4", data / "photos/headpose", person, script.heads_deg[:, k])
        apart_m = np.abs(script.places_m - place).clip(0.25)
        lags = (apart_m / 343 * SOUND_HZ).astype(int)
        sound = sum(np.roll(voices[n], lags[n]) * 0.25 / apart_m[n] for n in range(count))
        sound = (sound + rng.normal(0, 0.01, len(sound))) * 0.03 * 10 ** rng.uniform(-0.5, 0.3)
        soundfile.write(folder / f"{name}.flac", sound, SOUND_HZ)
    (folder / "rig.yaml").write_text(rig)


def marks(script: Script, meeting: dict) -> dict[str, float]:
    """Of meeting.json."""

    def at(spans, t_s):
        return next((span for span in spans if span["start_s"] <= t_s + 0.01 < span["end_s"]), None)

    conversations, heard = [], np.zeros_like(script.speaking)
    for t_s in np.arange(0, len(heard), PER_TICK) / RATE_HZ:
        looks = {
            p["id"]: look["at"] for p in meeting["people"] if (look := at(p["attention"], t_s))
        }
        episode = at(meeting["structure"], t_s)
        conversations.append(
            Conversation(t_s, (), episode["kind"], tuple(episode["members"]), looks)
        )
    for span in meeting["speech"]:
        heard[round(span["start_s"] * RATE_HZ) : round(span["end_s"] * RATE_HZ), span["by"] - 1] = (
            True
        )
    both = (heard & script.speaking).sum()
    speech = {"recall": both / script.speaking.sum(), "precision": both / heard.sum()}
    return marks_of(script, conversations) | speech
