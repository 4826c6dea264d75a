"""Suns, point lights, spots and area lights, as Cycles and glTF define them.

All shine along their own -Z.
"""

import math
from dataclasses import dataclass

import numpy as np

from ...brdf.algebra import Vector, cross, dot, normalize, saturate, tangent_frame
from .beams import Beams, disc, lattice, sampled_share

_ROUND_SAMPLES, _AREA_SAMPLES = 21, 55
_LEAST_RADIUS = 1e-4
_FAR = np.full((1, 1), np.inf, np.float32)


@dataclass(frozen=True)
class RoundLamp:
    matrix: np.ndarray
    intensity: Vector
    """The irradiance that it gives head-on, at a distance of 1."""
    is_distant: bool = False
    radius: float = 0.0
    """It is a disc that faces each point. A distant one has this radius at a distance of 1."""
    cone: tuple[float, float] | None = None
    """The cosines at which a spot light is dark and at which it is full."""
    smooth_edge: bool = False
    """The cone fades by smoothstep, as in Cycles, and not by glTF's square."""
    range: float = np.inf
    casts_shadows: bool = True

    def sampled(self, position: Vector) -> Beams:
        offset = self._offset(position)
        if self.radius >= _LEAST_RADIUS:
            return self._beams(offset, self._disc(offset).sampled())
        distance2 = np.maximum(dot(offset, offset), 1e-18)[None]  # a light may touch the surface
        direction, none = normalize(offset)[:, None], np.zeros((1, 1), np.float32)
        return self._beams(offset, (direction, 1 / distance2, none, np.sqrt(distance2)))

    def seen(self, position: Vector, direction: Vector, sharpness: np.ndarray) -> Beams | None:
        if self.radius < _LEAST_RADIUS:
            return None
        offset = self._offset(position)
        return self._beams(offset, self._disc(offset).seen(direction, sharpness))

    def _offset(self, position: Vector) -> Vector:
        offset = (
            normalize(self.matrix[:3, 2:3]) if self.is_distant else self.matrix[:3, 3:] - position
        )
        return offset.astype(np.float32)

    def _disc(self, offset: Vector) -> "_Panel":
        right, up = tangent_frame(normalize(offset))
        return _Panel(offset, right * self.radius, up * self.radius, True, _ROUND_SAMPLES)

    def _beams(self, offset: Vector, rays: "_Rays") -> Beams:
        direction, strength, solid_angle, distance = rays
        if self.is_distant:
            strength, distance = strength * (1 + self.radius**2), _FAR
        strength = strength * saturate(1 - (dot(offset, offset) / self.range / self.range) ** 2)
        if self.cone:
            dark, full = self.cone
            # Cycles stretches the cone with its object. glTF's lights ignore scale.
            axes = self.matrix[:3, :3]
            local = np.linalg.pinv(axes) if self.smooth_edge else normalize(axes).T
            cosine = normalize(np.einsum("ij,j...->i...", local.astype(np.float32), direction))[2]
            edge = saturate((cosine - dark) / max(full - dark, 1e-6))
            strength = strength * edge * edge * (3 - 2 * edge if self.smooth_edge else 1)
        return Beams(direction, self.intensity[:, None], strength, solid_angle, distance)


@dataclass(frozen=True)
class AreaLamp:
    matrix: np.ndarray
    """Its X and Y axes reach from the centre to the edge."""
    intensity: Vector
    """The irradiance that it gives head-on at a distance of 1, if it is small and spreads fully."""
    is_round: bool
    spread: float
    casts_shadows: bool = True

    def sampled(self, position: Vector) -> Beams:
        return self._beams(self._panel(position).sampled())

    def seen(self, position: Vector, direction: Vector, sharpness: np.ndarray) -> Beams:
        return self._beams(self._panel(position).seen(direction, sharpness))

    def _panel(self, position: Vector) -> "_Panel":
        right, up = self.matrix[:3, :2].T[..., None].astype(np.float32)
        offset = (self.matrix[:3, 3:] - position).astype(np.float32)
        return _Panel(offset, right, up, self.is_round, _AREA_SAMPLES)

    def _beams(self, rays: "_Rays") -> Beams:
        direction, strength, solid_angle, distance = rays
        cosine = dot(direction, normalize(self.matrix[:3, 2]).astype(np.float32))
        strength = strength * (cosine > 0)
        if (half := max(self.spread / 2, 1e-2)) < math.pi / 2 - 1e-4:  # Cycles' honeycomb grid
            slope = np.sqrt(saturate(1 - cosine * cosine)) / np.maximum(cosine, 1e-6)
            strength *= np.maximum(math.tan(half) - slope, 0) / (math.tan(half) - half)
        return Beams(direction, self.intensity[:, None], strength, solid_angle, distance)


_Rays = tuple[Vector, np.ndarray, np.ndarray, np.ndarray]
"""The direction, strength, solid angle and distance of `Beams`."""


class _Panel:
    """A glowing ellipse or parallelogram of intensity 1, whose centre is at `offset`."""

    def __init__(
        self, offset: Vector, right: Vector, up: Vector, is_round: bool, count: int
    ) -> None:
        self._offset, self._right, self._up = (v[:, None] for v in (offset, right, up))
        self._is_round, self._count = is_round, count
        across = cross(self._right, self._up)
        self._normal, self._span = normalize(across), np.sqrt(dot(across, across))
        self._area = self._span * (math.pi if is_round else 4)

    def sampled(self) -> _Rays:
        if self._is_round:
            x, y = disc(self._count)
        else:
            x, y = np.roll(2 * lattice(self._count) - 1, -(self._count // 2), axis=1)
        offset = self._offset + self._right * x + self._up * y
        direction, distance = normalize(offset), np.sqrt(dot(offset, offset))
        solid_angle = self._solid_angle(direction, distance)
        return direction, solid_angle / self._area, solid_angle, distance

    def seen(self, direction: Vector, sharpness: np.ndarray) -> _Rays:
        with np.errstate(all="ignore"):  # a ray in its plane misses
            distance = dot(self._offset, self._normal) / dot(direction, self._normal)
            place = direction * distance - self._offset
            x, y = (
                dot(place, cross(v, self._normal)) / self._span for v in (self._up, self._right)
            )
            reach = x * x + y * y if self._is_round else np.maximum(np.abs(x), np.abs(y))
            hit = (reach <= 1) & (distance > 0)
        distance = np.where(hit, distance, 1)
        solid_angle = self._solid_angle(direction, distance)
        strength = (1 - sampled_share(sharpness, solid_angle)) * hit / self._area
        return direction, strength, solid_angle, distance

    def _solid_angle(self, direction: Vector, distance: np.ndarray) -> np.ndarray:
        """Of one sample's share. The sum in the divisor bounds it for a point on the panel."""
        share = self._area / self._count
        return share * np.abs(dot(direction, self._normal)) / (distance * distance + share / 64)
