"""Settings of the pan-tilt head."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from speakercam.settings.section import Elevation, Section

# The console can set this, so it may not name an arbitrary file.
SERIAL_PORT = (
    r"^(/dev/(ttyUSB|ttyACM|ttyAMA|ttyTHS|ttyS|pts/)[0-9]+"
    r"|/dev/serial/by-(id|path)/[A-Za-z0-9_:.-]+|[A-Za-z0-9_ .:()-]*)$"
)
# For each driver: the usual baud rate and ids, and the range of an id.
FACTORY = {
    "feetech": (1_000_000, (1, 2), range(253)),
    "dynamixel": (57_600, (1, 2), range(253)),
    "maestro": (9600, (0, 1), range(24)),
    "visca": (9600, (1,), range(1, 8)),
    "pelco-d": (9600, (1,), range(1, 256)),
}
Pan = Annotated[float, Field(ge=-180, le=180)]
Scale = Annotated[float, Field(ge=-20, le=20)]
Centre = Annotated[float, Field(ge=-3600, le=3600)]
LEAST_SCALE = 0.01


class HeadSettings(Section):
    driver: Literal["none", "feetech", "dynamixel", "maestro", "visca", "pelco-d"] = Field(
        "none", description="The pan-tilt head that carries the camera."
    )
    port: str = Field(
        "",
        pattern=SERIAL_PORT,
        description="Part of a USB serial adapter's name, or /dev/ttyUSB0 or the like. Empty: the first found.",
    )
    baud: int | None = Field(
        None, ge=1200, le=4_000_000, description="Unset: the usual rate for the driver."
    )
    ids: tuple[int, ...] = Field(
        (),
        description="[pan, tilt] servo ids or Maestro channels, or [address] for VISCA and Pelco-D. "
        "Empty: [1, 2], [0, 1] or [1].",
    )
    scale: tuple[Scale, Scale] = Field(
        (1, 1),
        description="Degrees [right, up] for each of the head's own; `head calibrate` measures them.",
    )
    centre_deg: tuple[Centre, Centre] = Field(
        (0, 0), description="The head's own [pan, tilt] when it looks straight ahead and level."
    )
    pan_deg: tuple[Pan, Pan] = Field(
        (-90, 90), description="Soft limits, [leftmost, rightmost], in degrees right."
    )
    tilt_deg: tuple[Elevation, Elevation] = Field(
        (-30, 30), description="Soft limits, [lowest, highest]. The head parks at the lowest."
    )
    speed_deg_per_s: float = Field(
        240, ge=40, le=360, description="Top speed of a move to someone out of view."
    )
    dead_band_deg: float = Field(
        3, ge=0.5, le=20, description="The box makes no smaller move of its own accord."
    )
    carries_array: bool = Field(False, description="The microphones turn with the camera.")

    @property
    def fitted(self) -> bool:
        return self.driver != "none"

    @property
    def baud_in_force(self) -> int:
        return self.baud or FACTORY[self.driver][0]

    @property
    def ids_in_force(self) -> tuple[int, ...]:
        return self.ids or FACTORY[self.driver][1]

    @model_validator(mode="after")
    def _possible(self) -> Self:
        for name, (low, high) in (("pan_deg", self.pan_deg), ("tilt_deg", self.tilt_deg)):
            if low > high:
                raise ValueError(f"{name} runs backwards: give the lower number first")
        if min(map(abs, self.scale)) < LEAST_SCALE:
            raise ValueError("scale has a zero: write 1, or -1 to reverse that axis")
        if self.fitted and self.ids:
            _, usual, allowed = FACTORY[self.driver]
            if not len(self.ids) == len(usual) == len(set(self.ids).intersection(allowed)):
                raise ValueError(
                    f"ids for {self.driver} are {len(usual)} different number(s) from {allowed[0]} "
                    f"to {allowed[-1]}: write, say, {list(usual)}"
                )
        return self
