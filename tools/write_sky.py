"""Writes brdf/sky.npz, the sky under which materials are compared: python tools/write_sky.py

The panorama is a dead leaves picture (Lee, Mumford and Huang 2001): discs of all sizes laid over
one another. That has edges at every scale as a real place does, and is no place in particular.
"""

import math
from pathlib import Path

import numpy as np

from gltf_brdf.bake.environment import cube
from gltf_brdf.bake.environment.prefilter import Prefilter
from gltf_brdf.brdf.algebra import Vector, mix, normalize
from gltf_brdf.brdf.sky import FILE, ROUGHNESSES, VIEW

HEIGHT, SIZE = 512, 192
"""Of the panorama, and of the picture of the ball."""

DISCS, SMALLEST, LARGEST = 6000, math.radians(1), math.radians(35)

CONTRAST, MEAN = 1.2, 0.8
"""The standard deviation of the discs' log radiance, and the mean radiance. With these and the
lamps, the panoramas that Blender ships are about as bright and as uneven."""

LAMPS, LAMP_RADIUS, LAMP_SHARE = 6, math.radians(7), 0.45
"""Windows and softboxes, which give this share of the light."""


def panorama() -> np.ndarray:
    """(row, column) radiance."""
    rng, directions = np.random.default_rng(0), cube.panorama_directions(HEIGHT)
    areas = cube.ring_areas(HEIGHT)[:, None] / (8 * math.pi * HEIGHT)

    def disc(centre: np.ndarray, radius: float) -> np.ndarray:
        return np.tensordot(normalize(centre), directions, 1) > math.cos(radius)

    # Radii whose density falls with their cube make a picture that is alike at every scale.
    radii = mix(SMALLEST**-2, LARGEST**-2, rng.random(DISCS)) ** -0.5
    leaves = np.zeros(directions.shape[1:])
    for radius in (*np.full(60, LARGEST), *radii):
        leaves[disc(rng.normal(size=3), radius)] = rng.normal()
    walls = np.exp(CONTRAST * leaves + directions[1])  # brighter above
    lamps = sum(disc(rng.normal((0, 0.6, 0)), LAMP_RADIUS) for _ in range(LAMPS))
    return MEAN * mix(*(part / (part * areas).sum() for part in (walls, lamps)), LAMP_SHARE)


def ball_normals(size: int) -> Vector:
    """(3, size²), row by row, from -1 to 1 in both X and Y. Beyond the rim they lie on it."""
    y, x = np.mgrid[-1 : 1 : size * 1j, -1 : 1 : size * 1j].reshape(2, -1)
    return normalize(np.stack([x, y, np.sqrt(np.maximum(1 - x * x - y * y, 0))]))


def lobe_centres(normals: Vector, roughness: float) -> Vector:
    """A rough lobe leans from the mirror direction to the normal."""
    return normalize(mix(2 * normals[2] * normals - VIEW, normals, roughness**4))


def main() -> None:
    pixels, normals = np.stack([panorama().astype(np.float32)] * 3), ball_normals(SIZE)
    prefilter = Prefilter(pixels, ROUGHNESSES[1])
    skies = [cube.interpolated(pixels, cube.linear), *map(prefilter.sky, ROUGHNESSES[1:])]
    levels = [
        sky(lobe_centres(normals, roughness).astype(np.float32))[0]
        for sky, roughness in zip(skies, ROUGHNESSES, strict=True)
    ]
    table = np.reshape(levels, (-1, SIZE, SIZE)).astype(np.float16)
    np.savez_compressed(Path(__file__).parents[1] / "brdf" / FILE, radiance=table)


if __name__ == "__main__":
    main()
