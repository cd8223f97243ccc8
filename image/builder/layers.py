"""Cached steps, and the programs that they run."""

import ast
import fcntl
import functools
import hashlib
import inspect
import shutil
import subprocess
import sys
import textwrap
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Concatenate, ParamSpec

from speakercam.errors import BadInput

REPO = Path(__file__).resolve().parents[2]
FIRMWARE, BUILD, DIST = REPO / "firmware", REPO / "build/image", REPO / "dist"
Inputs = ParamSpec("Inputs")


def run(*command: object, capture_errors: bool = False, **options: Any) -> str:
    """Returns what it printed. A chatty program's standard error can wait until it fails."""
    options["stderr"] = subprocess.PIPE if capture_errors else None
    words = [str(word) for word in command]
    if not shutil.which(words[0]):
        raise BadInput(f"{words[0]} is missing: install it, as docs/image.md describes")
    return str(
        subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True, **options).stdout
    )


def files_in(path: Path) -> list[Path]:
    found = sorted(path.rglob("*")) if path.is_dir() else [path]
    return [p for p in found if p.is_file() and "__pycache__" not in p.parts]


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fingerprint(value: object) -> str:
    """A layer is known by its name, and any other path by what it holds."""
    if isinstance(value, Path) and not value.is_relative_to(BUILD):
        value = [(str(p.relative_to(value)), p.stat().st_mode, sha256(p)) for p in files_in(value)]
    elif isinstance(value, list | tuple):
        value = [fingerprint(item) for item in value]
    return hashlib.sha256(repr(value).encode()).hexdigest()[:12]


def _recipe(function: Any) -> list[str]:
    """Its code, with the constants and private helpers of its module that it names."""
    tree = ast.parse(textwrap.dedent(inspect.getsource(function)))
    parts = [ast.dump(tree)]
    for name in sorted({node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}):
        value = function.__globals__.get(name)
        if name.isupper() and not isinstance(value, Path):
            parts.append(repr(value))
        elif name.startswith("_") and inspect.isfunction(value):
            parts += _recipe(value)
    return parts


def layer(make: Callable[Concatenate[Path, Inputs], None]) -> Callable[Inputs, Path]:
    """Fill a folder once for each version of `make` and of its arguments, and keep the last few."""
    name = make.__name__.strip("_").replace("_", "-")

    @functools.wraps(make)
    def made(*arguments: Inputs.args, **named: Inputs.kwargs) -> Path:
        key = fingerprint([_recipe(make), *arguments, *named.items()])
        folder = BUILD / f"{name}.{key}"
        if not folder.exists():
            print(f"Making {name}", file=sys.stderr)
            started_s, draft = time.monotonic(), emptied(BUILD / "drafts" / name)
            make(draft, *arguments, **named)
            for old in sorted(BUILD.glob(f"{name}.*"), key=lambda p: p.stat().st_mtime)[:-2]:
                shutil.rmtree(old.rename(emptied(BUILD / "drafts/old")))
            draft.rename(folder)
            print(f"  {name} took {time.monotonic() - started_s:.0f} s", file=sys.stderr)
        folder.touch()
        return folder

    return made


@contextmanager
def only_build() -> Iterator[None]:
    """Builds share their drafts, so they take turns."""
    BUILD.mkdir(parents=True, exist_ok=True)
    with open(BUILD / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def emptied(folder: Path) -> Path:
    if folder.exists():
        shutil.rmtree(folder)
    folder.mkdir(parents=True)
    return folder


def remove(root: Path, *patterns: str) -> None:
    for path in [path for pattern in patterns for path in root.glob(pattern)]:
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink(True)


def overlay(source: Path, target: Path) -> None:
    """By hard links, so change a file there only by replacing it, as `put` does."""
    target.mkdir(parents=True, exist_ok=True)
    run("cp", "--archive", "--link", "--remove-destination", f"{source}/.", target)


def put(path: Path, content: str | bytes | Path, mode: int = 0o644) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    if isinstance(content, Path):
        content, mode = content.read_bytes(), 0o755 if content.stat().st_mode & 0o100 else mode
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    path.chmod(mode)
    return path


def link(path: Path, target: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.symlink_to(target)
