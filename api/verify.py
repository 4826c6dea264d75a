"""Checks whether the materials of .blend files survive glTF export."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from .. import worker
from ..errors import BrdfError
from ..progress import Progress, silent
from ..verify.options import VerifyOptions
from ..verify.result import FileResult, Report
from ..worker import Job
from .arguments import StrPath, checked, file_problem, require_file
from .reports import ReportFiles


def verify(
    paths: StrPath | Iterable[StrPath],
    *,
    against: StrPath | None = None,
    json: StrPath | None = None,
    html: StrPath | None = None,
    junit: StrPath | None = None,
    jobs: int = 1,
    progress: Progress = silent,
    **options: Any,
) -> Report:
    """Exports each file in a background Blender and measures what its materials lose.

    A file that cannot be checked has its `error` set in the report, and does not stop the rest.
    Bad arguments raise a BrdfError.

    Args:
        paths: .blend files, or folders to search for them.
        against: An existing .glb or .gltf to check, in place of a fresh export of the one file.
        json, html, junit: Where to write the report in that form.
        jobs: How many files to check at once.
        options: Those that `VerifyOptions` declares, such as `tolerance`, `target`, `detail`,
            `ignore`, `export_options`, `materials` and `objects`.
    """
    chosen = replace(checked(VerifyOptions, options), pictures=html is not None)
    if jobs < 1:
        raise BrdfError(f"jobs must be at least 1, not {jobs}")
    problems = _find_files([paths] if isinstance(paths, str | os.PathLike) else paths)
    if not problems:
        raise BrdfError("no files were given")
    inputs = list(problems)
    if against is not None:
        if len(problems) > 1:
            raise BrdfError(f"one export can be checked against one .blend, not {len(problems)}")
        require_file(Path(against))
        inputs.append(Path(against))
        chosen = replace(chosen, against=Path(against).absolute())
    reports = ReportFiles(json=json, html=html, junit=junit)
    reports.check(inputs)

    sound = [path for path, problem in problems.items() if not problem]
    calls = [Job(verify_job, path.absolute(), chosen) for path in sound]
    outcomes = worker.run_each(calls, at_once=jobs, progress=progress)
    files = tuple(
        replace(outcome, path=str(path))
        if isinstance(outcome, FileResult)
        else FileResult(str(path), error=str(outcome))
        for path, outcome in (problems | dict(zip(sound, outcomes, strict=True))).items()
    )
    report = Report(
        worker.blender_version(), chosen.formulas, chosen.tolerance, files, chosen.target
    )
    reports.write(report)
    return report


def verify_job(path: Path, options: VerifyOptions, progress: Progress = silent) -> FileResult:
    from ..verify.blend import verify_blend

    return verify_blend(path, options, progress)


def _find_files(paths: Iterable[StrPath]) -> dict[Path, str | None]:
    """Each file to check, once, with the reason if it plainly cannot be."""
    problems: dict[Path, str | None] = {}
    for path in map(Path, paths):
        if not os.path.isdir(path):  # noqa: PTH112  Path.is_dir raises where access is denied.
            problems[path] = file_problem(path)
        elif files := sorted(filter(_is_blend, path.rglob("*"))):
            problems |= {file: file_problem(file) for file in files}
        else:
            problems[path] = "the folder holds no .blend files"
    return problems


def _is_blend(path: Path) -> bool:
    # macOS keeps a file's attributes in "._NAME" on disks that cannot hold them.
    return path.suffix.lower() == ".blend" and not path.name.startswith("._") and not path.is_dir()
