"""Text on standard output, and a progress line on standard error."""

import shutil
import sys
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path

_BAR_WIDTH = 20


def show(text: str) -> None:
    print(text.rstrip("\n"), flush=True)


def run_bake(bake: Callable[[], Iterable[Path]]) -> int:
    """Says what a bake wrote, and what it warned of."""
    with warnings.catch_warnings(record=True) as notices:
        warnings.simplefilter("always", UserWarning)
        paths = bake()
    for path in paths:
        show(f"Wrote {path}")
    for notice in notices:
        show(f"Warning: {notice.message}")
    return 0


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
