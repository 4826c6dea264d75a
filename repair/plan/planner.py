"""Plans the repair of a checked export."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from ...errors import BrdfError
from ...progress import Progress, part, silent
from ...verify.check import CheckedFile
from ...verify.measure.scene import Measured
from .. import tasks
from ..edits import Plan
from ..options import FixOptions
from ..textures.budget import Budget
from ..textures.files import TextureFile
from .assembly import assemble
from .brief import LARGEST, Brief
from .encoding import Users, encode, share_textures, users_of
from .forecast import Forecast, parts_to_test
from .freedom import Freedom
from .inputs import feeding, lookups
from .maps import KeptMap
from .material import MaterialPlan, plan_material
from .needs import Need
from .own_images import OwnImages
from .parts import find_parts
from .reference import references

_GOAL = 0.75
"""Of the tolerance. The final check looks at other points, and so finds a little more or less."""
_LEAST_GOAL = 0.3
_USUAL_FILL = 0.65
"""Of an atlas."""


class Planner:
    """`plans` holds what is decided for each material, by its name."""

    def __init__(
        self, check: CheckedFile, tolerance: float, options: FixOptions, freedom: Freedom
    ) -> None:
        self._check, self._tolerance = check, tolerance
        self._options, self._freedom = options, freedom
        self._recompresses = options.textures == "webp" or bool(options.budget)
        self._own_images = OwnImages(check.document, check.prober.image_file)
        self.plans: dict[str, MaterialPlan] = {}

    def plan(self, needs: Mapping[str, Need], progress: Progress = silent) -> None:
        """A material that needs nothing takes part only if its textures may be encoded anew."""
        measured = {
            checked.result.name: checked.measurement.measured
            for checked in self._check.materials
            if checked.shader and not checked.broken
        }
        wanted = {
            name: needs[name]
            for name, own in measured.items()
            if own and (needs[name] or (self._recompresses and _is_textured(own)))
        }
        progress(0, "Surveying materials")
        briefs = self._briefs(wanted, measured)
        reliefs = {name: _relief(brief) for name, brief in briefs.items()}
        if fine := {name: needs[name].with_relief(v) for name, v in reliefs.items() if v}:
            for name, brief in self._briefs(fine, measured).items():  # no texture removes the rest
                briefs[name] = replace(brief, goal=max(brief.goal, 1.2 * brief.forecast.loss([])))
        self._decide(list(briefs.values()), part(progress, 0.2, 1))

    def compress_less(self, names: Iterable[str]) -> bool:
        """False if the textures of these materials have lost nothing since they were baked."""
        textures = users_of(self.plans[name] for name in names)
        return sum(texture.improve(self._options.textures) for texture in textures) > 0

    def bake_finer(self, excess: Mapping[str, float], progress: Progress = silent) -> None:
        """Plans materials again that came out at so many times the tolerance."""
        briefs = []
        for name, times in excess.items():
            brief, maps = self.plans[name].brief, self.plans[name].maps
            baked = (some.texture.chosen.size for some in maps if some.texture and not some.is_tile)
            width = min(map(max, baked), default=0) * (2 if times < 3 else 4)
            least = max(min(width, LARGEST), brief.least_width)
            briefs.append(replace(brief, goal=brief.goal / 2, least_width=least))
        self._decide(briefs, progress)

    def edits(self, weigh: Callable[[Plan], int]) -> Plan:
        """`weigh` gives the size of the file that a plan makes."""
        plans, cap = list(self.plans.values()), self._options.budget
        plan = assemble(self._check.document, plans, self._freedom)
        if cap is None or (size := weigh(plan)) <= cap:
            return plan
        users = users_of(plans)
        budget = Budget({t: partial(_losses, users, t) for t in users}, self._options.textures)
        while size > cap:
            could_save = budget.save(size - cap)
            plan = assemble(self._check.document, plans, self._freedom)
            if (size := weigh(plan)) > cap and not could_save:
                raise BrdfError(
                    f"the file cannot fit in {cap:,} bytes: with the smallest of textures, its "
                    f"meshes and other data still take {size:,}"
                )
        return plan

    def _briefs(
        self, needs: Mapping[str, Need], measured: Mapping[str, Sequence[Measured]]
    ) -> dict[str, Brief]:
        prober = self._check.prober
        surveys = tasks.run(prober, [find_parts(measured[name], needs[name]) for name in needs])
        found = {name: parts for name, parts in zip(needs, surveys, strict=True) if parts}
        tested = {name: parts_to_test(parts) for name, parts in found.items()}
        probed = iter(
            references([one.measured for some in tested.values() for one in some], prober)
        )
        return {
            name: Brief(
                needs[name],
                parts,
                Forecast(needs[name], {one: next(probed) for one in tested[name]}),
                self._goal(needs[name], measured[name], len(tested[name])),
                self._options,
                self._freedom,
                self._own_images,
            )
            for name, parts in found.items()
        }

    def _goal(self, need: Need, measured: Sequence[Measured], tested: int) -> float:
        """The more surfaces a forecast leaves out, the worse is the worst that the check finds.

        A material that needs no repair may have used up some of the tolerance already.
        """
        goal = _GOAL * self._tolerance / (1 + 0.2 * math.log10(len(measured) / tested))
        loss = max(one.loss for one in measured)
        used = 0 if need or loss > self._tolerance else loss
        return math.sqrt(max(goal**2 - used**2, (_LEAST_GOAL * self._tolerance) ** 2))

    def _decide(self, briefs: list[Brief], progress: Progress) -> None:
        work = [plan_material(brief) for brief in briefs]
        fresh = tasks.run(self._check.prober, work, part(progress, 0, 0.8), "Baking")
        if self._recompresses:
            for plan in fresh:
                plan.kept = self._kept_maps(plan)
        progress(0.8, "Compressing textures")
        self.plans |= {plan.name: plan for plan in fresh}
        share_textures([*(plan for plan in self.plans.values() if plan not in fresh), *fresh])
        encode(fresh, users_of(self.plans.values()), self._options)

    def _kept_maps(self, plan: MaterialPlan) -> list[KeptMap]:
        fields = defaultdict(set)
        for one in plan.brief.parts:
            for name in one.stock.textures.keys() - plan.fields:
                fields[one.stock.textures[name].image].add(name)
        return [
            KeptMap(tuple(sorted(own)), self._own_images.exported(i, own))
            for i, own in fields.items()
        ]


def _is_textured(measured: Sequence[Measured]) -> bool:
    return any(one.surface.material.textures for one in measured)


def _relief(brief: Brief) -> float:
    """Images are left out, since a tile holds all of their relief."""
    if "normal" not in brief.need.fields or lookups(feeding(brief.shader, ["normal"])):
        return 0.0
    if "roughness" in brief.need.held:
        return 0.0
    area = sum(one.instance.area for one in brief.parts)
    return brief.forecast.relief(brief.goal, math.sqrt(area / _USUAL_FILL) / LARGEST)


def _losses(users: Users, texture: TextureFile) -> list[float]:
    return [plan.brief.forecast.loss([some]) for plan, some in users[texture]]
