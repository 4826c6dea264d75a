"""Repairs one .blend file and proves it. It takes over this Blender, so it runs in the worker."""

import tempfile
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import bpy

from ..errors import BrdfError
from ..outputs import staged
from ..progress import Progress, part, silent
from ..verify.check import Check, Checked, check_export
from ..verify.options import VerifyOptions
from ..verify.pictures.draw import results_of
from ..verify.result import FileResult, MaterialResult
from .needs import Need, need_of
from .originals import original_of
from .plan import Plan, Recipe
from .planner import Planner
from .result import FixResult
from .steps import account, as_remainder, can_grow
from .workshop import Workshop

_ATTEMPTS = 3
"""Repairing one input can uncover another, as a restored coat shows its lost roughness."""

_Exporter = Callable[[Workshop], Path]
"""Exports the open file, and returns an export that can be checked."""


def plan_blend(
    path: Path, options: VerifyOptions, size: int | None, progress: Progress = silent
) -> tuple[FixResult, Plan]:
    with tempfile.TemporaryDirectory() as scratch:
        return _repair(Workshop(path, options, Path(scratch)), size, Workshop.export, progress)


def fix_blend(
    path: Path, output: Path, options: VerifyOptions, size: int | None, progress: Progress = silent
) -> FixResult:
    with staged(output.parent) as stage, tempfile.TemporaryDirectory() as scratch:
        workshop = Workshop(path, options, Path(scratch))
        if output.suffix.lower() != ".blend":
            target = stage / output.name
            return _repair(workshop, size, lambda w: w.deliver(target), progress, True)[0]
        result, plan = _repair(workshop, size, Workshop.export, progress)
        workshop.repair(plan)
        _save_copy(output)
        return result


def _save_copy(output: Path) -> None:
    """Blender writes beside the target and renames, and makes relative paths right for it."""
    bpy.context.preferences.filepaths.save_version = 0
    try:
        bpy.ops.wm.save_as_mainfile(filepath=str(output), copy=True, relative_remap=True)
    except RuntimeError as error:
        raise BrdfError(f"cannot write {output}: {str(error).strip().splitlines()[0]}") from error


def _repair(
    workshop: Workshop,
    size: int | None,
    exporter: _Exporter,
    progress: Progress,
    always_export: bool = False,
) -> tuple[FixResult, Plan]:
    progress(0.0, "Exporting")
    check = check_export(
        workshop.export(), workshop.export_options, workshop.options, part(progress, 0.1, 0.25)
    )
    failing = {c.result.name: c.result for c in check.materials if c.result.verdict == "fail"}
    refusals = {name: reason for name, r in failing.items() if (reason := _refusal(r))}
    wanted = _needs(check, failing.keys() - refusals.keys(), {}, ())
    needs: dict[str, Need] = {}
    recipes: dict[str, list[Recipe]] = {}

    def checked_plan(start: float, end: float) -> Check:
        progress(start, "Exporting the repaired materials")
        aliases = _take_names(workshop.repair(workshop.plan(chain(*recipes.values()))))
        return workshop.check(exporter(workshop), part(progress, (start + end) / 2, end), aliases)

    start, is_exported = 0.25, False
    for _ in range(_ATTEMPTS):
        if not wanted:
            break
        middle, end = (start + share * (1 - start) for share in (0.5, 0.8))
        needs |= wanted
        recipes |= Planner(workshop, size).recipes(check, wanted, part(progress, start, middle))
        check, start, is_exported = checked_plan(middle, end), end, True
        growable = [name for name, group in recipes.items() if not size and can_grow(group)]
        wanted = _needs(check, recipes.keys(), needs, growable)

    after = {c.result.name: c.result for c in check.materials}
    worse = [name for name in recipes if not _is_better(after.get(name), failing[name])]
    for name in worse:
        del recipes[name]
        refusals[name] = "The repair measured no better than the original, so it was not applied."
    if worse or (always_export and not is_exported):
        check = checked_plan(start, 1.0)

    results = tuple(
        as_remainder(result, failing[result.name]) if result.name in recipes else result
        for result in results_of(check, workshop.options, silent)
    )
    after = {result.name: result for result in results}
    repairs = []
    for name, before in failing.items():
        own = recipes.get(name, [])
        realized = workshop.plan(own).realizes
        repairs.append(account(before, after.get(name, before), own, refusals.get(name), realized))
    result = FixResult(tuple(repairs), FileResult(str(workshop.path), materials=results))
    return result, workshop.plan(chain(*recipes.values()))


def _refusal(result: MaterialResult) -> str | None:
    if any(finding.code == "MISSING_IMAGE" for finding in result.findings):
        return "An image is missing, and a bake would keep its absence. Find it, then fix again."
    return None


def _needs(
    check: Check, names: Collection[str], earlier: Mapping[str, Need], growable: Collection[str]
) -> dict[str, Need]:
    """What the named materials still need, if that is more than has been tried."""
    needs = {}
    for checked in check.materials:
        name = checked.result.name
        if name in names and checked.result.verdict == "fail" and checked.shader:
            need, tried = need_of(checked, earlier.get(name)), earlier.get(name)
            if tried and not tried.is_exact:
                continue  # a fit is expected to leave something, and to differ from input to input
            if need == tried and name in growable and _blames_texture(checked, tried):
                need = replace(need, strictness=3 * need.strictness)
            if need and need != tried:
                needs[name] = need
    return needs


def _blames_texture(checked: Checked, tried: Need) -> bool:
    assert checked.shader is not None
    faults = (fault for measured in checked.tally.measured for fault in measured.faults)
    kinds = {fault.kind for fault in faults if fault.losses.worst > 1}
    return not checked.shader.depends_on_view and bool(kinds & (tried.fields | {"displacement"}))


def _is_better(after: MaterialResult | None, before: MaterialResult) -> bool:
    if after is None or after.verdict != "fail":
        return after is not None and after.verdict == "pass"
    # One fault that cannot be repaired may hide the gain on the others.
    now, then = after.export_loss or 0, before.export_loss or 0
    return now < 0.98 * then or (
        now <= 1.02 * then and _faulty_inputs(after) < _faulty_inputs(before)
    )


def _faulty_inputs(result: MaterialResult) -> set[str]:
    return {finding.input for finding in result.findings if finding.severity == "error"}


def _take_names(made: Mapping[Any, str]) -> dict[str, str]:
    """Programs find a glTF material by name, so in an export a sole repair takes its original's.

    Returns the original's name for each repaired material.
    """
    counts, aliases = Counter(made.values()), {}
    for copy, name in made.items():
        original = original_of(copy)
        own_name = original.name
        if counts[name] == 1:
            if not original.library:
                original.name = f"(original) {own_name}"
                aliases[original.name] = name
            copy.name = own_name
        aliases[copy.name] = name
    return aliases
