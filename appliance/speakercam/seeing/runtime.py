"""Runs one .tflite file on LiteRT."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from ai_edge_litert.interpreter import Interpreter

from speakercam.arrays import Floats, Pixels


@contextmanager
def without_banner() -> Iterator[None]:
    """LiteRT announces its CPU delegate on standard error, and has no switch for that."""
    saved = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


class Network:
    """One picture in, arrays out. LiteRT releases the GIL while it computes."""

    def __init__(self, path: str) -> None:
        self._interpreter = Interpreter(path, num_threads=1)
        with without_banner():
            self._interpreter.allocate_tensors()
        (source,) = self._interpreter.get_input_details()
        self._input = self._interpreter.tensor(source["index"])
        self._outputs = [out["index"] for out in self._interpreter.get_output_details()]
        self.size_px = int(source["shape"][2]), int(source["shape"][1])

    def __call__(self, picture: Pixels | Floats) -> list[Floats]:
        self._input()[0] = picture
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index)[0] for index in self._outputs]
