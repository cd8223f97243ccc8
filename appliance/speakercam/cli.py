"""The command line. A command's module is imported only when it runs, so --help is instant."""

import argparse
import gc
import importlib
import logging
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from types import ModuleType

from speakercam import __version__
from speakercam.errors import BadInput, DeviceError

SOCKET = Path("/run/speakercam/loop.sock")


def _assignment(text: str) -> str:
    if "=" not in text:
        raise argparse.ArgumentTypeError(f"write {text}=VALUE, with no space")
    return text


def _seconds(text: str) -> float:
    with suppress(ValueError):
        if (seconds := float(text)) > 0:
            return seconds
    raise argparse.ArgumentTypeError(f"write a number above 0, such as 30, not {text!r}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "speakercam", description="A conference camera that shows whoever is speaking."
    )
    parser.add_argument("--version", action="version", version=f"speakercam {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary)
        sub.add_argument(
            "--set",
            action="append",
            type=_assignment,
            default=[],
            metavar="KEY=VALUE",
            help="override a setting",
        )
        return sub

    sub = command("demo", "make a short meeting, direct it, and leave the video")
    sub.add_argument("--out", type=Path, default=Path("demo"), metavar="DIR", help="default: demo")

    sub = command("replay", "direct a recording")
    sub.add_argument(
        "recording", type=Path, help="a folder with video.mp4, audio.flac and rig.yaml"
    )
    sub.add_argument(
        "--events",
        metavar="FILE|-",
        help="a JSON line per frame; - (standard output) if no file is asked for",
    )
    sub.add_argument(
        "--video", type=Path, metavar="OUT.mp4", help="the outgoing picture, with sound"
    )
    sub.add_argument("--audio", type=Path, metavar="OUT.wav", help="what the far end would hear")
    sub.add_argument("--overlay", action="store_true", help="draw boxes, bearings and the reason")

    sub = command("locate", "print the bearings of talkers in a sound file")
    sub.add_argument("audio", type=Path)
    sub.add_argument("--config", type=Path, metavar="RIG", help="settings with array.mics_m")

    sub = command("diarize", "print who spoke when in a sound file, as RTTM")
    sub.add_argument("audio", type=Path)
    sub.add_argument(
        "--config", type=Path, metavar="RIG", help="default: rig.yaml beside the sound"
    )
    sub.add_argument("--out", type=Path, metavar="FILE", help="write it here instead")

    sub = command("analyze", "report who spoke, who looked at whom, and how the talk went")
    sub.add_argument("recording", type=Path)
    sub.add_argument("--out", type=Path, required=True, metavar="DIR")
    sub.add_argument(
        "--name", action="append", default=[], metavar="ID=NAME", help="what to call a person"
    )

    sub = command("detect", "print the people in photos")
    sub.add_argument("images", nargs="+", metavar="IMAGE")

    sub = command("check", "validate a settings file and print the settings in force")
    sub.add_argument("rig", type=Path)

    sub = command("calibrate", "find how a recording's array sits relative to its camera")
    sub.add_argument("recording", type=Path)

    def live(name: str, summary: str, config: bool = True) -> argparse.ArgumentParser:
        sub = command(name, summary)
        sub.add_argument(
            "--recording", type=Path, metavar="DIR", help="play this in place of the devices"
        )
        if config:
            sub.add_argument("--config", type=Path, metavar="FILE", help="settings")
            sub.add_argument(
                "--seconds", type=_seconds, default=float("inf"), help="stop after this long"
            )
        return sub

    sub = live("run", "direct the live camera and microphones")
    sub.add_argument(
        "--output", default="window", metavar="window|usb|FILE.mp4", help="default: window"
    )
    sub.add_argument(
        "--socket", type=Path, default=SOCKET, help="where `speakercam gadget` listens"
    )

    sub = live("record", "save the live camera and microphones as a recording")
    sub.add_argument("folder", type=Path, help="a new folder")

    sub = live("collect", "gather labelled sound in this room, to fine-tune the CNN locator")
    sub.add_argument("folder", type=Path, help="a new folder, or one to go on with")

    sub = live(
        "console", "set up and watch a camera from this terminal, as on the box", config=False
    )
    sub.add_argument("--port", help="serve a serial port instead")
    sub.add_argument(
        "--state",
        type=Path,
        metavar="DIR",
        help="for saved settings; default: ~/.local/state/speakercam",
    )
    sub.add_argument(
        "--stick",
        type=Path,
        metavar="DIR",
        help="stands in for the USB stick, for recordings and support bundles",
    )

    sub = command("gadget", "be the USB webcam, speakerphone and console (the box's service)")
    sub.add_argument("--set-up", action="store_true", help="only create the USB device; needs root")
    sub.add_argument(
        "--port", action="append", default=[], help="a further serial port for the console"
    )
    sub.add_argument(
        "--state", type=Path, default=Path("/var/lib/speakercam"), help="for saved settings"
    )
    sub.add_argument("--socket", type=Path, default=SOCKET, help="where the loop connects")
    sub.add_argument(
        "--stick", type=Path, default=Path("/media/stick"), help="where a USB stick is mounted"
    )
    sub.add_argument(
        "--provision",
        type=Path,
        default=Path("/boot/firmware/speakercam.yaml"),
        metavar="FILE",
        help="settings to take, once for each edit",
    )
    return parser


def _imported(command: str) -> ModuleType:
    """What importing makes lives for ever, so the collector need not look at it, now or later."""
    gc.disable()
    try:
        return importlib.import_module(f"speakercam.commands.{command}")
    finally:
        gc.freeze()
        gc.enable()


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    options = _parser().parse_args([*words[1:], "--help"] if words[:1] in ([], ["help"]) else words)
    # Our arrays are small: extra threads would only spin, and CPU is the budget.
    for name in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(name, "1")
    # What we print is read back as UTF-8, whatever the locale.
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    logging.basicConfig(format="speakercam: %(message)s")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that drafts are cleared away
    try:
        _imported(options.command).run(options)
        sys.stdout.flush()
    except BadInput as error:
        print(f"speakercam: {error}", file=sys.stderr)
        return 2
    except ModuleNotFoundError as error:
        extra = "demo" if options.command == "demo" else "live"
        print(
            f'speakercam: {error.name} is missing: in a clone, run `pip install ".[{extra}]"`',
            file=sys.stderr,
        )
        return 2
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (DeviceError, OSError) as error:
        print(f"speakercam: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 0
