"""The background Blender's side: runs one job for each line on standard input."""

import gc
import os
import pickle
import shutil
import threading
import time
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import BinaryIO

from ..errors import BrdfError, collecting_warnings
from ..outputs import guard, leftovers
from .channel import JOB_FILE, MESSAGE_FILE, send

PACKAGE = __name__.removesuffix(".worker.child")

IDLE_SECONDS = 300.0
"""How long a worker waits for its next job before it leaves."""

_BUSY_SECONDS = 10.0
_REMOVALS = 20

serving = False
"""Whether this process is a worker."""


def serve(scratch: Path) -> None:
    """Runs jobs until the parent kills this process, dies, or has no more for a while."""
    import bpy

    from . import entry

    global serving
    serving = True
    bpy.context.preferences.filepaths.use_scripts_auto_execute = False
    entry.register()  # The add-on itself is not registered, so exports here are not validated.

    requests = threading.Semaphore(0)
    with (scratch / MESSAGE_FILE).open("ab") as messages:
        leave = partial(_leave, scratch, messages)
        threading.Thread(target=_watch, args=(_take_stdin(), requests, leave), daemon=True).start()
        guard.on_inputs.append(partial(send, messages, "inputs"))
        leftovers.on_scratch.append(partial(send, messages, "scratch"))
        gc.freeze()  # Collections need not walk Blender's own objects, nor come so often.
        gc.set_threshold(50_000)
        while _wait_for(requests):
            _run_job(scratch / JOB_FILE, messages)
        leave()


def _wait_for(requests: threading.Semaphore) -> bool:
    """False if none comes. Unless one comes soon, the last job's scene gives its memory back."""
    import bpy

    if requests.acquire(timeout=_BUSY_SECONDS):
        return True
    bpy.ops.wm.read_homefile(use_empty=True)
    gc.collect()
    return requests.acquire(timeout=IDLE_SECONDS)


def _run_job(job: Path, messages: BinaryIO) -> None:
    def progress(share: float, step: str) -> None:
        send(messages, "progress", (float(share), step))

    told: list[str] = []
    try:
        with collecting_warnings(told):
            result = pickle.loads(job.read_bytes())(progress)
        for message in told:
            send(messages, "warning", message)
        send(messages, "result", result)
    except Exception as error:
        traceback.print_exc()
        send(messages, "error", (_describe(error), traceback.format_exc()))


def _describe(error: Exception) -> str:
    if isinstance(error, BrdfError):
        return str(error)
    if isinstance(error, MemoryError):
        return "the background Blender ran out of memory"
    place = traceback.extract_tb(error.__traceback__)[-1]
    text = " ".join(str(error).split())
    return f"{type(error).__name__}: {text} ({Path(place.filename).name}, line {place.lineno})"


def _take_stdin() -> BinaryIO:
    """Moves the parent's pipe off descriptor 0. On Windows a read there stalls DLL loading."""
    pipe = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    return pipe


def _watch(pipe: BinaryIO, requests: threading.Semaphore, leave: Callable[[], None]) -> None:
    for _ in pipe:
        requests.release()
    leave()  # The pipe closes only if the parent died, so nobody else is left to clean up.


def _leave(scratch: Path, messages: BinaryIO) -> None:
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for descriptor in (1, 2, messages.fileno()):  # Windows removes no file that is open.
        os.dup2(nowhere, descriptor)
    for _ in range(_REMOVALS):  # The job is still running, and may have one open for a moment.
        shutil.rmtree(scratch, ignore_errors=True)
        if not scratch.exists():
            break
        time.sleep(0.1)
    os._exit(1)
