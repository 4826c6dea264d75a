"""What the inside of glass does to the light from behind it, as real-time engines draw that."""

from dataclasses import dataclass

import numpy as np

from ...brdf.algebra import Scalar, Vector, dot
from ...brdf.parameters import Parameters
from ...gltf.scene import Instance
from ...gltf.thickness import thickness_of
from ...probe.meaning.volume import medium_of, refracts, transmits
from ...probe.query import Sample
from ..compare.interior import AS_GOOD


@dataclass(frozen=True)
class Interior:
    depth: Scalar = 0.0
    """How far a bent ray runs inside, in the world. A thin wall has none."""
    tint: Vector | float = 1.0
    """The share of the light that is not absorbed on the way."""

    @classmethod
    def in_file(cls, p: Parameters, instance: Instance) -> "Interior":
        if not (np.any(p.transmission) and np.any(p.thickness)):
            return cls()
        depth = p.thickness * thickness_of(instance).scale
        return cls(depth, p.attenuation_color ** (depth / p.attenuation_distance))

    @classmethod
    def in_blender(cls, sample: Sample, held: Parameters) -> "Interior":
        """Where the check accepts the depth of the file's values, `held`, both sides bend alike."""
        if not (glass := list(filter(transmits, sample.closures()))):
            return cls()
        body, medium = thickness_of(sample.points.instance), medium_of(sample.closures(volume=True))
        tint = np.exp(-(medium.absorption + medium.scattering) * body.typical)
        if not any(map(refracts, glass)):
            return cls(0.0, tint)
        least, most = (body.typical * multiple for multiple in AS_GOOD)
        exported, own = held.thickness * body.scale, body.typical * body.is_solid
        is_as_good = (least * body.is_solid <= exported) & (exported <= most)
        return cls(np.where(is_as_good, exported, own), tint)

    def shift(self, normal: Vector, eye: Vector, ior: Scalar) -> Vector:
        """From where a ray enters to where it leaves, by Snell's law. `normal` faces the eye."""
        ratio, cosine = 1 / np.maximum(ior, 1), dot(normal, eye)
        inner = np.sqrt(np.maximum(1 - ratio**2 * (1 - cosine**2), 0))
        return (normal * (ratio * cosine - inner) - eye * ratio) * self.depth
