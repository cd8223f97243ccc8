"""Simulated time. Threads become greenlets that take turns, so a run repeats on any machine."""

import heapq
import itertools
import queue
import select
import sys
import threading
import time
from collections import deque
from concurrent.futures import Future
from functools import partial
from types import SimpleNamespace
from unittest.mock import patch

from greenlet import getcurrent, greenlet

from speakercam import worker

JOB_S = 0.1  # on a worker. All other work takes no time


class Clock:
    def __init__(self):
        self.now_s, self.threads, self._thread = 1000.0, set(), threading.get_ident()
        self._alarms, self._order, self._main = [], itertools.count(), getcurrent()

    def alarm(self, seconds, task):
        alarm = [self.now_s + max(seconds, 1e-6), next(self._order), task]
        heapq.heappush(self._alarms, alarm)
        return alarm

    def sleep(self, seconds, sleepers=None):
        """`wake(sleepers)` ends it early."""
        if threading.get_ident() != self._thread:  # a real one, left by an earlier test
            return time.sleep(seconds)
        alarm = self.alarm(seconds, getcurrent()) if seconds < 1e9 else [0, 0, getcurrent()]
        if sleepers is not None:
            sleepers[:] = [alarm]
        return self._main.switch()

    def wake(self, sleepers):
        while sleepers:
            if (task := (alarm := sleepers.pop())[2]) is not None:
                alarm[2] = None
                self.alarm(0, task)

    def spawn(self, job):
        def run():
            try:
                job()
            finally:
                self.threads.discard(task)

        self.threads.add(task := greenlet(run, self._main))
        self.alarm(0, task)
        return task

    def run(self, job):
        """Until `job` returns. An exception that ends any thread is raised here."""
        first = self.spawn(job)
        while not first.dead:
            alarm = heapq.heappop(self._alarms)
            if (task := alarm[2]) is not None:
                self.now_s, alarm[2] = max(self.now_s, alarm[0]), None
                task.switch()

    def install(self, undo):
        """Put every loaded module of the product on this clock, until the ExitStack closes."""
        like = {
            time: {"monotonic": lambda: self.now_s, "sleep": self.sleep},
            threading: {"Thread": partial(Thread, self)},
            queue: {"Queue": partial(Queue, self)},
            select: {"select": _select, "poll": Poll},
        }
        for real, changes in like.items():
            simulated = SimpleNamespace(**vars(real) | changes)
            for name, module in list(sys.modules.items()):
                if name.startswith("speakercam.") and vars(module).get(real.__name__) is real:
                    undo.enter_context(patch.object(module, real.__name__, simulated))
        pool = SimpleNamespace(submit=self._submit)
        undo.enter_context(patch.object(worker, "ThreadPoolExecutor", lambda *_, **__: pool))
        undo.enter_context(patch.object(worker, "os", SimpleNamespace(nice=lambda _: None)))
        undo.callback(lambda: [task.throw() for task in list(self.threads)])

    def _submit(self, job):
        future = Future()
        self.spawn(lambda: (self.sleep(JOB_S), future.set_result(job())))
        return future


class Thread:
    def __init__(self, clock, target, args=(), **_):
        self._clock, self._job, self._task = clock, partial(target, *args), None

    def start(self):
        self._task, self._job = self._clock.spawn(self._job), None

    def is_alive(self):
        return not self._task.dead

    def join(self, seconds):
        end_s = self._clock.now_s + seconds
        while self.is_alive() and self._clock.now_s < end_s:
            self._clock.sleep(0.01)


class Queue:
    """For one reader, and writers that never wait."""

    def __init__(self, clock, most=0):
        self._clock, self._most, self._items, self._reader = clock, most, deque(), []

    def qsize(self):
        return len(self._items)

    def full(self):
        return 0 < self._most <= len(self._items)

    def put(self, item):
        assert not self.full()
        self._items.append(item)
        self._clock.wake(self._reader)

    def ready(self, seconds=None):
        if not self._items and seconds != 0:
            self._clock.sleep(seconds or 1e9, self._reader)
        return bool(self._items)

    def get(self, timeout=None):
        if not self.ready(timeout):
            raise queue.Empty
        return self._items.popleft()


def _select(readers, _, urgent, seconds=None):
    """A descriptor here is anything that has `ready`."""
    (descriptor,) = readers + urgent
    return (readers, [], urgent) if descriptor.ready(seconds) else ([], [], [])


class Poll:
    def register(self, descriptor, _):
        self._descriptor = descriptor

    def poll(self, ms):
        return [(self._descriptor, 1)] * self._descriptor.ready(ms / 1000)
