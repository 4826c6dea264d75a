"""How long jobs say how far they are."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""Takes the finished share of the job, from 0 to 1, and a few words on the step under way."""


def silent(share: float, step: str) -> None:
    """Reports nothing."""


def part(progress: Progress, start: float, end: float) -> Progress:
    """Progress for a sub-job that takes its parent from `start` to `end`."""
    return lambda share, step: progress(start + share * (end - start), step)
