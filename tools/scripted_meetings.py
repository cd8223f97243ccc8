"""Meetings whose gaze and structure are known, for judging the conversation model.

The model assumes memoryless changes, a head that is a straight-line function of its target, and
independent errors. None of that holds here. Episodes and turns are written out with log-normal
lengths; looks follow the events of a turn, after a delay; the eyes alone make small shifts; heads
lag, sway and slump; and faces and speech are lost in bursts.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from speakercam.analysis.behaviour import TICK_S, Behaviour, Pose
from speakercam.analysis.gestures import Gestures
from speakercam.lens import Direction

RATE_HZ, NOBODY = 10, -1
PER_TICK = round(RATE_HZ * TICK_S)


@dataclass
class Script:
    """Arrays are time x person, at RATE_HZ. A person's id is their column plus one."""

    places_m: np.ndarray  # x + iy
    structure: list[tuple[str, tuple[int, ...]]]  # with its members' ids
    speaking: np.ndarray  # as detected, faults and all
    gaze: np.ndarray  # a column, or NOBODY
    gesture: np.ndarray  # "nod", "shake" or ""
    heads_deg: np.ndarray  # true yaw and pitch, in a last axis


def _frames(rng, median_s, spread=0.5):
    return max(round(RATE_HZ * median_s * rng.lognormal(0, spread)), 2)


def _episode(rng, count, before):
    """Its structure, and its turns as (start, end, talker, addressee, those who listen)."""
    kinds = ["monologue", "dialogue", "round", "split", "silence"]
    kind, everyone = rng.choice(kinds, p=[0.37, 0.37, 0.1, 0.09, 0.07]), list(range(count))
    order = rng.permutation(count).tolist()

    def exchange(group, length, turn_s, listeners):
        t, turns, talker = int(rng.integers(8)), [], group[0]
        while t < length or len(turns) < 4:
            recent = [turns[-1][2]] if turns and len(group) > 2 else []
            reply = rng.choice([k for k in group if k != talker and k not in recent])
            end = t + min(_frames(rng, turn_s, 0.6) + 5, 10 * RATE_HZ)
            turns.append((t, end, talker, reply, listeners))
            t, talker = max(end + round(rng.normal(3, 4)), t + 3), reply
        return turns

    if kind == "monologue":
        turns = [(3, 120 + _frames(rng, 20, 0.7), order[0], None, everyone)]
        label = "monologue", (order[0] + 1,)
    elif kind == "dialogue":
        turns = exchange(order[:2], _frames(rng, 30), 2.8, everyone)
        label = "dialogue", tuple(sorted(k + 1 for k in order[:2]))
    elif kind == "split" and count >= 4:
        length, label = _frames(rng, 18), ("divergence", ())
        turns = exchange(order[:2], length, 2, order[:2] + order[4:])
        turns += exchange(order[2:4], length, 2, order[2:4])
    elif kind == "silence":
        turns, label = [(0, 50 + _frames(rng, 6), None, None, [])], ("divergence", ())
    else:
        turns, label = exchange(order, _frames(rng, 18), 1.5, everyone), ("divergence", ())
    return _episode(rng, count, before) if label == before else (label, turns)


def _play(rng, turn, speaking, gaze, gesture, attentive):
    start, end, talker, addressee, listeners = turn
    if talker is None:
        gaze[start:] = NOBODY
        return
    others, t = [k for k in range(gaze.shape[1]) if k != talker], start
    while t < end:  # phrases
        stop = t + _frames(rng, 3)
        speaking[t : min(stop, end), talker] = True
        t = stop + _frames(rng, 0.4, 0.7)
    t, away = start, rng.random() < 0.5  # talkers often begin looking away
    while t < end:
        target = addressee if addressee is not None and rng.random() < 0.85 else rng.choice(others)
        gaze[t:, talker] = NOBODY if away else target
        t, away = t + _frames(rng, 1.3 if away else 2.6), not away and rng.random() < 0.5
    for k in set(listeners) - {talker}:
        t = start + _frames(rng, 0.6)
        while t < end:
            draw, keen = rng.random(), attentive[k] + 0.1 * (k == addressee)
            aside = rng.choice([n for n in range(gaze.shape[1]) if n != k])
            gaze[t:, k] = talker if draw < keen else NOBODY if rng.random() < 0.6 else aside
            length = _frames(rng, 4 if draw < keen else 2, 0.6)
            if draw < keen and min(length, end - t) > 22:
                at = t + int(rng.integers(8, min(length, end - t) - 12))
                if rng.random() < (0.45 if k == addressee else 0.2):
                    gesture[at : at + 12, k] = "nod" if rng.random() < 0.8 else "shake"
                if rng.random() < 0.15:  # "mm-hm"
                    speaking[at : at + _frames(rng, 0.5, 0.3), k] = True
            t += length


def _wander(rng, length, memory_s, spread):
    keep, values = np.exp(-1 / (RATE_HZ * memory_s)), rng.normal(0, spread, (length, 2))
    for t in range(1, length):
        values[t] = keep * values[t - 1] + np.sqrt(1 - keep**2) * values[t]
    return values


def _head(rng, me, places_m, gaze, gesture):
    offsets = places_m - places_m[me]
    yaws_deg = -np.angle(offsets / -places_m[me], deg=True)
    share, body_deg, eyes_deg = rng.uniform(0.6, 0.95), rng.normal(0, 10), rng.uniform(2, 8)
    heads, lag = np.zeros((len(gaze), 2)), rng.uniform(0.35, 0.6)
    for t, target in enumerate(gaze):
        if t == 0 or target != gaze[t - 1]:
            if target != NOBODY:
                turn = yaws_deg[target] - body_deg
                turn = np.sign(turn) * max(abs(turn) - eyes_deg, 0) * share * rng.normal(1, 0.08)
                aim = body_deg + turn + rng.normal(0, 2), rng.normal(0, 3)
            elif rng.random() < 0.7:  # at notes
                aim = body_deg + rng.normal(0, 15), -rng.uniform(15, 40)
            else:
                aim = body_deg + rng.uniform(-55, 55), rng.uniform(-12, 25)
        heads[t] = heads[t - 1] + lag * (aim - heads[t - 1])
    for t in np.flatnonzero((gesture != "") & (np.roll(gesture, 1) == "")):
        wave = np.sin(np.arange(12) / RATE_HZ * 2 * np.pi * rng.uniform(1.6, 3))
        heads[t : t + 12, int(gesture[t] == "nod")] -= (rng.uniform(4, 10) * wave)[: len(gaze) - t]
    return heads + _wander(rng, len(gaze), 2, 2) + _wander(rng, len(gaze), 90, 2.5)


def _bursts(rng, shape, every_s, median_s):
    hit = np.zeros(shape, bool)
    for t, k in np.argwhere(rng.random(shape) < 1 / (RATE_HZ * every_s)):
        hit[t : t + _frames(rng, median_s), k] = True
    return hit


def write(seed: int, count: int, seconds: float) -> Script:
    """A meeting of three or more round a table, with the camera in the middle."""
    rng, length = np.random.default_rng(seed), round(seconds * RATE_HZ)
    angles = 2 * np.pi * (np.arange(count) + rng.uniform(-0.2, 0.2, count) + rng.random()) / count
    places_m = rng.uniform(0.9, 1.3, count) * np.exp(1j * angles)
    speaking, gaze = np.zeros((length, count), bool), np.full((length, count), NOBODY)
    gesture, structure = np.full((length, count), "", "U5"), []
    attentive = rng.uniform(0.5, 0.85, count)
    while (t := len(structure)) < length:
        label, turns = _episode(rng, count, structure[-1] if structure else None)
        end = t + max(turn[1] for turn in turns)
        for turn in sorted(turns, key=lambda turn: turn[0]):
            _play(rng, turn, speaking[t:end], gaze[t : end + 300], gesture[t:end], attentive)
        structure += [label] * (end - t)
    heads = [_head(rng, k, places_m, gaze[:, k], gesture[:, k]) for k in range(count)]
    heard = np.roll(speaking, 2, 0) | np.roll(speaking, 5, 0)  # late, and slow to let go
    heard = heard & ~_bursts(rng, gaze.shape, 12, 0.6) | _bursts(rng, gaze.shape, 120, 0.5)
    return Script(places_m, structure[:length], heard, gaze, gesture, np.stack(heads, 1))


def as_read(script: Script, seed: int) -> Iterator[list[Behaviour]]:
    """Each tick's behaviour, with errors of the size that the face mesh makes."""
    rng, (length, count) = np.random.default_rng(seed), script.gaze.shape
    poses = script.heads_deg * rng.normal(1, 0.1, (count, 2)) + rng.normal(0, (5, 7), (count, 2))
    poses += rng.standard_t(4, poses.shape) * 0.7
    lost, gestures = _bursts(rng, (length, count), 40, 1), [Gestures() for _ in range(count)]
    places_m = script.places_m * rng.normal(1, 0.08, count)  # distance is judged by a face's size
    directions = [Direction(np.angle(place, deg=True) % 360, 0.0) for place in places_m]
    for t in range(length):
        now = []
        for k in range(count):
            pose = None if lost[t, k] else Pose(*poses[t, k].tolist(), 0.0)
            gesture = pose and gestures[k].add(t / RATE_HZ, poses[t, k] - poses[t - 1, k])
            speaking = bool(script.speaking[t, k])
            now.append(Behaviour(k + 1, directions[k], abs(places_m[k]), speaking, pose, gesture))
        if t % PER_TICK == 0:
            yield now


def marks(script: Script, conversations) -> dict[str, float]:
    """Shares of all the time. An unread face counts as wrong, and so does a wrong member."""
    assert len(conversations) == len(script.gaze[::PER_TICK])
    truth = [[None if k == NOBODY else k + 1 for k in row] for row in script.gaze[::PER_TICK]]
    looks = [
        now.attention.get(k + 1, "unread") == target
        for now, row in zip(conversations, truth, strict=True)
        for k, target in enumerate(row)
    ]
    said = [(now.structure, now.members) for now in conversations]
    right = [a == b for a, b in zip(said, script.structure[::PER_TICK], strict=True)]
    return {"attention": float(np.mean(looks)), "structure": float(np.mean(right))}


def gesture_counts(script: Script, conversations) -> tuple[int, int, int]:
    """How many nods and shakes were made, how many of those were found, and how many were false."""
    said = np.full(script.gesture.shape, "", "U5")
    for n, now in enumerate(conversations):
        for person in now.people:
            said[n * PER_TICK : (n + 1) * PER_TICK, person.id - 1] = person.gesture or ""

    def matched(these, those, before, after):
        starts = np.argwhere((these != "") & (np.roll(these, 1, 0) != these))
        return [these[t, k] in those[max(t - before, 0) : t + after, k] for t, k in starts]

    made, claimed = matched(script.gesture, said, 0, 18), matched(said, script.gesture, 18, 1)
    return len(made), sum(made), claimed.count(False)
