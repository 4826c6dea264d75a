"""Checks a file of many materials in two Blenders, each of which takes half of them.

Exporting and comparing are Python, and leave all cores but one idle. So the second Blender loads
while the first exports, and then both check that one export.
"""

import os
from dataclasses import replace
from pathlib import Path

from ..progress import Progress, silent
from ..verify.options import VerifyOptions
from ..verify.result import FileResult
from ..worker import Job, Worker, child

FEWEST_MATERIALS = 100
"""With fewer, the export is over before a second Blender has started."""

MOST_BYTES = 64 << 20
"""Of the .blend and its images together, since each Blender holds all of them in memory."""


def can_share(options: VerifyOptions) -> bool:
    is_whole = options.materials is None and options.objects is None
    has_a_core = (os.cpu_count() or 1) > 1 and not child.serving
    return is_whole and has_a_core and not (options.against or options.pictures)


def verify_shared(path: Path, options: VerifyOptions, progress: Progress) -> FileResult:
    """What `verify_job` finds. A file that is not worth sharing gets only one Blender."""
    with Worker() as first:
        names, size = first.run(Job(_open, path), progress)
        if len(names) < FEWEST_MATERIALS or size > MOST_BYTES:
            return first.run(Job(_verify, path, options, None), progress)
        half = tuple(names[::2])
        own, other = replace(options, left_out=frozenset(half)), replace(options, materials=half)
        with Worker() as second:
            second.submit(Job(_get_ready, path))
            exported = first.run(Job(_export, path, options, first.scratch), progress)
            second.wait()
            if not second.is_waiting:  # The export took so long that it has left.
                return first.run(Job(_verify, path, options, exported), progress)
            second.submit(Job(_verify, path, other, exported))
            found = first.run(Job(_verify, path, own, exported), progress)
            materials = (*found.materials, *second.wait().materials)
    return replace(found, materials=tuple(sorted(materials, key=lambda one: one.rank)))


def _open(path: Path, progress: Progress = silent) -> tuple[list[str], int]:
    """The materials that could be shared out, and the file's size with all that it refers to."""
    import bpy

    from ..exporter import variants
    from ..exporter.sources import source_files

    progress(0.0, "Opening the file")
    _ensure_open(path)
    if variants.any_in_file():  # Exporting them changes the scene, but only in the first Blender.
        return [], 0
    names = [material.name_full for material in bpy.data.materials if material.users]
    return names, sum(file.stat().st_size for file in filter(os.path.isfile, source_files()))


def _get_ready(path: Path, progress: Progress = silent) -> None:
    from ..verify import blend  # noqa: F401  The second Blender has time for it now.

    _ensure_open(path)


def _export(path: Path, options: VerifyOptions, folder: Path, progress: Progress = silent) -> Path:
    from ..verify.blend import export_open_file

    _ensure_open(path)
    return export_open_file(options, folder, progress)


def _verify(
    path: Path, options: VerifyOptions, exported: Path | None, progress: Progress = silent
) -> FileResult:
    from ..verify.blend import verify_open_file

    _ensure_open(path)
    return verify_open_file(path, options, progress, exported)


def _ensure_open(path: Path) -> None:
    """A worker that is kept waiting closes its file."""
    import bpy

    from ..blendfile import open_blend

    if not bpy.data.filepath:
        open_blend(path)
