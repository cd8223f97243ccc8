"""Simulates meetings and keeps what the product's own hearing made of each."""

import argparse
from pathlib import Path

import numpy as np
from tqdm import trange

from simulator import rooms, sounds
from speakercam.angles import turn_deg
from speakercam.arrays import Floats
from speakercam.demo import film, voices
from speakercam.demo.scene import Scene
from speakercam.fusion.clues import ear_of
from speakercam.hearing.frames import HOP, RATE_HZ, STEP_S
from speakercam.hearing.heard import Heard
from speakercam.hearing.listener import Listener
from speakercam.hearing.shape import ArrayShape
from speakercam.output_file import replacing

SECONDS = 30


def _hear(scene: Scene) -> list[Heard]:
    listener, heard = Listener(film.rig(scene), RATE_HZ), []
    for block in np.array_split(voices.record(scene).astype(np.float32), SECONDS):
        listener.feed(block)
        heard += listener.poll()
    return heard


def _heard_from_deg(heard: list[Heard], alone: Floats, true_deg: float) -> float:
    """Where a seat would be found by sound alone."""
    steps = zip(heard, alone, strict=True)
    offs = [turn_deg(h.talkers_deg[0], true_deg) for h, on in steps if on and h.talkers_deg]
    return true_deg + float(np.median([off for off in offs if abs(off) < 15] or 0))


def lesson(scene: Scene) -> dict[str, Floats]:
    heard, seats = _hear(scene), range(len(scene.seats))
    hops = round(SECONDS * RATE_HZ) // HOP
    turns = np.zeros((len(seats), hops), bool)
    for k, start_s, end_s in voices.spoken(scene):
        turns[k, round(start_s * RATE_HZ / HOP) : round(end_s * RATE_HZ / HOP)] = True
    alone = (turns & (turns.sum(0) == 1))[:, ::4][:, : len(heard)]
    times_s = STEP_S * np.arange(len(heard))
    return {
        "ear": np.array(ear_of(ArrayShape(np.array(scene.mics_m)), heard[0].cues.azimuths_deg)),
        "votes": np.array([h.detail.votes for h in heard], np.float16),
        "beams": np.array([h.detail.beams for h in heard]),
        "common": np.array([(h.detail.odds, h.detail.loudness.max(), h.far_end) for h in heard]),
        "loudness": np.concatenate([h.detail.loudness for h in heard]),
        "bearings_deg": np.array([[s.azimuth_at_deg(t_s) for t_s in times_s] for s in scene.seats]),
        "heard_from_deg": np.array(
            [_heard_from_deg(heard, alone[k], scene.seats[k].azimuth_deg) for k in seats]
        ),
        "distances_m": np.array([s.distance_m for s in scene.seats]),
        "screens": np.array([s.screen for s in scene.seats]),
        "turns": turns,
        "levels": np.array(
            [voices.track(scene, k)[: hops * HOP].reshape(hops, HOP).std(1) for k in seats]
        ),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="has audio/speech/READER/*.flac and audio/noise")
    parser.add_argument("work", type=Path)
    parser.add_argument("--meetings", type=int, default=900)
    options = parser.parse_args()
    speech, clatter = sounds.readers(options.data, held_out=False), sounds.noises(options.data)
    options.work.mkdir(parents=True, exist_ok=True)
    for seed in trange(options.meetings, disable=None):
        if not (path := options.work / f"{seed:05}.npz").exists():
            scene = rooms.random_scene(speech, clatter, SECONDS, np.random.default_rng(seed))
            with replacing(path) as draft, draft.open("wb") as file:
                np.savez(file, **lesson(scene))


if __name__ == "__main__":
    main()
