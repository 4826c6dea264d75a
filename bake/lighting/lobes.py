"""The shapes of glTF's lobes without their Fresnel terms, for many beams at once."""

from functools import cached_property

import numpy as np

from ...brdf.algebra import TINY, Scalar, Vector, cross, dot, mix, normalize, tangent_frame
from ...brdf.anisotropy import anisotropic_terms
from ...brdf.microfacet import Angles, alpha_of, ggx_distribution, sine_squared, smith_visibility
from .beams import disc

_SAMPLES, _SHARP_SAMPLES = 55, 144
_SHARP_ALPHA = 0.1
"""A narrower lobe gets most of its light by its own directions, and so needs more of them."""
_MIRROR_ALPHA = 0.002
"""Below this a lobe is narrower than a pixel of the sky, and one sample will do."""


def cosines(direction: Vector, axis: Vector) -> np.ndarray:
    """(K, N), for (3, K, N) directions and (3, N) axes."""
    return direction[..., 0].T @ axis if direction.shape[2] == 1 else dot(direction, axis)


def angles_of(normal: Vector, light: Vector, view: Vector) -> Angles:
    """A lone beam's highlight may be very sharp. Those of many never count at their peak."""
    if light.shape[1] == 1:
        return Angles.between(normal[:, None], light, view[:, None])
    n_dot_l, n_dot_v = cosines(light, normal), dot(normal, view)
    v_dot_h = np.sqrt(np.maximum(cosines(light, view / 2) + 0.5, 1e-8))
    n_dot_h = (n_dot_l + n_dot_v) / (2 * v_dot_h)
    return Angles(n_dot_l, n_dot_v, n_dot_h, v_dot_h, None)


class GgxLobe:
    """At an angle θ from its peak, GGX varies over a solid angle of about (α² + θ²) · N·V.

    Its sharpness is one over the square of that, which comes to D / (α · N·V)².
    """

    def __init__(
        self, normal: Vector, view: Vector, roughness: Scalar, strength: Scalar, along: Vector
    ) -> None:
        """`strength` and `along` are the anisotropy's."""
        self.normal, self._view, self._roughness, self._strength = normal, view, roughness, strength
        self._alpha, self._is_round = alpha_of(roughness), not np.any(strength)
        self._along = tangent_frame(normal)[0] if self._is_round else along
        self._axes = self._along, normalize(cross(normal, self._along)), normal
        self._stretch = mix(self._alpha, 1.0, strength * strength), self._alpha, 1.0

        x, y, z = self._stretched(view)
        z = np.maximum(z, 1e-6)
        length = np.sqrt(x * x + y * y + z * z)
        self._round_view = np.stack([x, y, z]) / length
        # Calibrated against direct integrals over the panoramas that come with Blender.
        trust = 3.9 * np.sqrt(self._alpha)
        self._sharpness = trust / (self._stretch[0] * self._alpha * np.maximum(z, 0.03) ** 2)

    def at(self, light: Vector, angles: Angles) -> tuple[np.ndarray, np.ndarray]:
        """D·V·N·L for light above the horizon, and the lobe's sharpness there."""
        if self._is_round:
            sin2_h = sine_squared(angles.n_dot_h) if angles.sin2_h is None else angles.sin2_h
            distribution = ggx_distribution(angles.n_dot_h, self._alpha, sin2_h)
            visibility = smith_visibility(angles.n_dot_l, angles.n_dot_v, self._alpha)
        else:
            normal, along, view = (v[:, None] for v in (self.normal, self._along, self._view))
            distribution, visibility = anisotropic_terms(
                normal, along, light, view, self._roughness, self._strength
            )
        return distribution * visibility * np.maximum(
            angles.n_dot_l, 0
        ), distribution * self._sharpness

    @cached_property
    def drawn(self) -> tuple[Vector, np.ndarray, np.ndarray, np.ndarray]:
        """Light directions, each one's share of ∫ D·V·N·L, the sharpness there, and V·H.

        They mirror the eye in microfacets that it can see (Dupuy and Benyoub 2023).
        """
        count = _SHARP_SAMPLES if self._alpha.min() < _SHARP_ALPHA else _SAMPLES
        count = count if self._stretch[0].max() > _MIRROR_ALPHA else 1
        x, y = disc(count)
        drop = (x * x + y * y) * (1 + self._round_view[2])
        radius = np.sqrt(np.maximum(2 - drop, 0) * (1 + self._round_view[2]))
        facet = normalize(np.stack([x * radius, y * radius, 1 - drop]) + self._round_view[:, None])
        facet = [part * stretch for part, stretch in zip(facet, self._stretch, strict=True)]
        length2 = dot(facet, facet)
        half = sum(axis[:, None] * part for axis, part in zip(self._axes, facet, strict=True))
        half /= np.sqrt(length2)
        v_dot_h = dot(half, self._view)
        light = half * (2 * v_dot_h) - self._view[:, None]

        distribution = length2 * length2 / (np.pi * self._stretch[0] * self._stretch[1])
        stretched = self._stretched(light)
        n_dot_l, cosine = np.maximum(stretched[2], 0), self._round_view[2]
        masking = n_dot_l + cosine * np.sqrt(dot(stretched, stretched))
        share = n_dot_l * (1 + cosine) / (count * np.maximum(masking, TINY))  # G2 / G1
        return light, share, distribution * self._sharpness, v_dot_h

    def _stretched(self, v: Vector) -> list[np.ndarray]:
        """In the space where the lobe has roughness 1."""
        return [dot(v, axis) * by for axis, by in zip(self._axes, self._stretch, strict=True)]
