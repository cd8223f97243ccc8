"""Measures who-spoke-when: real timings, spliced turns, real overlap, and the harder scenes."""

import argparse
import json
import subprocess
import sys
from collections.abc import Iterator
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import soundfile
from pyannote.core import Annotation, Segment, Timeline
from pyannote.database.util import load_rttm
from pyannote.metrics.diarization import DiarizationErrorRate

from simulator import scenes, turns
from speakercam.angles import apart_deg
from speakercam.commands.locate import hear_file
from speakercam.demo import film, voices
from speakercam.demo.scene import Scene
from speakercam.director.casting import Casting
from speakercam.fusion.methods import fusion_for
from speakercam.hearing.frames import RATE_HZ
from speakercam.people import Person
from speakercam.settings.load import dump

AMI_STARTS_S, AMI_S, SPLICED_S = range(120, 2400, 600), 600, 600
SPLICED_SEEDS = (0, 1)  # the first was tuned to
BRIEF_S = 0.5


def _run(*words: object) -> str:
    command = [sys.executable, "-m", "speakercam", *map(str, words)]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def _sound_of(scene: Scene, folder: Path) -> Path:
    if not (folder / "rig.yaml").exists():
        folder.mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / "audio.flac", voices.record(scene), RATE_HZ)
        (folder / "rig.yaml").write_text(dump(film.rig(scene)))
    return folder / "audio.flac"


def _diarised(scene: Scene, folder: Path) -> tuple[Annotation, Annotation, Timeline]:
    _run("diarize", _sound_of(scene, folder), "--out", folder / "found.rttm")
    truth = Annotation()
    for n, (seat, start_s, end_s) in enumerate(voices.spoken(scene)):
        truth[Segment(start_s, end_s), n] = seat
    return truth, load_rttm(folder / "found.rttm")["audio"], Timeline([Segment(0, scene.seconds)])


def _ami_scenes(data: Path) -> Iterator[tuple[str, Scene]]:
    for path in sorted((data / "audio/ami-turns").glob("*.rttm")):
        for start_s in AMI_STARTS_S:
            if script := turns.from_rttm(path, start_s, AMI_S):
                yield f"{path.stem}-{start_s}", scenes.at_table(data, script)


def ami(data: Path, work: Path) -> dict:
    """No collar, and overlap is scored."""
    rate, result = DiarizationErrorRate(), {}
    for name, scene in _ami_scenes(data):
        truth, found, whole = _diarised(scene, work / name)
        error = rate(truth, found, uem=whole)
        result[name] = {
            "error": round(error, 3),
            "seats": [len(truth.labels()), len(found.labels())],
        }
    return result | {"error": round(abs(rate), 3)}


def spliced(data: Path, work: Path) -> dict:
    """A frame is right only if exactly its talkers are named. The array is the paper's."""
    result = {}
    for overlap, seed in product((False, True), SPLICED_SEEDS):
        name = f"spliced{'-overlap' * overlap}-{seed}"
        script = turns.spliced(4, SPLICED_S, overlap, np.random.default_rng(seed))
        truth, found, whole = _diarised(scenes.at_table(data, script, 8, 0.1), work / name)
        found = found.rename_labels(DiarizationErrorRate().optimal_mapping(truth, found, whole))
        times_s = np.arange(0, SPLICED_S, 0.016)
        wrong = np.zeros(len(times_s), bool)
        for seat in {*truth.labels(), *found.labels()}:
            spans = [*truth.label_support(seat), *found.label_support(seat)]
            wrong |= sum((times_s >= s.start) & (times_s < s.end) for s in spans) == 1
        result[name] = round(1 - wrong.mean(), 4)
    return result


def respeaker(data: Path, work: Path) -> dict:
    """For each labelled talker: how often a bearing is within 20 degrees, and their median error."""
    folder, result = data / "audio/respeaker-usb4-overlap", {}
    manifest = json.loads((folder / "manifest.json").read_text())
    for item in manifest["items"]:
        lines = _run("locate", folder / item["file"], "--set", f"array.mics_m={manifest['mics_m']}")
        heard = [a for line in lines.splitlines() if (a := json.loads(line)["azimuths_deg"])]
        for true_deg in item["azimuths_deg"]:
            errors = np.array([min(apart_deg(a, true_deg) for a in found) for found in heard])
            share, error_deg = (errors < 20).mean(), np.median(errors[errors < 20])
            result[f"{item['file']} {true_deg}"] = [round(share, 2), round(error_deg, 1)]
    return result


def _is_cut(before: list, after: list) -> bool:
    """Anything but a glide, which moves a crop by little from one frame to the next."""
    return len(before) != len(after) or any(
        np.abs((np.subtract(a, b) + 0.5) % 1 - 0.5).max() > 0.2 * (b[2] - b[0])
        for a, b in zip(before, after, strict=True)
    )


def _directed(scene: Scene, folder: Path) -> dict:
    if not (folder / "done").exists():
        film.write_recording(scene, folder)
        (folder / "done").touch()
    events = [json.loads(line) for line in _run("replay", folder).splitlines()]
    times_s, count = np.array([e["t"] for e in events]), len(scene.seats)
    speaks, edge, said, shown = np.zeros((4, count, len(events)), bool)
    for n, event in enumerate(events):
        for p in event["people"]:
            k = np.argmin(
                [apart_deg(s.azimuth_at_deg(event["t"]), p["azimuth_deg"]) for s in scene.seats]
            )
            said[k, n] |= p["speaking"]
            x = (p["box"][0] + p["box"][2]) / 2
            framed = any(
                abs((c[0] + c[2]) / 2 - x + lap) < (c[2] - c[0]) * 0.3
                for c in event["shot"]["crops"]
                for lap in (-1, 0, 1)
            )
            shown[k, n] |= framed and event["shot"]["kind"] != "group"
    worth, due = np.zeros_like(speaks), np.zeros_like(speaks)
    for k, start_s, end_s in voices.spoken(scene):
        turn = (times_s >= start_s) & (times_s < end_s) & (not scene.seats[k].screen)
        speaks[k] |= turn
        edge[k] |= (times_s >= start_s) & (times_s < start_s + 0.3) | (times_s >= end_s) & (
            times_s < end_s + 0.5
        )
        due[k] |= turn & (times_s >= start_s + 1.5)
        worth[k] |= (
            (times_s >= start_s) & (times_s < end_s + 3) & (turn.sum() >= BRIEF_S * scene.fps)
        )
    hits = (said & speaks & ~edge).sum()
    cuts = sum(_is_cut(a["shot"]["crops"], b["shot"]["crops"]) for a, b in pairwise(events))
    return {
        "recall": round(hits / (speaks & ~edge).sum(), 3),
        "precision": round(hits / max((said & ~edge).sum(), 1), 3),
        "on_talker": round(shown[due].mean(), 3),
        "cuts_a_minute": round(60 * cuts / scene.seconds, 1),
        "undeserved_cuts": int((shown[:, 1:] & ~shown[:, :-1] & ~worth[:, 1:]).sum()),
    }


def cuts(data: Path, work: Path) -> dict:
    """Real hearing, fusion and casting, with everyone's place given and nobody's lips seen."""
    result = {}
    for name, scene in _ami_scenes(data):
        settings, said = film.rig(scene), voices.spoken(scene)
        people = [
            Person(k, np.zeros(4), np.zeros(4), s.azimuth_deg, s.distance_m)
            for k, s in enumerate(scene.seats)
        ]
        fusion, casting, shown = fusion_for(settings), Casting(), frozenset()
        count, brief, framed = 0, 0, []
        for heard in hear_file(_sound_of(scene, work / name), settings):
            t_s, floor = heard.t_s, fusion.step(heard.t_s, [heard], people)
            before, shown = (
                shown,
                casting.step(t_s, floor, range(len(people)), settings.director).ids,
            )
            count += shown != before
            deserving = {k for k, a, b in said if a < t_s < b + 3 and b - a >= BRIEF_S}
            brief += bool(shown - before - deserving)
            framed += [k in shown for k, a, b in said if a + 1.5 < t_s < b]
        result[name] = {
            "cuts_a_minute": round(60 * count / scene.seconds, 1),
            "brief_utterances": sum(b - a < BRIEF_S for _, a, b in said),
            "undeserved_cuts": brief,
            "on_talker": round(np.mean(framed), 3),
        }
    return result


def harder(data: Path, work: Path) -> dict:
    return {name: _directed(make(data), work / name) for name, make in scenes.FILMED.items()}


def main() -> None:
    jobs = {job.__name__: job for job in (ami, spliced, respeaker, cuts, harder)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the evaluation data")
    parser.add_argument("--work", type=Path, default=Path("build/turns"), help="keeps the meetings")
    parser.add_argument("--only", nargs="*", choices=jobs, default=jobs)
    options = parser.parse_args()
    for name in options.only:
        for key, value in jobs[name](options.data, options.work).items():
            print(name, key, json.dumps(value), flush=True)


if __name__ == "__main__":
    main()
