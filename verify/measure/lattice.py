"""Points so close together that no logo, lamp or line can lie between them."""

import math

import numpy as np

from ...brdf.algebra import normalize, tangent_frame
from ...gltf.scene import Instance
from ...gltf.surface import Points, inset
from ...imaging import raster

MAX_POINTS = 1 << 20
"""On one surface, which is eight times what a cube needs."""

_MOST_ROWS = 1 << 13  # on a thread, whose width says next to nothing
_PITCH = 0.75  # a hexagonal lattice of pitch √3 / 2 meets every disc of diameter 1, if not tilted
_ROW = math.sqrt(3) / 2


def lattice(instance: Instance, smallest: float, seed: int = 0) -> Points:
    """Points so close that a spot `smallest` metres across has one, but no more than `MAX_POINTS`.

    Triangles that face alike share one lattice, which therefore has no gaps at their edges.
    """
    areas, primitive = instance.areas(), instance.primitive
    length = float(np.linalg.norm(np.ptp(instance.bounds(), axis=0)))
    crowded = math.sqrt(areas.sum() / (_ROW * MAX_POINTS))
    pitch = max(_PITCH * smallest, crowded, length / _MOST_ROWS)
    solid = np.flatnonzero(areas)
    normals = instance.normal_matrix @ primitive.area_vectors[:, solid]
    facing = normalize(np.round(normals / np.abs(normals).max(axis=0)) + 0.0)
    low = primitive.bounds[0]
    vertices = instance.matrix[:3, :3] @ (primitive.attribute("POSITION") - low[:, None]) / pitch
    corners = vertices[:, primitive.triangles[solid]]
    x, y = (np.einsum("it,itc->tc", axis, corners) for axis in tangent_frame(facing))

    reach = math.ceil(2 * np.linalg.norm(vertices, axis=0).max()) + 1
    origin = reach + np.random.default_rng(seed).random(2)
    cells = np.stack([x - y / (2 * _ROW), y / _ROW], axis=-1) + origin
    hits = raster.band(cells, 2 * reach, 2 * reach)
    return Points(instance, solid[hits.triangles], inset(hits.weights))
