"""Repairs the materials of a .blend file that do not survive glTF export."""

from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from .. import worker
from ..options import declared
from ..outputs import guarding
from ..progress import Progress, silent
from ..repair.options import FixOptions
from ..repair.result import FixResult
from ..verify.options import VerifyOptions
from ..verify.result import Report
from ..worker import Job
from ..worker.other_addons import warn_of_missing_addons
from .arguments import StrPath, checked, require_file, require_suffix
from .reports import ReportFiles
from .verify import as_asked


def fix(
    path: StrPath,
    output: StrPath,
    *,
    json: StrPath | None = None,
    html: StrPath | None = None,
    junit: StrPath | None = None,
    progress: Progress = silent,
    **options: Any,
) -> FixResult:
    """Repairs what `verify` finds, writes the result and checks it. The input is not changed.

    Args:
        path: The .blend file.
        output: A .glb or .gltf to export, or a .blend to save the repaired copy as.
        json, html, junit: Where to write the report in that form.
        options: Those of `verify`, and those that `FixOptions` declares: `size`, `max_size`,
            `textures` and `budget`.
    """
    reports = ReportFiles(json=json, html=html, junit=junit)
    return fix_and_report(Path(path), Path(output), reports, options, progress)


def fix_and_report(
    path: Path,
    output: Path,
    reports: ReportFiles,
    options: dict[str, Any],
    progress: Progress = silent,
    retell: Callable[[FixResult], FixResult] = lambda result: result,
) -> FixResult:
    """`retell` is for a command of which the repair is one step, to report what that one does."""
    options, is_drawn = dict(options), "html" in reports.paths
    repairing = checked(
        FixOptions, {name: options.pop(name, None) for name in declared(FixOptions)}
    )
    checking = replace(checked(VerifyOptions, options), pictures=is_drawn, overview=is_drawn)
    require_suffix(output, ".glb", ".gltf", ".blend")
    require_file(path)

    if output.suffix.lower() != ".blend" and not checking.against:
        warn_of_missing_addons()
    beside = [report.absolute() for report in reports.paths.values()]
    job = Job(fix_job, path.absolute(), output.absolute(), checking, repairing, beside)
    with reports.guarding([path], [output]):
        result = worker.run(job, progress)
        result = replace(result, check=as_asked(result.check, path, checking), output=str(output))
        result = retell(result)
        report = Report(
            worker.blender_version(),
            checking.formulas,
            checking.tolerance,
            (result.check,),
            checking.target,
        )
        reports.write(report, result)
    return result


def fix_job(
    path: Path,
    output: Path,
    options: VerifyOptions,
    fix: FixOptions,
    reports: Collection[Path] = (),
    progress: Progress = silent,
) -> FixResult:
    from ..repair.blend import fix_blend
    from ..repair.into_scene.job import fix_into_copy

    with guarding([output, *reports]):
        if output.suffix.lower() == ".blend":
            return fix_into_copy(path, output, options, fix, progress)
        return fix_blend(path, output, options, fix, progress, reports)
