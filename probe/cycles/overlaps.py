"""Tells apart surfaces that lie in the same place."""

from collections import defaultdict
from itertools import count, takewhile

import numpy as np
from mathutils.bvhtree import BVHTree

from ...brdf.algebra import Scalar
from ...gltf.rounding import unexplained
from ...gltf.surface import Points
from ..query import Query

_FEW = 16
_AGREEING = 0.2


def on_own_triangle(
    points: Points, hits: np.ndarray, weights: tuple[Scalar, Scalar], uv: np.ndarray
) -> np.ndarray:
    """Those of `hits` that are not on another face in the same plane.

    Such a face is told by its barycentric weights and its UVs. Where nearly all of those disagree,
    the file was merely triangulated or mapped differently. And where the file has no second face,
    its triangles were divided or its UVs are wrong, and it must be measured.
    """
    odd = np.zeros_like(hits)
    for agrees in (_same_weights(points, *weights), _same_uvs(points, uv)):
        if (hits & agrees).sum() > _AGREEING * hits.sum():
            odd |= hits & ~agrees
    if odd.any():
        odd[odd] = _is_doubled(points.take(np.flatnonzero(odd)))
    return hits & ~odd


def _is_doubled(points: Points) -> np.ndarray:
    """Whether another triangle of the primitive passes through each point."""
    primitive = points.instance.primitive
    vertices = primitive.attribute("POSITION")
    places = np.einsum(
        "inc,cn->ni", vertices[:, primitive.triangles[points.triangles]], points.weights
    )
    reach = 2e-6 * float(np.abs(primitive.bounds).max())
    tree = BVHTree.FromPolygons(
        vertices.T.tolist(), primitive.triangles.tolist(), all_triangles=True
    )
    return np.array([len(tree.find_nearest_range(place, reach)) > 1 for place in places])


def _same_weights(points: Points, u: Scalar, v: Scalar) -> np.ndarray:
    hit, aim = np.stack([u, v, 1 - u - v]), points.weights
    return np.maximum(abs(hit.min(0) - aim.min(0)), abs(hit.max(0) - aim.max(0))) < 0.02


def _same_uvs(points: Points, uv: np.ndarray) -> np.ndarray:
    agrees = np.zeros(len(points), bool)
    for uv_set in takewhile(lambda i: points.instance.primitive.has(f"TEXCOORD_{i}"), count()):
        agrees |= abs(points.uv(uv_set) - uv).max(axis=0) < 1e-3
        if points.instance.primitive.step(f"TEXCOORD_{uv_set}") and len(points) > _FEW:
            agrees |= unexplained(points.uv(uv_set), uv) < 1e-3  # rounding may rescale them
    return agrees


def disjoint_groups(queries: list[Query]) -> list[list[Query]]:
    """Splits queries so that within a group the boxes of different owners do not touch."""
    by_owner = defaultdict(list)
    for query in queries:
        by_owner[query.owner].append(query)
    members = list(by_owner.values())
    low = np.array([np.min([t.bounds[0] - 1e-3 * t.size for t in m], axis=0) for m in members])
    high = np.array([np.max([t.bounds[1] + 1e-3 * t.size for t in m], axis=0) for m in members])

    groups: dict[int, list[Query]] = defaultdict(list)
    chosen = np.zeros(len(members), int)
    for i, member in enumerate(members):
        touching = ((low[:i] <= high[i]) & (high[:i] >= low[i])).all(axis=1)
        chosen[i] = min(set(range(len(groups) + 1)) - set(chosen[:i][touching]))
        groups[chosen[i]].extend(member)
    return list(groups.values())
