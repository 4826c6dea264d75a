"""Light as a pixel gathers it: averaged over its footprint before it is tone-mapped.

At a point, a sound normal map and a missing one are both far from the bump that they stand for.
Over a footprint only the missing one is.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ...batching import batches
from ...brdf.algebra import Scalar, Vector, dot, normalize, saturate
from ...brdf.parameters import Parameters, in_a_row, take
from ...probe.material.closure import column
from .allowance import nudged
from .footprint import SIGMA, Footprints, offsets
from .lamp import Lamp
from .lighting import FULL, Frame, Lighting

SHIFT = 0.15
"""How far, in pixels, an edge or a pattern may lie from its place in Blender."""

STANDARD_ERRORS = 1.2
"""A difference within so many standard errors may be an accident of where the points fell."""

MOST_GLINT_BLUR = 0.2
"""Highlights are widened by the spread of a footprint's normals, up to this α."""

HIGHLIGHT_SHIFT, MOST_TURN = 1.5, math.radians(3)
"""An error in a normal may move a highlight by so many pixels, if it is within this angle."""

_NORMALS = ("normal", "clearcoat_normal")
_BLOCK = 1 << 15
"""Points times pixels. So many are shaded at a time, which stays in the processor's cache."""


def blocks(chosen: np.ndarray, size: int, lighting: Lighting) -> Iterator[np.ndarray]:
    """The `chosen` footprints, which have `size` points each, a few at a time."""
    step = max(_BLOCK // (size * len(lighting)), 1)
    return (chosen[start : start + step] for start in range(0, len(chosen), step))


def formula_losses(
    wanted: Parameters,
    held: Parameters,
    footprints: Footprints | None = None,
    lighting: Lighting = FULL,
    surface: Vector | None = None,
) -> np.ndarray:
    """The loss of each footprint by glTF's formulas. Without any, each point stands alone."""
    count = max(value.shape[-1] for p in (wanted, held) for value in p.arrays().values())
    footprints = Footprints.whole(count, points=1) if footprints is None else footprints
    losses = np.zeros(len(footprints))
    for chosen in blocks(np.arange(len(footprints)), footprints.size, lighting):
        some, points = footprints.take(chosen)
        normals = None if surface is None else take(surface, points)
        pixels = Pixels(some, wanted.take(points), lighting, normals)
        losses[chosen] = pixels.loss_of(pixels.beside(held.take(points)))
    return losses


class Pixels:
    """Footprints of the original, each lit in one frame so that its relief counts."""

    def __init__(
        self,
        footprints: Footprints,
        wanted: Parameters,
        lighting: Lighting,
        surface: Vector | None = None,
        standard_errors: float = STANDARD_ERRORS,
    ) -> None:
        """`surface` is the normal without relief. Only relief needs a footprint's one frame."""
        self._footprints, self._lighting, self._errors = footprints, lighting, standard_errors
        self._are_points = footprints.size == 1
        self._each = np.arange(len(footprints)).repeat(footprints.size)
        upright = wanted
        self._is_flat = self._are_points or _is_smooth(wanted, surface)
        if not self._is_flat:
            normal = take(footprints.mean(wanted.normal), self._each)
            if surface is not None:  # the mean of very steep relief is mostly luck
                doubt = 3 * saturate(1 - dot(normal, normal)) / math.sqrt(footprints.size)
                normal = normal + doubt * take(footprints.mean(surface), self._each)
            normal = normalize(normal)
            along = take(wanted.anisotropy_direction, self._each * footprints.size)
            upright = replace(wanted, normal=normal, anisotropy_direction=along)
        self.frame = Frame(upright)
        self.wanted = self.frame.parameters(wanted)

    def beside(self, held: Parameters) -> Parameters:
        """The file's material in the same frame.

        Where normals turn fast, a slight error in them only moves a highlight by a pixel or so.
        """
        held = self.frame.parameters(held)
        turned: dict[str, Any] = {}
        for field in () if self._is_flat else _NORMALS:
            direction, goal = getattr(held, field), getattr(self.wanted, field)
            if direction is not goal:
                rate = np.minimum(self._spread(direction), self._spread(goal)) / SIGMA
                angle = np.clip(HIGHLIGHT_SHIFT * rate, 1e-6, MOST_TURN)
                turned[field] = nudged(direction, goal, angle)
        return replace(held, **turned)

    @cached_property
    def blur(self) -> Lamp:
        """Widens highlights over fine relief, whose single glints no few points could add up."""
        if self._is_flat:
            return Lamp(0.0)
        spreads = (self._spread(getattr(self.wanted, field)) for field in _NORMALS)
        return Lamp(*(np.minimum(spread, MOST_GLINT_BLUR) for spread in spreads))

    def loss_of(self, other: Parameters) -> np.ndarray:
        """(F,), for a material that is in the frame."""
        return self.losses(self._wanted_radiance, self._lighting.radiance(self.as_lit(other)))

    def losses_of(self, others: Sequence[Parameters]) -> Iterator[np.ndarray]:
        """`loss_of` each. NumPy takes about as long to light several small ones as one."""
        count = len(self._each)
        for some in batches(others, lambda _: count * len(self._lighting), _BLOCK):
            light = self._lighting.radiance(in_a_row([*map(self.as_lit, some)], count))
            light = light.reshape(*light.shape[:2], -1, min(count, light.shape[-1]))
            losses = self.losses(self._wanted_radiance[:, :, None], light)
            yield from np.broadcast_to(losses, (len(some), len(self._footprints)))

    def as_lit(self, p: Parameters) -> Parameters:
        """What lies inside a body is priced by itself, so here every wall is thin."""
        p = p if self._is_flat else self.blur.soften(p)
        return replace(p, thickness=column(0)) if p.thickness.any() else p

    def losses(self, wanted: Vector, held: Vector) -> np.ndarray:
        """(..., F): the loss of each footprint, from the light at its points."""
        if not self._are_points and max(wanted.shape[-1], held.shape[-1]) > 1:
            wanted, held = self._gathered(*np.broadcast_arrays(wanted, held))
        losses = self._lighting.losses(wanted, held)
        return np.broadcast_to(losses, (*losses.shape[:-1], len(self._footprints)))

    @cached_property
    def _wanted_radiance(self) -> Vector:
        return self._lighting.radiance(self.as_lit(self.wanted))

    def _gathered(self, wanted: Vector, held: Vector) -> tuple[Vector, Vector]:
        """Both means, less the gap that a slight shift or the luck of the points explains."""
        footprints, error = self._footprints, held - wanted
        weights, mean, gap = footprints.weights, footprints.mean(wanted), footprints.mean(error)
        contrast = footprints.grouped(wanted) - mean[..., None]
        scatter = footprints.grouped(error) - gap[..., None]
        noise = [np.einsum("...fk,...fk,fk->...f", v, v, weights**2) for v in (contrast, scatter)]
        noise[0] += footprints.size**-2  # white may lie just beyond the outermost point
        # The gradient of a Gaussian mean is the covariance of value and offset, over the variance.
        # A shift leads from one side to the other, so the gradient halfway is the one that counts.
        halfway, axes = contrast + scatter / 2, offsets(footprints.size)
        slopes = (np.einsum("...fk,fk->...f", halfway, weights * axis) for axis in axes)
        slack = self._errors * np.sqrt(np.minimum(*noise)) + SHIFT / SIGMA * np.hypot(*slopes)
        return mean, mean + gap - np.clip(gap, -slack, slack)

    def _spread(self, normal: Vector) -> Scalar:
        """At each point, the RMS angle between its footprint's normals and their mean."""
        steps = normal - take(self._footprints.mean(normal), self._each)
        return take(np.sqrt(self._footprints.mean(dot(steps, steps))), self._each)


def _is_smooth(p: Parameters, surface: Vector | None) -> bool:
    normals = (p.normal, p.clearcoat_normal) if p.clearcoat.any() else (p.normal,)
    is_plain = surface is not None and all(np.array_equal(normal, surface) for normal in normals)
    return is_plain and not p.anisotropy.any()
