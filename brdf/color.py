"""From radiance to what a screen shows, and how far apart two such colours look."""

import numpy as np

from .algebra import Scalar, Vector, dot, max3

LUMINANCE = (0.2126, 0.7152, 0.0722)

# Linear sRGB to CIE XYZ, each row divided by D65 white.
_TO_WHITE_XYZ = np.array(
    [[0.433950, 0.376210, 0.189840], LUMINANCE, [0.017757, 0.109468, 0.872775]], np.float32
)


def srgb_to_linear(encoded: np.ndarray) -> np.ndarray:
    curve = ((np.maximum(encoded, 0.04045) + 0.055) / 1.055) ** 2.4
    return np.where(encoded <= 0.04045, encoded / 12.92, curve)


def linear_to_srgb(linear: np.ndarray) -> np.ndarray:
    curve = 1.055 * np.maximum(linear, 0.0031308) ** (1 / 2.4) - 0.055
    return np.where(linear <= 0.0031308, linear * 12.92, curve)


def luminance(color: Vector) -> Scalar:
    return dot(color, LUMINANCE)


def tone_map(radiance: Vector) -> Vector:
    """Khronos PBR Neutral: linear radiance to linear display colour."""
    knee, desaturation = 0.76, 0.15
    low = np.minimum(np.minimum(radiance[0], radiance[1]), np.minimum(radiance[2], 0.08))
    color = radiance - (low - 6.25 * low * low)
    peak = np.maximum(max3(color), knee)
    compressed = 1 - (1 - knee) ** 2 / (peak + 1 - 2 * knee)
    unwhitened = compressed / (desaturation * (peak - compressed) + 1)
    return color * (unwhitened / peak) + (compressed - unwhitened)


def cielab(color: Vector) -> Vector:
    """Linear display colour to CIE L*a*b*."""
    xyz = np.einsum("ij,j...->i...", _TO_WHITE_XYZ, color)
    knee = 216 / 24389
    above = np.maximum(xyz, knee)
    cube_root = np.exp(np.log(above) * (1 / 3))  # `np.cbrt` takes four times as long
    x, y, z = cube_root + (xyz - above) * (841 / 108)
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)])


def delta_e(first: Vector, second: Vector) -> Scalar:
    """CIE94 difference of two L*a*b* colours. About 1 is the least that one can see.

    The chroma that weights it is the geometric mean of the two, which makes it symmetric.
    """
    chroma1, chroma2 = (np.sqrt(lab[1] ** 2 + lab[2] ** 2) for lab in (first, second))
    chroma = np.sqrt(chroma1 * chroma2)
    lightness, a, b = first - second
    saturation2 = (chroma1 - chroma2) ** 2
    hue2 = np.maximum(a * a + b * b - saturation2, 0.0)
    return np.sqrt(
        lightness**2 + saturation2 / (1 + 0.045 * chroma) ** 2 + hue2 / (1 + 0.015 * chroma) ** 2
    )
