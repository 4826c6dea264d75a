"""Keeps a command from writing over a file that it reads.

Only opening a scene or a model shows which other files it needs. So whatever opens one calls
`note_inputs`, and a worker passes that on to its parent.
"""

import os
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from ..errors import BrdfError

on_inputs: list[Callable[[list[Path]], None]] = []
"""Each is called with the files that are noted."""

_guards: ContextVar[tuple[tuple[list[Path], set[Path]], ...]] = ContextVar("guards", default=())
"""The outputs and the inputs of each `guarding` block that has been entered."""


@contextmanager
def guarding(outputs: Iterable[Path] = (), inputs: Iterable[Path] = ()) -> Iterator[None]:
    """In the block, nothing is written over `inputs`, nor over any that are noted later.

    Naming the `outputs` has them refused as soon as the clash is known, before the long work.
    """
    outputs, inputs = list(outputs), set(inputs)
    require_separate(outputs, inputs)
    token = _guards.set((*_guards.get(), (outputs, inputs)))
    try:
        yield
    finally:
        _guards.reset(token)


def note_inputs(files: Iterable[Path]) -> None:
    """Tells the guard of files that the running command depends on."""
    files = [file.absolute() for file in files]
    for listener in on_inputs:
        listener(files)
    for _, inputs in _guards.get():
        inputs.update(files)
    for outputs, _ in _guards.get():
        require_separate(outputs)


def require_separate(outputs: Iterable[Path], inputs: Iterable[Path] = ()) -> None:
    """No output may be a folder, another output, or an input, whether given here or noted."""
    if not (outputs := list(outputs)):
        return
    known = set(inputs).union(*(noted for _, noted in _guards.get()))
    sources = {key: path for path in known for key in identities(path)}
    seen: set[Hashable] = set()
    for output in outputs:
        keys = identities(output)
        if os.path.isdir(output):  # noqa: PTH112  Path.is_dir raises where access is denied.
            raise BrdfError(f"cannot write {output}: it is a folder")
        if source := next((sources[key] for key in keys if key in sources), None):
            raise BrdfError(f"cannot write {output}: it would overwrite the input {source}")
        if keys & seen:
            raise BrdfError(f"cannot write {output}: it is named for two outputs")
        seen |= keys


def identities(path: Path) -> set[Hashable]:
    """Two names share one if they are the same file, or would be on a disk that ignores case."""
    found: set[Hashable] = {os.path.realpath(path).casefold()}
    with suppress(OSError):  # It is not there.
        status = path.stat()
        found.add((status.st_dev, status.st_ino))
    return found
