"""From a panorama to the cube maps of image-based lighting, in the form that an engine loads."""

import math
from pathlib import Path

import numpy as np

from ...imaging.images import write_image
from ...progress import Progress
from ..ktx2 import write_ktx2
from ..options import EnvironmentOptions
from . import babylon, cube
from .panorama import resized
from .prefilter import LEAST_ROUGHNESS, Prefilter

_LAMBERTIAN_SIZE = 64
_FACES = "+X -X +Y -Y +Z -Z, with Y up and the first row at the top"


def write_environment(
    path: Path, panorama: np.ndarray, options: EnvironmentOptions, progress: Progress
) -> list[Path]:
    """The suffix chooses the form. Returns `path` and the files beside it."""
    size, suffix = options.size, path.suffix.lower()
    if suffix == ".hdr":
        return write_image(path, resized(panorama, 2 * size), {})
    roughnesses = babylon.roughnesses(size) if suffix == ".env" else _roughnesses(options)
    ggx, lambertian = _prefiltered(panorama, size, roughnesses, progress)
    if suffix == ".env":
        babylon.write_env(path, list(map(cube.mirrored, ggx)), cube.mirrored(lambertian))
        return [path]

    is_three = options.layout == "three"
    faces = {"faces": _FACES + ", and X mirrored for three.js" * is_three}
    specular = {"holds": "linear radiance, blurred by glTF's GGX lobe with N = V", **faces}
    values = [f"{roughness:.6g}" for roughness in roughnesses]
    ggx = list(map(cube.mirrored, ggx)) if is_three else ggx
    if suffix == ".ktx2":
        files = {"": (ggx, specular | {"roughness": " ".join(values)})}
    else:
        files = {
            f"_level{i}" if i else "": ([level], specular | {"roughness": values[i]})
            for i, level in enumerate(ggx)
        }
    if not is_three:  # which takes the last level for it
        holds = "linear irradiance / pi, to multiply by a diffuse colour"
        files["_lambertian"] = [lambertian], {"holds": holds, **faces}
    return [_write(path.with_stem(path.stem + ending), *file) for ending, file in files.items()]


def _roughnesses(options: EnvironmentOptions) -> list[float]:
    most, is_three = options.size.bit_length(), options.layout == "three"
    levels = options.levels or min(max(most - (3 if is_three else 4), 2), most)
    shares = (level / max(levels - 1, 1) for level in range(levels))
    return [1 - math.sqrt(1 - share) if is_three else share for share in shares]


def _prefiltered(
    panorama: np.ndarray, size: int, roughnesses: list[float], progress: Progress
) -> tuple[list[np.ndarray], np.ndarray]:
    """The GGX cube of each level, and the Lambertian cube."""
    progress(0.0, "Resampling the panorama")
    samples = math.ceil(panorama.shape[2] / (4 * size))  # so that no pixel falls between texels
    ggx = [cube.render_cube(cube.interpolated(panorama, cube.linear), size, samples)]

    progress(0.15, "Analysing the panorama")
    blurs = [max(roughness, LEAST_ROUGHNESS) for roughness in roughnesses[1:]]
    prefilter = Prefilter(panorama, min(blurs, default=1.0))
    for level, roughness in enumerate(blurs, 1):
        progress(1 - 0.6 / level, f"Blurring level {level} of {len(blurs)}")
        ggx.append(prefilter.cube(roughness, size >> level))
    # At roughness 1, D is a constant and the lobe is Lambert's cosine.
    return ggx, prefilter.cube(1.0, min(size, _LAMBERTIAN_SIZE))


def _write(path: Path, levels: list[np.ndarray], notes: dict[str, str]) -> Path:
    if path.suffix.lower() == ".ktx2":
        write_ktx2(path, levels, notes)
    else:
        strip = levels[0].reshape(3, -1, levels[0].shape[-1])
        write_image(path, strip, notes | {"axes": "the six faces, from the top down"})
    return path
