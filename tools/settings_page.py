"""Rewrites the table at the end of docs/settings.md from the schema."""

from pathlib import Path

from speakercam.settings.catalogue import as_text, entries

HEADING = "## Reference\n"


def page(old: str) -> str:
    rows = ["| Setting | Default | Allowed | Meaning |", "|---|---|---|---|"]
    for entry in entries().values():
        default = "" if entry.default in (None, (), "", {}) else f"`{as_text(entry.default)}`"
        allowed = f"`{entry.allowed}`" if entry.allowed.startswith(("[", "{")) else entry.allowed
        rows.append(f"| `{entry.key}` | {default} | {allowed} | {entry.help} |")
    return old.partition(HEADING)[0] + HEADING + "\n" + "\n".join(rows) + "\n"


if __name__ == "__main__":
    path = Path(__file__).parents[1] / "docs/settings.md"
    path.write_text(page(path.read_text()))
