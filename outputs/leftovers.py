"""Removes a scratch folder, even if the process that made it is killed.

This file also runs alone, as the process that waits for that.
"""

import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

on_scratch: list[Callable[[Sequence[Path]], None]] = []
"""Each is called with the arguments of `discard`, before those folders are made."""


def discard(scratch: Path, *new_folders: Path) -> None:
    """Removes `scratch`, files beside it that add a suffix to its name, and empty `new_folders`."""
    shutil.rmtree(scratch, ignore_errors=True)
    with suppress(OSError):  # The folder is gone, or cannot be read.
        for file in scratch.parent.glob(f"{scratch.name}.*"):
            file.unlink(missing_ok=True)
    for folder in new_folders:
        with suppress(OSError):  # It is not empty.
            folder.rmdir()


@contextmanager
def discarding(*folders: Path) -> Iterator[None]:
    """Calls `discard` when the block ends, or has another process do so when this one dies."""
    folders = tuple(folder.absolute() for folder in folders)
    for listener in on_scratch:
        listener(folders)
    with subprocess.Popen(
        [sys.executable, "-I", "-S", __file__, *folders],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # What ends this process's group must not end it too.
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    ) as watcher:
        try:
            yield
        finally:
            discard(*folders)
            watcher.kill()


if __name__ == "__main__":
    sys.stdin.read()  # The pipe closes when the parent dies.
    discard(*map(Path, sys.argv[1:]))
