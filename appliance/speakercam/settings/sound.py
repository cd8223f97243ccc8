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
        40,
        ge=20,
        le=2000,
        description="Sound held against scheduling delays, each way. Toward the laptop it starts at "
        "40% of this, and grows if the board runs late.",
    )
