"""Checks whether materials survive glTF export, an optimiser and an engine's loader."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from .. import worker
from ..errors import BrdfError
from ..progress import Progress, part, silent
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
    """Exports each .blend in a background Blender and measures what its materials lose.

    A .glb or .gltf is checked as it is, with no Blender.

    A file that cannot be checked has its `error` set in the report, and does not stop the rest.
    Bad arguments raise a BrdfError.

    Args:
        paths: .blend, .glb or .gltf files, or folders to search for .blend files.
        against: A .glb or .gltf that was made from the one file, to see what it has lost of that.
        json, html, junit: Where to write the report in that form.
        jobs: How many .blend files to check at once.
        options: Those that `VerifyOptions` declares, such as `tolerance`, `target`, `detail`,
            `ignore`, `export_options`, `materials` and `objects`.
    """
    chosen = replace(checked(VerifyOptions, options), pictures=bool(html), overview=bool(html))
    if jobs < 1:
        raise BrdfError(f"jobs must be at least 1, not {jobs}")
    problems = _find_files([paths] if isinstance(paths, str | os.PathLike) else paths)
    if not problems:
        raise BrdfError("no files were given")
    inputs = list(problems)
    if against is not None:
        if len(problems) > 1:
            raise BrdfError(f"one export can be checked against one original, not {len(problems)}")
        require_file(Path(against))
        inputs.append(Path(against))
        chosen = replace(chosen, against=Path(against).absolute())
    reports = ReportFiles(json=json, html=html, junit=junit)
    with reports.guarding(inputs):
        report = _verify_all(problems, chosen, jobs, progress)
        reports.write(report)
    return report


def _verify_all(
    problems: dict[Path, str | None], chosen: VerifyOptions, jobs: int, progress: Progress
) -> Report:
    sound = [path for path, problem in problems.items() if not problem]
    blends = [path for path in sound if not _is_gltf(path)]
    outcomes: dict[Path, FileResult | BrdfError | str | None] = dict(problems)
    for done, path in enumerate(filter(_is_gltf, sound)):
        share = part(progress, done / len(sound), (done + 1) / len(sound))
        outcomes[path] = _verify_gltf(path, chosen, share)
    if blends:
        share = part(progress, 1 - len(blends) / len(sound), 1.0)
        calls = [Job(verify_job, path.absolute(), chosen) for path in blends]
        outcomes |= zip(blends, worker.run_each(calls, at_once=jobs, progress=share), strict=True)
    files = tuple(
        as_asked(outcome, path, chosen)
        if isinstance(outcome, FileResult)
        else FileResult(str(path), error=str(outcome), scope=chosen.scope)
        for path, outcome in outcomes.items()
    )
    blender = "" if all(map(_is_gltf, problems)) else worker.blender_version()
    return Report(blender, chosen.formulas, chosen.tolerance, files, chosen.target)


def as_asked(file: FileResult, path: Path, options: VerifyOptions) -> FileResult:
    """Under the caller's path, and with a result for every material that the caller named."""
    if options.materials and not file.error:
        from ..verify.explain.unmeasured import with_unexported

        file = with_unexported(file, options.materials)
    return replace(file, path=str(path), scope=options.scope)


def verify_job(path: Path, options: VerifyOptions, progress: Progress = silent) -> FileResult:
    from ..repair.into_scene.marks import marked_materials
    from ..verify.blend import verify_blend
    from ..verify.explain.unmeasured import with_marks

    file = verify_blend(path, options, progress)
    return file if options.against else with_marks(file, marked_materials())


def _verify_gltf(path: Path, options: VerifyOptions, progress: Progress) -> FileResult | BrdfError:
    from ..verify.files.against import verify_against
    from ..verify.files.alone import verify_alone

    try:
        if options.against:
            return verify_against(path, options.against, options, progress)
        return verify_alone(path, options, progress)
    except BrdfError as error:
        return error


def _is_gltf(path: Path) -> bool:
    return path.suffix.lower() in (".glb", ".gltf")


def _find_files(paths: Iterable[StrPath]) -> dict[Path, str | None]:
    """Each file to check, once, with the reason if it plainly cannot be."""
    problems: dict[Path, str | None] = {}
    for path in map(Path, paths):
        if not os.path.isdir(path):  # noqa: PTH112  Path.is_dir raises where access is denied.
            problems[path] = file_problem(path)
        elif files := sorted(filter(_is_blend, path.rglob("*")), key=lambda file: file.parts):
            problems |= {file: file_problem(file) for file in files}
        else:
            problems[path] = "the folder holds no .blend files"
    return problems


def _is_blend(path: Path) -> bool:
    # macOS keeps a file's attributes in "._NAME" on disks that cannot hold them.
    return path.suffix.lower() == ".blend" and not path.name.startswith("._") and not path.is_dir()
