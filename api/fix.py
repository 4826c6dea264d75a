"""Repairs the materials of a .blend file that do not survive glTF export."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from .. import worker
from ..progress import Progress, silent
from ..repair.result import FixResult
from ..verify.options import DEFAULT_TOLERANCE
from ..verify.result import Report
from .arguments import require_suffix
from .checks import StrPath, require_file, require_texture_size, verify_options
from .reports import ReportFiles


def fix(
    path: StrPath,
    output: StrPath,
    *,
    size: int | None = None,
    json: StrPath | None = None,
    html: StrPath | None = None,
    junit: StrPath | None = None,
    formulas: str = "spec",
    tolerance: float = DEFAULT_TOLERANCE,
    ignore: Iterable[str] = (),
    export_options: Mapping[str, Any] | None = None,
    materials: Iterable[str] | None = None,
    objects: Iterable[str] | None = None,
    progress: Progress = silent,
) -> FixResult:
    """Repairs what `verify` finds, writes the result and checks it. The input is not changed.

    The arguments that are not listed here are those of `verify`.

    Args:
        path: The .blend file.
        output: A .glb or .gltf to export, or a .blend to save the repaired copy as.
        size: The width of baked textures. By default, the smallest that meets the tolerance.
    """
    path, output = Path(path), Path(output)
    options = verify_options(formulas, tolerance, ignore, export_options, materials, objects)
    require_suffix(output, ".glb", ".gltf", ".blend")
    require_texture_size(size)
    require_file(path)
    reports = ReportFiles(json=json, html=html, junit=junit)
    reports.check([path], [output])

    options = replace(options, pictures=html is not None)
    result = worker.run(
        "repair.blend:fix_blend",
        path.absolute(),
        output.absolute(),
        options,
        size,
        progress=progress,
    )
    result = replace(result, check=replace(result.check, path=str(path)))
    report = Report(worker.blender_version(), formulas, options.tolerance, (result.check,))
    reports.write(report, result.repairs)
    return result
