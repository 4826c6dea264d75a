"""Triangles with one material in their own space, and the geometry that follows from them."""

from functools import cached_property
from typing import Any

import numpy as np

from ..brdf.algebra import cross, dot, normalize
from .mikktspace import corner_tangents

_COLLINEAR = 2e-7
"""Below this sine, the angle between two edges is float32 rounding."""

_SPREAD_BITS: Any = sum(
    (np.arange(1024, dtype=np.uint32) >> bit & 1) << 3 * bit for bit in range(10)
)
"""Each 10-bit number with two zeros put after every bit."""


class Primitive:
    """`attributes` go by glTF's names and conventions."""

    material: int | None = None
    variants: tuple[int, ...] = ()
    """The other materials that it can take."""

    def __init__(self, attributes: dict[str, np.ndarray]) -> None:
        self._attributes = attributes
        self._tangents: dict[int, np.ndarray] = {}

    def has(self, name: str) -> bool:
        return name in self._attributes

    def attribute(self, name: str) -> np.ndarray:
        """(components, vertices) float32."""
        return self._attributes[name]

    @cached_property
    def triangles(self) -> np.ndarray:
        """(T, 3) vertex indices. Without a file to say otherwise, three vertices in a row."""
        return np.arange(self.attribute("POSITION").shape[1]).reshape(-1, 3)

    @cached_property
    def area_vectors(self) -> np.ndarray:
        """(3, T) float64: each triangle's normal times its area, and zero if it is degenerate."""
        if not len(self.triangles):
            return np.empty((3, 0))
        positions = self.attribute("POSITION").astype(np.float64)
        origin, first, second = (positions.take(corner, axis=1) for corner in self.triangles.T)
        first -= origin
        second -= origin
        doubled = cross(first, second)
        sound = dot(doubled, doubled) > _COLLINEAR**2 * dot(first, first) * dot(second, second)
        return doubled * (0.5 * sound)

    @cached_property
    def bounds(self) -> np.ndarray:
        """(2, 3): the least and the greatest coordinates."""
        if not self.has("POSITION") or not self.attribute("POSITION").size:
            return np.zeros((2, 3))
        positions = self.attribute("POSITION")
        return np.array([positions.min(axis=1), positions.max(axis=1)], np.float64)

    @cached_property
    def spatial_order(self) -> np.ndarray:
        """The triangles along a Morton curve, on which neighbours in space tend to be close."""
        low, high = self.bounds
        scale = 1023 / max((high - low).max(), 1e-30)
        cells = ((self.attribute("POSITION") - low[:, None]) * scale).astype(np.int16)
        centres = sum(cells.take(corner, axis=1) for corner in self.triangles.T) // 3
        x, y, z = _SPREAD_BITS.take(centres)
        return np.argsort(x | y << 1 | z << 2, kind="stable")

    def tangents(self, uv_set: int) -> np.ndarray:
        """(4, T, 3) MikkTSpace tangent and handedness at each corner, for want of TANGENT."""
        if uv_set not in self._tangents:
            name = f"TEXCOORD_{uv_set}"
            positions, triangles = self.attribute("POSITION"), self.triangles
            uvs = self.attribute(name) if self.has(name) else np.zeros_like(positions[:2])
            uvs = uvs * np.array([[1], [-1]], np.float32)  # V runs down, the bitangent up
            if self.has("NORMAL"):
                normals = self.attribute("NORMAL")
            else:
                normals = normalize(self.area_vectors).astype(np.float32).repeat(3, axis=1)
                positions, uvs = positions[:, triangles.ravel()], uvs[:, triangles.ravel()]
                triangles = np.arange(triangles.size).reshape(-1, 3)
            self._tangents[uv_set] = corner_tangents(positions, normals, uvs, triangles)
        return self._tangents[uv_set]
