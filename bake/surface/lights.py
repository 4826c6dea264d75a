"""A scene's camera and punctual lights, as seen from points on a surface."""

from dataclasses import dataclass

import numpy as np

from ...brdf.algebra import Vector, dot, normalize, saturate
from ...errors import BrdfError


@dataclass(frozen=True)
class Beacon:
    """A camera or a light. In Blender and in glTF both look along their own -Z."""

    matrix: np.ndarray
    is_distant: bool
    """An orthographic camera or a sun."""

    @property
    def backwards(self) -> Vector:
        return normalize(self.matrix[:3, 2:3]).astype(np.float32)

    def offset(self, position: Vector) -> Vector:
        return (self.matrix[:3, 3:] - position).astype(np.float32)

    def direction(self, position: Vector) -> Vector:
        """From the points towards it."""
        return self.backwards if self.is_distant else normalize(self.offset(position))


@dataclass(frozen=True)
class Light(Beacon):
    intensity: Vector
    """The irradiance that it gives head-on, at a distance of 1."""
    cone: tuple[float, float] | None = None
    """The cosines at which a spot light is dark and at which it is full."""
    smooth_edge: bool = False
    """The cone fades by smoothstep, as in Cycles, and not by glTF's square."""
    range: float = np.inf

    def irradiance(self, position: Vector) -> Vector:
        """On a surface that faces it."""
        if self.is_distant:
            return self.intensity
        offset = self.offset(position)
        distance2 = np.maximum(dot(offset, offset), 1e-18)  # a light may touch the surface
        falloff = saturate(1 - (distance2 / self.range / self.range) ** 2) / distance2
        if self.cone:
            dark, full = self.cone
            # Cycles stretches the cone with its object. glTF's lights ignore scale.
            axes = self.matrix[:3, :3]
            local = np.linalg.pinv(axes) if self.smooth_edge else normalize(axes).T
            cosine = normalize(np.einsum("ij,jn->in", local.astype(np.float32), offset))[2]
            edge = saturate((cosine - dark) / max(full - dark, 1e-6))
            falloff = falloff * edge * edge * (3 - 2 * edge if self.smooth_edge else 1)
        return self.intensity * falloff


@dataclass(frozen=True)
class Rig:
    camera: Beacon
    lights: list[Light]


def rig(camera: Beacon | None, lights: list[Light]) -> Rig:
    if camera is None:
        raise BrdfError("the scene has no camera: give a light and a view direction instead")
    if not lights:
        raise BrdfError("the scene has no sun, point or spot light")
    return Rig(camera, lights)
