"""What an object's modifiers change, as plain data."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...brdf.algebra import dot, normalize
from ...gltf.scene import Instance


@dataclass(frozen=True)
class Outline:
    """Enough of a mesh to tell whether a file holds it with or without its modifiers."""

    triangles: int
    area: float
    roundness: float
    """How far its normals lean from their faces, on average."""

    @classmethod
    def of(cls, parts: Sequence[Instance]) -> "Outline":
        triangles, area, leaning = 0, 0.0, 0.0
        for part in parts:
            primitive, areas = part.primitive, part.areas()
            triangles, area = triangles + len(areas), area + float(areas.sum())
            if len(areas) and primitive.has("NORMAL"):
                faces, normals = normalize(primitive.area_vectors), primitive.attribute("NORMAL")
                for corner in primitive.triangles.T:
                    leaning += float(np.sum((1 - dot(faces, normals[:, corner])) * areas)) / 3
        return cls(triangles, area, leaning / area if area else 0.0)

    def distance(self, other: "Outline") -> float:
        counts = math.log((self.triangles + 1) / (other.triangles + 1))
        areas = (self.area - other.area) / max(self.area, other.area, 1e-30)
        return abs(counts) + abs(areas) + abs(self.roundness - other.roundness)


@dataclass(frozen=True)
class ModifierEffect:
    """Materials go by `name_full`, and None stands for faces that have none."""

    bare: Outline
    modified: Outline
    moved: float
    """The share of the surface that is added, taken away or moved."""
    reshaped: float
    """The share on which that is plain to see."""
    materials: frozenset[tuple[str | None, str | None]]
    """Each material of the bare mesh that gives way somewhere, with the one that is shown there."""
    attributes: frozenset[str]
    """The attributes and UV maps that are added or changed."""
    smoothed: frozenset[str | None]
    """The materials of the bare mesh whose normals change."""
