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
from ...gltf.primitive import Part
from ...gltf.rounding import unexplained
from ...gltf.scene import Instance
from ...gltf.surface import Points, scatter
from .nearest import Geometry

MILD = 0.002
"""How far a surface may stand off its original, over the root of that one's area: about a pixel
when the object fills a view of 512."""

_SLIDE = 0.25
"""How far UVs may slide, in the same pixels. A footprint forgives about as much."""

_ON_EDGE = 0.7
_MOST_LEFT_OUT = 0.2
_POINTS, _OUTLIERS = 256, 0.03
_PROBES = np.array([[0.46, 0.46, 0.08], [0.08, 0.46, 0.46], [0.46, 0.08, 0.46]]).T
"""Barycentric weights near the middle of each edge, where a triangle strays most."""


def with_gap(part: Instance, originals: Geometry, index: int, uv_sets: Collection[int]) -> Instance:
    """`part` lies on the original at `index`. It is given its `gap`, if it was simplified.

    It also loses the few triangles on which the `uv_sets` have slid.
    """
    original, points = originals.instances[index], scatter(part, _POINTS)
    limit = MILD * original.area**0.5
    distances = originals.nearest_point(points.position, index, limit).distance
    if len(distances) < (1 - _OUTLIERS) * len(points):
        return replace(part, gap=np.inf)
    gap = float(np.quantile(distances, 1 - _OUTLIERS))
    kept = len(part.primitive.triangles) / len(original.primitive.triangles)
    if gap < 1e-3 * limit and abs(kept - 1) < _OUTLIERS:
        return part

    part, areas = replace(part, gap=max(gap, 1e-6 * limit)), part.areas()
    if kept > 1:  # divided, not simplified
        return part
    has_slid = _slides(part, originals, index, uv_sets, 2 * limit) > _SLIDE * limit
    if areas[has_slid].sum() > _MOST_LEFT_OUT * areas.sum():
        return replace(part, gap=np.inf)
    return replace(part, primitive=Part(part.primitive, np.flatnonzero(~has_slid)))


def _slides(
    part: Instance, originals: Geometry, index: int, uv_sets: Collection[int], reach: float
) -> Scalar:
    """For each triangle, in metres. Where it is far from the original, it is left to the probe."""
    original, triangles = originals.instances[index], len(part.primitive.triangles)
    slides = np.zeros(triangles)
    theirs = list(takewhile(lambda i: original.primitive.has(f"TEXCOORD_{i}"), count()))
    if not (uv_sets and theirs):
        return slides
    probes = Points(part, np.arange(triangles).repeat(3), np.tile(_PROBES, triangles))
    hits = originals.nearest_point(probes.position, index, reach)
    probes, under = probes.take(hits.asked), Points(original, hits.triangle, hits.weights)
    for uv_set in uv_sets if len(probes) else ():
        errors = {other: unexplained(probes.uv(uv_set), under.uv(other)) for other in theirs}
        other = min(errors, key=lambda other: np.median(errors[other]))
        np.maximum.at(slides, probes.triangles, errors[other] / _uv_density(part, uv_set))
        slides[probes.triangles[_is_folded(probes, uv_set, under, other)]] = np.inf
    return slides


def _is_folded(points: Points, uv_set: int, under: Points, their_set: int) -> np.ndarray:
    """Simplifiers leave slivers that stand on edge, or lie the wrong way round in the texture."""
    signs = np.sign(points.instance.primitive.uv_areas(uv_set))[points.triangles]
    signs *= np.sign(under.instance.primitive.uv_areas(their_set))[under.triangles]
    return (signs != np.sign(signs.sum())) | (dot(points.face_normal, under.face_normal) < _ON_EDGE)


def _uv_density(instance: Instance, uv_set: int) -> float:
    """UV units a metre. One texel of a palette covers everything, and cannot slide."""
    return (instance.primitive.uv_area(uv_set) / instance.area) ** 0.5 or np.inf
