"""The open Blender's jobs, and the worker that is kept warm between them."""

import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Concatenate, Generic, ParamSpec, Self, TypeVar

from ..progress import Progress, silent
from ..worker import Job, Worker
from ..worker.child import IDLE_SECONDS

P = ParamSpec("P")
T = TypeVar("T")

_idle: tuple[Worker, float] | None = None
"""The worker that waits for a job, and the time until which it surely will."""


class Task(Generic[T]):
    """A job under way. Closing it ends the job, if need be, and leaves nothing of it."""

    def __init__(self) -> None:
        self.worker = _take_worker()
        self.folder = Path(tempfile.mkdtemp(dir=self.worker.scratch))
        """For the job's files. It lasts until the task is closed."""
        self._has_succeeded = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def warnings(self) -> list[str]:
        return self.worker.warnings

    def poll(self, progress: Progress = silent) -> bool:
        """Relays the job's progress and says whether it has ended. Never blocks."""
        return self.worker.poll(progress)

    def wait(self, progress: Progress = silent) -> T:
        """The job's result, once it has ended. Raises a BrdfError if it failed."""
        result = self.worker.wait(progress)
        self._has_succeeded = True
        return result

    def close(self) -> None:
        global _idle
        if self._has_succeeded and not _idle:  # A failure may have left its Blender in any state.
            shutil.rmtree(self.folder, ignore_errors=True)
            _idle = self.worker, time.time() + 0.9 * IDLE_SECONDS
        else:
            self.worker.close()


def start(job: Job[T]) -> Task[T]:
    """Starts a job that needs no scene."""
    with _starting() as task:
        task.worker.submit(job)
    return task


def on_open_file(
    function: Callable[Concatenate[Path, P], T], /, *args: P.args, **kwargs: P.kwargs
) -> Task[T]:
    """Starts a job whose first argument is the path of a copy of the open file."""
    with _starting() as task:
        from ..worker import working_copy

        copy = working_copy.save(task.folder)
        job = Job(function, copy.file, *args, **kwargs)
        task.worker.submit(Job(working_copy.run_on, copy, job))
    return task


def dismiss() -> None:
    """Ends the waiting worker."""
    global _idle
    idle, _idle = _idle, None
    if idle:
        idle[0].close()


def _take_worker() -> Worker:
    global _idle
    if _idle and _idle[0].alive and time.time() < _idle[1]:
        (worker, _), _idle = _idle, None
        return worker
    dismiss()
    return Worker()


@contextmanager
def _starting() -> Iterator[Task]:
    task: Task = Task()
    try:
        yield task
    except BaseException:
        task.close()
        raise
