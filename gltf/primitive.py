"""Triangles with one material in their own space, and the geometry that follows from them."""

import threading
from collections.abc import Mapping
from functools import cached_property
from types import MappingProxyType
from typing import Any

import numpy as np

from ..brdf.algebra import cross, dot, normalize
from .mikktspace import corner_tangents, weld

_COLLINEAR = 2e-7
"""Below this sine, the angle between two edges is float32 rounding."""

_FEW = 100
"""For fewer than one triangle in so many, tangents are worked out locally and not kept."""

_SPREAD_BITS: Any = sum(
    (np.arange(1024, dtype=np.uint32) >> bit & 1) << 3 * bit for bit in range(10)
)
"""Each 10-bit number with two zeros put after every bit."""

_TANGENT_LOCK = threading.Lock()  # one for all, so that a primitive can be pickled


class Primitive:
    """`attributes` go by glTF's names and conventions."""

    address: tuple[int, int] = (0, 0)
    """The index of its mesh in the file, and its own within that mesh."""
    material: int | None = None
    by_variant: Mapping[str, int] = MappingProxyType({})
    """The material that it takes in each variant that changes it, by the variant's name."""

    def __init__(self, attributes: dict[str, np.ndarray]) -> None:
        self._attributes = attributes
        self._tangents: dict[int, np.ndarray] = {}

    @property
    def variants(self) -> tuple[int, ...]:
        """The other materials that it can take."""
        return tuple(sorted(i for i in set(self.by_variant.values()) if i != self.material))

    def has(self, name: str) -> bool:
        return name in self._attributes

    def attribute(self, name: str) -> np.ndarray:
        """(components, vertices) float32."""
        return self._attributes[name]

    def step(self, name: str) -> float:
        """About the step of the grid to which an attribute was rounded, or 0 if it was not."""
        return 0.0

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
    def area(self) -> float:
        return float(np.sqrt(dot(self.area_vectors, self.area_vectors)).sum())

    def uv_area(self, uv_set: int) -> float:
        return float(np.abs(self.uv_areas(uv_set)).sum())

    def uv_areas(self, uv_set: int) -> np.ndarray:
        """Of each triangle, with a sign that tells the mirrored ones from the others."""
        name = f"TEXCOORD_{uv_set}"
        if not self.has(name):
            return np.zeros(len(self.triangles))
        uvs = self.attribute(name).astype(np.float64)
        origin, first, second = (uvs.take(corner, axis=1) for corner in self.triangles.T)
        (a, b), (c, d) = first - origin, second - origin
        return (a * d - b * c) / 2

    @cached_property
    def centre(self) -> np.ndarray:
        """(3,): the centre of gravity of its surface."""
        areas = np.sqrt(dot(self.area_vectors, self.area_vectors))
        positions = self.attribute("POSITION")
        shares = np.bincount(self.triangles.ravel(), areas.repeat(3), positions.shape[1])
        return (positions * shares).sum(axis=1) / shares.sum()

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

    def tangents(self, uv_set: int, chosen: np.ndarray) -> np.ndarray:
        """(4, N, 3) MikkTSpace tangent and handedness at the corners of the `chosen` triangles."""
        with _TANGENT_LOCK:
            if uv_set not in self._tangents:
                if len(chosen) * _FEW < len(self.triangles):
                    around = self._touching(chosen)
                    return self._mikktspace(uv_set, around)[:, np.searchsorted(around, chosen)]
                self._tangents[uv_set] = self._mikktspace(uv_set, slice(None))
        return self._tangents[uv_set].take(chosen, axis=1)

    def _touching(self, chosen: np.ndarray) -> np.ndarray:
        """Those that share a position with the chosen triangles: all that their tangents need."""
        places = self._places
        wanted = np.zeros(len(places), bool)
        wanted[places[self.triangles[chosen]]] = True
        first, second, third = wanted[places][self.triangles].T
        return np.flatnonzero(first | second | third)

    @cached_property
    def _places(self) -> np.ndarray:
        return weld(self.attribute("POSITION"))

    def _mikktspace(self, uv_set: int, some: np.ndarray | slice) -> np.ndarray:
        name = f"TEXCOORD_{uv_set}"
        positions, triangles = self.attribute("POSITION"), self.triangles[some]
        uvs = self.attribute(name) if self.has(name) else np.zeros_like(positions[:2])
        uvs = uvs * np.array([[1], [-1]], np.float32)  # V runs down, the bitangent up
        if self.has("NORMAL") and isinstance(some, slice):
            return corner_tangents(positions, self.attribute("NORMAL"), uvs, triangles)
        corners = triangles.ravel()
        if self.has("NORMAL"):
            normals = self.attribute("NORMAL")[:, corners]
        else:
            normals = normalize(self.area_vectors[:, some]).astype(np.float32).repeat(3, axis=1)
        apart = np.arange(len(corners)).reshape(-1, 3)
        return corner_tangents(positions[:, corners], normals, uvs[:, corners], apart)


class Subset(Primitive):
    """The `chosen` triangles of a primitive. `corners`, (3, 3T), gives them other positions."""

    def __init__(
        self, whole: Primitive, chosen: np.ndarray, corners: np.ndarray | None = None
    ) -> None:
        super().__init__({})
        self._whole, self._is_moved = whole, corners is not None
        self.address, self.material = whole.address, whole.material
        self.by_variant = dict(whole.by_variant)
        self._vertices, first, renumbered = np.unique(
            whole.triangles[chosen].ravel(), return_index=True, return_inverse=True
        )
        self.triangles = renumbered.reshape(-1, 3)
        if corners is not None:
            self._attributes["POSITION"] = corners[:, first].astype(np.float32)

    def has(self, name: str) -> bool:
        return self._whole.has(name)

    def attribute(self, name: str) -> np.ndarray:
        if name not in self._attributes:
            self._attributes[name] = self._whole.attribute(name).take(self._vertices, axis=1)
        return self._attributes[name]

    def step(self, name: str) -> float:
        return 0.0 if name == "POSITION" and self._is_moved else self._whole.step(name)
