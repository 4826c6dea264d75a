"""Runs the package's functions in a background Blender.

A job is named "module:function", relative to the package. It is called with `progress=` added to
its arguments, and its arguments and result are pickled. It may wreck that Blender's scene.
"""

import time
import warnings
from collections import deque
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from ..errors import BrdfError
from ..progress import Progress, silent
from . import child
from .launch import blender_version
from .process import POLL_SECONDS, Worker

__all__ = ["Worker", "blender_version", "run", "run_each"]


def run(function: str, /, *args: Any, progress: Progress = silent, **kwargs: Any) -> Any:
    """Returns what the job returns, or raises a BrdfError that says why it did not."""
    if child.serving:  # This already is a background Blender, so another would only cost time.
        return child.resolve(function)(*args, progress=progress, **kwargs)
    with Worker() as worker:
        worker.submit(function, *args, **kwargs)
        result = worker.wait(progress)
    for message in worker.warnings:
        warnings.warn(message, stacklevel=2)
    return result


def run_each(
    function: str, calls: Sequence[tuple[Any, ...]], *, jobs: int = 1, progress: Progress = silent
) -> list[Any]:
    """Runs a job once for each tuple of arguments, in up to `jobs` Blenders that are reused.

    A call that fails, even by crashing Blender, has its BrdfError in place of a result.
    """
    results: list[Any] = [None] * len(calls)
    shares = [0.0] * len(calls)
    waiting = deque(range(len(calls)))
    running: dict[Worker, int] = {}

    def progress_of(index: int) -> Progress:
        def report(share: float, step: str) -> None:
            shares[index] = share
            count = f"{index + 1}/{len(calls)}: " if len(calls) > 1 else ""
            progress(sum(shares) / len(calls), count + step)

        return report

    with ExitStack() as workers:

        def start_next(worker: Worker | None = None) -> None:
            worker = worker or workers.enter_context(Worker())
            running[worker] = waiting.popleft()
            worker.submit(function, *calls[running[worker]])

        for _ in range(min(jobs, len(calls))):
            start_next()
        while running:
            time.sleep(POLL_SECONDS)
            for worker, index in list(running.items()):
                if not worker.poll(progress_of(index)):
                    continue
                del running[worker]
                shares[index] = 1.0
                try:
                    results[index] = worker.result()
                except BrdfError as error:
                    results[index] = error
                if waiting and worker.alive:
                    start_next(worker)
                    continue
                worker.close()
                if waiting:
                    start_next()
    return results
