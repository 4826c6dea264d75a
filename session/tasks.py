"""Work that is done a step at a time, so that a window can draw, and Esc can end it.

A task is a generator. It yields how far it is, and returns its result. Closing it early ends its
job and takes back what it has begun. Between two steps the user may edit or undo, so a task keeps
names, never data.
"""

import time
from collections.abc import Generator
from contextlib import closing
from typing import Generic, NamedTuple, TypeVar

from ..errors import collecting_warnings

T = TypeVar("T")

POLL_SECONDS = 0.01
_SLICE_SECONDS = 0.03


class Step(NamedTuple):
    share: float
    text: str
    is_waiting: bool = False
    """There is nothing to do here until a worker has got further. Otherwise it is at work on the
    scene itself, and the user has to let it finish."""


Task = Generator[Step, None, T]


def part(task: Task[T], start: float, end: float) -> Task[T]:
    """The task as a part of another, which it takes from `start` to `end`."""
    with closing(task):
        try:
            while True:
                step = next(task)
                yield step._replace(share=start + step.share * (end - start))
        except StopIteration as stop:
            return stop.value


class Run(Generic[T]):
    """A task under way."""

    result: T
    """There once it has ended."""

    def __init__(self, task: Task[T]) -> None:
        self._task = task
        self.step = Step(0.0, "Starting")
        self.warnings: list[str] = []
        """What it has told the user through `warnings.warn`."""

    def advance(self) -> bool:
        """Works for no longer than a redraw or two, and says whether the task has ended."""
        deadline = time.monotonic() + _SLICE_SECONDS
        with collecting_warnings(self.warnings):
            try:
                self.step = next(self._task)
                while not self.step.is_waiting and time.monotonic() < deadline:
                    self.step = next(self._task)
            except StopIteration as stop:
                self.result = stop.value
                return True
        return False

    def finish(self) -> T:
        """Blocks until the task has ended."""
        with closing(self._task):
            while not self.advance():
                if self.step.is_waiting:
                    time.sleep(POLL_SECONDS)
        return self.result

    def close(self) -> None:
        self._task.close()
