"""The few operations that the formulas need beyond arithmetic and numpy's ufuncs.

The formulas are generic over their number type. Arrays give numbers; a type that implements the
operators and `__array_ufunc__`, and registers itself with `dot` and `max3`, gives anything else,
such as shader nodes.
"""

import math
from functools import singledispatch
from typing import Any, TypeAlias

import numpy as np

Scalar: TypeAlias = Any
"""One number for each point, or one for all."""

Vector: TypeAlias = Any
"""A direction or a colour, with its three components along the first axis."""

TINY = 1e-18
"""A floor for divisors whose square is still a normal float32."""

GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


def vector(x: float, y: float, z: float) -> Vector:
    """The same vector at every point."""
    return np.array([[x], [y], [z]], np.float32)


@singledispatch
def dot(a: Vector, b: Vector) -> Scalar:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@singledispatch
def max3(color: Vector) -> Scalar:
    return np.maximum(np.maximum(color[0], color[1]), color[2])


def cross(a: Vector, b: Vector) -> Vector:
    return np.stack([a[i] * b[j] - a[j] * b[i] for i, j in ((1, 2), (2, 0), (0, 1))])


def normalize(v: Vector) -> Vector:
    """The unit vector along `v`. Zero stays zero."""
    return v * (1 / np.sqrt(np.maximum(dot(v, v), TINY * TINY)))


def mix(a: Any, b: Any, t: Any) -> Any:
    return a + (b - a) * t


def saturate(x: Any) -> Any:
    return np.minimum(np.maximum(x, 0.0), 1.0)


def pick(values: np.ndarray, points: np.ndarray | slice) -> np.ndarray:
    """`values[..., points]`, which would interleave the components and slow all work on them."""
    if isinstance(points, np.ndarray) and points.dtype != bool:
        return values.take(points, axis=-1)
    return values[..., points]


def tangent_frame(normal: Vector) -> tuple[Vector, Vector]:
    """Two unit vectors that make a right-handed frame with `normal` (Duff et al. 2017)."""
    x, y, z = normal
    sign = np.copysign(np.ones_like(z), z)
    a = -1 / (sign + z)
    b = x * y * a
    return np.stack([1 + sign * x * x * a, sign * b, -sign * x]), np.stack(
        [b, sign + y * y * a, -y]
    )


def leaning(normal: Vector, sine: Scalar, steps: np.ndarray) -> Vector:
    """Unit vectors at the angle with that `sine` from `normal`, turned round it by so many golden
    angles, which never repeat a direction."""
    (x, y), azimuth = tangent_frame(normal), steps * GOLDEN_ANGLE
    return normal * np.sqrt(1 - sine**2) + (x * np.cos(azimuth) + y * np.sin(azimuth)) * sine
