"""The light that arrives under each lobe of a material, before any Fresnel term or colour.

Each lobe is summed over the sources' own beams. A GGX lobe may be narrower than those, so it also
draws directions of its own, and the two sums share each direction between them, as in multiple
importance sampling (Veach and Guibas 1995). Nothing is random, so there is no noise.
"""

from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...brdf import sheen
from ...brdf.algebra import Vector, max3, saturate
from ...brdf.microfacet import Angles, schlick_fresnel
from ...brdf.parameters import Parameters
from .beams import Beams, Source, sampled_share
from .lobes import GgxLobe, angles_of, cosines

_PAIRS_AT_ONCE = 1 << 15

Reach = Callable[[Hashable, Beams, np.ndarray], np.ndarray]
"""Takes a name for some beams, themselves and those that are wanted. Gives those that arrive."""


@dataclass(frozen=True)
class Receivers:
    """Points that are to be lit. Each direction is (3, N), even where it does not vary."""

    p: Parameters
    position: Vector
    view: Vector

    def take(self, some: np.ndarray) -> "Receivers":
        return Receivers(self.p.take(some), self.position[:, some], self.view[:, some])

    @classmethod
    def of(cls, p: Parameters, position: Vector, view: Vector) -> "Receivers":
        normal, coat, view = (
            np.broadcast_to(v, position.shape) for v in (p.normal, p.clearcoat_normal, view)
        )
        is_shared = np.array_equal(normal, coat)
        return cls(
            replace(p, normal=normal, clearcoat_normal=normal if is_shared else coat),
            position,
            view,
        )


@dataclass(frozen=True)
class Gatherer:
    sources: Sequence[Source]
    lobes: Sequence[str]
    """Any of "specular", "clearcoat", "diffuse" and "sheen"."""
    cosines: np.ndarray
    """Values of V·H from 1 to 0, between which a Fresnel term is linear in (1 - V·H)⁵."""

    def __call__(self, at: Receivers, reach: Reach | None = None) -> np.ndarray:
        """(lobe, cosine, 3, N): all the light, and then the part that passes each later cosine."""
        p, count = at.p, at.position.shape[1]
        sums = np.zeros((len(self.lobes), len(self.cosines), 3, count), np.float32)
        by_lobe, shapes = dict(zip(self.lobes, sums, strict=True)), _shapes(at, self.lobes)
        for number, source in enumerate(self.sources):
            arriving = reach if reach and source.casts_shadows else lambda _, __, wanted: wanted
            beams = source.sampled(at.position)
            above = cosines(beams.direction, p.normal) > 0
            if "clearcoat" in shapes and p.clearcoat_normal is not p.normal:
                above |= cosines(beams.direction, p.clearcoat_normal) > 0
            lit = arriving(number, beams, above & (beams.strength > 0))
            used, step = np.flatnonzero(lit.any(axis=1)), max(_PAIRS_AT_ONCE // count, 2)
            for some in np.split(used, range(step, len(used), step)) if len(used) else ():
                self._add_sampled(by_lobe, shapes, at, beams.take(some), lit[some])
            for name, shape in shapes.items():
                light, share, sharpness, v_dot_h = shape.drawn
                if seen := source.seen(at.position, light, sharpness):
                    weight = share * seen.strength
                    weight *= arriving(
                        (number, name, len(seen)), seen, weight * max3(seen.color) > 0
                    )
                    self._add(by_lobe[name], seen.color, weight, schlick_fresnel(0.0, v_dot_h))
        return sums

    def _add_sampled(
        self,
        sums: dict[str, np.ndarray],
        shapes: dict[str, GgxLobe],
        at: Receivers,
        beams: Beams,
        lit: np.ndarray,
    ) -> None:
        light, strength = beams.direction, beams.strength * lit
        angles = angles_of(at.p.normal, light, at.view)
        grazing = schlick_fresnel(0.0, angles.v_dot_h)
        for name, total in sums.items():
            if shape := shapes.get(name):
                is_own = shape.normal is not at.p.normal
                value, sharpness = shape.at(
                    light, angles_of(shape.normal, light, at.view) if is_own else angles
                )
                value *= sampled_share(sharpness, beams.solid_angle)
            else:
                value = np.maximum(angles.n_dot_l, 0)
                value = value * _sheen(at.p, angles) if name == "sheen" else value
            self._add(total, beams.color, value * strength, grazing)

    def _add(
        self, sums: np.ndarray, color: Vector, weight: np.ndarray, grazing: np.ndarray
    ) -> None:
        sums[0] += _weighted(color, weight)
        if len(sums) == 2:
            sums[1] += _weighted(color, weight * grazing)
            return
        knots = schlick_fresnel(0.0, self.cosines)
        for total, low, high in zip(sums[1:], knots, knots[1:], strict=False):
            total += _weighted(color, weight * saturate((grazing - low) / (high - low)))


def _shapes(at: Receivers, lobes: Collection[str]) -> dict[str, GgxLobe]:
    p, none = at.p, np.zeros(1, np.float32)
    described = {
        "specular": (p.normal, at.view, p.roughness, p.anisotropy),
        "clearcoat": (p.clearcoat_normal, at.view, p.clearcoat_roughness, none),
    }
    return {
        n: GgxLobe(*shape, p.anisotropy_direction) for n, shape in described.items() if n in lobes
    }


def _sheen(p: Parameters, angles: Angles) -> np.ndarray:
    alpha = sheen.alpha_of(p.sheen_roughness)
    visibility = sheen.charlie_visibility(angles.n_dot_l, angles.n_dot_v, alpha)
    return sheen.charlie_distribution(angles.n_dot_h, alpha) * visibility


def _weighted(color: Vector, weight: np.ndarray) -> Vector:
    if color.shape[2] > 1:
        return np.einsum("ckn,kn->cn", color, weight)
    return color[..., 0] @ weight if color.shape[1] > 1 else color[:, 0] * weight.sum(axis=0)
