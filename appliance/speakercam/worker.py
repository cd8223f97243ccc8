"""Slow work kept off the picture's path."""

import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic, Protocol, TypeVar

Result = TypeVar("Result")


class Worker(Protocol[Result]):
    """One job at a time."""

    @property
    def busy(self) -> bool:
        """True from `start` until the result has been collected."""

    def start(self, t_s: float, job: Callable[[], Result]) -> None: ...

    def collect(self, t_s: float) -> Result | None: ...

    def abandon(self) -> None:
        """The job's result is not wanted."""

    def twin(self) -> "Worker[Result]":
        """Another of the same kind."""


class ReplayWorker(Generic[Result]):
    """Works at once and answers a fixed time later, so that a replay is deterministic."""

    def __init__(self, latency_s: float) -> None:
        self._latency_s = latency_s
        self._pending: tuple[float, Result] | None = None

    @property
    def busy(self) -> bool:
        return self._pending is not None

    def start(self, t_s: float, job: Callable[[], Result]) -> None:
        self._pending = t_s + self._latency_s, job()

    def collect(self, t_s: float) -> Result | None:
        if self._pending is None or t_s < self._pending[0] - 1e-6:
            return None
        (_, result), self._pending = self._pending, None
        return result

    def abandon(self) -> None:
        self._pending = None

    def twin(self) -> "ReplayWorker[Result]":
        return ReplayWorker(self._latency_s)


class ThreadWorker(Generic[Result]):
    """Works on a thread that gives way to picture and sound."""

    def __init__(self, name: str) -> None:
        self._name, self._thread = name, ThreadPoolExecutor(1, name, initializer=give_way)
        self._pending: Future[Result] | None = None

    @property
    def busy(self) -> bool:
        return self._pending is not None

    def start(self, t_s: float, job: Callable[[], Result]) -> None:
        self._pending = self._thread.submit(job)

    def collect(self, t_s: float) -> Result | None:
        if self._pending is None or not self._pending.done():
            return None
        done, self._pending = self._pending, None
        return done.result()

    def abandon(self) -> None:
        self._pending = None

    def twin(self) -> "ThreadWorker[Result]":
        return ThreadWorker(self._name)


def give_way(by: int = 10) -> None:
    """On Linux a nice value belongs to the calling thread alone."""
    os.nice(by)
