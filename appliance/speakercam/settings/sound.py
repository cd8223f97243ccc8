"""Settings of the call's sound."""

from pydantic import Field

from speakercam.settings.section import SOUND_DEVICE, Section


class SoundSettings(Section):
    speaker: str = Field(
        "",
        pattern=SOUND_DEVICE,
        description="The sound card that plays the call. Empty: the array's own output.",
    )
    buffer_ms: int = Field(
        40, ge=20, le=2000, description="Sound held against scheduling delays, each way."
    )
