"""Measures every method, and rewrites the tables of docs/methods.md."""

import argparse
import os
import re
import time
from pathlib import Path

from compare import bearings, meetings, poses, speech
from speakercam.output_file import replacing

PAGE = Path(__file__).parents[2] / "docs/methods.md"
TABLES = {
    "paper-rooms": bearings.paper_rooms,
    "measured-room": bearings.measured_room,
    "two-microphones": bearings.two_microphones,
    "speech": speech.detectors,
    "meetings": meetings.who_speaks,
    "poses": poses.turning_heads,
    "between-readings": poses.between_readings,
}


def markdown(rows: list[dict[str, str]]) -> str:
    lines = [" | ".join(cells) for cells in (rows[0], *(row.values() for row in rows))]
    return "".join(
        [f"| {lines[0]} |\n", "|---" * len(rows[0]) + "|\n", *(f"| {k} |\n" for k in lines[1:])]
    )


def with_table(page: str, name: str, table: str) -> str:
    new, count = re.subn(
        rf"(<!-- {name} -->\n\n).*?(<!-- end -->)",
        lambda m: f"{m[1]}{table}\n{m[2]}",
        page,
        flags=re.S,
    )
    if count != 1:
        raise SystemExit(
            f"{PAGE} has lost the lines <!-- {name} --> and <!-- end -->: put them back"
        )
    return new


def main() -> None:
    parser = argparse.ArgumentParser("make compare COMPARE='...'", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=TABLES, default=TABLES, metavar="TABLE")
    names, data = parser.parse_args().only, Path(os.environ.get("SPEAKERCAM_DATA", ""))
    if not all((data / part).is_dir() for part in ("audio", "meetings", "photos", "video")):
        parser.error("set SPEAKERCAM_DATA to the evaluation data, as docs/methods.md describes")
    for name in names:
        began_s = time.process_time()
        table = markdown(TABLES[name](data))
        print(f"{name}, in {time.process_time() - began_s:.0f} s\n{table}", flush=True)
        with replacing(PAGE) as draft:
            draft.write_text(with_table(PAGE.read_text(), name, table))


if __name__ == "__main__":
    main()
