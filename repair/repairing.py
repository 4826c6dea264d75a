"""Checks an export, plans its repair, and checks what that makes of it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ..engines import engine_of
from ..errors import BrdfError
from ..imaging import basis
from ..progress import Progress, part, silent
from ..verify.check import CheckedFile
from ..verify.options import VerifyOptions
from ..verify.result import MaterialResult
from .edits import Plan
from .options import FixOptions
from .plan.material import MaterialPlan
from .plan.permissions import IN_A_FILE, Permissions
from .plan.planner import NearMiss, Planner
from .plan.requirements import requirements_of
from .trials import Trials

if TYPE_CHECKING:
    from .stock import StockExport

_WORTH_A_CHANGE = 0.7
"""Of the loss of a material that passes. For less of a gain, the artist's own values stay."""


@dataclass(frozen=True)
class RepairedExport:
    before: CheckedFile
    after: CheckedFile
    plan: Plan
    materials: Mapping[str, MaterialPlan]
    useless: frozenset[str]
    """The materials whose repair measured no better, and was taken back."""


def repair(
    stock: "StockExport",
    options: VerifyOptions,
    fix: FixOptions,
    progress: Progress = silent,
    permissions: Permissions = IN_A_FILE,
) -> RepairedExport:
    """The repaired files that it checks are written to the scratch folder."""
    engine = engine_of(options.target)
    if fix.textures == "webp" and not engine.reads_webp:
        raise BrdfError(f"{engine.title} cannot read WebP textures")
    if fix.textures == "ktx2":
        basis.encoder()
    trials = Trials(stock, replace(options, against=None), part(progress, 0, 0.15))
    before, was = trials.checked, trials.results
    permissions = replace(permissions, animates=stock.options.get("export_animations", True))
    planner = Planner(before, options.tolerance, fix, permissions)
    requirements = {
        checked.result.name: requirements_of(checked, engine) for checked in before.materials
    }
    planner.plan(requirements, part(progress, 0.15, 0.75))
    trials.run(planner, part(progress, 0.75, 0.85))

    # The check looks harder than a forecast does.
    has_room = not fix.budget or trials.weigh(trials.plan) < 0.8 * fix.budget
    planner.tighten(trials.near_misses() if has_room else ())
    for name, mode in trials.alpha_modes().items():
        planner.plans[name] = replace(planner.plans[name], alpha_mode=mode)
    trials.run(planner, part(progress, 0.85, 0.88))
    if has_room and not fix.size and (missed := trials.near_misses()):
        _bake_finer(planner, trials, missed, part(progress, 0.88, 0.97))

    useless = (
        frozenset() if fix.budget else _take_back(planner, trials, was, part(progress, 0.97, 1))
    )
    return RepairedExport(before, trials.checked, trials.plan, trials.plans, useless)


def _take_back(
    planner: Planner, trials: Trials, was: Mapping[str, MaterialResult], progress: Progress
) -> frozenset[str]:
    """Values that measure no better, and then settings that do harm. Returns their materials."""
    plans = planner.plans
    useless = {
        n for n in plans if plans[n].fields and not _is_better(trials.results.get(n), was[n])
    }
    plans |= {name: replace(plans[name], fields=frozenset(), maps=[]) for name in useless}
    trials.run(planner, part(progress, 0, 0.5))
    harmful = {n for n in plans if not plans[n].fields and _is_worse(trials.results.get(n), was[n])}
    planner.plans = {name: plan for name, plan in plans.items() if name not in harmful}
    trials.run(planner, part(progress, 0.5, 1))
    return frozenset(useless | harmful)


def _bake_finer(
    planner: Planner, trials: Trials, misses: Mapping[str, NearMiss], progress: Progress
) -> None:
    """A material that gains little by it goes back to its earlier plan."""
    plans, results = dict(planner.plans), trials.results
    planner.bake_finer(misses, part(progress, 0, 0.6))
    trials.run(planner, part(progress, 0.6, 0.8))
    for name in misses:
        if not _is_better(trials.results.get(name), results[name], 0.85):
            planner.plans[name] = plans[name]
    trials.run(planner, part(progress, 0.8, 1))


def _is_better(after: MaterialResult | None, before: MaterialResult, share: float = 0.98) -> bool:
    if after is None or (after.verdict == "unchecked" and before.verdict != "unchecked"):
        return False
    now, then = after.export_loss or 0, before.export_loss or 0
    if (after.verdict == "fail") != (before.verdict == "fail"):
        return after.verdict != "fail"
    if before.verdict == "pass":
        share = min(share, _WORTH_A_CHANGE)
    # One fault that cannot be repaired may hide the gain on the others.
    return now < share * then or (now <= 1.02 * then + 0.1 and _faults(after) < _faults(before))


def _is_worse(after: MaterialResult | None, before: MaterialResult) -> bool:
    if after is None or after.verdict != "fail":
        return False
    return (
        before.verdict != "fail" or (after.export_loss or 0) > 1.1 * (before.export_loss or 0) + 1
    )


def _faults(result: MaterialResult) -> set[tuple[str, str]]:
    return {(f.input, f.code) for f in result.findings if f.severity != "note"}
