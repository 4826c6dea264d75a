"""The inputs that have the same name in Blender and in glTF, and another meaning."""

import numpy as np

from .algebra import TINY, Scalar, Vector, mix, saturate

_MOST_STRETCH = 0.9
"""Blender's anisotropy a makes the narrow α (1 - 0.9 a) times the wide one."""

# From benchmarks/sheen_fit.py. Where the best roughness is 0 or 1, the table stays just short of
# it, so that it can be read backwards.
SHEEN_ROUGHNESSES = np.linspace(0, 1, 11)
_SHEEN_GAINS = (0.05, 0.32, 0.28, 0.41, 0.56, 0.66, 0.61, 0.76, 0.99, 1.17, 1.31)
_GLTF_SHEEN_ROUGHNESSES = (0, 0.04, 0.1, 0.2, 0.32, 0.49, 0.85, 0.94, 0.96, 0.98, 1)
_SHEEN_SLACKS = (0.16, 0.44, 0.38, 0.52, 0.62, 0.68, 0.82, 0.64, 0.4, 0.54, 0.78)


def anisotropy_to_gltf(roughness: Scalar, anisotropic: Scalar) -> tuple[Scalar, Scalar]:
    """Roughness and strength. Blender keeps the geometric mean of the two α; glTF, the narrow."""
    return stretch_to_gltf(roughness, stretch_of(anisotropic))


def stretch_of(anisotropic: Scalar) -> Scalar:
    """k, for which Blender's two α are r²/k and r²k."""
    return np.sqrt(1 - _MOST_STRETCH * saturate(anisotropic))


def stretch_to_gltf(roughness: Scalar, k: Scalar) -> tuple[Scalar, Scalar]:
    """Roughness and strength of a lobe whose two α are r²/k and r²k."""
    alpha = roughness * roughness
    wide, narrow = np.minimum(alpha / k, 1.0), alpha * k
    return roughness * np.sqrt(k), np.sqrt(saturate((wide - narrow) / np.maximum(1 - narrow, TINY)))


def anisotropy_from_gltf(roughness: Scalar, strength: Scalar) -> tuple[Scalar, Scalar]:
    """Blender's Roughness and Anisotropic. Past ten to one, the narrow α gives way."""
    alpha = roughness * roughness
    wide = mix(alpha, 1.0, strength * strength)
    narrow = np.maximum(alpha, wide * (1 - _MOST_STRETCH))
    stretch = (wide - narrow) / np.maximum(wide, TINY)
    return np.sqrt(np.sqrt(wide * narrow)), stretch / _MOST_STRETCH


def sheen_to_gltf(roughness: Scalar) -> tuple[Scalar, Scalar]:
    """The gain on Blender's sheen colour, and the roughness, with which glTF comes closest."""
    gain, fitted = (
        np.interp(roughness, SHEEN_ROUGHNESSES, column).astype(np.float32)
        for column in (_SHEEN_GAINS, _GLTF_SHEEN_ROUGHNESSES)
    )
    return gain, fitted


def sheen_from_gltf(roughness: Scalar) -> tuple[Scalar, Scalar]:
    """The gain on glTF's sheen colour, and Blender's Sheen Roughness."""
    own = np.interp(roughness, _GLTF_SHEEN_ROUGHNESSES, SHEEN_ROUGHNESSES).astype(np.float32)
    return 1 / sheen_to_gltf(own)[0], own


def sheen_slack(roughness: Scalar) -> Scalar:
    """The share of the way from the fit to the literal values that does no harm."""
    return np.interp(roughness, SHEEN_ROUGHNESSES, _SHEEN_SLACKS).astype(np.float32)


def attenuation_color(absorption_color: Vector) -> Vector:
    """What Volume Absorption lets through over 1 / density: it takes (1 - colour) as a rate."""
    return np.exp(saturate(absorption_color) - 1)
