"""glTF's material under a sky, by the split-sum approximation (Karis 2013).

Directions are in view space, with the eye along +Z. The light that a lobe gathers then depends only
on its normal and roughness, so the sky is stored as pictures of a ball, one for each roughness.
`tools/write_sky.py` makes them.
"""

import math
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from . import sheen
from .albedo import AlbedoTable, interpolate
from .algebra import Scalar, Vector, max3, mix, normalize, saturate, vector
from .clearcoat import COAT_IOR
from .integrals import split_sum_table
from .iridescence import film_fresnel
from .material import dielectric_f0
from .microfacet import f0_of, schlick_fresnel
from .parameters import Parameters

FILE = "sky.npz"
VIEW = vector(0, 0, 1)

ROUGHNESSES = (0.0, 0.07, 0.11, 0.16, 0.22, 0.3, 0.4, 0.5, 0.62, 0.75, 0.88, 1.0)
"""The first is as sharp as the pictures can be. The last lobe is the cosine: it is irradiance."""

_TAPS = 8
"""Along an anisotropic lobe."""

split_sum_albedos = AlbedoTable(
    lambda cosines, steps: split_sum_table(cosines, np.maximum(steps, 0.01))
)


@cache
def _pictures() -> np.ndarray:
    with np.load(Path(__file__).with_name(FILE)) as stored:
        return stored["radiance"].astype(np.float32)


def gathered(normal: Vector, roughness: Scalar = None) -> Scalar:
    """The mean radiance under a GGX lobe about the reflection, or without one under the cosine."""
    pictures = _pictures()
    x, y = (normal[:2] + 1) * ((pictures.shape[-1] - 1) / 2)
    if roughness is None:
        return interpolate(pictures[-1], y, x)
    level = np.interp(roughness**2, np.square(ROUGHNESSES), range(len(ROUGHNESSES)))
    return interpolate(pictures, level.astype(np.float32), y, x)


class SkyShading:
    """What a ray tracer makes of a material. Engines override the terms that they cut short."""

    def __init__(self, parameters: Parameters, edge_tint: Vector = 1.0) -> None:
        """`edge_tint` is that of Blender's metals, which glTF's lack."""
        self.p, self._edge_tint = parameters, edge_tint

    def radiance(self, behind: Vector | None = None) -> Vector:
        """Without emission or alpha. Glass shows the part of the sky that a mirror with the normal
        `behind` would, or nothing."""
        p = self.p
        dielectric, albedo = self._specular(self._dielectric_f0, p.specular)
        light = dielectric + (1 - albedo.max(axis=0)) * self._below(behind)
        if p.metallic.any():
            light = mix(light, self._metal, p.metallic)
        if p.sheen_color.any():
            albedo = p.sheen_color * sheen.albedo(p.normal[2], p.sheen_roughness)
            light = light * (1 - max3(albedo)) + albedo * self._irradiance
        if p.clearcoat.any():
            normal, roughness = p.clearcoat_normal, p.clearcoat_roughness
            coat = split_sum_albedos(normal[2], roughness).sum(axis=0) * gathered(normal, roughness)
            light = mix(light, coat, p.clearcoat * schlick_fresnel(f0_of(COAT_IOR), normal[2]))
        return light * p.occlusion

    def stretched(self) -> Scalar:
        """The light under an anisotropic lobe: a row of round ones, at quantiles of its slopes."""
        p = self.p
        across = p.roughness**2
        spread = np.sqrt(np.maximum(mix(across, 1.0, p.anisotropy**2) ** 2 - across**2, 0))
        blurred = np.hypot(across, spread / _TAPS) ** 0.5  # so that the row has no gaps
        quantiles = ((2 * tap + 1) / _TAPS - 1 for tap in range(_TAPS))
        slopes = (spread * (q / math.sqrt(1 - q * q)) for q in quantiles)
        normals = (normalize(p.normal + p.anisotropy_direction * slope) for slope in slopes)
        return sum(gathered(normal, blurred) for normal in normals) / _TAPS

    def refracted(self, behind: Vector) -> Vector:
        """A solid body is a lens, and shows another part of the sky than lies behind it."""
        return np.where(self.p.thickness > 0, behind[[1, 0, 2]], behind)

    @property
    def _metal(self) -> Vector:
        """The tint acts fully at 82°, where a real metal's reflectance dips (Kutz et al. 2021)."""
        p, light = self.p, self._specular(self.p.base_color, 1.0)[0]
        if np.all(self._edge_tint == 1):
            return light
        cosine, dip = saturate(p.normal[2]), 1 / 7
        share = cosine / dip * ((1 - cosine) / (1 - dip)) ** 6
        lost = schlick_fresnel(p.base_color, dip) * (1 - self._edge_tint) * share
        return light * saturate(1 - lost / np.maximum(schlick_fresnel(p.base_color, cosine), 1e-6))

    def _below(self, behind: Vector | None) -> Vector:
        """What comes back, or through, from under the dielectric's surface."""
        p = self.p
        light = p.base_color * self._irradiance
        if p.diffuse_transmission.any():
            through = p.diffuse_transmission_color * gathered(-p.normal)
            light = mix(light, through, p.diffuse_transmission)
        if p.transmission.any():
            blur = p.roughness * saturate(2 * p.ior - 2)  # with an IOR of 1 there is no surface
            seen = 0 if behind is None else gathered(self.refracted(behind), blur)
            light = mix(light, p.base_color * seen, p.transmission)
        return light

    def _specular(self, f0: Vector, f90: Scalar) -> tuple[Vector, Vector]:
        """The light of the lobe, and its albedo.

        What scatters more than once comes back as diffuse light (Fdez-Agüera 2019).
        """
        p, (scale, bias) = self.p, self._albedos
        single = f0 * scale + f90 * bias
        if p.iridescence.any():
            cosine, below = saturate(p.normal[2]), np.clip(f0, 1e-4, 0.9999)
            film = film_fresnel(below, cosine, p.iridescence_ior, p.iridescence_thickness)
            single = mix(single, film * (scale + bias), p.iridescence)
        lost, mean = 1 - scale - bias, saturate(f0 * (20 / 21) + f90 / 21)
        total = single / (1 - lost * mean)
        return single * (self._lobe - self._irradiance) + total * self._irradiance, total

    @property
    def _dielectric_f0(self) -> Vector:
        """One channel stands for all three of a grey, which is a third of the work."""
        f0 = dielectric_f0(self.p.ior, self.p.specular_color) * self.p.specular
        return f0 if self.p.iridescence.any() or (f0 != f0[0]).any() else f0[:1]

    @cached_property
    def _albedos(self) -> np.ndarray:
        return split_sum_albedos(self.p.normal[2], self.p.roughness)

    @cached_property
    def _lobe(self) -> Scalar:
        p = self.p
        return self.stretched() if p.anisotropy.any() else gathered(p.normal, p.roughness)

    @cached_property
    def _irradiance(self) -> Scalar:
        return gathered(self.p.normal)
