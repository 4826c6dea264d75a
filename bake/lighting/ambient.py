"""Light that Cycles has baked, as each layer of a material reflects it."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ...brdf.algebra import Vector, dot
from ...brdf.reflectance import Reflectance
from ...gltf.scene import Instance
from ...gltf.surface import Points
from ..lightmap.surface import Spots
from .sky import Sky

if TYPE_CHECKING:
    from ..lightmap.painter import LightMap


class Ambient:
    """The diffuse lobe takes `everything`, in place of the beams of the `skies`.

    The other lobes take the skies themselves, and `bounced` as if it came evenly from all round.
    """

    def __init__(
        self,
        meshes: Sequence[Instance],
        everything: "LightMap",
        bounced: "LightMap",
        skies: Sequence[Sky],
    ) -> None:
        self._maps, self.skies = (everything, bounced), skies
        starts = np.cumsum([0, *(len(mesh.primitive.triangles) for mesh in meshes)])
        self._starts = dict(zip(meshes, starts, strict=False))

    def reflected(
        self, points: Points, normal: Vector, view: Vector, by: Reflectance
    ) -> dict[str, Vector]:
        """What it adds to the radiance of each layer."""
        triangles = points.triangles + self._starts[points.instance]
        spots = Spots(triangles, points.weights.T, np.zeros(len(points), bool))
        everything, bounced = (one.at(spots) / math.pi for one in self._maps)
        from_sky = (everything - bounced) * self._relief(points.normal, normal)
        layers = {
            "specular": by.specular * bounced,
            "clearcoat": by.clearcoat * bounced,
            "diffuse": by.diffuse * (bounced + from_sky),
            "brdf": by.total * bounced + by.diffuse * by.attenuation * from_sky,
        }
        return {name: np.maximum(v, 0) * (dot(normal, view) > 0) for name, v in layers.items()}

    def _relief(self, smooth: Vector, mapped: Vector) -> Vector | float:
        """By how much a normal map changes the light of an open sky. A light map is too coarse."""
        if not self.skies or np.all(dot(smooth, mapped) > 0.99999):
            return 1.0
        before, after = (sum(sky.irradiance(n) for sky in self.skies) for n in (smooth, mapped))
        return np.minimum(after / np.maximum(before, 1e-20), 2)
