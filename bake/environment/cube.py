"""Cube maps and equirectangular panoramas, in Khronos' conventions.

Y is up. A cube is (3, face, row, column) with faces +X -X +Y -Y +Z -Z. A panorama is
(3, row, column), with +Y in its first row and u = 0.5 + atan2(z, x) / 2π.
"""

import math
from collections.abc import Callable

import numpy as np

from ...brdf.algebra import Vector

SkyFunction = Callable[[Vector], Vector]
"""The colours seen in some unit directions."""

# For each face, the directions of its columns, of its rows and of its centre.
_FACES = np.array(
    [
        [(0, 0, -1), (0, -1, 0), (1, 0, 0)],
        [(0, 0, 1), (0, -1, 0), (-1, 0, 0)],
        [(1, 0, 0), (0, 0, 1), (0, 1, 0)],
        [(1, 0, 0), (0, 0, -1), (0, -1, 0)],
        [(1, 0, 0), (0, -1, 0), (0, 0, 1)],
        [(-1, 0, 0), (0, -1, 0), (0, 0, -1)],
    ],
    np.float32,
)
_BLOCK_TEXELS = 16384
_BORDER = 2


def render_cube(sky: SkyFunction, size: int, samples: int = 1) -> np.ndarray:
    """`sky` at each texel's centre, or its mean over `samples` × `samples` points of the texel."""
    cube = np.empty((3, 6, size, size), np.float32)
    steps = ((np.arange(size * samples) + 0.5) * (2 / (size * samples)) - 1).astype(np.float32)
    rows = max(_BLOCK_TEXELS // (size * samples * samples), 1)
    for top in range(0, size, rows):
        u, v = np.meshgrid(steps, steps[top * samples : (top + rows) * samples])
        local = (np.stack([u, v, np.ones_like(u)]) / np.sqrt(1 + u * u + v * v)).reshape(3, -1)
        for face, axes in enumerate(_FACES):
            colors = sky(axes.T @ local).reshape(3, -1, samples, size, samples)
            cube[:, face, top : top + rows] = colors.sum(axis=2).mean(axis=-1) / samples
    return cube


def mirrored(cube: np.ndarray) -> np.ndarray:
    """With X the other way, as left-handed engines look a cube up."""
    return cube[:, [1, 0, 2, 3, 4, 5], :, ::-1]


def ring_angles(height: int) -> np.ndarray:
    """The angle from +Y of each row of a panorama."""
    return (np.arange(height) + 0.5) * (math.pi / height)


def ring_areas(height: int) -> np.ndarray:
    """The solid angle of each whole row."""
    return 4 * math.pi * math.sin(math.pi / (2 * height)) * np.sin(ring_angles(height))


def pixel_directions(rows: np.ndarray, columns: np.ndarray, height: int, width: int) -> Vector:
    polar, azimuth = ring_angles(height)[rows], ((columns + 0.5) / width - 0.5) * (2 * math.pi)
    radius = np.sin(polar)
    return np.stack([radius * np.cos(azimuth), np.cos(polar), radius * np.sin(azimuth)])


def panorama_directions(height: int) -> Vector:
    """(3, row, column)"""
    rows, columns = np.mgrid[:height, : 2 * height]
    return pixel_directions(rows, columns, height, 2 * height)


def linear(t: np.ndarray) -> dict[int, np.ndarray]:
    return {0: 1 - t, 1: t}


def cubic(t: np.ndarray) -> dict[int, np.ndarray]:
    """Lagrange's weights for the four pixels around `t`, by their offset."""
    inner, outer = t * (t - 1) / 6, (t + 1) * (t - 2) / 2
    return {-1: inner * (2 - t), 0: outer * (t - 1), 1: outer * -t, 2: inner * (t + 1)}


def interpolated(
    panorama: np.ndarray, taps: Callable[[np.ndarray], dict[int, np.ndarray]]
) -> SkyFunction:
    """The panorama as a function of direction, continuous over the seam and the poles."""
    channels, height, width = panorama.shape
    padded = np.pad(panorama, ((0, 0), (_BORDER, _BORDER), (0, 0)), "symmetric")
    for beyond_pole in (padded[:, :_BORDER], padded[:, -_BORDER:]):
        beyond_pole[...] = np.roll(beyond_pole, width // 2, axis=-1)
    pixels = np.pad(padded, ((0, 0), (0, 0), (_BORDER, _BORDER)), "wrap").reshape(channels, -1)
    stride = width + 2 * _BORDER

    def sky(directions: Vector) -> Vector:
        x, y, z = directions
        column = np.arctan2(z, x) * (width / (2 * math.pi)) + (width / 2 - 0.5 + _BORDER)
        row = np.arctan2(np.sqrt(x * x + z * z), y) * (height / math.pi) + (_BORDER - 0.5)
        left, top = np.floor(column), np.floor(row)
        corner = top.astype(np.intp) * stride + left.astype(np.intp)
        across = taps(column - left)
        colors = np.zeros((channels, len(corner)), np.float32)
        for down, row_weight in taps(row - top).items():
            for right, weight in across.items():
                colors += pixels.take(corner + (down * stride + right), 1) * (weight * row_weight)
        return colors

    return sky
