"""A value over time, kept as the spans for which it holds."""

from bisect import bisect_right
from typing import Generic, NamedTuple, TypeVar

from speakercam.analysis.behaviour import TICK_S

Value = TypeVar("Value")


class Span(NamedTuple, Generic[Value]):
    start_s: float
    end_s: float
    value: Value

    @property
    def seconds(self) -> float:
        return self.end_s - self.start_s


class Spans(list[Span[Value]]):
    def mark(self, t_s: float, value: Value) -> None:
        """The value holds for the tick that starts now."""
        start_s = round(t_s, 2)
        if self and self[-1].value == value and start_s - self[-1].end_s < TICK_S / 2:
            start_s = self.pop().start_s
        self.append(Span(start_s, round(t_s + TICK_S, 2), value))

    def at(self, t_s: float) -> Value | None:
        n = bisect_right(self, t_s, key=lambda span: span.start_s)
        return self[n - 1].value if n and t_s < self[n - 1].end_s else None

    @property
    def seconds(self) -> float:
        return sum(span.seconds for span in self)
