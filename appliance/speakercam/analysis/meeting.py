"""A whole recording's analysis."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from speakercam.analysis.album import Album
from speakercam.analysis.heads import InView
from speakercam.analysis.hindsight import with_hindsight
from speakercam.analysis.minutes import Minutes
from speakercam.analysis.network import Belief
from speakercam.analysis.observer import Observer
from speakercam.frame import Frame
from speakercam.fusion.floor import Floor
from speakercam.lens import Lens
from speakercam.settings.schema import Settings


class Scene(NamedTuple):
    """One instant, from one camera or from one for each person."""

    t_s: float
    views: Sequence[tuple[Frame, Lens]]
    seen: Sequence[InView]
    floor: Floor
    ignored: Sequence[int] = ()


def analyse(scenes: Iterable[Scene], settings: Settings) -> tuple[Minutes, Album]:
    looks = None
    if settings.analysis.expression:  # only here: the live box has no use for it
        from speakercam.analysis.expression import Classifier, Looks

        looks = partial(Looks, Classifier())
    observer, minutes, album = Observer(settings, looks=looks), Minutes(), Album()

    def beliefs() -> Iterator[Belief]:
        for t_s, views, seen, floor, ignored in scenes:
            minutes.hear(t_s, floor, ignored)
            if settings.analysis.pictures:
                album.add(t_s, views, seen)
            yield from observer.observe(t_s, seen, floor)

    for conversation in with_hindsight(beliefs()):
        minutes.add(conversation)
    return minutes, album
