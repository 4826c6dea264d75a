"""A bake for Blender's own interface, which shows what was written."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from ..progress import Progress, part, silent


def bake_with_preview(
    source: Path | None = None,
    *,
    bake: Callable[..., list[Path]],
    output: Path,
    previews: Path,
    progress: Progress = silent,
    **options: Any,
) -> tuple[list[Path], list[Path]]:
    """A job that runs a bake of the API. Returns its files, and some that Blender can show.

    Blender cannot read KTX2, so such a bake is repeated as EXR in the folder `previews`.
    """
    function = partial(bake, **options, **({"source": source} if source else {}))
    if output.suffix.lower() != ".ktx2":
        files = function(output=output, progress=progress)
        return files, [file for file in files if file.suffix.lower() in (".exr", ".png")]
    files = function(output=output, progress=part(progress, 0, 0.5))
    preview = previews / output.with_suffix(".exr").name
    return files, function(output=preview, progress=part(progress, 0.5, 1))
