"""New vertices, each a blend of the corners of one old triangle."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

Columns = dict[str, np.ndarray]
"""(vertices, components) in the stored type, by the attribute's name."""


@dataclass(frozen=True)
class Blend:
    sources: np.ndarray
    """(V, k): the old vertices, with the weightiest first."""
    weights: np.ndarray
    """(V, k)."""

    def attributes(self, columns: Columns, normalized: Mapping[str, bool]) -> Columns:
        if self.sources.shape[1] == 1:
            return {name: values[self.sources[:, 0]] for name, values in columns.items()}
        blended = {name: self.of(values, normalized[name]) for name, values in columns.items()}
        for name in blended.keys() & {"NORMAL", "TANGENT"}:
            vectors, nearest = blended[name], columns[name][self.sources[:, 0]]
            length = np.linalg.norm(vectors[:, :3], axis=1, keepdims=True)
            if vectors.dtype.kind == "f":
                unit = vectors[:, :3] / np.maximum(length, 1e-6)
                vectors[:, :3] = np.where(length > 1e-6, unit, nearest[:, :3])
            vectors[:, 3:] = nearest[:, 3:]
        return blended | self._skin(columns)

    def of(self, values: np.ndarray, normalized: bool = False) -> np.ndarray:
        """Whole numbers that stand for themselves, such as ids, are taken from the nearest."""
        is_float = values.dtype.kind == "f"
        if self.sources.shape[1] == 1 or not (is_float or normalized):
            return values[self.sources[:, 0]]
        mixed = np.einsum("vk,vkc->vc", self.weights, values[self.sources])
        return (mixed if is_float else mixed.round()).astype(values.dtype)

    def _skin(self, columns: Columns) -> Columns:
        """The weightiest of the corners' joints, as many as a vertex has room for."""
        sets = range(sum(name.startswith("JOINTS_") for name in columns))
        if not sets:
            return {}
        joints, stored = (
            np.hstack([columns[f"{kind}_{n}"] for n in sets]) for kind in ("JOINTS", "WEIGHTS")
        )
        count, room = len(self.sources), joints.shape[1]
        joints = joints[self.sources].reshape(count, -1)
        weights = (stored[self.sources] * self.weights[..., None]).reshape(count, -1)
        for later in range(1, joints.shape[1]):  # a joint may be listed only once
            first = (joints == joints[:, later, None]).argmax(axis=1)
            moved, weights[:, later] = weights[:, later].copy(), 0
            weights[np.arange(count), first] += moved
        kept = np.argsort(-weights, axis=1, kind="stable")[:, :room]
        joints, weights = (np.take_along_axis(x, kept, axis=1) for x in (joints, weights))
        weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-30)
        if stored.dtype.kind != "f":
            whole = np.iinfo(stored.dtype).max
            weights = (weights * whole).round()
            weights[:, 0] += whole - weights.sum(axis=1)
        weights = weights.astype(stored.dtype)
        return {
            f"{kind}_{n}": values[:, 4 * n : 4 * n + 4]
            for kind, values in (("JOINTS", joints * (weights > 0)), ("WEIGHTS", weights))
            for n in sets
        }


def whole_corners(triangles: np.ndarray) -> Blend:
    """One vertex for each corner of (T, 3) triangles."""
    sources = triangles.reshape(-1, 1)
    return Blend(sources, np.ones(sources.shape, np.float32))


def divided_corners(triangles: np.ndarray, weights: np.ndarray) -> Blend:
    """One vertex for each corner of smaller triangles, given by (3, T, 3) barycentric weights.

    A point on an edge comes out the same from both sides, so that no crack opens.
    """
    sources = triangles.repeat(3, axis=0)
    weights = weights.reshape(3, -1).T.astype(np.float64).round(6)
    order = np.lexsort((sources, -weights))
    sources, weights = (np.take_along_axis(x, order, axis=1) for x in (sources, weights))
    sources = np.where(weights > 0, sources, sources[:, :1])
    return Blend(sources, weights / weights.sum(axis=1, keepdims=True))


def welded(corners: Blend, columns: Columns) -> tuple[np.ndarray, np.ndarray]:
    """A corner for each distinct vertex, and each corner's vertex, in order of first use."""
    parts = (corners.sources, corners.weights, *columns.values())
    rows = np.hstack([np.ascontiguousarray(part + 0).view(np.uint8) for part in parts])
    _, first, vertex = np.unique(
        rows.view(f"V{rows.shape[1]}").ravel(), return_index=True, return_inverse=True
    )
    order = np.argsort(first)
    return first[order], np.argsort(order)[vertex]
