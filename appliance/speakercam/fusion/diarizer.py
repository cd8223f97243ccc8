"""Who spoke when, from sound alone: seats are found ahead, judged behind, and smoothed at the end."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator

from speakercam.angles import apart_deg
from speakercam.fusion.talk_net import HINDSIGHT_S, Candidate, TalkNet
from speakercam.fusion.turn_chain import TurnChain
from speakercam.hearing.frames import STEP_S
from speakercam.hearing.heard import Heard
from speakercam.hearing.seats import Seats
from speakercam.hearing.shape import ArrayShape
from speakercam.pauses import joined
from speakercam.rttm import Segment

AHEAD_STEPS = round(120 / STEP_S)  # so that a seat is known by its first word, in flat memory
SURE_SPEECH, AGREES_DEG = 0.7, 8.0
LEAST_STEPS, CHANGE_COST = 3, 0.5  # little smoothing, as the network's hindsight is already smooth
PAUSE_S = 1.5  # the longest within a turn


def _seated(heard: Iterable[Heard], seats: Seats) -> Iterator[Heard]:
    """The same steps, each only after those that follow it have been seated."""
    waiting: deque[Heard] = deque()
    for moment in heard:
        if moment.cues and moment.talkers_deg and moment.speech > SURE_SPEECH:
            now_deg = float(moment.cues.azimuths_deg[moment.cues.weights.argmax()])
            for talker_deg in moment.talkers_deg:
                if apart_deg(talker_deg, now_deg) < AGREES_DEG:
                    seats.hear(talker_deg, STEP_S)
        waiting.append(moment)
        if len(waiting) > AHEAD_STEPS:
            yield waiting.popleft()
    yield from waiting


def diarize(heard: Iterable[Heard], array: ArrayShape) -> list[Segment]:
    """Seats are named by their bearing, as `seat-090`."""
    seats, net, end_s = Seats(), TalkNet(array), 0.0
    chains: dict[int, TurnChain] = defaultdict(lambda: TurnChain(LEAST_STEPS, CHANGE_COST, True))
    last_s: dict[int, float] = {}
    for moment in _seated(heard, seats):
        candidates, end_s = (
            {seat.id: Candidate(seat.bearing_deg) for seat in seats.sure},
            moment.t_s,
        )
        for k, odds in net.step(moment, candidates).items():
            if end_s > HINDSIGHT_S:
                chains[k].step(end_s - HINDSIGHT_S - STEP_S, odds.spoke)
                last_s[k] = end_s
    turns: dict[int, list[tuple[float, float]]] = defaultdict(list)
    for k, chain in chains.items():
        turns[seats.now_part_of(k)] += chain.turns(last_s[k])
    return [
        Segment(f"seat-{round(seat.bearing_deg) % 360:03}", max(start_s, 0), end_s)
        for seat in seats.sure
        for start_s, end_s, _ in joined(turns[seat.id], PAUSE_S)
    ]
