"""Settings of the call's sound."""

from pydantic import Field

from speakercam.settings.section import SOUND_DEVICE, Azimuth, Section


class SoundSettings(Section):
    speaker: str = Field(
        "",
        pattern=SOUND_DEVICE,
        description="The sound card that plays the call. Empty: the array's own output.",
    )
    beam: bool = Field(
        True, description="Steer the call's sound at the talkers. Off: one microphone."
    )
    ignore_deg: tuple[tuple[Azimuth, Azimuth], ...] = Field(
        (),
        max_length=32,
        description="Bearings, each [right azimuth, left], whose voices win no shot and are turned "
        "down in the call: a loudspeaker, or an open door.",
    )
    buffer_ms: int = Field(
        40, ge=20, le=2000, description="Sound held against scheduling delays, each way."
    )
    buffer_start: float = Field(
        0.4,
        ge=0.3,
        le=1,
        description="The share of that with which the queue to the laptop starts. It grows if the "
        "board runs late, after one gap. 1 on a Pi 4 or Jetson.",
    )
