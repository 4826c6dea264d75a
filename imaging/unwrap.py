"""An atlas without overlaps and of even texel density, for any triangles.

Connected faces that look along the same axis make a chart, which is projected flat and turned to
lie in the smallest box.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..gltf.mikktspace import weld
from . import raster
from .packing import pack

_WIDEST_GUTTER = 1 / 128
_GUTTER_SHARE = 0.2
"""The most of an atlas that gutters take, unless a wider one is asked for."""

_AXIS_BIAS = np.array([1.0, 1.002, 1.004])
"""Keeps a face at 45° from being split by rounding."""

_TURNS = np.radians(np.arange(0, 90, 5.625))
_MAX_PEELS = 6
"""How often the hidden layer of a chart is peeled off whole, before it is cut into faces."""
_COARSE, _FINE = 512, 2048
"""The sizes at which folds are looked for, and at which their edges are then traced."""


@dataclass(frozen=True)
class Atlas:
    uvs: np.ndarray
    """(T, 3, 2) in the unit square, with V running down."""
    aspect: int
    """The width over the height of an image whose texels are square on the surface."""
    gutter: float
    """The least distance between two charts, as a share of the width."""


def unwrap(
    positions: np.ndarray,
    *,
    meshes: np.ndarray | None = None,
    faces: np.ndarray | None = None,
    aspects: Sequence[int] = (1,),
    least_gutter: float = 0.0,
) -> Atlas:
    """Lays out (T, 3, 3) corners.

    Args:
        meshes: (T,) numbers. No chart joins two meshes, even where they touch.
        faces: (T,) numbers. The triangles of one face stay in one chart.
        aspects: The shapes that the image may have.
        least_gutter: As a share of the width. It is narrowed if the charts cannot fit otherwise.
    """
    count = len(positions)
    meshes = np.zeros(count) if meshes is None else meshes
    faces = np.arange(count) if faces is None else np.unique(faces, return_inverse=True)[1]
    normals = np.cross(positions[:, 1] - positions[:, 0], positions[:, 2] - positions[:, 0])
    facing = _sums(normals, faces)[faces]
    axis = (np.abs(facing) * _AXIS_BIAS).argmax(axis=1)
    sides = np.eye(3)[axis] * np.where(facing[np.arange(count), axis] < 0, -1, 1)[:, None]

    keys = np.c_[sides @ (1, 2, 3), meshes].repeat(3, axis=0)
    centred = (positions - positions[0, 0]).reshape(-1, 3)
    joined = weld(np.c_[centred, keys].T.astype(np.float32)).reshape(-1, 3)
    charts, peels = connected(joined), 0
    while True:
        charts = np.unique(charts, return_inverse=True)[1]
        flat = _squared_up(_projected(positions, normals, sides, charts), charts)
        atlas = _packed(flat, charts, aspects, least_gutter)
        size = _FINE if peels else _COARSE
        hidden = raster.hidden_texels(atlas.uvs * size, size) > 0
        folded = np.isin(faces, faces[hidden])  # a spiral lies over itself
        if not folded.any() or peels > 2 * _MAX_PEELS:  # a face may fold over itself for good
            return atlas
        peels += 1
        apart = connected(joined[folded]) if peels <= _MAX_PEELS else faces[folded]
        charts[folded] = charts.max() + 1 + apart


def _sums(vectors: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return np.stack([np.bincount(labels, component) for component in vectors.T], axis=1)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-300)


def connected(triangles: np.ndarray) -> np.ndarray:
    """A label for each triangle, shared by those that vertices join."""
    root = np.arange(triangles.max() + 1)
    while True:
        roots = root[triangles]
        least = roots.min(axis=1)
        if np.all(roots == least[:, None]):
            return least
        np.minimum.at(root, roots.ravel(), least.repeat(3))
        while not np.array_equal(further := root[root], root):
            root = further


def _projected(
    positions: np.ndarray, normals: np.ndarray, sides: np.ndarray, charts: np.ndarray
) -> np.ndarray:
    """(T, 3, 2): each chart seen along its mean normal, unless that is steeper than its axis."""
    means, units = _unit(_sums(normals, charts))[charts], _unit(normals)
    is_steep = ((means * units).sum(axis=1) < 0.57) & units.any(axis=1)
    keeps_axis = (np.bincount(charts, is_steep) > 0)[charts] | ~means.any(axis=1)
    towards = np.where(keeps_axis[:, None], sides, means)
    right = _unit(np.cross(np.roll(sides, 1, axis=1), towards))
    return np.einsum("tcx,atx->tca", positions, np.stack([right, np.cross(right, towards)]))


def _bounds(flat: np.ndarray, charts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (2, charts) least and greatest coordinates."""
    order = np.argsort(charts, kind="stable")
    starts = 3 * np.searchsorted(charts[order], np.arange(charts.max() + 1))
    points = flat[order].reshape(-1, 2)
    return np.minimum.reduceat(points, starts).T, np.maximum.reduceat(points, starts).T


def _squared_up(flat: np.ndarray, charts: np.ndarray) -> np.ndarray:
    """Each chart turned to have the smallest box, with its long side along U."""
    points = flat[..., 0] + 1j * flat[..., 1]

    def turned(angles: np.ndarray) -> np.ndarray:
        moved = points * np.exp(1j * angles)
        return np.stack([moved.real, moved.imag], axis=-1)

    extents = np.array([np.diff(_bounds(turned(angle), charts), axis=0)[0] for angle in _TURNS])
    areas = extents.prod(axis=1)
    areas[0] *= 0.98  # what is square to the axes already should stay so
    best = areas.argmin(axis=0)
    width, height = extents[best, :, np.arange(len(best))].T
    return turned((_TURNS[best] + (height > width) * math.pi / 2)[charts, None])


def _packed(
    flat: np.ndarray, charts: np.ndarray, aspects: Sequence[int], least_gutter: float
) -> Atlas:
    low, high = _bounds(flat, charts)
    extents = high - low
    area = max(float(extents.prod(axis=0).sum()), 1e-30)
    best: tuple[float, Atlas] | None = None
    for aspect in aspects:
        guess = 1.25 * max(math.sqrt(area * aspect), extents[0].max())
        gutter = min(_WIDEST_GUTTER * guess, _GUTTER_SHARE * area / max(extents.sum(), 1e-30))
        corners, width = pack(extents + gutter, aspect)
        for _ in range(4):  # wider gutters widen the atlas, which narrows them again
            if gutter < least_gutter * width:
                gutter = 1.05 * least_gutter * width
                corners, width = pack(extents + gutter, aspect)
        uvs = (flat + (corners + gutter / 2 - low).T[charts, None]) * (1, aspect) / width
        if best is None or width**2 / aspect < 0.85 * best[0]:
            best = width**2 / aspect, Atlas(uvs, aspect, gutter / width)
    assert best is not None
    return best[1]
