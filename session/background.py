"""The open Blender's jobs, and the worker that is kept warm between them."""

import shutil
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from ..worker import Job, Worker
from . import libraries
from .tasks import Step, Task

P = ParamSpec("P")
T = TypeVar("T")

_idle: Worker | None = None


def start(job: Job[T]) -> Task[T]:
    """Runs a job that needs no scene."""
    return with_files(lambda folder: job)


def on_open_file(
    function: Callable[Concatenate[Path, P], T], /, *args: P.args, **kwargs: P.kwargs
) -> Task[T]:
    """Runs a job whose first argument is the path of a copy of the open file."""
    from ..worker import working_copy

    libraries.require_current()

    def prepare(folder: Path) -> Job[T]:
        copy = working_copy.save(folder)
        return Job(working_copy.run_on, copy, Job(function, copy.file, *args, **kwargs))

    return with_files(prepare)


def with_files(prepare: Callable[[Path], Job[T]]) -> Task[T]:
    """Runs the job that `prepare` makes, given a folder that lasts as long as the job."""
    worker, step = _take_worker(), Step(0.0, "Starting", is_waiting=True)

    def note(share: float, text: str) -> None:
        nonlocal step
        step = Step(share, text, is_waiting=True)

    try:
        folder = worker.scratch / "files"
        folder.mkdir(exist_ok=True)
        worker.submit(prepare(folder))
        while not worker.poll(note):
            yield step
        result = worker.result()
    except BaseException:  # A failure may have left its Blender in any state.
        worker.close()
        raise
    shutil.rmtree(folder, ignore_errors=True)
    _keep(worker)
    for message in worker.warnings:
        warnings.warn(message, stacklevel=1)
    return result


def warm_up() -> None:
    """Lets a worker load while the caller is still getting its job ready."""
    _keep(_take_worker())


def dismiss() -> None:
    """Ends the waiting worker."""
    global _idle
    idle, _idle = _idle, None
    if idle:
        idle.close()


def _keep(worker: Worker) -> None:
    global _idle
    dismiss()
    _idle = worker


def _take_worker() -> Worker:
    global _idle
    if _idle and _idle.is_waiting:
        worker, _idle = _idle, None
        return worker
    dismiss()
    return Worker()
