"""Jobs that Blender's own interface starts. Each gives its worker, to wait on and close."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from ..progress import Progress, part
from ..verify.options import VerifyOptions
from ..worker import Worker
from ..worker.child import resolve


def verify_open_file(options: VerifyOptions) -> Worker:
    """Its result is a FileResult."""
    return on_open_file("verify.blend:verify_blend", options)


def plan_open_file(options: VerifyOptions, size: int | None) -> Worker:
    """Its result is a FixResult, and the Plan that makes those repairs in the open file."""
    return on_open_file("repair.blend:plan_blend", options, size)


def export_repaired(output: Path, options: VerifyOptions, size: int | None) -> Worker:
    """Exports a repaired copy of the open file. Its result is a FixResult."""
    return on_open_file("repair.blend:fix_blend", output, options, size)


def on_open_file(function: str, /, *args: Any, **kwargs: Any) -> Worker:
    """Starts a job whose first argument is the path of a copy of the open file."""
    with _starting() as worker:
        from ..worker import working_copy

        copy = working_copy.save(worker.scratch)
        worker.submit("worker.working_copy:run_on", copy, function, *args, **kwargs)
    return worker


def start(function: str, /, *args: Any, **kwargs: Any) -> Worker:
    """Starts a job that needs no scene."""
    with _starting() as worker:
        worker.submit(function, *args, **kwargs)
    return worker


@contextmanager
def _starting() -> Iterator[Worker]:
    worker = Worker()
    try:
        yield worker
    except BaseException:
        worker.close()
        raise


def bake_with_preview(
    source: Path | None = None,
    *,
    bake: str,
    output: Path,
    previews: Path,
    progress: Progress,
    **options: Any,
) -> tuple[list[Path], list[Path]]:
    """A job that runs a bake of the API. Returns its files, and some that Blender can show.

    Blender cannot read KTX2, so such a bake is repeated as EXR in the folder `previews`.
    """
    function = partial(resolve(bake), **options, **({"source": source} if source else {}))
    if output.suffix.lower() != ".ktx2":
        files = function(output=output, progress=progress)
        return files, [file for file in files if file.suffix.lower() in (".exr", ".png")]
    files = function(output=output, progress=part(progress, 0, 0.5))
    preview = previews / output.with_suffix(".exr").name
    return files, function(output=preview, progress=part(progress, 0.5, 1))
