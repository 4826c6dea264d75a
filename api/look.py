"""The repaired model with its scene's light and view transform, and a page that shows it."""

import tempfile
import webbrowser
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import worker
from ..bake.look.server import Server
from ..bake.options import LookOptions
from ..errors import BrdfError
from ..options import declared
from ..outputs import files_under, guarding, staged
from ..progress import Progress, part, silent
from ..repair.result import FixResult
from ..worker.other_addons import warn_of_missing_addons
from .arguments import StrPath, as_names, checked, require_file
from .fix import fix_and_report
from .reports import ReportFiles

if TYPE_CHECKING:
    from ..bake.look.blend import Staging

_AS_RENDERED = {"export_current_frame": True, "export_rest_position_armature": False}
"""The exporter's options for the pose of the render, unless the caller gives others."""
_NEEDED = {"export_yup": True, "export_gpu_instances": False}
"""GPU instances share their UVs, and so could not have light of their own."""
_BAKED = ("VIEW_TRANSFORM", "LAMP_DROPPED", "LAMP_CHANGED", "LAMP_UNITS", "METAL_UNLIT")
"""The findings that a look answers."""


@dataclass(frozen=True)
class Look:
    files: tuple[Path, ...]
    fixed: FixResult
    """What Fix did, and its check of the model before that got its light."""
    staging: "Staging"
    server: Server | None = None
    """If it was opened."""


def bake_look(
    path: StrPath,
    output: StrPath,
    *,
    open: bool = False,
    json: StrPath | None = None,
    html: StrPath | None = None,
    junit: StrPath | None = None,
    progress: Progress = silent,
    **options: Any,
) -> Look:
    """Writes a folder whose index.html shows the scene as Cycles renders it.

    What the scene lacks, and what the page cannot show, is reported through `warnings`.

    Args:
        path: The .blend file, which is not changed.
        output: The folder, which is created. Other files in it stay.
        open: Call `open_look` afterwards.
        json, html, junit: Where to write Fix's report in that form.
        options: Those of `fix`, and those that `LookOptions` declares: `light_size`, `samples`
            and `panoramas`.
    """
    from ..bake.look.folder import outputs_in, require_free

    path, folder = Path(path), Path(output)
    own = checked(LookOptions, {name: options.pop(name, None) for name in declared(LookOptions)})
    exporting = _AS_RENDERED | dict(options.get("export_options") or {})
    for name, value in _NEEDED.items():
        if exporting.setdefault(name, value) != value:
            raise BrdfError(f"a look needs the export option {name} to be {str(value).lower()}")
    forms = {"json": json, "html": html, "junit": junit}
    reports = {form: Path(file).absolute() for form, file in forms.items() if file is not None}
    require_file(path)
    require_free(folder)
    warn_of_missing_addons()

    with guarding([*outputs_in(folder), *reports.values()], [path]), staged(folder) as scratch:
        ignored = (*as_names(options.get("ignore") or ()), *_BAKED)
        fixing = options | {"export_options": exporting, "ignore": ignored}
        retell = partial(_as_look, path, folder)
        job = worker.Job(_bake, path.absolute(), scratch.absolute(), own, fixing, reports, retell)
        fixed, staging = worker.run(job, progress)
        files = tuple(folder / file.name for file in files_under(scratch))
    return Look(files, fixed, staging, open_look(folder) if open else None)


def _as_look(path: Path, folder: Path, fixed: FixResult) -> FixResult:
    """Without the findings and the export options that are the look's own business."""
    findings = tuple(one for one in fixed.check.findings if one.code not in _BAKED)
    scope = replace(fixed.check.scope, export_options=())
    check = replace(fixed.check, path=str(path), findings=findings, scope=scope)
    changes = (*fixed.changes, "Sizes and pictures are of the model before its light was added.")
    return replace(fixed, check=check, changes=changes, output=str(folder))


def open_look(folder: StrPath) -> Server:
    """Serves a look's folder on the loopback address, and opens it in the browser."""
    from ..bake.look.folder import is_look

    folder = Path(folder).absolute()
    if not is_look(folder):
        raise BrdfError(f"{folder} holds no look: bake one first")
    server = Server(folder)
    if not server.url:
        raise BrdfError("cannot start a server on the loopback address")
    webbrowser.open(server.url)
    return server


def _bake(
    path: Path,
    folder: Path,
    options: LookOptions,
    fixing: dict[str, Any],
    reports: dict[str, Path],
    retell: Callable[[FixResult], FixResult],
    progress: Progress = silent,
) -> tuple[FixResult, "Staging"]:
    from ..bake.look.blend import bake

    with tempfile.TemporaryDirectory() as scratch:
        export = Path(scratch, "export.glb")
        files = ReportFiles(**reports)
        fixed = fix_and_report(path, export, files, fixing, part(progress, 0, 0.2), retell)
        return fixed, bake(path, export, folder, options, part(progress, 0.2, 1))
