"""Equirectangular panoramas: reading and resizing them, and one of a photographer's studio."""

from pathlib import Path

import numpy as np
import OpenImageIO as oiio

from ...brdf.algebra import cross, dot, normalize, saturate, vector
from ...errors import BrdfError
from ..options import STUDIO, WORLD
from . import cube

MAX_WIDTH = 16384

_MAX_RADIANCE = 1e24
"""More could overflow float32 at the peak of a sharp lobe."""

_SOFTBOXES = (
    # Towards it in glTF's axes, half its width and height at a distance of 1, and its radiance.
    ((-0.6, 0.65, 0.7), 0.26, 0.20, (9.0, 8.7, 8.2)),
    ((0.9, 0.2, 0.45), 0.13, 0.36, (2.6, 2.8, 3.1)),
    ((0.35, 0.6, -0.8), 0.42, 0.10, (6.0, 6.0, 6.0)),
)


def panorama_named(environment: str, height: int) -> np.ndarray:
    """That of an `environment` option, other than a world. Only the studio takes the height."""
    if environment == WORLD:
        raise BrdfError("only a .blend file has a world: give a panorama as the environment")
    return studio(height) if environment == STUDIO else read_panorama(Path(environment))


def read_panorama(path: Path) -> np.ndarray:
    """Its RGB, with negative values, which lossy compression leaves, raised to 0."""
    image = oiio.ImageBuf(str(path))
    spec = image.spec()
    if image.has_error:
        raise BrdfError(f"{path}: not a readable image: {_first_error(image)}")
    size = f"{spec.width} x {spec.height}"
    if abs(spec.width - 2 * spec.height) > 1:
        raise BrdfError(f"{path}: a panorama is twice as wide as it is high, and this is {size}")
    if spec.width > MAX_WIDTH:
        raise BrdfError(f"{path}: a panorama may be {MAX_WIDTH} pixels wide, and this is {size}")
    if not image.read(force=True, convert=oiio.FLOAT):
        raise BrdfError(f"{path}: the image is damaged: {_first_error(image)}")
    pixels = np.moveaxis(image.get_pixels(oiio.FLOAT), -1, 0)
    image.clear()
    panorama = pixels[[0, 1, 2] if len(pixels) >= 3 else [0, 0, 0]]
    if not -_MAX_RADIANCE < panorama.min() <= panorama.max() < _MAX_RADIANCE:
        rows, columns = np.nonzero(~(np.abs(panorama) < _MAX_RADIANCE).all(axis=0))
        raise BrdfError(
            f"{path}: NaN, infinite or absurd values in {len(rows)} of its pixels, "
            f"the first in column {columns[0]} of row {rows[0]}"
        )
    return np.maximum(panorama, 0, order="C")


def _first_error(image: oiio.ImageBuf) -> str:
    return image.geterror().strip().partition("\n")[0]


def resized(panorama: np.ndarray, height: int) -> np.ndarray:
    """Enlarged as Blender's linear filter shows it, or reduced with all its light kept."""
    if panorama.shape[1:] == (height, 2 * height):
        return panorama
    if panorama.shape[1] < height:
        directions = cube.panorama_directions(height)
        colors = cube.interpolated(panorama, cube.linear)(directions.reshape(3, -1).astype("f4"))
        return colors.reshape(3, height, -1)
    image = oiio.ImageBuf(np.dstack(list(panorama)))
    area = oiio.ROI(0, 2 * height, 0, height, 0, 1, 0, 3)
    reduced = oiio.ImageBufAlgo.resize(image, "triangle", roi=area).get_pixels()
    return np.ascontiguousarray(np.moveaxis(reduced, -1, 0))


def studio(height: int) -> np.ndarray:
    """A key, a fill and a rim light in a grey room. White paper is about white under the key."""
    direction = cube.panorama_directions(height)
    direction = direction.reshape(3, -1).astype(np.float32)
    up = direction[1]
    room = 0.16 + 0.14 * saturate(0.5 + 8 * up) + 0.2 * saturate(up)
    colors = np.stack([room] * 3)
    for towards, width, tall, radiance in _SOFTBOXES:
        axis = normalize(vector(*towards))
        right = normalize(cross(vector(0, 1, 0), axis))
        depth = np.maximum(dot(direction, axis), 1e-6)
        x, y = (np.abs(dot(direction, side)) / depth for side in (right, cross(axis, right)))
        colors += vector(*radiance) * saturate(0.5 + 25 * np.minimum(width - x, tall - y))
    return colors.reshape(3, height, -1)
