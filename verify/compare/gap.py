"""The model gap: how far Cycles is from glTF's formulas when the parameters are right."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...brdf.algebra import saturate
from ...brdf.formulas import Formulas
from ...brdf.parameters import Parameters
from ...gltf.thickness import thickness_of
from ...probe.material.closure import PRINCIPLED, Closure, Reflector, column
from ...probe.meaning.fit import assemble, nearest_parameters
from ...probe.meaning.translate import (
    FOREIGN_INPUTS,
    as_principled,
    parameters_of,
    reflectors,
    without_edge_tint,
)
from ...probe.meaning.volume import refracts
from ...probe.query import Sample
from .lighting import FULL, Frame, joined
from .metric import rms_difference
from .paired import is_plain_mask, main_closure

PLAINLY_VISIBLE = 5.0
"""A larger gap is worth a warning."""

_POINTS = 8


def model_gap(sample: Sample, formulas: Formulas, stand_in: Reflector) -> Callable[[], float]:
    """Asks for the mean gap over a few of the sample's points. Call the result for the answer."""
    count = min(_POINTS, len(sample.points)) if sample.shader.taps else 1
    sample = sample.take(((np.arange(count) + 0.5) * len(sample.points) / count).astype(np.intp))
    closures = sample.closures()
    bodies = reflectors(closures)
    if main_closure(closures) or is_plain_mask(sample.shader, closures):
        bodies = [_reflecting(body).with_inputs(FOREIGN_INPUTS) for body in bodies]
        parts = [(body.weight, parameters_of(body, sample.points)) for body in bodies]
        p = assemble(parts, closures, sample.points.normal, sample.shader)
        shaded = [part for body in bodies for part in _untinted(body)]
    else:  # what the fit leaves of other shaders is export loss
        p = nearest_parameters(sample)
        p = replace(p, base_color=p.base_color * (1 - p.transmission), transmission=column(0))
        shaded = as_principled(p, next(iter(bodies), None))

    frame = Frame(p)
    p = frame.parameters(replace(p, occlusion=column(1)))
    # The frame has the group's anisotropy along +X.
    shaded = [frame.closure(c).with_inputs({"Anisotropy Rotation": 0}) for c in shaded]
    under_lamp = FULL.under_lamp_by_cycles(shaded, count, stand_in)

    def answer() -> float:
        traced = joined(FULL.under_sky(p), under_lamp())
        traced = traced + FULL.unreflected(p, 1 - p.alpha[None], formulas)
        gaps = FULL.losses(traced, FULL.radiance(p, formulas))
        return max(float(gaps.mean()), _lens_gap(sample, formulas))

    return answer


def formulas_gap(p: Parameters, formulas: Formulas) -> np.ndarray:
    """At each point, how far a renderer's formulas are from the specification's."""
    p = Frame(p).parameters(p)
    return FULL.losses(FULL.radiance(p), FULL.radiance(p, formulas))


def _lens_gap(sample: Sample, formulas: Formulas) -> float:
    """Solid glass, which Cycles traces rays through."""
    is_glass = formulas.sky and any(map(refracts, sample.closures()))
    if not (is_glass and thickness_of(sample.points.instance).is_solid):
        return 0.0
    p = nearest_parameters(sample)
    p = Frame(p).parameters(replace(p, thickness=column(1)))
    return float(rms_difference(FULL.under_sky(p), FULL.under_sky(p, formulas)).mean())


def _reflecting(body: Closure) -> Closure:
    """Without what it transmits: Cycles' surface is one side of a wall, and glTF's is both."""
    name = "Transmission Weight" if body.kind == PRINCIPLED else "Transmission"
    opaque = body.inputs["Base Color"] * (1 - saturate(body.inputs[name]))
    return body.with_inputs({"Base Color": opaque, name: 0})


def _untinted(body: Closure) -> list[Closure]:
    return without_edge_tint(body) if body.kind == PRINCIPLED else [body]
