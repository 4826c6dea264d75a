"""Text on standard output, and a progress line on standard error."""

import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import collecting_warnings

_BAR_WIDTH = 20


def show(text: str) -> None:
    print(text.rstrip("\n"), flush=True)


def show_written(paths: Iterable[Path]) -> None:
    for path in paths:
        show(f"Wrote {path}")


@contextmanager
def showing_warnings() -> Iterator[None]:
    """Prints what the block warns of in plain lines, after its results."""
    messages: list[str] = []
    with collecting_warnings(messages):
        yield
    for message in messages:
        show(f"Warning: {message}")


def draw_progress(share: float, step: str) -> None:
    """Leaves the cursor at the start of the line, for `clear_progress` or the next call."""
    filled = round(min(max(share, 0), 1) * _BAR_WIDTH)
    _overwrite(f"[{'#' * filled:<{_BAR_WIDTH}}] {share:4.0%} {step}")


def clear_progress() -> None:
    _overwrite("")


def _overwrite(line: str) -> None:
    width = shutil.get_terminal_size().columns - 1
    sys.stderr.write(f"\r{line:<{width}.{width}}\r")
    sys.stderr.flush()
