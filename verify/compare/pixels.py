"""Light as a pixel gathers it: averaged over its footprint before it is tone-mapped.

At a point, a sound normal map and a missing one are both far from the bump that they stand for.
Over a footprint only the missing one is. Blender's side bounds all that is forgiven here.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ...brdf.algebra import Scalar, Vector, dot, normalize, saturate
from ...brdf.parameters import Parameters, in_a_row, take
from . import lighting
from .allowance import nudged
from .footprint import OFFSETS, SIGMA, Footprints
from .metric import appearance, difference

SHIFT = 0.15
"""How far, in pixels, an edge or a pattern may lie from its place in Blender."""

STANDARD_ERRORS = 1.2
"""A difference within so many standard errors may be an accident of where the points fell."""

MOST_GLINT_BLUR = 0.2
"""Highlights are widened by the spread of a footprint's normals, up to this α."""

HIGHLIGHT_SHIFT, MOST_TURN = 1.5, math.radians(3)
"""An error in a normal may move a highlight by so many pixels, if it is within this angle."""

MOST_AVERTED = 0.2
"""A viewpoint counts for nothing where this share of a footprint's relief faces away from it."""

_NORMALS = ("normal", "clearcoat_normal")


def footprint_losses(footprints: Footprints, wanted: Parameters, held: Parameters) -> np.ndarray:
    """(F,): the loss of each footprint, with both sides shaded by glTF's formulas."""
    pixels = Pixels(footprints, wanted)
    return pixels.formula_losses([pixels.beside(held)])[0]


class Pixels:
    """Footprints of Blender's material, each lit in one frame so that its relief counts."""

    def __init__(self, footprints: Footprints, wanted: Parameters) -> None:
        self._footprints, self._are_points = footprints, footprints.size == 1
        self._each = np.arange(len(footprints)).repeat(footprints.size)
        upright = wanted
        if not self._are_points:
            normal = take(normalize(footprints.mean(wanted.normal)), self._each)
            along = take(wanted.anisotropy_direction, self._each * footprints.size)
            upright = replace(wanted, normal=normal, anisotropy_direction=along)
        self.frame = lighting.Frame(upright)
        self.wanted = self.frame.parameters(wanted)

    def beside(self, held: Parameters) -> Parameters:
        """The file's material in the same frame.

        Where normals turn fast, a slight error in them only moves a highlight by a pixel or so.
        """
        held = self.frame.parameters(held)
        turned: dict[str, Any] = {}
        for field in () if self._are_points else _NORMALS:
            direction, goal = getattr(held, field), getattr(self.wanted, field)
            rate = np.minimum(self._spread(direction), self._spread(goal)) / SIGMA
            angle = np.clip(HIGHLIGHT_SHIFT * rate, 1e-6, MOST_TURN)
            turned[field] = nudged(direction, goal, angle)
        return replace(held, **turned)

    @cached_property
    def lamp(self) -> lighting.Lamp:
        """Wider over fine relief, whose single glints no few points could add up."""
        if self._are_points:
            return lighting.LAMP
        blurs = (
            np.minimum(self._spread(getattr(self.wanted, f)), MOST_GLINT_BLUR) for f in _NORMALS
        )
        return lighting.Lamp(*(np.hypot(lighting.LAMP_ALPHA, blur) for blur in blurs))

    def formula_losses(self, others: Sequence[Parameters]) -> Sequence[np.ndarray]:
        """For each material in the frame, the loss of each footprint by glTF's formulas."""
        if not self._are_points or not others:
            return [self.losses(self._wanted_light, self._light(other)) for other in others]
        # Points are few, and shading a few more costs far less than shading again.
        count = len(self._footprints)
        looks = appearance(self._light(in_a_row(others, count)))
        looks = np.broadcast_to(looks, (*looks.shape[:2], len(others) * count))
        looks = looks.reshape(*looks.shape[:2], len(others), count)
        return list(difference(self._wanted_looks[:, :, None], looks))

    def _light(self, p: Parameters) -> Vector:
        """(3, setups, F × K), for parameters that are in the frame."""
        return lighting.by_formulas(p, lamp=self.lamp)

    @cached_property
    def _wanted_light(self) -> Vector:
        return self._light(self.wanted)

    @cached_property
    def _wanted_looks(self) -> Vector:
        return appearance(self._wanted_light)

    def losses(self, wanted: Vector, held: Vector) -> np.ndarray:
        """(F,): the loss of each footprint, from the light at its points."""
        weights = None
        if not self._are_points and max(wanted.shape[-1], held.shape[-1]) > 1:
            wanted, held = self._gathered(*np.broadcast_arrays(wanted, held))
            weights = self._trust
        losses = difference(appearance(wanted), appearance(held), weights)
        return np.broadcast_to(losses, len(self._footprints))

    @cached_property
    def _trust(self) -> np.ndarray:
        """(setups, F). A real slope that faces away is hidden, but a bump's is still drawn.

        Cycles and each engine then make up a shade of their own, so it proves nothing.
        """
        averted = self._footprints.mean(lighting.is_averted(self.wanted.normal).astype(np.float32))
        trust = saturate(1 - averted / MOST_AVERTED) + 1e-3
        return np.broadcast_to(trust, (len(trust), len(self._footprints)))

    def _gathered(self, wanted: Vector, held: Vector) -> tuple[Vector, Vector]:
        """Both means, less the gap that a slight shift or the luck of the points explains."""
        footprints, error = self._footprints, held - wanted
        weights, mean, gap = footprints.weights, footprints.mean(wanted), footprints.mean(error)
        contrast = footprints.grouped(wanted) - mean[..., None]
        scatter = footprints.grouped(error) - gap[..., None]
        noise = [np.einsum("...fk,...fk,fk->...f", v, v, weights**2) for v in (contrast, scatter)]
        # The gradient of a Gaussian mean is the covariance of value and offset, over the variance.
        slopes = (np.einsum("...fk,fk->...f", contrast, weights * offset) for offset in OFFSETS)
        slack = STANDARD_ERRORS * np.sqrt(np.minimum(*noise)) + SHIFT / SIGMA * np.hypot(*slopes)
        return mean, mean + gap - np.clip(gap, -slack, slack)

    def _spread(self, normal: Vector) -> Scalar:
        """At each point, the RMS angle between its footprint's normals and their mean."""
        offsets = normal - take(self._footprints.mean(normal), self._each)
        return take(np.sqrt(self._footprints.mean(dot(offsets, offsets))), self._each)
