"""Tells apart surfaces that lie in the same place."""

from collections import defaultdict
from itertools import count, takewhile

import numpy as np

from ..brdf.algebra import Scalar, dot
from ..gltf.surface import Points
from .instrument import UV_KEY
from .query import Query

_AGREEING = 0.2


def on_own_triangle(
    points: Points, hits: np.ndarray, weights: tuple[Scalar, Scalar], uv_key: Scalar | None
) -> np.ndarray:
    """Those of `hits` that are not on another face in the same plane.

    Such a face is told by its barycentric weights and its UVs. Where nearly all of those disagree,
    the file was merely triangulated or mapped differently.
    """
    tests = [_same_weights(points, *weights)]
    if uv_key is not None:
        tests.append(_same_uvs(points, uv_key))
    for agrees in tests:
        if (agrees & hits).sum() > _AGREEING * hits.sum():
            hits = hits & agrees
    return hits


def _same_weights(points: Points, u: Scalar, v: Scalar) -> np.ndarray:
    hit, aim = np.stack([u, v, 1 - u - v]), points.weights
    return np.maximum(abs(hit.min(0) - aim.min(0)), abs(hit.max(0) - aim.max(0))) < 0.02


def _same_uvs(points: Points, uv_key: Scalar) -> np.ndarray:
    agrees = np.zeros(len(points), bool)
    for uv_set in takewhile(lambda i: points.instance.primitive.has(f"TEXCOORD_{i}"), count()):
        u, v = points.uv(uv_set)
        agrees |= abs(dot(UV_KEY, (u, 1 - v, 0)) - uv_key) < 1e-3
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
