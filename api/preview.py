"""Bakes for Blender's own interface, which shows what was written."""

import shutil
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ..bake.options import SurfaceOptions
from ..progress import Progress, part, silent
from .arguments import checked
from .surface import write_surface

Baked = tuple[list[Path], list[Path]]
"""A bake's files, and images of it that Blender can open."""


def bake_with_preview(
    source: Path | None = None,
    *,
    bake: Callable[..., list[Path]],
    output: Path,
    previews: Path,
    progress: Progress = silent,
    **options: Any,
) -> Baked:
    """Runs a bake of the API. One that Blender cannot read is repeated as EXR in `previews`."""
    function = partial(bake, **options, **({"source": source} if source else {}))
    if output.suffix.lower() not in (".ktx2", ".env"):
        return _with_images(function(output=output, progress=progress))
    files = function(output=output, progress=part(progress, 0, 0.5))
    preview = previews / output.with_suffix(".exr").name
    return files, function(output=preview, progress=part(progress, 0.5, 1))


def bake_surface_with_preview(
    source: Path, *, output: Path, previews: Path, progress: Progress = silent, **options: Any
) -> Baked:
    """Also leaves in `previews` what the viewport needs, in place of the last bake's."""
    chosen = replace(checked(SurfaceOptions, options), previews=previews)
    shutil.rmtree(previews, ignore_errors=True)
    previews.mkdir(parents=True)
    return _with_images(write_surface(source, output, chosen, progress))


def _with_images(files: list[Path]) -> Baked:
    return files, [file for file in files if file.suffix.lower() in (".exr", ".png", ".hdr")]
