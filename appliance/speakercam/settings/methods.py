"""Settings that choose between methods."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from speakercam.model_files import model_file
from speakercam.settings.section import Section


class HearingSettings(Section):
    method: Literal["auto", "voting", "si-gcc-cnn", "si-cnn", "binaural"] = Field(
        "auto",
        description="How a bearing is found. `auto` is voting, with binaural's help on two microphones.",
    )
    speech: Literal["silero", "muscle"] = Field(
        "silero", description="The speech detector. MUSCLE-VAD needs no model file."
    )
    trained_for: str = Field(
        "",
        pattern=r"^[A-Za-z0-9_-]{0,24}$",
        description="The name that `make locator` gave a CNN. Empty: the one for a 20 cm cross.",
    )

    @property
    def cnn_file(self) -> str:
        return "-".join(filter(None, (self.method, self.trained_for))) + ".tflite"

    @model_validator(mode="after")
    def _possible(self) -> Self:
        named = self.trained_for and self.method.endswith("cnn")
        if named and not Path(model_file(self.cnn_file)).is_file():
            raise ValueError(
                f"trained_for is {self.trained_for}, but {self.cnn_file} is not installed: "
                "train it with `make locator`, or leave trained_for empty"
            )
        return self


class FusionSettings(Section):
    method: Literal["learned", "evidence", "oscillator", "paper", "paper-sight", "paper-sound"] = (
        Field(
            "learned",
            description="How the talker is chosen: by a small network, hand-weighed evidence, oscillators, "
            "or the baseline rule or half of it.",
        )
    )
