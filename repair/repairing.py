"""Checks an export, plans its repair, and checks what that makes of it."""

import tempfile
from dataclasses import replace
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
from .account import Outcome
from .edits import Plan
from .into_file.deliver import edited, write
from .options import FixOptions
from .plan.freedom import IN_A_FILE, Freedom
from .plan.material import MaterialPlan
from .plan.needs import need_of
from .plan.planner import Planner

if TYPE_CHECKING:
    from .stock import StockExport


def repair(
    stock: "StockExport",
    options: VerifyOptions,
    fix: FixOptions,
    progress: Progress = silent,
    freedom: Freedom = IN_A_FILE,
) -> Outcome:
    """The repaired files that it checks are written to the scratch folder."""
    document, prober, export_options = stock.document, stock.prober, stock.options
    engine = engine_of(options.target)
    if fix.textures == "webp" and not engine.reads_webp:
        raise BrdfError(f"{engine.title} cannot read WebP textures")
    fresh = replace(options, against=None)
    before = check_export(
        document, prober, export_options, fresh, part(progress, 0, 0.15), is_fresh=True
    )
    was = _results(before)
    planner = Planner(before, options.tolerance, fix, freedom)
    needs = {c.result.name: need_of(c, engine) for c in before.materials}
    planner.plan(needs, part(progress, 0.15, 0.75))

    def weigh(plan: Plan) -> int:
        return sum(map(len, files_of(edited(document, plan), document.path).values()))

    def tried(start: float, end: float) -> tuple[Plan, CheckedFile]:
        progress(start, "Checking the repaired file")
        plan = planner.edits(weigh)
        if not plan.surfaces and not plan.images:
            return plan, before
        folder = Path(tempfile.mkdtemp(dir=stock.scratch))
        landed = load(write(document, plan, folder / document.path.name)[0])
        return plan, check_export(landed, prober, export_options, fresh, part(progress, start, end))

    plan, after = tried(0.75, 0.85)
    now = _results(after)
    best = {name: (own, now.get(name)) for name, own in planner.plans.items()}
    is_free = not fix.size and not (fix.budget and weigh(plan) > 0.8 * fix.budget)
    growing = list(best) if is_free else []
    for start in (0.85, 0.9):
        excess = {name: times for name in growing if (times := _excess(*best[name], options))}
        if not excess:
            break
        planner.tighten(excess, part(progress, start, start + 0.03))
        plan, after = tried(start + 0.03, start + 0.05)
        now = _results(after)
        growing = [name for name in excess if _is_better(now.get(name), best[name][1], 0.85)]
        best |= {name: (planner.plans[name], now[name]) for name in growing}

    useless = frozenset(
        name
        for name, (own, result) in best.items()
        if own.fields and not fix.budget and not _is_better(result, was[name])
    )
    chosen = {
        name: replace(own, fields=frozenset(), maps=[]) if name in useless else own
        for name, (own, _) in best.items()
    }
    if chosen != planner.plans:
        planner.plans = chosen
        plan, after = tried(0.95, 1.0)
    return Outcome(before, after, plan, planner.plans, useless)


def _results(check: CheckedFile) -> dict[str, MaterialResult]:
    return {checked.result.name: checked.result for checked in check.materials}


def _excess(plan: MaterialPlan, result: MaterialResult | None, options: VerifyOptions) -> float:
    """Its loss over the tolerance if it fails and finer textures might make it pass, or else 0."""
    times = ((result and result.export_loss) or 0) / options.tolerance
    if times <= 1 or plan.brief.shader.depends_on_view:
        return 0
    return times if 0.05 * options.tolerance < plan.loss() < 1.3 * options.tolerance else 0


def _is_better(
    after: MaterialResult | None, before: MaterialResult | None, share: float = 0.98
) -> bool:
    if after is None or before is None or after.verdict == "unchecked" != before.verdict:
        return False
    now, then = after.export_loss or 0, before.export_loss or 0
    if (after.verdict == "fail") != (before.verdict == "fail"):
        return after.verdict != "fail"
    # One fault that cannot be repaired may hide the gain on the others.
    return now < share * then or (now <= 1.02 * then + 0.1 and _faults(after) < _faults(before))


def _faults(result: MaterialResult) -> set[tuple[str, str]]:
    return {(f.input, f.code) for f in result.findings if f.severity != "note"}
