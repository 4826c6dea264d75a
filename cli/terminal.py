"""Text on standard output, and a progress line on standard error."""

import shutil
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

_BAR_WIDTH = 20


def show(text: str) -> None:
    print(text.rstrip("\n"), flush=True)


def run_bake(bake: Callable[[], Iterable[Path]]) -> int:
    """Says what a bake wrote."""
    for path in bake():
        show(f"Wrote {path}")
    return 0


@contextmanager
def showing_warnings() -> Iterator[None]:
    """Prints what the block warns of in plain lines, after its results."""
    with warnings.catch_warnings(record=True) as notices:
        warnings.simplefilter("always", UserWarning)
        yield
    for message in dict.fromkeys(
        str(n.message) for n in notices if issubclass(n.category, UserWarning)
    ):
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
