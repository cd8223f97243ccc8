"""Fills Numba's cache for the box, in two steps.

warm.py find SITE CLIP PLAN   natively: run the product every way it can be set, and note each kernel's types
warm.py compile PLAN STORE    under emulation: compile for those types, each into STORE/KEY
"""

import contextlib
import hashlib
import importlib
import inspect
import json
import os
import pickle
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any


def _kernels(site: Path) -> set[Any]:
    from numba.extending import is_jitted

    found = set()
    for path in site.glob("speakercam/**/*.py"):
        if "speakercam.jit" in path.read_text():
            module = importlib.import_module(".".join(path.relative_to(site).with_suffix("").parts))
            found |= {value for value in vars(module).values() if is_jitted(value)}
    return found


def _used(function: Any) -> Iterator[Any]:
    """The globals that are frozen into a kernel, and into those it calls."""
    names = function.py_func.__code__.co_names
    for value in (function.py_func.__globals__.get(name) for name in names):
        if inspect.ismodule(value) and value.__name__.startswith("speakercam"):
            values = [getattr(value, name, None) for name in names]
        else:
            values = [] if inspect.ismodule(value) or value is function else [value]
        for used in values:
            yield used
            if hasattr(used, "py_func"):
                yield from _used(used)


def key_of(function: Any) -> str:
    """Numba itself notices a change only in the kernel's own file."""
    inputs = [
        (value.__name__, Path(inspect.getfile(value.py_func)).read_bytes())
        if hasattr(value, "py_func")
        else (value.tobytes() if hasattr(value, "flags") else repr(value))
        for value in (function, *_used(function))
    ]
    types = sorted(map(str, function.signatures))
    stated = repr((function.__module__, inputs, types, sorted(function.targetoptions.items())))
    return hashlib.sha256(stated.encode()).hexdigest()[:16]


def _choices() -> Iterator[str]:
    from speakercam.settings.catalogue import as_text, entries

    for entry in entries().values():
        if re.fullmatch(r"[\w-]+(, [\w-]+)+", entry.allowed):  # choices, and not a list's form
            others = set(entry.allowed.split(", ")) - {as_text(entry.default), entry.default}
            yield from (f"{entry.key}={value}" for value in sorted(others))


def find(site: Path, clip: Path, plan: Path) -> None:
    sys.path.insert(0, str(site))
    sys.dont_write_bytecode = True
    from speakercam.cli import main

    with (
        tempfile.TemporaryDirectory() as scratch,
        open(os.devnull, "w") as nowhere,
        contextlib.redirect_stdout(nowhere),
    ):
        live = ["run", "--recording", str(clip), "--output", f"{scratch}/live.mp4"]
        replay = ["replay", str(clip), "--events", "-"]
        if main([*replay, "--video", f"{scratch}/replay.mp4"]) or main(live):
            raise SystemExit("the built-in clip does not play")
        for choice in _choices():  # some need other settings too, and are refused
            with contextlib.redirect_stderr(nowhere):
                main([*(live if choice.startswith("sound.") else replay), "--set", choice])
    kernels = _kernels(site)
    inner = {used for kernel in kernels for used in _used(kernel) if hasattr(used, "py_func")}
    rows = []
    for kernel in sorted(kernels, key=key_of):
        if kernel.signatures:
            types = pickle.dumps(kernel.signatures).hex()
            rows.append((key_of(kernel), kernel.__module__, kernel.__name__, types))
        elif kernel not in inner:
            print(f"{kernel.__module__}.{kernel.__name__} never ran, so it will compile at first use",
                  file=sys.stderr)  # fmt: skip
    plan.write_text(json.dumps(rows))


def compile_for_box(plan: Path, store: Path) -> None:
    from speakercam import jit

    cache = Path("/tmp/kernels")
    jit.compile_for_any_board(cache)
    for key, module, name, types in json.loads(plan.read_text()):
        if not (store / key).exists():
            kernel = getattr(importlib.import_module(module), name)
            for signature in pickle.loads(bytes.fromhex(types)):
                kernel.compile(signature)
            draft = Path(tempfile.mkdtemp(dir=store))
            for file in cache.glob(f"*/{module.rpartition('.')[2]}.{name}-*"):
                (draft / file.parent.name).mkdir(exist_ok=True)
                shutil.copy(file, draft / file.parent.name)
            draft.chmod(0o755)
            draft.rename(store / key)


if __name__ == "__main__":
    {"find": find, "compile": compile_for_box}[sys.argv[1]](*map(Path, sys.argv[2:]))
