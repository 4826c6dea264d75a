"""Tells relief that a normal map can hold from what is finer, and fits a stand-in for the rest."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from ...brdf.algebra import dot, normalize
from ...brdf.parameters import Parameters, take
from ...verify.compare.blame import REFLECTANCE
from ...verify.compare.footprint import SIGMA, Footprints, offsets
from ...verify.compare.lamp import Lamp
from ...verify.compare.lighting import GLANCING, Frame
from ...verify.compare.metric import rms_difference
from ...verify.compare.relief import Relief, fitted
from ..textures.packing import pack_of

_THINNING = 5
_GLINTS = Lamp(0.05)
"""Wide enough that a few glints do not decide the mean."""


def changed_by(relief: Relief) -> frozenset[str]:
    changed = {*pack_of("roughness")}
    changed.update(pack_of("base_color") if relief.brightness != 1 else ())
    return frozenset(changed.union(REFLECTANCE if relief.shine != 1 else ()))


def fitted_by_formulas(rough: Parameters, smooth: Parameters, fixed: Collection[str]) -> Relief:
    """What makes `smooth` send the mean light of `rough`, without changing the `fixed` fields."""
    frame = Frame(smooth)
    rough, smooth = frame.parameters(rough), frame.parameters(smooth)
    light = GLANCING.radiance(_GLINTS.soften(rough)).mean(axis=-1, keepdims=True)
    smooth = smooth.take(np.arange(0, rough.normal.shape[-1], _THINNING))

    def loss(relief: Relief) -> float:
        own = GLANCING.radiance(_GLINTS.soften(relief(smooth))).mean(axis=-1, keepdims=True)
        return float(rms_difference(light, own)[0])

    return fitted(loss, Relief(min(float(np.mean(2 - 2 * rough.normal[2])), 1.0)), fixed)[0]


def smoothed(p: Parameters, footprints: Footprints) -> tuple[Parameters, np.ndarray]:
    """The material with one normal in each footprint, and the variance that each has lost."""
    each = np.arange(len(footprints)).repeat(footprints.size)
    normal = take(normalize(footprints.mean(p.normal)), each)
    return replace(p, normal=normal), footprints.mean(dot(p.normal - normal, p.normal - normal))


def is_finer_than(texel: float, p: Parameters, footprints: Footprints) -> bool:
    """Whether normals one texel apart have little in common. `texel` is in pixels."""
    spiral = offsets(footprints.size)
    distances = SIGMA * np.linalg.norm(spiral[:, :, None] - spiral[:, None], axis=0)
    beside = np.abs(distances - texel + 1e3 * np.eye(len(distances))).argmin(axis=1)
    normals = footprints.grouped(p.normal)
    steps = normals - normals[..., beside]
    return bool(dot(steps, steps).mean() > smoothed(p, footprints)[1].mean())
