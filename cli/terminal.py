"""Text on standard output, and a progress line on standard error."""

import shutil
import sys

_BAR_WIDTH = 20


def show(text: str) -> None:
    print(text.rstrip("\n"), flush=True)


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
