"""The light that each layer of a material sends to the eye, under skies and lamps.

Each lobe is summed over the sources' own beams. A GGX lobe may be narrower than those, so it also
draws directions of its own, and the two sums share each direction between them, as in multiple
importance sampling (Veach and Guibas 1995). Nothing is random, so there is no noise.
"""

from collections.abc import Callable, Collection, Iterable
from functools import cached_property, partial

import numpy as np

from ...brdf import sheen
from ...brdf.algebra import Scalar, Vector, dot, max3, saturate
from ...brdf.clearcoat import coat_reflectance
from ...brdf.formulas import Formulas
from ...brdf.material import Shading
from ...brdf.microfacet import Angles, schlick_fresnel
from ...brdf.parameters import Parameters
from ...brdf.reflectance import Reflectance, level_shading
from .beams import Beams, Source, sampled_share
from .lobes import GgxLobe, angles_of, cosines
from .shadows import Shadows

BLOCK = 1 << 14
"""How many points are shaded together."""

_PAIRS_AT_ONCE = 1 << 15


class _Gathered:
    """The light under one lobe, sorted by V·H, so that its Fresnel term can be applied once.

    That term is taken as linear in (1 - V·H)⁵ between some cosines. Two make Schlick's exact.
    """

    def __init__(self, count: int, steps: int) -> None:
        self._cosines = np.linspace(1, 0, steps + 1, dtype=np.float32)
        self._sums = np.zeros((steps + 1, 3, count), np.float32)

    def add(self, color: Vector, weight: np.ndarray, grazing: np.ndarray) -> None:
        knots = schlick_fresnel(0.0, self._cosines)
        self._sums[0] += _weighted(color, weight)
        for total, low, high in zip(self._sums[1:], knots, knots[1:], strict=False):
            ramp = grazing if len(knots) == 2 else saturate((grazing - low) / (high - low))
            total += _weighted(color, weight * ramp)

    def times(self, term: Callable[[np.ndarray], Vector]) -> Vector:
        values = [term(cosine[None]) for cosine in self._cosines]
        rises = (after - before for before, after in zip([0, *values], values, strict=False))
        return np.maximum(sum(a * b for a, b in zip(rises, self._sums, strict=True)), 0)


def _weighted(color: Vector, weight: np.ndarray) -> Vector:
    if color.shape[2] > 1:
        return np.einsum("ckn,kn->cn", color, weight)
    return color[..., 0] @ weight if color.shape[1] > 1 else color[:, 0] * weight.sum(axis=0)


class Radiance:
    """The `layers` that are asked for have the meanings that they have in `Shading`."""

    def __init__(
        self,
        p: Parameters,
        position: Vector,
        view: Vector,
        formulas: Formulas,
        layers: Collection[str],
    ) -> None:
        self._p, self._position, self._formulas = p, position, formulas
        self._view = view = np.broadcast_to(view, position.shape).copy()
        self._count = position.shape[1]
        is_curved = np.any(p.iridescence) or (formulas.coat_fresnel_at_half and np.any(p.clearcoat))
        self._gathered = {
            layer: _Gathered(self._count, 16 if is_curved else 1)
            for layer in ("specular", "clearcoat", "diffuse", "sheen")
        }
        wanted = set(self._gathered if "brdf" in layers else layers)
        self._normal = np.broadcast_to(p.normal, view.shape)
        self._has_diffuse = "diffuse" in wanted and np.any(p.metallic < 1)
        self._has_sheen = "sheen" in wanted and np.any(p.sheen_color)
        self._lobes = {}
        if "specular" in wanted:
            shape = p.roughness, p.anisotropy, p.anisotropy_direction
            self._lobes["specular"] = GgxLobe(self._normal, view, *shape)
        if "clearcoat" in wanted and np.any(p.clearcoat):
            is_shared = p.clearcoat_normal is p.normal
            normal = self._normal if is_shared else np.broadcast_to(p.clearcoat_normal, view.shape)
            shape = p.clearcoat_roughness, np.zeros(1, np.float32), p.anisotropy_direction
            self._lobes["clearcoat"] = GgxLobe(normal, view, *shape)

    def gather(self, sources: Iterable[Source], shadows: Shadows | None) -> None:
        for source in sources if self._lobes or self._has_diffuse else ():
            reach = shadows.reach if shadows and source.casts_shadows else lambda _, wanted: wanted
            beams = source.sampled(self._position)
            above = cosines(beams.direction, self._normal) > 0
            if (coat := self._lobes.get("clearcoat")) and coat.normal is not self._normal:
                above |= cosines(beams.direction, coat.normal) > 0
            lit = reach(beams, above & (beams.strength > 0))
            used, step = np.flatnonzero(lit.any(axis=1)), max(_PAIRS_AT_ONCE // self._count, 2)
            for start in range(0, len(used), step):
                some = used[start : start + step]
                self._add_sampled(beams.take(some), lit[some])
            for layer, lobe in self._lobes.items():
                light, share, sharpness, v_dot_h = lobe.drawn
                if seen := source.seen(self._position, light, sharpness):
                    weight = share * seen.strength
                    weight *= reach(seen, weight * max3(seen.color) > 0)
                    self._gathered[layer].add(seen.color, weight, schlick_fresnel(0.0, v_dot_h))

    def _add_sampled(self, beams: Beams, lit: np.ndarray) -> None:
        light, strength = beams.direction, beams.strength * lit
        angles = angles_of(self._normal, light, self._view)
        grazing = schlick_fresnel(0.0, angles.v_dot_h)
        for layer, lobe in self._lobes.items():
            own = (
                angles if lobe.normal is self._normal else angles_of(lobe.normal, light, self._view)
            )
            value, sharpness = lobe.at(light, own)
            self._gathered[layer].add(
                beams.color, value * strength * sampled_share(sharpness, beams.solid_angle), grazing
            )
        if self._has_diffuse or self._has_sheen:
            irradiance = np.maximum(angles.n_dot_l, 0) * strength
            if self._has_sheen:
                self._gathered["sheen"].add(beams.color, irradiance * self._sheen(angles), grazing)
            self._gathered["diffuse"].add(beams.color, irradiance, grazing)

    def _sheen(self, angles: Angles) -> Scalar:
        alpha = sheen.alpha_of(self._p.sheen_roughness)
        visibility = sheen.charlie_visibility(angles.n_dot_l, angles.n_dot_v, alpha)
        return sheen.charlie_distribution(angles.n_dot_h, alpha) * visibility

    @cached_property
    def specular(self) -> Vector:
        return self._base("specular", lambda cosine: self._level(cosine).specular.fresnel)

    @cached_property
    def diffuse(self) -> Vector:
        return self._base("diffuse", lambda cosine: self._level(cosine).diffuse)

    @cached_property
    def clearcoat(self) -> Vector:
        facing = dot(self._p.clearcoat_normal, self._view) > 0
        return self._gathered["clearcoat"].times(self._coat_fresnel) * facing

    @property
    def attenuation(self) -> Scalar:
        return Reflectance(self._p, self._view, self._formulas).attenuation

    @cached_property
    def brdf(self) -> Vector:
        """Every reflecting layer. Sheen dims those below it by its albedo towards the eye."""

        def coated(term: Callable[[Shading], Vector], cosine: np.ndarray) -> Vector:
            return term(self._level(cosine)) * (1 - self._coat_fresnel(cosine))

        p = self._p
        base = self._base("specular", partial(coated, lambda level: level.specular.fresnel))
        base += self._base("diffuse", partial(coated, lambda level: level.diffuse))
        if self._has_sheen:
            albedo = sheen.albedo(dot(p.normal, self._view), p.sheen_roughness)
            base *= 1 - max3(p.sheen_color) * albedo
            base += self._base("sheen", partial(coated, lambda _: p.sheen_color))
        return base + self.clearcoat

    def _base(self, layer: str, term: Callable[[np.ndarray], Vector]) -> Vector:
        return self._gathered[layer].times(term) * (dot(self._normal, self._view) > 0)

    def _level(self, cosine: np.ndarray) -> Shading:
        return level_shading(self._p, cosine, self._formulas)

    def _coat_fresnel(self, v_dot_h: np.ndarray) -> Scalar:
        p, formulas = self._p, self._formulas
        cosine = v_dot_h if formulas.coat_fresnel_at_half else dot(p.clearcoat_normal, self._view)
        return coat_reflectance(p.clearcoat, cosine, p.ior, formulas)
