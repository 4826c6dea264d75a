"""The light of a whole scene that Cycles has baked, at the points of a surface bake."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ...brdf.algebra import Vector
from ...gltf.scene import Instance
from ...gltf.surface import Points
from ..lightmap.surface import Spots
from .sky import Sky

if TYPE_CHECKING:
    from ..lightmap.painter import LightMap


class Ambient:
    """Two light maps of the `meshes`: `everything` but the lamps' own light, and what `bounced`.

    They stand in for the shadow rays of the `skies`, which would be many and would draw facets.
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

    def at(self, points: Points) -> tuple[Vector, Vector]:
        """The share of the skies' light that arrives, and the mean radiance of all the rest."""
        triangles = points.triangles + self._starts[points.instance]
        spots = Spots(triangles, points.weights.T, np.zeros(len(points), bool))
        everything, bounced = (one.at(spots) for one in self._maps)
        bounced = np.minimum(bounced, everything)
        unshadowed = sum(sky.irradiance(points.normal) for sky in self.skies)
        share = np.minimum((everything - bounced) / np.maximum(unshadowed, 1e-20), 1)
        return share, (everything - share * unshadowed) / math.pi
