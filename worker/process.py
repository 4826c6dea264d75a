"""The parent's side of one background Blender."""

import os
import pickle
import shutil
import signal
import tempfile
import time
import warnings
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self, TypeVar

from ..errors import BrdfError
from ..outputs import note_inputs
from ..outputs.leftovers import discard
from ..progress import Progress, silent
from .channel import JOB_FILE, MESSAGE_FILE, receive
from .child import IDLE_SECONDS
from .job import Job
from .launch import LOG_FILE, launch

T = TypeVar("T")

POLL_SECONDS = 0.01
_FULL_DISK_BYTES = 1 << 20
_WINDOWS_EXCEPTIONS = 0xC0000000


class Worker:
    """A background Blender that runs one job at a time. Closing it ends it and leaves nothing.

    It starts at once, so that Blender loads while the caller prepares the job.
    """

    scratch: Path
    """A folder that lasts as long as the worker, and is its temporary folder."""
    warnings: list[str]
    """What its last job has told the user through `warnings.warn`."""

    def __init__(self) -> None:
        self._outcome: tuple[str, Any] | None = None
        self.warnings = []
        self._leftovers: list[Sequence[Path]] = []
        try:
            with ExitStack() as stack:
                # Resolved, or a relative path that climbs out of it would go astray at a link.
                self.scratch = Path(tempfile.mkdtemp(prefix="gltf-brdf-")).resolve()
                stack.callback(self._remove_folders)
                self._messages = stack.enter_context((self.scratch / MESSAGE_FILE).open("w+b"))
                self._process = stack.enter_context(launch(self.scratch))
                stack.callback(self._end_process)
                self._cleanup = stack.pop_all()
        except OSError as error:
            raise BrdfError(f"cannot start a background Blender: {error}") from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    @property
    def is_waiting(self) -> bool:
        """Between jobs: whether it will take another, and is not about to leave."""
        last_heard = os.fstat(self._messages.fileno()).st_mtime
        return self.alive and time.time() - last_heard < 0.9 * IDLE_SECONDS

    def submit(self, job: Job[Any]) -> None:
        """Starts a job and returns at once."""
        self._outcome, self.warnings = None, []
        try:
            (self.scratch / JOB_FILE).write_bytes(pickle.dumps(job))
        except OSError as error:
            self._outcome = (
                "error",
                (f"cannot write to {self.scratch.parent}: {error.strerror}", ""),
            )
            return
        assert self._process.stdin
        with suppress(OSError):  # It has died, and `poll` will say how.
            self._process.stdin.write(b"\n")

    def poll(self, progress: Progress = silent) -> bool:
        """Relays the job's progress and says whether it has ended. Never blocks."""
        alive = self.alive  # Asked first, or its last words could be missed.
        for kind, value in receive(self._messages):
            if kind == "progress":
                progress(*value)
            elif kind == "scratch":
                self._leftovers.append(value)
            elif kind == "inputs":
                note_inputs(value)
            elif kind == "warning":
                self.warnings.append(value)
            else:
                self._outcome = kind, value
        if not alive and not self._outcome:
            file = self.scratch / LOG_FILE  # One that leaves by itself takes its folder along.
            log = file.read_text(encoding="utf-8", errors="replace") if file.exists() else ""
            self._outcome = "error", (_cause_of_death(self._process.returncode, log), log[-2000:])
        return self._outcome is not None

    def result(self) -> Any:
        """What the ended job returned. Raises a BrdfError if it failed."""
        assert self._outcome
        kind, value = self._outcome
        if kind == "result":
            return value
        message, details = value
        if shutil.disk_usage(self.scratch.parent).free < _FULL_DISK_BYTES:
            message = f"the disk that holds {self.scratch.parent} is full: {message}"
        error = BrdfError(message)
        error.add_note(details)
        raise error

    def wait(self, progress: Progress = silent) -> Any:
        """Blocks until the job has ended, repeats its warnings here, and gives its `result`."""
        while not self.poll(progress):
            time.sleep(POLL_SECONDS)
        for message in self.warnings:
            warnings.warn(message, stacklevel=2)
        return self.result()

    def run(self, job: Job[T], progress: Progress = silent) -> T:
        self.submit(job)
        return self.wait(progress)

    def close(self) -> None:
        self._cleanup.close()

    def _end_process(self) -> None:
        self._process.kill()  # Nothing in a worker needs saving, and Blender is slow to shut down.
        self._process.wait()
        self._leftovers += [value for kind, value in receive(self._messages) if kind == "scratch"]

    def _remove_folders(self) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)
        for folders in reversed(self._leftovers):
            discard(*folders)


def _cause_of_death(status: int, log: str) -> str:
    if status == -9:
        return "the background Blender was killed, perhaps for lack of memory"
    if status < 0:
        return f"the background Blender crashed ({signal.strsignal(-status)})"
    if status >= _WINDOWS_EXCEPTIONS:
        return f"the background Blender crashed (exception {status:#x})"
    last_words = log.strip().rpartition("\n")[2]
    return f"the background Blender stopped with status {status}: {last_words}".removesuffix(": ")
