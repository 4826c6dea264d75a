"""Measures one material on one surface: at points, then over footprints, then in small places."""

import math
from dataclasses import dataclass

from ..probe.material.closure import Reflector
from ..probe.query import Query, Sample
from .compare import search
from .compare.comparison import Comparison, Outcome
from .compare.faults import SURFACE
from .compare.grain import Grain
from .compare.interior import interior_faults
from .compare.metric import PLAIN, VISIBLE
from .compare.places import Places, doubtful_places, is_smooth, small_places
from .compare.sides import Sides
from .match.surfaces import Surface
from .rounds import Steps, sample_at, sample_footprints
from .scale import Scale

_AGREEING = 0.3
"""A loss at points that is too small to be worth a footprint, which could only lessen it."""

_SLIGHT = 2.5
"""The same, between two sides that are both smooth."""


@dataclass(frozen=True)
class Examination:
    surface: Surface
    query: Query
    sample: Sample
    """At the query's points, which are spread evenly."""
    scale: Scale
    stand_in: Reflector
    is_fresh: bool
    """The exporter has just written the file from this scene."""

    def steps(self) -> Steps[tuple[Outcome, Outcome | None]]:
        """What is lost over the surface, and in its small places if those were searched."""
        sides = Sides(self.sample, self.surface.material)
        at_points = Comparison(sides, self.stand_in)
        yield None
        agrees = at_points.total.worst < _AGREEING
        is_soft = not agrees and at_points.total.worst < _SLIGHT and self._is_soft(sides)
        places = None if agrees or is_soft else doubtful_places(sides, at_points.total.worst)
        outcome = (yield from self._over_footprints(places)) or at_points.outcome()
        for fault in interior_faults(self.sample, sides.wanted, sides.held):
            outcome = outcome.with_fault(fault)
        if not (self.scale.smallest and self._may_hide_more(outcome, agrees)):
            return outcome, None
        return outcome, (yield from self._small_things(self.scale.smallest, is_soft))

    def _is_soft(self, sides: Sides) -> bool:
        """Whether neither side has detail within a pixel, so that a point shows what one would."""
        primitive, area = self.surface.instance.primitive, self.surface.instance.area
        textures = sides.material.textures.values()
        texels = (t.repeats(primitive.uv_area(t.tex_coord)) * math.prod(t.size) for t in textures)
        return (
            max(texels, default=0) * self.scale.detail**2 <= area
            and not search.sharp_inputs(self.sample.shader)
            and is_smooth(sides.wanted, sides.points)
        )

    def _over_footprints(self, places: Places | None) -> Steps[Outcome | None]:
        if places is None:
            return None
        detail, shader = self.scale.detail, self.sample.shader
        found = yield from sample_footprints(places, detail, self.query, shader)
        if found is None:
            return None
        sample, footprints, shares = found
        sides = Sides(sample, self.surface.material)
        comparison = Comparison(sides, self.stand_in, footprints, shares)
        yield None
        return comparison.outcome()

    def _small_things(self, smallest: float, is_soft: bool) -> Steps[Outcome | None]:
        points = search.lattice(self.query.points.instance, smallest, seed=0)
        sample = yield from sample_at(points, self.query, self.sample.shader)
        if sample is None:
            return None
        sides, detail = Sides(sample, self.surface.material), self.scale.detail
        if is_soft:
            at_points = Comparison(sides, self.stand_in)
            yield None
            if at_points.total.worst < _SLIGHT:
                return at_points.outcome()
            del at_points  # it holds the lattice too
        places, grain = small_places(sides, detail), Grain(sides, detail)
        del points, sample, sides  # many surfaces wait here at once, and a lattice is large
        beside = yield from sample_at(grain.surroundings(), self.query, self.sample.shader)
        if beside:
            places = places.joined(grain.places(Sides(beside, self.surface.material)))
        return (yield from self._over_footprints(places))

    def _may_hide_more(self, outcome: Outcome, agrees: bool) -> bool:
        """Whether a small thing could raise the loss, or put the blame on another input."""
        material, instance, shader = (
            self.surface.material,
            self.surface.instance,
            self.sample.shader,
        )
        sharp = search.sharp_inputs(shader)
        is_plain = outcome.total.worst > PLAIN
        if self.is_fresh and (agrees or is_plain):
            sharp = [s for s in sharp if not search.is_copied(s, material, instance)]
        if is_plain:
            lost = {fault.input for fault in outcome.faults if fault.losses.worst > 3 * VISIBLE}
            return SURFACE not in lost and any(socket.name not in lost for socket in sharp)
        has_stray_colors = instance.primitive.has("COLOR_0") and not shader.uses("VertexColor")
        return bool(sharp or has_stray_colors or (material.textures and not self.is_fresh))
