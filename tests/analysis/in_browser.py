"""The report, in headless Chromium. `make test-report` runs these."""

import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import scripted_meetings
from helpers import person
from speakercam.analysis.album import MOST_BYTES, Album
from speakercam.analysis.behaviour import TICK_S
from speakercam.analysis.heads import InView
from speakercam.analysis.hindsight import with_hindsight
from speakercam.analysis.minutes import Minutes
from speakercam.analysis.network import Network
from speakercam.analysis.report import page
from speakercam.frame import Frame
from speakercam.fusion.floor import Floor, Turn
from speakercam.lens import Panorama

SCRIPT_S = 240
NAMES = {1: "<script>", 2: "</script><img src=x onerror=alert(1)>", 3: "<!-- $stills", 4: "Zoë 王"}
GREEN_PIXELS = """(canvas) => {
    const data = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
    return data.filter((red, n) => n % 4 == 0 && red < 60 && data[n + 1] > 180 && data[n + 2] < 60).length;
}"""


@pytest.fixture(scope="module")
def talk():
    script, network = scripted_meetings.write(2, 5, SCRIPT_S), Network()
    ticks = enumerate(scripted_meetings.as_read(script, 2))
    return list(with_hindsight(network.step(n * TICK_S, now, False) for n, now in ticks))


def meeting_of(talk, repeats=1):
    minutes, since_s = Minutes(), {}
    for n, now in enumerate(talk * repeats):
        t_s = n * TICK_S
        since_s = {p.id: since_s.get(p.id, t_s) for p in now.people if p.speaking}
        minutes.hear(t_s, Floor({k: Turn(s, t_s + TICK_S) for k, s in since_s.items()}))
        minutes.add(replace(now, t_s=t_s))
    return minutes.written("<b>Weekly</b>", NAMES)


def still_of(t_s, colour):
    noise = cv2.resize(np.random.default_rng(0).normal(0, 12, (90, 480, 3)), (1920, 360))
    frame, album = Frame.from_bgr((noise + colour).clip(0, 255).astype(np.uint8)), Album()
    seen = [InView(frame, person(k, x=300 * k, y=150, face_px=60)) for k in range(1, 6)]
    album.add(t_s, [(frame, Panorama(frame.size, 360))], seen)
    return album.stills[0]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def tab(browser):
    """It is offline, and any error, dialog or request fails the test."""
    with browser.new_context(offline=True) as context:
        tab, faults = context.new_page(), []
        tab.on("pageerror", faults.append)
        tab.on("dialog", lambda dialog: (faults.append(dialog), dialog.dismiss()))
        tab.on("console", lambda m: m.type != "error" or faults.append(m.text))
        tab.on("request", lambda r: r.is_navigation_request() or faults.append(r.url))
        yield tab
        assert not faults


def show(tab, folder, meeting, stills):
    (folder / "report.html").write_text(page(meeting, stills), "utf-8")
    tab.goto((folder / "report.html").as_uri())


@pytest.fixture
def shown(tab, talk, tmp_path):
    """The room is blue, and turns green after 200 s."""
    meeting = meeting_of(talk)
    show(tab, tmp_path, meeting, [still_of(0, (220, 0, 0)), still_of(200, (0, 220, 0))])
    return meeting


def names_in(tab):
    return [field.input_value() for field in tab.locator("#people input").all()]


def test_names_stay_text_and_a_renamed_copy_keeps_them(tab, shown, tmp_path):
    assert tab.inner_text("h1") == "<b>Weekly</b>"
    assert names_in(tab) == [*NAMES.values(), "Person 5"]
    assert tab.locator("#lanes div").all_inner_texts()[1:] == names_in(tab)
    assert (tab.locator("script").count(), tab.locator("img").count()) == (3, 0)
    tab.locator("#people input").last.fill("</script>Eve")
    expect(tab.locator("#matrix")).to_contain_text("</script>Eve")
    with tab.expect_download() as download:
        tab.click("#save")
    download.value.save_as(tmp_path / "copy.html")
    tab.goto((tmp_path / "copy.html").as_uri())
    assert names_in(tab) == [*NAMES.values(), "</script>Eve"]


def test_the_tables_agree_with_the_data(tab, shown):
    first, rows = shown["people"][0], tab.locator("#people tr").all_inner_texts()
    share = first["talk_s"] / sum(p["talk_s"] for p in shown["people"])
    assert f"· {share:.0%}" in rows[1]
    assert tab.locator("#interruptions button").count() == len(shown["interruptions"]) > 0
    tab.click("#relations >> text=Responses")
    counts = [int(n) for n in tab.locator("#matrix td").all_inner_texts() if n.isdigit()]
    assert sum(counts) == len(shown["responses"]) > 0
    assert tab.locator("#graph title").count() > 3


@pytest.mark.parametrize("view", ["#cylinder", "#planes"])
def test_a_view_is_scrubbed_turned_and_zoomed(tab, shown, view):
    canvas = tab.locator(f"{view} canvas")

    def drawing():
        return canvas.evaluate("(canvas) => canvas.toDataURL()")

    for t_s, holds in (("10", "< 50"), ("210", "> 5000")):
        tab.fill("#scrub", t_s)
        while not tab.evaluate(
            f"({GREEN_PIXELS})(document.querySelector('{view} canvas')) {holds}"
        ):
            assert tab.evaluate("performance.now()") < 60_000
    home = drawing()
    canvas.drag_to(
        canvas, source_position={"x": 100, "y": 150}, target_position={"x": 200, "y": 170}
    )
    turned = drawing()
    tab.click(f"{view} [aria-label='Zoom in']")
    assert len({home, turned, drawing()}) == 3
    canvas.dblclick()
    assert drawing() == home


def test_an_episode_can_be_jumped_to_and_played(tab, shown):
    episode = next(e for e in shown["structure"] if e["kind"] != "divergence")
    tab.locator("#episodes button").first.click()
    assert float(tab.input_value("#scrub")) == pytest.approx(episode["start_s"])
    expect(tab.locator("#now b")).to_contain_text(tab.locator("#episodes span").first.inner_text())
    tab.select_option("#speed", "64")
    tab.click("#play")
    expect(tab.locator("#clock")).to_have_text("3:59 / 4:00", timeout=60_000)
    expect(tab.locator("#play")).to_have_text("Play")


def test_an_empty_meeting_and_one_without_pictures(tab, talk, tmp_path):
    minutes = Minutes()
    minutes.add(replace(talk[0], people=(), attention={}, addressing={}, following={}))
    show(tab, tmp_path, minutes.written("empty", {}), [still_of(0, 0) | {"faces": {}}])
    assert tab.inner_text("#summary") == "Nobody was seen or heard."
    show(tab, tmp_path, meeting_of(talk), [])
    assert "spoke most" in tab.inner_text("#summary")
    assert "NaN" not in tab.inner_text("main")


def test_two_hours_open_within_three_seconds(tab, talk, tmp_path, capsys):
    """Of processor time, which a busy machine does not change."""
    still = still_of(0, 128)
    count = MOST_BYTES // len(str(still))
    stills = [still | {"t_s": n * 7200 / count} for n in range(count)]
    session = tab.context.new_cdp_session(tab)
    session.send("Performance.enable")
    show(tab, tmp_path, meeting_of(talk, 7200 // SCRIPT_S), stills)
    wall_s = tab.evaluate(
        "new Promise((go) => requestAnimationFrame(() => setTimeout(() => go(performance.now() / 1000))))"
    )
    assert tab.inner_text("#clock").endswith("/ 2:00:00")
    metrics = {m["name"]: m["value"] for m in session.send("Performance.getMetrics")["metrics"]}
    with capsys.disabled():
        size_mb = (tmp_path / "report.html").stat().st_size / 1e6
        print(
            f"\n{size_mb:.0f} MB drawn in {wall_s:.1f} s, with {metrics['ProcessTime']:.1f} s of CPU"
        )
    assert 0 < metrics["ProcessTime"] < 3
