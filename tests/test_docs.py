"""The manual holds together, and names only what exists."""

import re
from pathlib import Path

import pytest

from speakercam.console.shell import COMMANDS
from speakercam.settings import catalogue
from speakercam.settings.load import tree_of, validate
from speakercam.settings.text import parse

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("models/*.md"))]
FILE_ENDINGS = {"py", "md", "csv", "yaml", "json", "mp4", "txt"}
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))


def links(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    broken = [(p, a) for p, a in links(page) if not p.exists() or (a and a not in anchors(p))]
    assert broken == []


def test_the_readme_leads_to_every_page():
    reached = {path for page in (PAGES[0], ROOT / "models/README.md") for path, _ in links(page)}
    assert set(PAGES[1:]) <= reached


@each_page
def test_settings_and_make_targets_exist(page):
    text = page.read_text("utf-8")
    keys = re.findall(r"(?:`|set )(\w+)\.(\w+)[`=: ]", text)
    named = {f"{a}.{b}" for a, b in keys if a in catalogue.names() and b not in FILE_ENDINGS}
    assert named <= set(catalogue.entries())
    rules = (ROOT / "Makefile").read_text() + (ROOT / "image/image.mk").read_text()
    targets = " ".join(re.findall(r"(?m)^([a-z][a-z0-9 -]*):", rules)).split()
    assert set(re.findall(r"(?m)(?:`|^)make ([a-z][a-z0-9-]*)(?=[`\n]| +[A-Z#])", text)) <= set(
        targets
    )


def test_every_example_of_settings_is_accepted():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    examples = re.findall(r"(?s)```yaml\n(.*?)```", text) + re.findall(r"`(camera: \{.*?\})`", text)
    assert len(examples) > 5
    for example in examples:
        document = parse(example.encode(), example)
        validate(tree_of(document), document)


def test_the_console_page_has_every_command():
    text = (ROOT / "docs/console.md").read_text("utf-8")
    assert [name for name in COMMANDS if not re.search(f"`{name}[` ]", text)] == []
