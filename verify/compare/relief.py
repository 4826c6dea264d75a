"""Relief that is finer than a pixel has no normal map. A flat material stands in for its light.

Slight relief only spreads highlights, as roughness does (Toksvig 2005). Steep relief also turns
much of the surface away from any light, which changes its colour and its shine.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...brdf.algebra import Scalar, Vector, dot, mix, saturate
from ...brdf.parameters import Parameters
from .footprint import Footprints

_FIELDS = {"variance": "roughness", "brightness": "base_color", "shine": "specular"}
_ROUNDS = 5
_WORTH_IT = 0.3
"""The loss that a change of colour or shine must remove. Else they stay as the artist made them."""
_BARE = 0.25
"""Of the usual lean. Hardly a point of a relief has less, so where many have, there is none."""
_BY_LUCK = 5.0
"""Standard errors. A regular weave beats with a footprint's points, and strays to nearly four."""


@dataclass(frozen=True)
class Relief:
    """What stands in for it."""

    variance: float
    """Is added to α²."""
    brightness: float = 1.0
    shine: float = 1.0
    is_flat: bool = False
    """Nothing of the relief is broad enough for a normal map."""
    lean: float = 0.0
    """The RMS sine of its slopes, if it is the same grain all over and was fitted to Cycles."""

    @classmethod
    def between(cls, wanted: Parameters, held: Parameters) -> "Relief":
        """The one that `held` was made with, if it was made from `wanted`."""

        def gain(value: Callable[[Parameters], np.ndarray]) -> float:
            return float((value(held).mean() + 1e-6) / (value(wanted).mean() + 1e-6))

        variance = float(np.max(held.roughness**4 - wanted.roughness**4))
        shine = gain(lambda p: p.specular * p.specular_color)
        return cls(max(variance, 0), gain(lambda p: p.base_color), shine, is_flat=True)

    def __call__(self, p: Parameters, share: Scalar = 1.0) -> Parameters:
        roughness = np.minimum(p.roughness**4 + self.variance * share, 1) ** 0.25
        values: dict[str, Any] = {"roughness": roughness}
        if self.brightness != 1:
            values["base_color"] = np.minimum(p.base_color * mix(1, self.brightness, share), 1)
        if self.shine != 1:  # only the colour can pass 1
            field = "specular" if self.shine < 1 else "specular_color"
            values[field] = getattr(p, field) * mix(1, self.shine, share)
        return replace(p, **values)

    def in_place_of(self, p: Parameters, surface: Vector) -> Parameters:
        """A patch that the grain leaves bare stays as it is, so that a file cannot lose it."""
        lean = lean_of(p.normal, surface)
        share = saturate(np.sqrt(dot(lean, lean)) / (_BARE * self.lean))
        return self(replace(p, normal=surface), share)


def fitted(
    loss: Callable[[Relief], float], start: Relief, fixed: Collection[str] = ()
) -> tuple[Relief, float]:
    """The one of least loss that leaves the `fixed` fields alone, by coordinate descent."""

    def descend(best: Relief, names: Collection[str]) -> tuple[Relief, float]:
        least = loss(best)
        for step in 3 ** (0.55 ** np.arange(_ROUNDS)):
            for name in names:
                for factor in (float(step), float(1 / step)):
                    changed: dict[str, Any] = {name: getattr(best, name) * factor}
                    if (now := loss(tried := replace(best, **changed))) < least:
                        least, best = now, tried
                        break
        return best, least

    plain = descend(start, ["variance"])
    if plain[1] < _WORTH_IT:
        return plain
    full = descend(plain[0], [name for name, field in _FIELDS.items() if field not in fixed])
    return full if full[1] < plain[1] - _WORTH_IT else plain


def lean_of(normal: Vector, surface: Vector) -> Vector:
    """The part of a normal that lies along the surface."""
    return normal - surface * dot(normal, surface)


def is_mere_noise(lean: Vector, footprints: Footprints) -> bool:
    """Whether on the whole the footprints lean no more than their points' luck makes them."""
    drift = footprints.mean(lean)
    return bool(dot(drift, drift).mean() < 3 * dot(lean, lean).mean() / footprints.size)


def is_uniform_noise(lean: Vector, footprints: Footprints) -> bool:
    """Whether it is mere noise, and no one footprint leans more or is steeper than the rest."""
    steepness, drift = dot(lean, lean), footprints.mean(lean)
    luck, usual = _BY_LUCK / footprints.size**0.5, steepness.mean()
    is_level = is_mere_noise(lean, footprints) and dot(drift, drift).max() < luck**2 * usual
    return bool(is_level and np.abs(footprints.mean(steepness) - usual).max() < luck * usual)
