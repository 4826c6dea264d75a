"""Relief that is finer than a pixel has no normal map. A flat material is fitted to its light.

Slight relief only spreads highlights, as roughness does (Toksvig 2005). Steep relief also turns
much of the surface away from any light, which changes its colour and its shine.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...brdf.algebra import Vector, dot, normalize
from ...brdf.parameters import Parameters, take
from ...verify.compare.blame import REFLECTANCE
from ...verify.compare.footprint import SIGMA, Footprints, offsets
from ...verify.compare.lamp import Lamp
from ...verify.compare.lighting import GLANCING, Frame
from ...verify.compare.metric import rms_difference
from ..textures.packing import pack_of

_FIELDS = {"variance": "roughness", "brightness": "base_color", "shine": "specular"}
_ROUNDS, _THINNING = 5, 5
_GLINTS = Lamp(0.05)
"""Wide enough that a few glints do not decide the mean."""
_WORTH_IT = 0.3
"""The loss that a change of colour or shine must remove. Else they stay as the artist made them."""


@dataclass(frozen=True)
class Relief:
    """What stands in for it."""

    variance: float
    """Is added to α²."""
    brightness: float = 1.0
    shine: float = 1.0
    is_flat: bool = False
    """Nothing of the relief is broad enough for a normal map."""

    @property
    def fields(self) -> frozenset[str]:
        changed = {*pack_of("roughness")}
        changed.update(pack_of("base_color") if self.brightness != 1 else ())
        return frozenset(changed.union(REFLECTANCE if self.shine != 1 else ()))

    def __call__(self, p: Parameters) -> Parameters:
        values: dict[str, Any] = {
            "roughness": np.minimum(p.roughness**4 + self.variance, 1) ** 0.25
        }
        if self.brightness != 1:
            values["base_color"] = np.minimum(p.base_color * self.brightness, 1)
        if self.shine != 1:  # only the colour can pass 1
            field = "specular" if self.shine < 1 else "specular_color"
            values[field] = getattr(p, field) * self.shine
        return replace(p, **values)


def fitted(rough: Parameters, smooth: Parameters, fixed: Collection[str]) -> Relief:
    """What makes `smooth` send the mean light of `rough`, without changing the `fixed` fields."""
    frame = Frame(smooth)
    rough, smooth = frame.parameters(rough), frame.parameters(smooth)
    light = GLANCING.radiance(_GLINTS.soften(rough)).mean(axis=-1, keepdims=True)
    smooth = smooth.take(np.arange(0, rough.normal.shape[-1], _THINNING))

    def loss(relief: Relief) -> float:
        own = GLANCING.radiance(_GLINTS.soften(relief(smooth))).mean(axis=-1, keepdims=True)
        return float(rms_difference(light, own)[0])

    def descend(best: Relief, names: Collection[str]) -> tuple[float, Relief]:
        least = loss(best)
        for step in 2 ** (0.55 ** np.arange(_ROUNDS)):
            for name in names:
                for factor in (float(step), float(1 / step)):
                    changed: dict[str, Any] = {name: getattr(best, name) * factor}
                    if (now := loss(tried := replace(best, **changed))) < least:
                        least, best = now, tried
                        break
        return least, best

    plain = descend(Relief(min(float(np.mean(2 - 2 * rough.normal[2])), 1.0)), ["variance"])
    if plain[0] < _WORTH_IT:
        return plain[1]
    full = descend(plain[1], [name for name, field in _FIELDS.items() if field not in fixed])
    return full[1] if full[0] < plain[0] - _WORTH_IT else plain[1]


def smoothed(p: Parameters, footprints: Footprints) -> tuple[Parameters, np.ndarray]:
    """The material with one normal in each footprint, and the variance that each has lost."""
    each = np.arange(len(footprints)).repeat(footprints.size)
    normal = take(normalize(footprints.mean(p.normal)), each)
    return replace(p, normal=normal), footprints.mean(dot(p.normal - normal, p.normal - normal))


def is_mere_noise(p: Parameters, normals: Vector, footprints: Footprints) -> bool:
    """Whether the footprints lean from the surface's `normals` no more than their points' luck."""
    leaning = p.normal - normals * dot(p.normal, normals)
    mean = footprints.mean(leaning)
    return bool(dot(mean, mean).mean() < 3 * dot(leaning, leaning).mean() / footprints.size)


def is_finer_than(texel: float, p: Parameters, footprints: Footprints) -> bool:
    """Whether normals one texel apart have little in common. `texel` is in pixels."""
    spiral = offsets(footprints.size)
    distances = SIGMA * np.linalg.norm(spiral[:, :, None] - spiral[:, None], axis=0)
    beside = np.abs(distances - texel + 1e3 * np.eye(len(distances))).argmin(axis=1)
    normals = footprints.grouped(p.normal)
    steps = normals - normals[..., beside]
    return bool(dot(steps, steps).mean() > smoothed(p, footprints)[1].mean())
