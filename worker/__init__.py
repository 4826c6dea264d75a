"""Runs jobs in a background Blender."""

import time
from collections import deque
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any, TypeVar

from ..errors import BrdfError
from ..progress import Progress, silent
from . import child
from .job import Job
from .launch import blender_version
from .process import POLL_SECONDS, Worker

__all__ = ["Job", "Worker", "blender_version", "run", "run_each"]

T = TypeVar("T")


def run(job: Job[T], progress: Progress = silent) -> T:
    """Returns what the job returns, or raises a BrdfError that says why it did not."""
    (outcome,) = run_each([job], progress=progress)
    if isinstance(outcome, BrdfError):
        raise outcome
    return outcome


def run_each(
    jobs: Sequence[Job[T]], *, at_once: int = 1, progress: Progress = silent
) -> list[T | BrdfError]:
    """Runs the jobs in up to `at_once` Blenders, which are reused.

    A job that fails, even by crashing Blender, has its BrdfError in place of a result.
    """
    results: list[Any] = [None] * len(jobs)
    shares = [0.0] * len(jobs)
    waiting = deque(range(len(jobs)))
    running: dict[Worker, int] = {}

    def progress_of(index: int) -> Progress:
        def report(share: float, step: str) -> None:
            shares[index] = share
            count = f"{index + 1}/{len(jobs)}: " if len(jobs) > 1 else ""
            progress(sum(shares) / len(jobs), count + step)

        return report

    if child.serving:  # This already is a background Blender, so another would only cost time.
        return [_run_here(job, progress_of(index)) for index, job in enumerate(jobs)]

    with ExitStack() as workers:

        def start_next(worker: Worker | None = None) -> None:
            worker = worker or workers.enter_context(Worker())
            running[worker] = waiting.popleft()
            worker.submit(jobs[running[worker]])

        for _ in range(min(at_once, len(jobs))):
            start_next()
        while running:
            time.sleep(POLL_SECONDS)
            for worker, index in list(running.items()):
                if not worker.poll(progress_of(index)):
                    continue
                del running[worker]
                shares[index] = 1.0
                try:
                    results[index] = worker.wait()
                except BrdfError as error:
                    results[index] = error
                if waiting and worker.alive:
                    start_next(worker)
                    continue
                worker.close()
                if waiting:
                    start_next()
    return results


def _run_here(job: Job[T], progress: Progress) -> T | BrdfError:
    try:
        return job(progress)
    except BrdfError as error:
        return error
