"""How much of a simplified surface still stands for its original.

Its triangles cut across the original's, and their UVs slide. A little of either is a change of
shape, which is no fault of a material. With more, no point of it can be said to be any point of
the original, and it is left unchecked.
"""

from collections.abc import Collection
from dataclasses import replace
from itertools import count, takewhile

import numpy as np

from ...brdf.algebra import Scalar, dot
from ...gltf.primitive import Subset
from ...gltf.rounding import unexplained
from ...gltf.scene import Instance
from ...gltf.surface import Points, scatter
from .nearest import Geometry

MILD = 0.002
"""How far a surface may stand off its original, over the root of that one's area: about a pixel
when the object fills a view of 512."""

_SLIDE = 0.25
"""How far UVs may slide, in the same pixels. A footprint forgives about as much."""

_ON_EDGE = 0.95
_MOST_LEFT_OUT = 0.2
_POINTS, _OUTLIERS = 256, 0.03
_PROBES = np.hstack([np.roll([[0.64, 0.33], [0.33, 0.64], [0.03, 0.03]], i, 0) for i in range(3)])
"""Barycentric weights a third of the way along each edge, where a triangle strays most."""


def with_gap(part: Instance, originals: Geometry, index: int, uv_sets: Collection[int]) -> Instance:
    """`part` lies on the original at `index`. It is given its `gap`, if it was simplified.

    It also loses the few triangles on which the `uv_sets` have slid.
    """
    original = originals.instances[index]
    limit = MILD * original.area**0.5
    new = np.flatnonzero(~np.isin(_triangle_keys(part, limit), _triangle_keys(original, limit)))
    if not len(new):
        return part
    distances = originals.nearest_point(scatter(part, _POINTS).position, index, limit).distance
    if len(distances) < (1 - _OUTLIERS) * _POINTS:
        return replace(part, gap=np.inf)
    gap, areas = max(float(np.quantile(distances, 1 - _OUTLIERS)), 1e-6 * limit), part.areas()
    if gap < 1e-3 * limit and areas[new].sum() < _OUTLIERS * areas.sum():
        gap = 0.0  # nearly all of it is as it was

    has_slid = new[_slides(part, new, originals, index, uv_sets, 2 * limit) > _SLIDE * limit]
    if areas[has_slid].sum() > _MOST_LEFT_OUT * areas.sum():
        return replace(part, gap=np.inf)
    kept = np.delete(np.arange(len(areas)), has_slid)
    return replace(part, gap=gap, primitive=Subset(part.primitive, kept))


def _triangle_keys(instance: Instance, limit: float) -> np.ndarray:
    """By their centres. The few that are the same and get other keys are only looked at twice."""
    centres = instance.positions()[:, instance.primitive.triangles].mean(axis=2)
    x, y, z = np.floor(centres / (0.01 * limit) + 0.37).astype(np.int64)
    return x + (y << 21) + (z << 42)


def _slides(
    part: Instance,
    chosen: np.ndarray,
    originals: Geometry,
    index: int,
    uv_sets: Collection[int],
    reach: float,
) -> Scalar:
    """For the chosen triangles, in metres. Infinite if one strays out of reach, or is folded."""
    original, triangles = originals.instances[index], len(part.primitive.triangles)
    slides = np.zeros(triangles)
    theirs = list(takewhile(lambda i: original.primitive.has(f"TEXCOORD_{i}"), count()))
    if not (uv_sets and theirs):
        return slides[chosen]
    probes = Points(part, chosen.repeat(_PROBES.shape[1]), np.tile(_PROBES, len(chosen)))
    even = scatter(part, _POINTS)  # the UVs' map is fitted to these too, in case few were chosen
    probes = Points(
        part, np.r_[probes.triangles, even.triangles], np.c_[probes.weights, even.weights]
    )
    hits = originals.nearest_point(probes.position, index, reach)
    slides[np.delete(probes.triangles, hits.asked)] = np.inf
    probes, under = probes.take(hits.asked), Points(original, hits.triangle, hits.weights)
    for uv_set in uv_sets if len(probes) else ():
        errors = {other: unexplained(probes.uv(uv_set), under.uv(other)) for other in theirs}
        other = min(errors, key=lambda other: np.median(errors[other]))
        np.maximum.at(slides, probes.triangles, errors[other] / _uv_density(part, uv_set))
        slides[probes.triangles[_is_folded(probes, uv_set, under, other)]] = np.inf
    return slides[chosen]


def _is_folded(points: Points, uv_set: int, under: Points, their_set: int) -> np.ndarray:
    """Simplifiers leave slivers that stand on edge, or lie the wrong way round in the texture."""
    signs = np.sign(points.instance.primitive.uv_areas(uv_set))[points.triangles]
    signs *= np.sign(under.instance.primitive.uv_areas(their_set))[under.triangles]
    return (signs != np.sign(signs.sum())) | (dot(points.face_normal, under.face_normal) < _ON_EDGE)


def _uv_density(instance: Instance, uv_set: int) -> float:
    """UV units a metre. One texel of a palette covers everything, and cannot slide."""
    return (instance.primitive.uv_area(uv_set) / instance.area) ** 0.5 or np.inf
