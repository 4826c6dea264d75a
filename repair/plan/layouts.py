"""Where the parts of a material lie in an image."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
import pygltflib

from ...gltf.primitive import Primitive
from ...gltf.scene import Instance
from ...gltf.surface import Points
from ...gltf.textures import Sampler, Transform
from .parts import Part

CLAMPED = Sampler(wrap=(pygltflib.CLAMP_TO_EDGE, pygltflib.CLAMP_TO_EDGE))


@dataclass(frozen=True, eq=False)
class OwnUVs:
    """A UV set that the file has already."""

    tex_coord: int
    transform: Transform = field(default_factory=Transform)
    sampler: Sampler = CLAMPED

    def place(self, part: Part, points: Points) -> Points:
        return points


@dataclass(eq=False)
class NewUVs:
    corners: Mapping[Part, np.ndarray]
    """(T, 3, 2) float32."""
    sampler: Sampler = CLAMPED
    own_tangents: bool = False
    """Its directions need the tangents of these very UVs, in place of any that the file stores."""
    tex_coord: int = 0
    """Of the points that `place` gives. The set in the file is chosen when all is planned."""
    transform: Transform = field(default_factory=Transform)

    def __post_init__(self) -> None:
        self.instance = cache(self._instance)

    def place(self, part: Part, points: Points) -> Points:
        """The same points, on a mesh that has these UVs."""
        return Points(self.instance(part), points.triangles, points.weights)

    def _instance(self, part: Part) -> Instance:
        primitive = part.instance.primitive
        kept = ("POSITION", "NORMAL") if self.own_tangents else ("POSITION", "NORMAL", "TANGENT")
        corners = primitive.triangles.ravel()
        attributes = {n: primitive.attribute(n)[:, corners] for n in kept if primitive.has(n)}
        attributes["TEXCOORD_0"] = np.ascontiguousarray(self.corners[part].reshape(-1, 2).T)
        return replace(part.instance, primitive=Primitive(attributes))


Layout = OwnUVs | NewUVs


def uv_corners(part: Part, tex_coord: int) -> np.ndarray | None:
    """(T, 3, 2), if the part has that set."""
    primitive, name = part.instance.primitive, f"TEXCOORD_{tex_coord}"
    return primitive.attribute(name).T[primitive.triangles] if primitive.has(name) else None


def uv_sets(part: Part) -> range:
    count = 0
    while part.instance.primitive.has(f"TEXCOORD_{count}"):
        count += 1
    return range(count)


def moved(layout: Layout, transform: Transform) -> Layout:
    if isinstance(layout, OwnUVs):
        return replace(layout, transform=transform)
    other = copy(layout)  # which keeps the meshes that have been made for it
    other.transform = transform
    return other
