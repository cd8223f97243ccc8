"""Settings of the analysis of people."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from speakercam.settings.section import Azimuth, Section

MOST_PEOPLE = 12  # that the conversation model follows at once
SeatName = Annotated[str, Field(pattern=r"^\w[\w '-]{0,39}$")]  # also a file's, so no dot or slash
Seat = tuple[Azimuth, Annotated[float, Field(ge=0.3, le=10)]]


class AnalysisSettings(Section):
    live: bool = Field(
        False, description="Follow heads and the conversation during calls, for the director."
    )
    expression: bool = Field(
        False, description="Also say how each face looks. Some places restrict this at work."
    )
    rate_hz: float = Field(
        10,
        ge=1,
        le=30,
        description="Readings of each face a second. Under 8, nods and shakes are missed.",
    )
    template: bool = Field(
        False, description="Where landmarks lose a face, go on with the sparse-template tracker."
    )
    pictures: bool = Field(True, description="Put pictures of the room and faces in the report.")
    seats: dict[SeatName, Seat] = Field(
        {},
        max_length=MOST_PEOPLE,
        description="For a camera and a lapel microphone each: by name, each person's "
        "[azimuth in degrees, distance in metres] from the middle of the table.",
    )

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if len({(azimuth % 360, far) for azimuth, far in self.seats.values()}) < len(self.seats):
            raise ValueError("seats has two people in one place: give each their own azimuth")
        return self
