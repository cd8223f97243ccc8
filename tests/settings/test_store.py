import os
import random
import signal
import subprocess
import sys
import time

import pytest

from speakercam.errors import BadInput
from speakercam.settings.store import Store
from speakercam.settings.text import parse


def kill_while_saving(folder, times):
    """In a process of its own, which is small enough to fork a thousand times."""
    rng, numbers = random.Random(0), set()
    store = Store(folder, {})
    store.change({"usb.name": "n1", "record.most_mb": 1})
    store.save()
    for _ in range(times):
        ready, tell = os.pipe()
        if not (child := os.fork()):
            os.write(tell, b".")
            for n in range(rng.randrange(1, 2000), 4000):
                store.change({"usb.name": f"n{n}", "record.most_mb": n})
                store.save()
        os.read(ready, 1)
        time.sleep(rng.uniform(0, 0.012))
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
        os.close(ready), os.close(tell)
        store = Store(folder, {})
        assert store.problem is None
        assert store.settings.usb.name == f"n{store.settings.record.most_mb}"
        numbers.add(store.settings.record.most_mb)
    assert len(numbers) > times / 20, "hardly any save got through, so little was tested"
    assert len(list(folder.iterdir())) < 6


def test_a_thousand_kills_during_save_lose_and_mix_nothing(tmp_path):
    subprocess.run([sys.executable, __file__, tmp_path], check=True)


def test_broken_settings_give_way_to_the_last_good_and_are_never_overwritten(tmp_path):
    store = Store(tmp_path, {})
    store.change({"director.hold_s": 3})
    store.save()
    (tmp_path / "settings.yaml").write_text("version: 1\ndirector:\n  hold_s: 3,5\n")
    store = Store(tmp_path, {})
    assert "line 3" in store.problem
    assert store.settings.director.hold_s == 3
    store.save()
    assert "3,5" in (tmp_path / "settings.unreadable.yaml").read_text()


def test_after_a_roll_back_only_what_the_newer_release_added_is_left_out(tmp_path):
    newer = (
        "version: 1\nhologram: {on: true}\ncalibration: {rotation_deg: 12}\n"
        "director: {hold_s: 3, mode: cinema, flair: 2}\n"
    )
    for name in ("settings.yaml", "settings.last-good.yaml"):
        (tmp_path / name).write_text(newer)
    store = Store(tmp_path, {})
    assert (store.settings.director.hold_s, store.settings.calibration.rotation_deg) == (3, 12)
    assert "The other settings are in force" in store.problem
    store.keep_calibration({"rotation_deg": 13})
    assert (tmp_path / "settings.yaml").read_text() == newer


def test_only_the_owners_choices_are_saved_and_a_bad_change_changes_nothing(tmp_path):
    store = Store(tmp_path, {"detector": {"model": "tiny"}})
    store.change({"detector.rate_hz": 2, "usb.name": "none"})
    with pytest.raises(BadInput):
        store.change({"detector.rate_hz": 3, "director.hold_s": -1})
    store.save()
    settings = Store(tmp_path, {}).settings
    assert (settings.detector.model, settings.detector.rate_hz, settings.usb.name) == (
        "nano",
        2,
        "none",
    )


def test_a_fleets_settings_leave_each_boxs_calibration_alone(tmp_path):
    first, second = Store(tmp_path / "1", {}), Store(tmp_path / "2", {})
    first.change({"camera.mains_hz": 60, "calibration.rotation_deg": 10})
    second.change({"calibration.rotation_deg": -4})
    second.replace(parse(first.export(False).encode(), ""))
    assert (second.settings.camera.mains_hz, second.settings.calibration.rotation_deg) == (60, -4)
    second.replace(parse(first.export(True).encode(), ""))
    assert second.settings.calibration.rotation_deg == 10


def test_a_fleet_can_stop_refining_without_losing_its_calibrations(tmp_path):
    first, second = Store(tmp_path / "1", {}), Store(tmp_path / "2", {})
    first.change({"calibration": {"rotation_deg": 10, "refine": False}})
    second.change({"calibration.rotation_deg": -4})
    assert second.replace(parse(first.export(False).encode(), "")) == {}
    calibration = second.settings.calibration
    assert (calibration.rotation_deg, calibration.refine) == (-4, False)


def test_a_calibration_is_not_saved_apart_from_the_lens_that_it_was_made_with(tmp_path):
    store = Store(tmp_path, {})
    store.change({"camera.hfov_deg": 110})
    store.keep_calibration({"rotation_deg": 3})
    assert Store(tmp_path, {}).settings.calibration.rotation_deg == 0


def test_a_refined_calibration_is_saved_without_what_is_being_tried(tmp_path):
    store = Store(tmp_path, {})
    store.change({"picture.overlay": True})
    store.keep_calibration({"rotation_deg": 3})
    settings = Store(tmp_path, {}).settings
    assert (settings.calibration.rotation_deg, settings.picture.overlay) == (3, False)


@pytest.mark.parametrize("name", ["speakercam.yaml", "speakercam.yaml.txt", "speakercam.yml"])
def test_a_file_on_the_card_provisions_once_for_each_edit(tmp_path, name):
    def boot():
        store = Store(tmp_path / "state", {})
        store.provision(tmp_path / "speakercam.yaml")
        return store

    (tmp_path / name).write_bytes("usb:\r\n  name: \u201cSalle 2\u201d\r\n".encode("utf-8-sig"))
    store = boot()
    assert store.settings.usb.name == "Salle 2"
    store.change({"usb.name": "Renamed"})
    store.save()
    assert boot().settings.usb.name == "Renamed"
    (tmp_path / name).write_text("usb:\n\tname: Third\n")
    assert "line 2: a tab" in boot().problem
    (tmp_path / name).write_text("usb:\n  name: Third\n")
    assert boot().settings.usb.name == "Third"


if __name__ == "__main__":
    from pathlib import Path

    kill_while_saving(Path(sys.argv[1]), 1000)
