"""The light that each layer of a material sends to the eye, under skies and lamps."""

from collections.abc import Callable, Collection, Sequence
from functools import cached_property, partial

import numpy as np

from ...brdf import sheen
from ...brdf.algebra import Scalar, Vector, dot, max3
from ...brdf.clearcoat import coat_reflectance
from ...brdf.formulas import Formulas
from ...brdf.material import Shading
from ...brdf.parameters import Parameters
from ...brdf.quadrature import cosine_mean
from ...brdf.reflectance import Reflectance, level_shading
from .beams import Source
from .gather import Gatherer, Receivers

_CURVE_STEPS = 16
"""How many pieces follow a Fresnel term that is not Schlick's."""


class Radiance:
    """The `layers` that are asked for have the meanings that they have in `Shading`.

    `gather` gets the light to the points. By default nothing is in its way.
    """

    def __init__(
        self,
        at: Receivers,
        sources: Sequence[Source],
        formulas: Formulas,
        layers: Collection[str],
        gather: Callable[[Gatherer, Receivers], np.ndarray] = Gatherer.__call__,
    ) -> None:
        p = at.p
        self._p, self._view, self._formulas = p, at.view, formulas
        present = {
            "specular": True,
            "clearcoat": np.any(p.clearcoat),
            "diffuse": np.any(p.metallic < 1),
            "sheen": np.any(p.sheen_color),
        }
        lobes = [name for name, is_on in present.items() if is_on and {name, "brdf"} & {*layers}]
        is_curved = np.any(p.iridescence) or (
            formulas.coat_fresnel_at_half and present["clearcoat"]
        )
        self._cosines = np.linspace(1, 0, 1 + (_CURVE_STEPS if is_curved else 1), dtype=np.float32)
        sums = gather(Gatherer(sources, lobes, self._cosines), at) if lobes else ()
        self._sums = dict(zip(lobes, sums, strict=True))

    @property
    def specular(self) -> Vector:
        return self._reflected("specular", lambda cosine: self._level(cosine).specular.fresnel)

    @property
    def diffuse(self) -> Vector:
        return self._reflected("diffuse", lambda cosine: self._level(cosine).diffuse)

    @cached_property
    def clearcoat(self) -> Vector:
        return self._reflected("clearcoat", self._coat_fresnel)

    @property
    def attenuation(self) -> Scalar:
        return Reflectance(self._p, self._view, self._formulas).attenuation

    @property
    def brdf(self) -> Vector:
        """Every reflecting layer."""

        def coated(term: Callable[[Shading], Vector], cosine: np.ndarray) -> Vector:
            return term(self._level(cosine)) * (1 - self._coat_fresnel(cosine))

        p = self._p
        base = self._reflected("specular", partial(coated, lambda level: level.specular.fresnel))
        base += self._reflected("diffuse", partial(coated, lambda level: level.diffuse))
        if "sheen" in self._sums:
            base *= 1 - max3(p.sheen_color) * _taken_by_sheen(p, self._view)
            base += self._reflected("sheen", partial(coated, lambda _: p.sheen_color))
        return base + self.clearcoat

    def _reflected(self, lobe: str, term: Callable[[np.ndarray], Vector]) -> Vector:
        """The lobe's light times a term that depends on V·H."""
        if lobe not in self._sums:
            return np.zeros_like(self._view)
        values = [term(cosine[None]) for cosine in self._cosines]
        rises = (after - before for before, after in zip([0, *values], values, strict=False))
        total = sum(rise * light for rise, light in zip(rises, self._sums[lobe], strict=True))
        normal = self._p.clearcoat_normal if lobe == "clearcoat" else self._p.normal
        return np.maximum(total, 0) * (dot(normal, self._view) > 0)

    def _level(self, cosine: np.ndarray) -> Shading:
        return level_shading(self._p, cosine, self._formulas)

    def _coat_fresnel(self, v_dot_h: np.ndarray) -> Scalar:
        p, formulas = self._p, self._formulas
        cosine = v_dot_h if formulas.coat_fresnel_at_half else dot(p.clearcoat_normal, self._view)
        return coat_reflectance(p.clearcoat, cosine, p.ior, formulas)


def _taken_by_sheen(p: Parameters, view: Vector) -> Scalar:
    """glTF takes the greater of the eye's albedo and the light's. This is its mean over lights."""
    cosines, weights = cosine_mean(8)
    at_eye = sheen.albedo(dot(p.normal, view), p.sheen_roughness)
    return weights @ np.maximum(sheen.albedo(cosines[:, None], p.sheen_roughness), at_eye)
