"""From a panorama to the two cube maps of image-based lighting."""

import math
from pathlib import Path

import numpy as np
import OpenImageIO as oiio

from ...errors import BrdfError
from ...imaging.images import write_image
from ...progress import Progress
from ..ktx2 import write_ktx2
from . import cube
from .prefilter import Prefilter

MAX_WIDTH = 16384
LAMBERTIAN_SIZE = 64

_MAX_RADIANCE = 1e24
"""More could overflow float32 at the peak of a sharp lobe."""
_FACES = "+X -X +Y -Y +Z -Z, with Y up and the first row at the top"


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


def roughnesses(levels: int) -> list[float]:
    return [level / max(levels - 1, 1) for level in range(levels)]


def prefiltered(
    panorama: np.ndarray, size: int, levels: int, progress: Progress
) -> tuple[list[np.ndarray], np.ndarray]:
    """The GGX cube of each level, and the Lambertian cube."""
    progress(0.0, "Resampling the panorama")
    samples = math.ceil(panorama.shape[2] / (4 * size))  # so that no pixel falls between texels
    ggx = [cube.render_cube(cube.interpolated(panorama, cube.linear), size, samples)]

    progress(0.15, "Analysing the panorama")
    blurs = roughnesses(levels)[1:]
    prefilter = Prefilter(panorama, min(blurs, default=1.0))
    for level, roughness in enumerate(blurs, 1):
        progress(1 - 0.6 / level, f"Blurring level {level} of {len(blurs)}")
        ggx.append(prefilter.cube(roughness, size >> level))
    # At roughness 1, D is a constant and the lobe is Lambert's cosine.
    return ggx, prefilter.cube(1.0, min(size, LAMBERTIAN_SIZE))


def write_cubes(paths: list[Path], ggx: list[np.ndarray], lambertian: np.ndarray) -> None:
    """Writes the Lambertian cube to the last path, and the levels to one KTX2 or an EXR each."""
    values = [f"{roughness:.6g}" for roughness in roughnesses(len(ggx))]
    specular = {"holds": "linear radiance, blurred by glTF's GGX lobe with N = V", "faces": _FACES}
    diffuse = {"holds": "linear irradiance / pi, to multiply by a diffuse colour", "faces": _FACES}
    if paths[0].suffix.lower() == ".ktx2":
        write_ktx2(paths[0], ggx, specular | {"roughness": " ".join(values)})
        write_ktx2(paths[1], [lambertian], diffuse)
        return
    notes = [specular | {"roughness": value} for value in values]
    for path, faces, note in zip(paths, [*ggx, lambertian], [*notes, diffuse], strict=True):
        strip = faces.reshape(3, -1, faces.shape[-1])
        write_image(path, strip, note | {"axes": "the six faces, from the top down"})
