"""Checks whether the materials of .blend files survive glTF export."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from .. import worker
from ..errors import BrdfError
from ..progress import Progress, silent
from ..verify.options import DEFAULT_TOLERANCE
from ..verify.result import FileResult, Report
from .checks import StrPath, file_problem, require_file, verify_options
from .reports import ReportFiles


def verify(
    paths: StrPath | Iterable[StrPath],
    *,
    against: StrPath | None = None,
    json: StrPath | None = None,
    html: StrPath | None = None,
    junit: StrPath | None = None,
    formulas: str = "spec",
    tolerance: float = DEFAULT_TOLERANCE,
    ignore: Iterable[str] = (),
    export_options: Mapping[str, Any] | None = None,
    materials: Iterable[str] | None = None,
    objects: Iterable[str] | None = None,
    jobs: int = 1,
    progress: Progress = silent,
) -> Report:
    """Exports each file in a background Blender and measures what its materials lose.

    A file that cannot be checked has its `error` set in the report, and does not stop the rest.
    Bad arguments raise a BrdfError.

    Args:
        paths: .blend files, or folders to search for them.
        against: An existing .glb or .gltf to check, in place of a fresh export of the one file.
        json, html, junit: Where to write the report in that form.
        formulas: The formula set for the model gap and the pictures.
        tolerance: The largest export loss that passes.
        ignore: Finding codes that fail nothing.
        export_options: Arguments of `bpy.ops.export_scene.gltf`, over those saved in the file.
        materials, objects: Check only those with these names.
        jobs: How many files to check at once.
    """
    options = verify_options(formulas, tolerance, ignore, export_options, materials, objects)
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
        options = replace(options, against=Path(against).absolute())
    reports = ReportFiles(json=json, html=html, junit=junit)
    reports.check(inputs)

    options = replace(options, pictures=html is not None)
    sound = [path for path, problem in problems.items() if not problem]
    calls = [(path.absolute(), options) for path in sound]
    outcomes = worker.run_each("verify.blend:verify_blend", calls, jobs=jobs, progress=progress)
    files = tuple(
        replace(outcome, path=str(path))
        if isinstance(outcome, FileResult)
        else FileResult(str(path), error=str(outcome))
        for path, outcome in (problems | dict(zip(sound, outcomes, strict=True))).items()
    )
    report = Report(worker.blender_version(), formulas, options.tolerance, files)
    reports.write(report)
    return report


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
