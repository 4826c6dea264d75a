"""<model-viewer> 4.4.0: where the three.js r183 that it bundles differs from the newest."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from ..brdf.algebra import Scalar, Vector, mix, saturate
from ..brdf.microfacet import Lobe
from ..brdf.sky import split_sum_albedos
from . import three
from .loader import TURNS_FIRST


class ModelViewerShading(three.ThreeShading):
    min_roughness = 0.0525
    entering = 1.0

    @cached_property
    def specular(self) -> Lobe:
        return self.microfacets(np.maximum(self.p.roughness, self.min_roughness), self.fresnel)

    @cached_property
    def diffuse(self) -> Vector:
        """With what scatters more than once between microfacets, which has no peak either."""
        (to_light, light_lost), (to_eye, eye_lost) = (
            self._one_bounce(cosine) for cosine in (self.angles.n_dot_l, self.angles.n_dot_v)
        )
        repeated = light_lost * eye_lost * mix(self.f0, 1.0, 1 / 21)
        scattered = to_light * to_eye * repeated / (1 - repeated + 1e-6)
        return super().diffuse + self.angles.reflects(scattered)

    def _one_bounce(self, cosine: Scalar) -> tuple[Vector, Scalar]:
        """The lobe's albedo, and what a white lobe loses."""
        scale, bias = split_sum_albedos(saturate(cosine), self.p.roughness)
        return self.f0 * scale + self.f90 * bias, 1 - scale - bias


ENGINE = replace(
    three.ENGINE,
    name="model-viewer",
    label="model-viewer",
    version="4.4.0",
    shading=ModelViewerShading,
    loader=(TURNS_FIRST, *three.ENGINE.loader),
    rotates_textures=False,
)
