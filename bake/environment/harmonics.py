"""Spherical harmonic transforms of panoramas: an FFT along each row, then a Legendre transform.

Coefficients are a real array whose axes are the order m, l - m for the degree l, and the real and
imaginary parts of each channel. Each transform works on the northern rows alone, since a Legendre
function is even or odd about the equator as l - m is.
"""

import math
from collections.abc import Iterator

import numpy as np

from .cube import ring_angles, ring_areas

_ORDERS_AT_ONCE = 16
_ROWS_AT_ONCE = 32


def analyze(panorama: np.ndarray, degrees: int) -> np.ndarray:
    """The coefficients below that degree, taking each pixel as a point with its solid angle."""
    _, height, width = panorama.shape
    rings = _ring_spectra(panorama, degrees)
    rings *= (ring_areas(height) / width)[:, None]
    half = (height + 1) // 2
    if height % 2:
        rings[:, half - 1] /= 2  # the equator is its own mirror image
    north, south = rings[:, :half], rings[:, ::-1][:, :half]

    coefficients = np.zeros((degrees, degrees, rings.shape[-1]))
    for orders, legendre in _legendre(degrees, ring_angles(height)[:half]):
        block = coefficients[orders, : legendre.shape[1]]
        block[:, 0::2] = legendre[:, 0::2] @ (north[orders] + south[orders])
        block[:, 1::2] = legendre[:, 1::2] @ (north[orders] - south[orders])
    return coefficients


def synthesize(coefficients: np.ndarray, gains: np.ndarray, height: int) -> np.ndarray:
    """A panorama of even height, from the coefficients times a gain for each degree."""
    degrees, half = len(gains), height // 2
    m, k = np.ogrid[:degrees, :degrees]
    weighted = coefficients[:degrees, :degrees] * np.pad(gains, (0, degrees))[m + k, None]

    rings = np.empty((degrees, height, coefficients.shape[-1]))
    for orders, legendre in _legendre(degrees, ring_angles(height)[:half]):
        block = weighted[orders, : legendre.shape[1]]
        even, odd = (legendre[:, i::2].swapaxes(1, 2) @ block[:, i::2] for i in (0, 1))
        rings[orders, :half], rings[orders, : half - 1 : -1] = even + odd, even - odd

    spectra = rings.view(complex).T * _half_pixel_turn(degrees, 2 * height)
    panorama = np.empty((len(spectra), height, 2 * height), np.float32)
    for plane, spectrum in zip(panorama, spectra, strict=True):
        plane[...] = np.fft.irfft(spectrum, 2 * height, norm="forward")
    return panorama


def _ring_spectra(panorama: np.ndarray, orders: int) -> np.ndarray:
    """(m, row, part). The spectrum of a row of points repeats, so m may pass half its width."""
    channels, height, width = panorama.shape
    m = np.arange(orders) % width
    spectra = np.empty((orders, height, channels), complex)
    for top in range(0, height, _ROWS_AT_ONCE):
        rows = slice(top, top + _ROWS_AT_ONCE)
        spectra[:, rows] = np.fft.rfft(panorama[:, rows].astype(float)).T[np.minimum(m, width - m)]
    spectra.imag[m > width // 2] *= -1
    spectra /= _half_pixel_turn(orders, width)[:, None, None]
    return spectra.view(float)


def _half_pixel_turn(orders: int, width: int) -> np.ndarray:
    """The phase between a row's edge and the centre of its first pixel."""
    return np.exp(1j * math.pi / width * np.arange(orders))


def _legendre(degrees: int, angles: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    """A few orders at a time, and their orthonormal Legendre functions as (m, l - m, angle).

    P(l) = a(l) · (cos θ · P(l - 1) - P(l - 2) / a(l - 1)), with a(l)² = (4l² - 1) / (l² - m²).
    """
    cosines, sines = np.cos(angles), np.sin(angles)
    growth = np.r_[1 / (4 * math.pi), 1 + 0.5 / np.arange(1, degrees)]
    sectoral = np.sqrt(np.cumprod(growth))
    buffer = np.empty((degrees, _ORDERS_AT_ONCE, len(angles)))
    for first in range(0, degrees, _ORDERS_AT_ONCE):
        orders = slice(first, first + _ORDERS_AT_ONCE)
        m = np.arange(degrees)[orders, None]
        degree = m + np.arange(1, degrees - first)[:, None, None]
        factors = np.sqrt((4 * degree**2 - 1) / (degree**2 - m**2))

        values = buffer[: degrees - first, : len(m)]
        start = sectoral[m] * sines**m
        values[0] = np.where(start < 1e-280, 0.0, start)  # denormal numbers are slow
        earlier = np.zeros_like(start)
        for last, value, factor in zip(values, values[1:], factors, strict=False):
            np.multiply(last, cosines, out=value)
            value -= earlier
            value *= factor
            np.multiply(last, 1 / factor, out=earlier)
        yield orders, values.swapaxes(0, 1)
