"""Relief so fine and steep that no flat material gathers light as it does. A good fit will do.

Cycles also bends its reflections away from the surface, and shadows it. So here Cycles lights it.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from ...brdf.algebra import Vector, dot
from ...brdf.material import Shading
from ...brdf.parameters import Parameters
from ...gltf.surface import scatter
from ...probe.material.closure import Reflector
from ...probe.meaning.fit import nearest_parameters
from ...probe.meaning.translate import reflectors
from ...probe.query import Sample
from ..compare import footprint
from ..compare.footprint import Footprints
from ..compare.lamp import Lamp
from ..compare.lighting import GLANCING, UP, Frame, at_each_pixel
from ..compare.metric import rms_difference
from ..compare.relief import Relief, fitted, is_uniform_noise, lean_of
from .rounds import Steps, run_together, sample_at
from .scene import Measured, Measurement, carry_on, with_relief

if TYPE_CHECKING:
    from ...probe.prober import Prober

_PLACES, _LIT_PLACES, _LAMPS = 128, 32, 192
_GLINTS = Lamp(0.1)
"""As wide as the gaps between the lamps."""


@dataclass(frozen=True)
class Microrelief:
    start: Relief
    """Roughness alone, for a fit to start from."""
    distance: Callable[[Relief], float]
    """From Cycles, on a ball under the sky."""


def reconsider_microrelief(measurement: Measurement, tolerance: float, prober: "Prober") -> None:
    """A material that has failed passes after all, if its file holds a flat fit of its relief and
    no other comes closer by the tolerance. What it had lost is then model gap."""
    if measurement.loss <= tolerance or not any(map(_may_hold_a_fit, measurement.measured)):
        return
    refitted = run_together([_refitted(one, prober) for one in measurement.measured], prober)
    parts, avoidable = zip(*refitted, strict=True)
    if max(avoidable) > tolerance:
        return
    carry_on([second := Measurement(list(parts))], tolerance, prober)
    if second.loss <= tolerance:
        measurement.gap = max(measurement.gap or 0, measurement.loss)
        measurement.measured = [
            replace(one, outcome=replace(one.outcome, loss=max(one.loss, loss)))
            for one, loss in zip(second.measured, avoidable, strict=True)
        ]


def _may_hold_a_fit(one: Measured) -> bool:
    even = one.even
    is_flattened = "normal" in even.gaps and "normal" not in even.material.textures
    return is_flattened and even.is_exact and Relief.between(even.wanted, even.held).variance > 1e-3


def _refitted(one: Measured, prober: "Prober") -> Steps[tuple[Measured, float]]:
    """A glance with the file's own fit, and how much closer to Cycles the best one comes."""
    found = (yield from microrelief_of(one, prober.stand_in)) if _may_hold_a_fit(one) else None
    if found is None:
        return one, 0.0
    own = replace(Relief.between(one.even.wanted, one.even.held), lean=found.start.lean)
    avoidable = found.distance(own) - fitted(found.distance, found.start)[1]
    return (yield from with_relief(one, own, prober)), max(avoidable, 0)


def microrelief_of(one: Measured, stand_in: Reflector) -> Steps[Microrelief | None]:
    """None unless the surface's relief is finer than a pixel, and alike all over."""
    centres, size = scatter(one.query.points.instance, _PLACES), footprint.POINTS
    points = footprint.spread(centres, one.scale.detail)
    if not (sample := (yield from sample_at(points, one.query, one.pose, one.sample.shader, size))):
        return None
    footprints, kept, found = Footprints.found(_PLACES, size, sample.indices)
    if len(kept) < _LIT_PLACES:
        return None
    sample = sample.take(found)
    p = nearest_parameters(sample)
    lean = lean_of(p.normal, sample.points.normal)
    if p.transmission.any() or not is_uniform_noise(lean, footprints):
        return None
    variance = float(dot(lean, lean).mean())
    start = Relief(variance, is_flat=True, lean=variance**0.5)
    return Microrelief(start, _distance(sample, stand_in))


def _distance(sample: Sample, stand_in: Reflector) -> Callable[[Relief], float]:
    """Each lamp lights another point of each of some footprints, and so together they meet all."""
    light, view, shares = GLANCING.sky_as_lamps(_LAMPS)
    size, count = footprint.POINTS, light.shape[1]
    firsts = np.linspace(0, len(sample.points) // size - 1, _LIT_PLACES).astype(np.intp) * size

    def picture(radiance: Vector) -> Vector:
        return np.einsum("sl,clp->cs", shares, radiance)[..., None] / radiance.shape[-1]

    def flat(some: Sample) -> tuple[Parameters, Frame]:
        p = replace(nearest_parameters(some), normal=some.points.normal)
        return p, Frame(p)

    rough = sample.take((np.arange(count)[:, None] % size + firsts).ravel())
    frame = flat(rough)[1]
    closures = _GLINTS.soften_closures([frame.closure(c) for c in reflectors(rough.closures())])
    lights, views = (each.repeat(_LIT_PLACES, axis=1) for each in (light, view))
    traced = stand_in.reflect(closures, UP, lights, views, with_shadows=True)()
    wanted = picture(traced.reshape(3, count, _LIT_PLACES))
    p, frame = flat(sample.take(firsts))
    p = frame.parameters(p)

    def distance(relief: Relief) -> float:
        held = at_each_pixel(_GLINTS.soften(relief(p)))
        radiance = Shading(held, light[..., None], view[..., None]).reflected * held.alpha
        return float(rms_difference(wanted, picture(radiance))[0])

    return distance
