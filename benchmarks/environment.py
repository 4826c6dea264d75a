"""Cube maps against Filament's cmgen, as whole processes: python benchmarks/environment.py [SKY]

The sky is a 1k panorama, by default the sunrise that ships with Blender.
"""

import importlib.util
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import OpenImageIO as oiio
from harness import GLTF_BRDF, print_ratios, print_table, race, run

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from bake_reference import convolve, cube_directions, read_image, read_strip, save_image

BAKE = (*GLTF_BRDF, "bake", "environment")

Level = tuple[np.ndarray, np.ndarray, float]
"""A cube, the direction of each of its texels, and its roughness."""


def error_of(sky: Path, levels: Iterable[Level], count: int = 300) -> str:
    """RMS and worst relative error of the worst level, at random texels and the extreme ones."""
    panorama, rng = read_image(sky), np.random.default_rng(0)
    rms = worst = 0.0
    for cube, directions, roughness in levels:
        texels = cube[..., :3].reshape(-1, 3)
        ranked = texels.sum(axis=1).argsort()
        chosen = np.r_[rng.choice(ranked, count), ranked[:5], ranked[-5:]]
        exact = convolve(panorama, directions.reshape(-1, 3)[chosen], roughness)
        error = np.abs(texels[chosen] / exact - 1) * 100
        rms, worst = max(rms, np.sqrt(np.mean(error[:count] ** 2))), max(worst, error.max())
    return f"{rms:.2g} % RMS, {worst:.2g} % at worst"


def our_levels(sky: Path, size: int, levels: int) -> Iterable[Level]:
    run((*BAKE, sky, "--size", size, "--levels", levels, "-o", sky.with_name("ours.exr")))
    for level in range(1, levels):
        cube = read_strip(sky.with_name(f"ours_level{level}.exr"))
        yield cube, cube_directions(size >> level), level / (levels - 1)


def cmgen_levels(folder: Path) -> Iterable[Level]:
    """cmgen has the panorama's centre at +Z, and puts roughness r at level r·(2 - r)."""
    for level in range(1, 5):
        faces = ("px", "nx", "py", "ny", "pz", "nz")
        cube = np.array([read_image(folder / f"m{level}_{face}.exr") for face in faces])
        yield (
            cube,
            cube_directions(256 >> level)[..., ::-1] * (1, 1, -1),
            1 - (1 - level / 4) ** 0.5,
        )


def main(source: Path, folder: Path) -> None:
    pixels = np.maximum(read_image(source)[..., :3], 0)
    sky = save_image(folder / "sky.hdr", pixels)
    runs = race(
        {
            "cmgen": ("cmgen", "-q", "-s", 256, "-f", "exr", f"--ibl-ld={folder}", sky),
            "gltf-brdf": (*BAKE, sky, "--size", 256, "--levels", 5, "-o", folder / "sky.ktx2"),
        }
    )
    errors = {
        "cmgen": error_of(sky, cmgen_levels(folder / "sky")),
        "gltf-brdf": error_of(sky, our_levels(sky, 256, 5)),
    }
    print_ratios(runs, error=errors)

    lone = np.full_like(pixels, 0.1)
    lone[len(lone) // 5, len(lone) // 3] = 1e6
    roi = oiio.ROI(0, 4096, 0, 2048, 0, 1, 0, 3)
    large = oiio.ImageBufAlgo.resize(oiio.ImageBuf(str(sky)), "triangle", roi=roi).get_pixels()
    cases = {
        "One pixel of 1e6; 256, 5 levels": (save_image(folder / "sun.exr", lone), 256, 5, 300),
        "4k sky; 1024, 11 levels": (save_image(folder / "4k.hdr", large), 1024, 11, 30),
    }
    rows = []
    for name, (path, size, levels, count) in cases.items():
        timed = run((*BAKE, path, "--size", size, "--levels", levels, "-o", folder / "case.ktx2"))
        error = error_of(path, our_levels(path, size, levels), count)
        rows.append((name, f"{timed.seconds:.2f} s", f"{timed.peak_bytes / 1e6:.0f} MB", error))
    print_table(["Case", "Time", "Peak memory", "Error"], rows)


if __name__ == "__main__":
    blender = Path(importlib.util.find_spec("bpy").origin).parent
    skies = [*map(Path, sys.argv[1:]), *blender.glob("*/datafiles/studiolights/world/sunrise.exr")]
    with tempfile.TemporaryDirectory() as scratch:
        main(skies[0], Path(scratch))
