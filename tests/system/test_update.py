"""The decisions, with RAUC and systemd played by a function. `make test-image` has the real ones."""

import json
from pathlib import Path

import pytest

from speakercam.devices import sysfs
from speakercam.system import card, programs, trial, update

TRYBOOT = "systemctl reboot --reboot-argument=0 tryboot"
COMMIT = "rauc status mark-active booted"


class Programs:
    def __init__(self):
        self.ran, self.failing, self.state = [], None, "NRestarts=0\nSubState=running"

    def __call__(self, *command):
        self.ran.append(line := " ".join(map(str, command)))
        if self.failing and self.failing in line:
            raise programs.Refused("no")
        if line.startswith("rauc info"):
            if not (facts := Path(command[-1]).read_text().split()):
                raise programs.Refused("no signature")
            return json.dumps({"compatible": facts[0], "build": facts[1]})
        return self.state


@pytest.fixture
def box(tmp_path, monkeypatch):
    for module, name, text in [
        (card, "COMMAND_LINE", "quiet speakercam.build=20270102.000000\n"),
        (update, "RAUC_SETTINGS", "[system]\ncompatible=pi4\n"),
        (trial, "ON_BUS", ""),
    ]:
        (tmp_path / name).write_text(text)
        monkeypatch.setattr(module, name, tmp_path / name)
    for module, name in [(card, "RUN"), (update, "STICK"), (sysfs, "ROOT")]:
        monkeypatch.setattr(module, name, tmp_path)
    monkeypatch.setattr(card, "RECORD", tmp_path / "state/record")
    monkeypatch.setattr(update, "RETRY", tmp_path / "retry")
    monkeypatch.setattr(trial, "PATIENCE_S", -1)
    monkeypatch.setattr(programs, "call", fake := Programs())
    (tmp_path / "notes").mkdir()
    (tmp_path / "class/udc/one").mkdir(parents=True)
    (tmp_path / "class/udc/one/function").write_text("speakercam\n")
    return fake


def test_the_newest_good_bundle_is_tried_once_and_only_after_the_wait(box, tmp_path):
    for name, text in {
        "._B.RAUCB": "pi4 20270109.000000",
        "a.raucb": "pi4 20270103.000000",
        "B.RAUCB": "pi4 20270104.000000",
        "c.raucb": "pi5 20270105.000000",
        "d.raucb": "",
    }.items():
        (tmp_path / name).write_text(text)
    update.update()
    assert box.ran[-3:] == [
        f"rauc install {tmp_path}/B.RAUCB",
        "/usr/lib/speakercam/await-quiet",
        TRYBOOT,
    ]
    update.update()
    assert box.ran.count(TRYBOOT) == 1 and "has had its trial" in card.notes()["update"]
    update.RETRY.touch()
    for _ in range(2):
        update.update()
    assert box.ran.count(TRYBOOT) == 2


@pytest.mark.parametrize(
    ("facts", "failing", "words"),
    [
        ("", None, "not signed"),
        ("pi5 20270105.000000", None, "another board"),
        ("pi4 20270102.000000", None, "no newer"),
        ("pi4 20270105.000000", "install", "copy it to the stick again"),
    ],
)
def test_a_bundle_that_will_not_do_restarts_nothing(box, tmp_path, facts, failing, words):
    (tmp_path / "a.raucb").write_text(facts)
    box.failing = failing
    update.update()
    assert words in card.notes()["update"] and TRYBOOT not in box.ran


def test_nothing_is_written_during_a_trial_or_tried_that_cannot_be_remembered(box, tmp_path):
    (tmp_path / "a.raucb").write_text("pi4 20270105.000000")
    (tmp_path / "trial").touch()
    update.update()
    assert not box.ran
    (tmp_path / "trial").unlink()
    (tmp_path / "state").touch()
    update.update()
    assert TRYBOOT not in box.ran and "cannot be written" in card.notes()["update"]


@pytest.mark.parametrize(
    ("spoil", "outcome"),
    [
        (lambda box: None, "was kept"),
        (lambda box: setattr(box, "state", "NRestarts=1\nSubState=running"), "console crashed"),
        (lambda box: setattr(box, "state", "NRestarts=0\nSubState=start"), "did not start"),
        (lambda box: trial.ON_BUS.unlink(), "USB device did not come up"),
        (lambda box: setattr(box, "failing", "speakercam-check"), "check crashed"),
    ],
)
def test_only_a_healthy_trial_is_kept(box, tmp_path, spoil, outcome):
    (tmp_path / "trial").touch()
    spoil(box)
    kept = outcome == "was kept"
    assert (trial.trial(), COMMIT in box.ran, card.on_trial()) == (kept, kept, not kept)
    assert outcome in card.last_trial()[1]
