"""What outlives the loop: settings, privacy, the buttons, and the picture that the laptop gets."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

from speakercam.console.pin import Pin
from speakercam.devices import systemd
from speakercam.devices.panel import Button, Light
from speakercam.errors import BadInput
from speakercam.gadget.link import LoopLink
from speakercam.gadget.requests import Requests
from speakercam.gadget.slate import slate
from speakercam.live.demand import Demand, Status
from speakercam.output_file import replacing, sync
from speakercam.settings.store import Store
from speakercam.system import card

SLATE_AFTER_S, TICK_S = 0.6, 0.1
BUTTON_MODES = ("speaker", "group", "grid", "presenter")
log = logging.getLogger(__name__)


class Stream(Protocol):
    requests: Requests

    @property
    def size(self) -> tuple[int, int] | None: ...

    def send(self, size: tuple[int, int], data: bytes) -> bool: ...


class Front:
    def __init__(self, store: Store, socket: Path, log_lines: systemd.RecentLog) -> None:
        self.store, self.log, self.pin = store, log_lines, Pin(store.folder / "pin.json")
        self.stream: Stream | None = None
        self.stick: Path | None = None
        self.flags: Path | None = None  # on a box, the folder whose files root's services heed
        self.usb_problem: str | None = None
        self.record_to: Path | None = None
        self._privacy_file, self._lock = store.folder / "privacy", threading.RLock()
        self.privacy = self._privacy_file.exists()
        self._wishes: list[dict[str, Any]] = []
        self._sent_s, self._learned = 0.0, None
        self._asked: object = None
        self.link = LoopLink(socket, self._pass_frame, self._take_status)
        self._panel: Any = None
        self._light, self._buttons = Light(None), list[Button]()

    def toggle_privacy(self) -> None:
        """Only the button does this: neither laptop nor console may undo it."""
        self.privacy, self.record_to = not self.privacy, None
        self.update()
        log.info("privacy is %s", "on" if self.privacy else "off")
        try:
            if self.privacy:
                with replacing(self._privacy_file):
                    pass
            else:
                self._privacy_file.unlink(missing_ok=True)
                sync(self._privacy_file.parent)
        except (OSError, BadInput) as error:
            log.error("the privacy button's state will not survive a restart: %s", error)

    def next_mode(self) -> None:
        mode = self.store.settings.director.mode
        at = BUTTON_MODES.index(mode) + 1 if mode in BUTTON_MODES else 0
        self.store.change({"director.mode": BUTTON_MODES[at % len(BUTTON_MODES)]})
        self.update()

    @contextmanager
    def asking(self, **wishes: Any) -> Iterator[None]:
        """Add to what the loop is asked for, while a console needs it."""
        self._wishes = [*self._wishes, wishes]
        try:
            self.update()
            yield
        finally:
            self._wishes = [w for w in self._wishes if w is not wishes]
            self.update()

    def update(self) -> None:
        with self._lock:
            settings, stream = self.store.settings, self.stream
            wanted: dict[str, Any] = {k: v for wishes in self._wishes for k, v in wishes.items()}
            if stream and (size := stream.size) and not stream.requests.privacy:
                wanted |= {"size": size, "fps": stream.requests.fps, "view": stream.requests.view}
            wanted |= {"privacy": self.privacy, "record_to": self.record_to and str(self.record_to)}
            if self._asked != (settings, wanted):
                self._asked, most_bytes = (settings, wanted), settings.usb.most_frame_kb * 1000
                tree = settings.model_dump(mode="json")
                self.link.ask(Demand(settings=tree, most_bytes=most_bytes, **wanted))

    def _pass_frame(self, size: tuple[int, int], data: bytes) -> None:
        stream = self.stream
        if stream and not self.privacy and not stream.requests.privacy and stream.send(size, data):
            self._sent_s = time.monotonic()

    def _take_status(self, status: Status) -> None:
        self.log.lines.extend(status.pop("log"))
        if status["recording"] and status["recording"]["stopped"] and self.record_to:
            log.info("the recording has stopped: %s", status["recording"]["stopped"])
            self.record_to = None
            self.update()
        learning = status["calibration"]
        if learning["found"] not in (None, self._learned) and not learning["asked"]:
            self._learned = learning["found"]
            try:
                self.store.keep_calibration(learning["found"])
            except (OSError, BadInput) as error:
                log.warning("the refined calibration could not be saved: %s", error)

    def excuse(self) -> str:
        """Why there is no picture."""
        if self.privacy:
            return "Privacy is on. Press the privacy button on the box."
        if self.stream and self.stream.requests.privacy:
            return "Privacy is on in this computer's camera settings."
        problem: str | None = self.link.status.get("camera", {}).get("problem")
        return problem or ("Starting the camera" if self.link.status else "Starting")

    def _tend_panel(self) -> None:
        if self._panel != (panel := self.store.settings.panel):
            self.close()
            self._panel, self._light = panel, Light(panel.status_pin)
            self._buttons = [
                Button(panel.privacy_pin, self.toggle_privacy),
                Button(panel.mode_pin, self.next_mode, self.pin.clear),
            ]
        status = self.link.status
        faults = (status.get(d, {}).get("problem") for d in ("camera", "array", "head"))
        trouble = self.store.problem or self.usb_problem or any(faults)
        self._light.show(
            not self.privacy, 0 if self.privacy else 0.15 if trouble else 0 if status else 0.6
        )

    def notices(self) -> dict[str, str]:
        """About the box itself, by subject."""
        return ({"usb": self.usb_problem} if self.usb_problem else {}) | card.notes()

    @property
    def in_use(self) -> bool:
        sounding = any(self.link.status.get("laptop_sound", {}).values())
        return bool(
            sounding or (self.stream and self.stream.size) or self.record_to or self._wishes
        )

    def _show_flags(self) -> None:
        for name, raised in {"in-use": self.in_use, "on-bus": bool(self.stream)}.items():
            if self.flags and raised != (flag := self.flags / name).exists():
                flag.touch() if raised else flag.unlink()

    def tick(self) -> None:
        self._show_flags()
        self._tend_panel()
        self.update()
        stream = self.stream
        hidden = self.privacy or (stream and stream.requests.privacy)
        if (
            stream
            and (size := stream.size)
            and (hidden or time.monotonic() - self._sent_s > SLATE_AFTER_S)
        ):
            stream.send(size, slate(self.excuse(), size))
        systemd.notify("WATCHDOG=1")

    def close(self) -> None:
        self._light.close()
        for button in self._buttons:
            button.close()
