"""Cuts a surface into flat pieces, across each of which the light is continuous."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ...gltf.mikktspace import weld
from ...gltf.primitive import Primitive
from ...imaging.unwrap import connected, unwrap
from ...imaging.uv import uv_areas
from .surface import Surface

_NORMAL_STEPS = 8
"""Normals are rounded to so many steps for each unit, so that creases under 7° mostly join."""


@dataclass(frozen=True)
class Charts:
    triangles: np.ndarray
    """(N,): the triangles of the surface that are in a chart."""
    numbers: np.ndarray
    """(N,): the chart of each."""
    flat: np.ndarray
    """(N, 3, 2): their corners, in metres from their chart's own corner."""
    extents: np.ndarray
    """(charts, 2)"""


def charts_of(surface: Surface, chosen: np.ndarray) -> Charts:
    """Of the parts that the mask chooses. Copies of a mesh are cut alike, into charts apart."""
    flattened = cache(_flattened)
    found, count = [], 0
    for index in np.flatnonzero(chosen):
        part = surface.parts[index]
        scale = np.linalg.norm(part.matrix[:3, :3], axis=0)
        shape = tuple(float(f"{ratio:.2g}") for ratio in scale / scale.max())
        solid, numbers, uvs = flattened(part.primitive, shape)
        metres = np.sqrt(part.area / max(uv_areas(uvs).sum(), 1e-30))
        found.append((solid + surface.starts[index], numbers + count, uvs * metres))
        count += numbers.max() + 1
    triangles, numbers, flat = map(np.concatenate, zip(*found, strict=True))

    low, extents = np.full((count, 2), np.inf), np.full((count, 2), 1e-12)
    np.minimum.at(low, numbers, flat.min(axis=1))
    flat -= low[numbers, None]
    np.maximum.at(extents, numbers, flat.max(axis=1))
    return Charts(triangles, numbers, flat, extents)


def _flattened(primitive: Primitive, shape: tuple[float, ...]) -> tuple[np.ndarray, ...]:
    """The triangles that have an area, with their charts and UVs, when stretched by `shape`."""
    solid = np.flatnonzero(primitive.area_vectors.any(axis=0))
    vertices = primitive.triangles[solid]
    positions = primitive.attribute("POSITION")
    smooth = None
    if primitive.has("NORMAL"):
        rounded = np.rint(primitive.attribute("NORMAL") * _NORMAL_STEPS)
        smooth = connected(weld(np.vstack([positions, rounded]))[vertices])
    uvs = unwrap(positions.T[vertices] * np.array(shape), meshes=smooth).uvs
    labels = connected(weld(uvs.reshape(-1, 2).T.astype(np.float32)).reshape(-1, 3))
    return solid, np.unique(labels, return_inverse=True)[1], uvs
