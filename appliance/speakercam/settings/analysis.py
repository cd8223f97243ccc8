"""Settings of the analysis of people."""

from pydantic import Field

from speakercam.settings.section import Section


class AnalysisSettings(Section):
    live: bool = Field(
        False, description="Follow heads and the conversation during calls, for the director."
    )
    expression: bool = Field(
        False, description="Also say how each face looks. Some places restrict this at work."
    )
