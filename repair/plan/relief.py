"""Relief that is finer than a pixel only spreads highlights, as roughness does (Toksvig 2005)."""

from dataclasses import replace

import numpy as np

from ...brdf.algebra import dot, normalize
from ...brdf.parameters import Parameters, take
from ...verify.compare.footprint import SIGMA, Footprints, offsets

SHARES = (0.5, 0.75, 1.0, 1.5, 2.0)
"""Of the variance of the normals, which to try adding to α². GGX's long tail makes no one exact."""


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


def roughened(p: Parameters, variance: float) -> Parameters:
    if not variance:
        return p
    return replace(p, roughness=np.minimum(p.roughness**4 + np.float32(variance), 1) ** 0.25)
