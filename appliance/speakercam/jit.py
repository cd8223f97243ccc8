"""The one way kernels are compiled."""

import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])
SHIPPED = Path(__file__).with_name("kernels")  # only in the image and the Jetson's package


def compile_for_any_board(cache: Path) -> None:
    """The cache is keyed on the processor, and every board runs what a Pi 4 does."""
    os.environ.update(
        NUMBA_CACHE_DIR=str(cache), NUMBA_CPU_NAME="cortex-a72", NUMBA_CPU_FEATURES=""
    )
    numba.config.reload_config()


def writable_copy(shipped: Path) -> Path:
    """Numba will not read a cache that it cannot write. Each build's has its own name."""
    cache = Path(os.environ.get("NUMBA_CACHE_DIR") or Path.home() / ".cache/speakercam")
    if not (cache / shipped.name).exists():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as draft, suppress(OSError):  # we lost a race
            shutil.copytree(shipped, Path(draft, "copy")).rename(cache / shipped.name)
    return cache / shipped.name


def kernel(function: Function) -> Function:
    """Cached on disk, and releasing the GIL."""
    compiler = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
    return cast(Function, compiler(function))


for _shipped in SHIPPED.glob("*"):
    compile_for_any_board(writable_copy(_shipped))
