"""What every section of the settings is built from."""

from typing import Annotated, Any, Literal, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator

Point = tuple[float, float, float]
Channel = Annotated[int, Field(ge=0, le=63)]
Pin = Annotated[int, Field(ge=2, le=27)]
Azimuth = Annotated[float, Field(ge=0, le=360)]
Elevation = Annotated[float, Field(ge=-90, le=90)]
View = tuple[
    Annotated[float, Field(ge=-180, le=180)], Elevation, Annotated[float, Field(ge=1, le=8)]
]
# The console can set these, so none may name an arbitrary file, or an ALSA plugin that runs a program.
SOUND_DEVICE = r"^((plug)?hw:[A-Za-z0-9_=,]+|[A-Za-z0-9_ .()-]*)$"
VIDEO_DEVICE = r"^(/dev/video[0-9]+|/dev/v4l/by-(id|path)/[A-Za-z0-9_:.-]+|[A-Za-z0-9_ .:()-]*)$"
WORD = r"^[A-Za-z0-9_-]{1,24}$"


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @field_validator("*", mode="before")
    @classmethod
    def _choices_in_any_case(cls, value: Any, info: ValidationInfo) -> Any:
        is_choice = get_origin(cls.model_fields[info.field_name or ""].annotation) is Literal
        return value.lower() if is_choice and isinstance(value, str) else value
