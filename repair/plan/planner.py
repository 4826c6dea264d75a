"""Plans the repair of a checked export."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from ...probe.material.closure import Reflector
from ...progress import Progress, part, silent
from ...verify.check import CheckedFile
from ...verify.compare.relief import Relief, fitted
from ...verify.measure.microrelief import microrelief_of
from ...verify.measure.rounds import Steps, run_together
from ...verify.measure.scene import Measured
from .. import tasks
from ..edits import Animation, Plan
from ..options import FixOptions
from ..textures.files import TextureFile
from ..textures.packing import pack_of
from ..time.channels import Motion
from ..time.preparing import stilled
from .assembly import assemble
from .encoding import Choice, searches_for, with_shared_textures, within_budget
from .forecast import Forecast, parts_to_test
from .inputs import feeding, lookups, patterns
from .maps import KeptMap
from .material import MaterialPlan, plan_material
from .own_images import OwnImages
from .parts import Copy, Part, find_parts
from .permissions import Permissions
from .price import GOAL, Objective, attention
from .problem import LARGEST, LEAST, Problem
from .reference import Reference, probe_reference
from .requirements import Requirements
from .search import Search

_LEAST_GOAL = 0.3
_PLACES, _LEAST_PLACES = 128, 32
"""At which a material's forecast looks, and at which it does on each surface."""
_SEARCHED = 2
"""A material's worst surfaces, whose small things stand for those of the rest until the check."""
_DISSOLVE_WIDTH = 512
"""A cutoff shows errors in alpha that a forecast, which blends it, cannot see."""
_USUAL_FILL = 0.65
"""Of an atlas."""


class NearMiss(NamedTuple):
    """A material that finer textures might make pass."""

    excess: float
    """Its loss over the tolerance."""
    field: str
    """The one that loses most."""


class Planner:
    """`plans` holds what is decided for each material, by its name, with textures as baked."""

    def __init__(
        self, check: CheckedFile, tolerance: float, options: FixOptions, permissions: Permissions
    ) -> None:
        self._check, self._tolerance = check, tolerance
        self._options, self._permissions = options, permissions
        self._recompresses = options.textures in ("webp", "ktx2") or bool(options.budget)
        self._own_images = OwnImages(check.document, check.prober.image_file)
        self.plans: dict[str, MaterialPlan] = {}
        self._references: dict[Measured, Reference] = {}
        self._motions: dict[str, Motion] = {}
        self._animation = cache(self._animate)
        self._searches: dict[TextureFile, Search] = {}

    def plan(self, requirements: Mapping[str, Requirements], progress: Progress = silent) -> None:
        """A material that needs nothing takes part only if its textures may be encoded anew."""
        check = self._check
        sound = {c.result.name: c for c in check.materials if c.shader and not c.broken}
        work = [
            stilled(c, requirements[name], check.document, check.prober, self._permissions.animates)
            for name, c in sound.items()
        ]
        stills = dict(zip(sound, tasks.run(check.prober, work), strict=True))
        self._motions = {name: still.motion for name, still in stills.items() if still.motion}
        requirements = {name: still.required for name, still in stills.items()}
        measured = {name: still.measured for name, still in stills.items()}
        wanted = {
            name: requirements[name]
            for name, own in measured.items()
            if own and (requirements[name] or (self._recompresses and _is_textured(own)))
        }
        progress(0, "Surveying materials")
        problems = self._problems(wanted, measured)
        fits = [_relief(problem, check.prober.stand_in) for problem in problems.values()]
        reliefs = dict(zip(problems, run_together(fits, check.prober), strict=True))
        if fine := {name: requirements[name].with_relief(v) for name, v in reliefs.items() if v}:
            refitted = self._problems(fine, measured)
            for name, problem in refitted.items():  # no texture removes what the fit leaves
                goal = max(problem.goal, 1.2 * problem.forecast.loss([]))
                problems[name] = replace(problem, objective=replace(problem.objective, goal=goal))
        self._decide(list(problems.values()), part(progress, 0.2, 1))

    def tighten(self, names: Iterable[str]) -> None:
        """For materials that the check has found worse than their forecast."""
        plans = (self.plans[name] for name in names)
        self._adopt([replace(plan, problem=_stricter(plan.problem)) for plan in plans])

    def bake_finer(self, misses: Mapping[str, NearMiss], progress: Progress = silent) -> None:
        """Plans materials again, unless the map at fault is as large as it may be."""
        problems = []
        for name, miss in misses.items():
            problem, maps = self.plans[name].problem, self.plans[name].maps
            baked = {m.fields: max(m.texture.size) for m in maps if m.texture and not m.tile}
            faulty = [fields for fields in baked if miss.field in pack_of(fields[0])] or [*baked]
            growing = [
                baked[fields] for fields in faulty if baked[fields] < problem.most_width(fields)
            ]
            if growing or not baked:
                width = min(min(growing, default=0) * (2 if miss.excess < 3 else 4), LARGEST)
                problems.append(replace(problem, least_width=max(width, problem.least_width)))
        self._decide(problems, progress)

    def settled(self, weigh: Callable[[Plan], int]) -> tuple[Plan, dict[str, MaterialPlan]]:
        """The edits, and the plans with their textures encoded. `weigh` gives a file's size."""

        def animate(plan: MaterialPlan, one: Part, copy: Copy) -> Animation | None:
            return self._animation(self.plans[plan.name], one, copy)

        def with_choice(choice: Choice) -> tuple[Plan, dict[str, MaterialPlan]]:
            plans = {name: plan.with_textures(choice) for name, plan in self.plans.items()}
            document, chosen = self._check.document, list(plans.values())
            return assemble(document, chosen, self._permissions, animate), plans

        used = {file for plan in self.plans.values() for file in plan.files}
        searches = {file: search for file, search in self._searches.items() if file in used}
        budget = self._options.budget
        return with_choice(within_budget(searches, budget, lambda c: weigh(with_choice(c)[0])))

    def _animate(self, plan: MaterialPlan, one: Part, copy: Copy) -> Animation | None:
        motion = self._motions.get(plan.name)
        return motion.animation(plan, one, copy) if motion and plan.fields else None

    def _problems(
        self, requirements: Mapping[str, Requirements], measured: Mapping[str, Sequence[Measured]]
    ) -> dict[str, Problem]:
        prober = self._check.prober
        surveys = tasks.run(
            prober, [find_parts(measured[name], requirements[name]) for name in requirements]
        )
        found = {name: parts for name, parts in zip(requirements, surveys, strict=True) if parts}
        tested = {name: parts_to_test(parts) for name, parts in found.items()}
        share = attention(len(self._check.materials))
        probes = {
            one.measured: self._reference(
                one, requirements[name], share / len(some), rank < _SEARCHED
            )
            for name, some in tested.items()
            for rank, one in enumerate(some)
            if one.measured not in self._references
        }
        self._references |= zip(probes, run_together([*probes.values()], prober), strict=True)
        return {
            name: Problem(
                requirements[name],
                parts,
                Forecast(
                    requirements[name],
                    {one: self._references[one.measured] for one in tested[name]},
                ),
                Objective(self._goal(requirements[name], measured[name], len(tested[name])), share),
                self._options,
                self._permissions,
                self._own_images,
                _DISSOLVE_WIDTH if requirements[name].pattern else LEAST,
            )
            for name, parts in found.items()
        }

    def _reference(
        self, one: Part, required: Requirements, share: float, is_first: bool
    ) -> Steps[Reference]:
        """Small things decide whether a field needs a texture, and how fine that must be."""
        even = (field for field in required.fields if one.varying.isdisjoint(pack_of(field)))
        unseen = feeding(one.survey.shader, even)
        is_searched = patterns(unseen) or lookups(unseen) or (is_first and not self._options.size)
        places = max(round(_PLACES * share), _LEAST_PLACES)
        return probe_reference(one.measured, places, bool(is_searched))

    def _goal(self, required: Requirements, measured: Sequence[Measured], tested: int) -> float:
        """The more surfaces a forecast leaves out, the worse is the worst that the check finds.

        A material that needs no repair may have used up some of the tolerance already.
        """
        goal = GOAL * self._tolerance / (1 + 0.2 * math.log10(len(measured) / tested))
        loss = max(one.loss for one in measured)
        used = 0 if required or loss > self._tolerance else loss
        return math.sqrt(max(goal**2 - used**2, (_LEAST_GOAL * self._tolerance) ** 2))

    def _decide(self, problems: list[Problem], progress: Progress) -> None:
        work = [plan_material(problem) for problem in problems]
        fresh = tasks.run(self._check.prober, work, progress, "Baking")
        if self._recompresses:
            fresh = [replace(plan, kept=self._kept_maps(plan)) for plan in fresh]
        self._adopt(with_shared_textures(fresh))

    def _adopt(self, fresh: list[MaterialPlan]) -> None:
        self.plans |= {plan.name: plan for plan in fresh}
        files = {file for plan in fresh for file in plan.files}
        self._searches |= searches_for(files, self.plans.values(), self._options)

    def _kept_maps(self, plan: MaterialPlan) -> list[KeptMap]:
        fields = defaultdict(set)
        for one in plan.problem.parts:
            for name in one.stock.textures.keys() - plan.fields:
                fields[one.stock.textures[name].image].add(name)
        return [
            KeptMap(tuple(sorted(own)), self._own_images.exported(i, own).master)
            for i, own in fields.items()
        ]


def _is_textured(measured: Sequence[Measured]) -> bool:
    return any(one.surface.material.textures for one in measured)


def _relief(problem: Problem, stand_in: Reflector) -> Steps[Relief | None]:
    """Images are left out, since a tile holds all of their relief."""
    if "normal" not in problem.required.fields or lookups(feeding(problem.shader, ["normal"])):
        return None
    if "roughness" in problem.required.held:
        return None
    area = sum(one.instance.area for one in problem.parts)
    fixed = problem.required.held | problem.required.engine.ignored
    relief = problem.forecast.relief(problem.goal, math.sqrt(area / _USUAL_FILL) / LARGEST, fixed)
    if relief and relief.is_flat and problem.forecast.loss_with(relief) > problem.goal:
        largest = max(problem.parts, key=lambda one: one.instance.area).measured
        found = (yield from microrelief_of(largest, stand_in)) if largest.even.is_exact else None
        if found:
            return fitted(found.distance, found.start, fixed)[0]
    return relief


def _stricter(problem: Problem) -> Problem:
    return replace(
        problem, objective=Objective(0.6 * problem.goal, 3 * problem.objective.attention)
    )
