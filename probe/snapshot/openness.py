"""How much of the sky can be seen from a surface, by rays through the scene's triangles."""

import math
from collections.abc import Sequence

import numpy as np
from mathutils.bvhtree import BVHTree

from ...brdf.algebra import tangent_frame
from ...gltf.scene import Instance
from ...gltf.surface import Points


class Occluders:
    def __init__(self, instances: Sequence[Instance]) -> None:
        corners = [each.positions()[:, each.primitive.triangles.ravel()] for each in instances]
        vertices = np.hstack([np.empty((3, 0)), *corners]).T
        faces = np.arange(len(vertices)).reshape(-1, 3)
        self._tree = BVHTree.FromPolygons(vertices.tolist(), faces.tolist(), all_triangles=True)

    def openness(self, points: Points) -> float:
        """The share of rays, one from each point by the cosine, that travel an object's width."""
        rng, normal = np.random.default_rng(0), points.face_normal
        (x, y), (lean, turn) = tangent_frame(normal), rng.random((2, len(points)))
        across = x * np.cos(math.tau * turn) + y * np.sin(math.tau * turn)
        directions = across * np.sqrt(lean) + normal * np.sqrt(1 - lean)
        width = float(np.linalg.norm(np.ptp(points.instance.bounds(), axis=0)))
        origins = points.position + normal * (1e-4 * width)
        rays = zip(origins.T.tolist(), directions.T.tolist(), strict=True)
        return float(np.mean([self._tree.ray_cast(*ray, width)[0] is None for ray in rays]))
