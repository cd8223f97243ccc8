"""Files that appear whole or not at all."""

import glob
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from speakercam.errors import BadInput


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _clear_orphans(target: Path) -> None:
    """Drafts whose process was killed."""
    for draft in target.parent.glob(f".{glob.escape(target.name)}.*.part"):
        owner = draft.name.split(".")[-2]
        if owner.isdecimal() and not Path("/proc", owner).exists():
            with suppress(OSError):
                draft.unlink()


def refuse_clashes(outputs: list[Path], inputs: list[Path]) -> None:
    taken = {path.resolve() for path in inputs}
    for path in outputs:
        if path.resolve() in taken:
            raise BadInput(
                f"{path} is part of the recording or is given twice: choose another name"
            )
        taken.add(path.resolve())


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write, which takes `path`'s place, synced, only if the block succeeds."""
    if path.is_dir():
        raise BadInput(f"{path} is a folder: give a file name, such as {path / 'out'}")
    if path.exists() and not path.is_file():  # a pipe or a device cannot be swapped
        yield path
        return
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}.part")
    _clear_orphans(target)
    try:
        draft.touch()
    except OSError as error:
        raise BadInput(
            f"cannot write {path}: {error.strerror}. Choose a folder that exists and is writable"
        ) from error
    try:
        if target.exists():
            draft.chmod(target.stat().st_mode)
        yield draft
        sync(draft)
        draft.replace(target)
        sync(target.parent)
    finally:
        draft.unlink(missing_ok=True)
