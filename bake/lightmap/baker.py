"""Bakes a light map: a small one first, to find where light changes, and then the real one."""

from typing import ClassVar, Protocol

import numpy as np

from ...brdf.color import luminance
from ...progress import Progress, part
from ..cycles.irradiance import Meter
from .charts import Charts, charts_of
from .layout import Demand, lay_out
from .painter import LightMap, Painter
from .seams import stitch
from .surface import Spots, Surface, Tracer
from .texels import Samples, samples_of

_PILOT_SHARE = 8
"""The first map has one texel for so many of the real one."""

_EVEN_LIGHT = 0.01
"""A bend of the light, from one texel of the first map to the next, that hardly shows."""
_SHARP_LIGHT = 0.5
"""And the bend of a hard shadow, beyond which no more texels are given."""


class Audience(Protocol):
    unseen: ClassVar[float]
    """The density of what no view shows, as a share of what it would get if one did."""

    def density(self, points: np.ndarray) -> np.ndarray:
        """Pixels for each metre at (N, 3) points, from the best view, if nothing is in the way."""

    def density_seen(self, points: np.ndarray, outward: np.ndarray) -> np.ndarray:
        """The same from the best view that does see each point, or 0."""


def bake_light_map(
    meter: Meter,
    audience: Audience,
    chosen: np.ndarray,
    is_solid: np.ndarray,
    is_double_sided: np.ndarray,
    size: int,
    samples: int,
    progress: Progress,
) -> LightMap:
    """About `size`² texels for the `chosen` parts.

    The three arrays are masks of parts. One cannot see through a part that `is_solid`.
    """
    progress(0.0, "Laying out the light map")
    surface, charts = meter.surface, charts_of(meter.surface, chosen)
    few = size * size // _PILOT_SHARE
    survey = _survey(surface, charts, audience, few)
    has_back = is_double_sided[surface.part_of[survey.triangles]]
    front = _seen(surface, audience, survey.spots)
    back = np.zeros_like(front)
    back[has_back] = _seen(surface, audience, survey.take(has_back).spots, is_back=True)
    count = len(charts.extents)
    sides = np.stack([np.bincount(survey.charts, seen, count) > 0 for seen in (front, back)], 1)
    sides[:, 0] |= ~sides[:, 1]

    is_outside = np.ones(len(surface.corners), bool)
    is_outside[charts.triangles] = sides[charts.numbers, 1]
    bake = Painter(meter, Tracer(surface, is_solid[surface.part_of], ~is_outside), is_outside)
    pilot = lay_out(charts, sides, few, _demand(surface, audience, survey, np.maximum(front, back)))
    rough, points = bake(pilot, samples, part(progress, 0.05, 0.2)), samples_of(pilot).one_each()
    demand = _demand(surface, audience, points, _seen(surface, audience, points.spots))
    demand = demand._replace(densities=demand.densities * np.sqrt(_bends(rough, points.texels)))

    layout = lay_out(charts, sides, size * size, demand)
    light = bake(layout, samples, part(progress, 0.2, 1))
    stitch(light.irradiance, layout, surface)
    return light


def _survey(surface: Surface, charts: Charts, audience: Audience, budget: int) -> Samples:
    """Points on the fronts, which lie closest where a view could be closest.

    Each round closes in on that place, which may be a speck on a floor that reaches the horizon.
    """
    fronts, demand = np.tile([True, False], (len(charts.extents), 1)), None
    for _ in range(3):
        points = samples_of(lay_out(charts, fronts, budget, demand)).one_each()
        density = audience.density(points.spots.blend(surface.corners))
        demand = Demand(points.charts, points.places, np.c_[density, density])
    return points


def _seen(surface: Surface, audience: Audience, spots: Spots, is_back: bool = False) -> np.ndarray:
    spots = spots._replace(is_back=spots.is_back | is_back)
    return audience.density_seen(surface.above(spots, 2), surface.outward(spots))


def _demand(surface: Surface, audience: Audience, points: Samples, seen: np.ndarray) -> Demand:
    density = np.maximum(
        seen, audience.unseen * audience.density(points.spots.blend(surface.corners))
    )
    return Demand(points.charts, points.places, np.c_[density, density])


def _bends(light: LightMap, texels: np.ndarray) -> np.ndarray:
    """(N, 2): the second difference along each axis, which is what bilinear filtering misses.

    It is that of a logarithm, since the eye judges ratios, except in the dark.
    """
    level = np.log(luminance(light.irradiance) + 0.1 * light.typical + 1e-20).ravel()
    steps = np.array([1, light.layout.side])
    bends = (
        level[texels[:, None] - steps] + level[texels[:, None] + steps] - 2 * level[texels, None]
    )
    return _EVEN_LIGHT + np.minimum(np.abs(bends), _SHARP_LIGHT)
