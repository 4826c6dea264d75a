"""KHR_materials_iridescence: the Fresnel term of a thin film (Belcour and Barla 2017)."""

import math
from collections.abc import Callable

import numpy as np

from .algebra import Scalar, Vector
from .microfacet import f0_of, schlick_fresnel

# The eye's X, Y and Z responses in Fourier space, as Gaussians: (channel, height, mean, variance).
_RESPONSES = (
    (0, 5.4856e-13, 1.6810e6, 4.3278e9),
    (0, 9.7470e-14, 2.2399e6, 4.5282e9),
    (1, 4.4201e-13, 1.7953e6, 9.3046e9),
    (2, 5.2481e-13, 2.2084e6, 6.6121e9),
)
_XYZ_TO_RGB = (
    (3.2404542, -1.5371385, -0.4985314),
    (-0.9692660, 1.8760108, 0.0415560),
    (0.0556434, -0.2040259, 1.0572252),
)


def _sensitivity(path_nm: Scalar, shift: Vector) -> Vector:
    """The colour of interference between two waves whose paths differ by `path_nm`."""
    phase = 2 * math.pi * 1e-9 * path_nm
    xyz: list[Scalar] = [0.0, 0.0, 0.0]
    for channel, height, mean, variance in _RESPONSES:
        scale = height * math.sqrt(2 * math.pi * variance) / 1.0685e-7
        xyz[channel] += scale * np.cos(mean * phase + shift[channel]) * np.exp(-variance * phase**2)
    return np.stack([x * xyz[0] + y * xyz[1] + z * xyz[2] for x, y, z in _XYZ_TO_RGB])


def film_fresnel(
    f0: Vector,
    cosine: Scalar,
    ior: Scalar,
    thickness_nm: Scalar,
    outside: Scalar = 1.0,
    fresnel: Callable[[Vector, Scalar], Vector] = schlick_fresnel,
) -> Vector:
    """Reflectance of a film over a base of reflectance `f0`, which must be below 1.

    `outside` is the IOR above the film, and `fresnel` the curve at each of its faces.
    """
    cos2_inside = 1 - (1 - cosine * cosine) * (outside / ior) ** 2
    cos_inside = np.sqrt(np.maximum(cos2_inside, 0.0))
    root = np.sqrt(f0)
    base_ior = (1 + root) / (1 - root)

    top = fresnel(f0_of(ior, outside), cosine)
    bottom = fresnel(f0_of(base_ior, ior), cos_inside)
    through = 1 - top
    round_trip = np.clip(top * bottom, 1e-5, 0.9999)
    returned = through * through * bottom / (1 - round_trip)

    path = 2 * ior * thickness_nm * cos_inside
    shift = math.pi * ((ior >= outside) + (base_ior < ior).astype(bottom.dtype))
    film = top + returned
    for m in (1, 2):
        amplitude = (returned - through) * round_trip ** (m / 2)
        film = film + 2 * amplitude * _sensitivity(m * path, m * shift)
    return np.where(cos2_inside < 0, 1.0, np.maximum(film, 0.0))
