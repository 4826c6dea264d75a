"""Writes what a planner has decided to a scratch file, and checks that as any other file."""

import tempfile
from collections.abc import Hashable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..gltf.document import load
from ..gltf.edit.variants import VARIANTS
from ..gltf.edit.write import files_of
from ..progress import Progress
from ..verify.check import CheckedFile, check_export
from ..verify.defects import AlphaMode
from ..verify.options import VerifyOptions
from ..verify.result import MaterialResult
from .edits import Plan
from .into_file.deliver import edited, write
from .plan.material import MaterialPlan
from .plan.planner import NearMiss, Planner

if TYPE_CHECKING:
    from .stock import StockExport


class Trials:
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
        """Checks what the planner has now. After the first time, only what that has changed."""
        progress(0, "Compressing textures")
        stock, last, known = self._stock, self.checked, _contents(self.plans)
        self.plan, self.plans = planner.settled(self.weigh)
        now = _contents(self.plans)
        if not (changed := {n for n in now.keys() | known.keys() if now.get(n) != known.get(n)}):
            return
        progress(0, "Checking the repaired file")
        self.checked = self._as_exported
        if self.plan.surfaces or self.plan.images:
            path = Path(tempfile.mkdtemp(dir=stock.scratch), stock.document.path.name)
            repaired = load(write(stock.document, self.plan, path)[0])
            # Variants share a primitive, whose UVs one of them may have changed.
            is_whole = last is self._as_exported or VARIANTS in repaired.json.get("extensions", ())
            options = self._options if is_whole else replace(self._options, materials=(*changed,))
            fresh = check_export(repaired, stock.prober, stock.options, options, progress)
            kept = [] if is_whole else [c for c in last.materials if c.result.name not in changed]
            both = sorted([*fresh.materials, *kept], key=lambda checked: checked.result.rank)
            self.checked = replace(fresh, materials=both)
        self.results = _results(self.checked)

    def alpha_modes(self) -> dict[str, AlphaMode]:
        """Those that the check asks for, where an alpha has been written."""
        return {
            name: defect.alpha_mode
            for checked in self.checked.materials
            if (name := checked.result.name) in self.plans and "alpha" in self.plans[name].fields
            for defect in checked.defects
            if defect.alpha_mode
        }

    def near_misses(self) -> dict[str, NearMiss]:
        tolerance, found = self._options.tolerance, {}
        for checked in self.checked.materials:
            name, loss = checked.result.name, checked.result.export_loss or 0
            plan = self.plans.get(name)
            is_mendable = plan and plan.all_maps and not plan.problem.required.leaves_loss
            if plan and is_mendable and loss > tolerance and plan.loss() < 1.3 * tolerance:
                faults = (fault for part in checked.measurement.measured for fault in part.faults)
                worst = max(faults, key=lambda fault: fault.loss, default=None)
                found[name] = NearMiss(loss / tolerance, worst.field if worst else "")
        return found


def _contents(plans: Mapping[str, MaterialPlan]) -> dict[str, Hashable]:
    return {
        name: (
            plan.fields,
            plan.alpha_mode,
            plan.problem.forecast,
            *(m.texture for m in plan.all_maps),
        )
        for name, plan in plans.items()
    }


def _results(check: CheckedFile) -> dict[str, MaterialResult]:
    return {checked.result.name: checked.result for checked in check.materials}
