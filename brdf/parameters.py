"""A glTF material's values at a set of surface points."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from .algebra import Scalar, Vector, pick, vector


def _scalar(value: float) -> Any:
    return field(default_factory=lambda: np.array([value], np.float32))


def _vector(x: float, y: float, z: float) -> Any:
    return field(default_factory=lambda: vector(x, y, z))


@dataclass(frozen=True)
class Parameters:
    """Factor times texel for every parameter, linear, with glTF's defaults.

    Scalars have shape (N,) and vectors (3, N), where N is 1 for a value that does not vary.
    Directions are unit vectors in the same frame as the light and the eye.
    """

    base_color: Vector = _vector(1, 1, 1)
    alpha: Scalar = _scalar(1)
    """Coverage, after the alpha mode has been applied."""
    metallic: Scalar = _scalar(1)
    roughness: Scalar = _scalar(1)
    normal: Vector = _vector(0, 0, 1)
    occlusion: Scalar = _scalar(1)
    emissive_color: Vector = _vector(0, 0, 0)
    emissive_strength: Scalar = _scalar(1)
    ior: Scalar = _scalar(1.5)
    specular: Scalar = _scalar(1)
    specular_color: Vector = _vector(1, 1, 1)
    clearcoat: Scalar = _scalar(0)
    clearcoat_roughness: Scalar = _scalar(0)
    clearcoat_normal: Vector = _vector(0, 0, 1)
    sheen_color: Vector = _vector(0, 0, 0)
    sheen_roughness: Scalar = _scalar(0)
    anisotropy: Scalar = _scalar(0)
    anisotropy_direction: Vector = _vector(1, 0, 0)
    """The direction along which highlights stretch, with the rotation applied."""
    iridescence: Scalar = _scalar(0)
    iridescence_ior: Scalar = _scalar(1.3)
    iridescence_thickness: Scalar = _scalar(400)
    """In nanometres."""
    transmission: Scalar = _scalar(0)
    diffuse_transmission: Scalar = _scalar(0)
    diffuse_transmission_color: Vector = _vector(1, 1, 1)
    thickness: Scalar = _scalar(0)
    attenuation_distance: Scalar = _scalar(np.inf)
    attenuation_color: Vector = _vector(1, 1, 1)
    unlit: bool = False

    @classmethod
    def of(cls, *, unlit: bool = False, **values: Any) -> "Parameters":
        """Constant parameters from plain numbers and triples."""
        arrays = {name: np.array(value, np.float32)[..., None] for name, value in values.items()}
        return cls(unlit=unlit, **arrays)

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: getattr(self, name) for name in _ARRAYS}

    def map(self, function: Callable[[np.ndarray], np.ndarray]) -> "Parameters":
        """Changes every array. A coat that shares the base's normal goes on sharing it."""
        changed: dict[str, Any] = {name: function(value) for name, value in self.arrays().items()}
        if self.clearcoat_normal is self.normal:
            changed["clearcoat_normal"] = changed["normal"]
        return Parameters(**changed, unlit=self.unlit)

    def take(self, points: np.ndarray | slice) -> "Parameters":
        return self.map(lambda value: take(value, points))


_ARRAYS = [f.name for f in fields(Parameters) if f.name != "unlit"]

DIRECTIONS = ("normal", "clearcoat_normal", "anisotropy_direction")
"""The fields that turn with the surface."""


def take(value: np.ndarray, points: np.ndarray | slice) -> np.ndarray:
    """A scalar or vector at some of its points. A constant stays a constant."""
    return value if value.shape[-1] == 1 else pick(value, points)


def in_a_row(materials: Sequence[Parameters], count: int) -> Parameters:
    """One material after another, each at `count` points. A constant that they share stays one."""

    def joined(name: str) -> np.ndarray:
        first, *others = values = [getattr(p, name) for p in materials]
        if first.shape[-1] == 1 and all(other is first for other in others):
            return first
        row = np.empty((*first.shape[:-1], len(values), count), np.result_type(*values))
        for place, value in enumerate(values):
            row[..., place, :] = value
        return row.reshape(*first.shape[:-1], -1)

    arrays: dict[str, Any] = {name: joined(name) for name in _ARRAYS}
    return Parameters(**arrays, unlit=materials[0].unlit)


def typical_point(parameters: Parameters) -> int:
    """The point whose values are nearest to the medians, to stand for a textured material."""
    distance = np.zeros(1)
    for name, values in parameters.arrays().items():
        if name not in DIRECTIONS and values.shape[-1] > 1:
            offsets = np.abs(values - np.median(values, axis=-1, keepdims=True))
            distance = distance + np.atleast_2d(offsets).sum(axis=0) / max(values.max(), 1)
    return int(distance.argmin())
