"""Takes the voices from some bearings for the far end's."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from speakercam.angles import in_arc
from speakercam.arrays import Floats
from speakercam.hearing.heard import Heard

Zone = tuple[float, float]  # anticlockwise from the first azimuth to the second


def _outside(azimuths_deg: Floats, zones: Sequence[Zone]) -> Floats:
    inside = np.any([in_arc(azimuths_deg, *zone) for zone in zones], 0)
    outside: Floats = 1 - inside.astype(np.float32)
    return outside


def shut_out(heard: Heard, zones: Sequence[Zone]) -> Heard:
    if not zones:
        return heard
    local = _outside(np.array(heard.talkers_deg), zones)
    talkers_deg = tuple(a for a, kept in zip(heard.talkers_deg, local, strict=True) if kept)
    heard = replace(heard, talkers_deg=talkers_deg, far_end=heard.far_end or not local.all())
    return heard.trusted(_outside(heard.cues.azimuths_deg, zones)) if heard.cues else heard
