"""Settings that choose between methods."""

from typing import Literal

from pydantic import Field

from speakercam.settings.section import Section


class HearingSettings(Section):
    pass


class FusionSettings(Section):
    method: Literal["evidence", "paper", "paper-sight", "paper-sound"] = Field(
        "evidence",
        description="How the talker is chosen: evidence over time, or the baseline rule or one half of it.",
    )
