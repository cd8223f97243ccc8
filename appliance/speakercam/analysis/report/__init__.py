"""The report: one page that holds its own data, pictures, style and script."""

import base64
import hashlib
import json
from importlib.resources import files
from string import Template
from typing import Any

SCRIPTS = ("common.js", "timeline.js", "people.js", "room.js", "main.js")


def page(meeting: dict[str, Any], stills: list[dict[str, Any]]) -> str:
    """Names reach the page only as data, which its script only ever sets as text."""

    def source(name: str) -> str:
        return (files(__name__) / name).read_text("utf-8")

    def data(value: object) -> str:
        return json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")

    script = "\n".join(map(source, SCRIPTS))
    return Template(source("page.html")).substitute(
        style=source("style.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        meeting=data(meeting),
        stills=data(stills),
    )
