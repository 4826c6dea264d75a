"""Checks an export, plans its repair, and checks what that makes of it."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..engines import engine_of
from ..errors import BrdfError
from ..gltf.document import load
from ..gltf.edit.write import files_of
from ..progress import Progress, part, silent
from ..verify.check import CheckedFile, check_export
from ..verify.options import VerifyOptions
from ..verify.result import MaterialResult
from .animated import held_fields, sparing
from .edits import Plan
from .into_file.deliver import edited, write
from .options import FixOptions
from .plan.freedom import IN_A_FILE, Freedom
from .plan.material import MaterialPlan
from .plan.needs import need_of
from .plan.planner import Planner

if TYPE_CHECKING:
    from .stock import StockExport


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
    freedom: Freedom = IN_A_FILE,
) -> RepairedExport:
    """The repaired files that it checks are written to the scratch folder."""
    engine = engine_of(options.target)
    if fix.textures == "webp" and not engine.reads_webp:
        raise BrdfError(f"{engine.title} cannot read WebP textures")
    trials = _Trials(stock, replace(options, against=None), part(progress, 0, 0.15))
    before, was = trials.checked, trials.results
    planner = Planner(before, options.tolerance, fix, freedom)
    needs = {
        c.result.name: sparing(need_of(c, engine), held_fields(c, stock.document))
        for c in before.materials
    }
    planner.plan(needs, part(progress, 0.15, 0.75))
    trials.run(planner, part(progress, 0.75, 0.85))

    # The check looks harder than a forecast does.
    has_room = not fix.budget or trials.weigh(trials.plan) < 0.8 * fix.budget
    if has_room and planner.compress_less(trials.near_misses()):
        trials.run(planner, part(progress, 0.85, 0.88))
    if has_room and not fix.size:
        _bake_finer(planner, trials, part(progress, 0.88, 0.97))

    useless = frozenset(
        name
        for name, plan in planner.plans.items()
        if plan.fields and not fix.budget and not _is_better(trials.results.get(name), was[name])
    )
    planner.plans |= {n: replace(planner.plans[n], fields=frozenset(), maps=[]) for n in useless}
    if planner.plans != trials.plans:
        trials.run(planner, part(progress, 0.97, 1))
    return RepairedExport(before, trials.checked, trials.plan, planner.plans, useless)


class _Trials:
    """Holds the last plan that was tried, and its check. At first that is the export as it is."""

    def __init__(self, stock: "StockExport", options: VerifyOptions, progress: Progress) -> None:
        self._stock, self._options = stock, options
        self.plan, self.plans = Plan(), dict[str, MaterialPlan]()
        self._as_exported = self.checked = check_export(
            stock.document, stock.prober, stock.options, options, progress
        )
        self.results = _results(self.checked)

    def weigh(self, plan: Plan) -> int:
        document = self._stock.document
        return sum(map(len, files_of(edited(document, plan), document.path).values()))

    def run(self, planner: Planner, progress: Progress) -> None:
        progress(0, "Checking the repaired file")
        stock, self.checked = self._stock, self._as_exported
        self.plan, self.plans = planner.edits(self.weigh), dict(planner.plans)
        if self.plan.surfaces or self.plan.images:
            path = Path(tempfile.mkdtemp(dir=stock.scratch), stock.document.path.name)
            repaired = load(write(stock.document, self.plan, path)[0])
            self.checked = check_export(
                repaired, stock.prober, stock.options, self._options, progress
            )
        self.results = _results(self.checked)

    def near_misses(self) -> dict[str, float]:
        """The materials that finer textures might make pass, with their loss over the tolerance."""
        tolerance, found = self._options.tolerance, {}
        for name, plan in self.plans.items():
            loss = self.results[name].export_loss if name in self.results else None
            is_mendable = (plan.maps or plan.kept) and not plan.brief.need.leaves_loss
            if loss and loss > tolerance and is_mendable and plan.loss() < 1.3 * tolerance:
                found[name] = loss / tolerance
        return found


def _bake_finer(planner: Planner, trials: _Trials, progress: Progress) -> None:
    """A material that gains little by it goes back to its earlier plan, and is not tried again."""
    growing = set(planner.plans)
    for start in (0, 0.5):
        if not (excess := {n: times for n, times in trials.near_misses().items() if n in growing}):
            return
        plans, results = dict(planner.plans), trials.results
        planner.bake_finer(excess, part(progress, start, start + 0.3))
        trials.run(planner, part(progress, start + 0.3, start + 0.5))
        growing = {n for n in excess if _is_better(trials.results.get(n), results[n], 0.85)}
        for name in excess.keys() - growing:
            planner.plans[name], trials.results[name] = plans[name], results[name]


def _results(check: CheckedFile) -> dict[str, MaterialResult]:
    return {checked.result.name: checked.result for checked in check.materials}


def _is_better(after: MaterialResult | None, before: MaterialResult, share: float = 0.98) -> bool:
    if after is None or (after.verdict == "unchecked" and before.verdict != "unchecked"):
        return False
    now, then = after.export_loss or 0, before.export_loss or 0
    if (after.verdict == "fail") != (before.verdict == "fail"):
        return after.verdict != "fail"
    # One fault that cannot be repaired may hide the gain on the others.
    return now < share * then or (now <= 1.02 * then + 0.1 and _faults(after) < _faults(before))


def _faults(result: MaterialResult) -> set[tuple[str, str]]:
    return {(f.input, f.code) for f in result.findings if f.severity != "note"}
