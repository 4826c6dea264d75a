"""The error of a lit bake under real panoramas: python benchmarks/lighting.py [SKY ...]

A ball of coated paint is baked as seen from the front. Each lobe is compared with a sum over every
pixel of the panorama. By default the panoramas are those that ship with Blender.
"""

import importlib.util
import math
import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import print_table

from gltf_brdf.api import bake_surface

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from bake_reference import lit_layers, read_image, relative_error
from gltf_files import File, material, sphere

SIZE, TEXELS = 128, 80
COLOR, ROUGHNESS, COAT_ROUGHNESS = (0.6, 0.15, 0.1), 0.4, 0.15
VIEW, LOBES = np.array([0, -1, 0]), ["specular", "clearcoat", "diffuse"]


def facing_texels() -> dict[tuple[int, int], np.ndarray]:
    """Some at random, and their normals. The sum is no judge within 9° of the rim."""
    found, rng = {}, np.random.default_rng(0)
    while len(found) < TEXELS:
        row, column = rng.integers(SIZE, size=2)
        u, v = (column + 0.5) / SIZE * 2 * math.pi, (row + 0.5) / SIZE * math.pi
        normal = np.array([-math.sin(u) * math.sin(v), math.cos(u) * math.sin(v), math.cos(v)])
        if normal @ VIEW > 0.15:
            found[row, column] = normal
    return found


def errors(model: Path, sky: Path) -> list[str]:
    paths = bake_surface(model, model.parent, environment=sky, view=VIEW, maps=LOBES, size=SIZE)
    panorama, texels = np.maximum(read_image(sky)[..., :3], 0), facing_texels()
    exact = [
        lit_layers(panorama, n, VIEW, COLOR, ROUGHNESS, COAT_ROUGHNESS) for n in texels.values()
    ]
    cells = []
    for lobe, image in zip(LOBES, map(read_image, paths), strict=True):
        found, wanted = np.array([image[t] for t in texels]), np.array([one[lobe] for one in exact])
        worst = np.abs(found.sum(axis=1) / wanted.sum(axis=1) - 1).max()
        cells.append(f"{100 * relative_error(found, wanted):.1f} %, {100 * worst:.0f} % at worst")
    return cells


if __name__ == "__main__":
    blender = Path(importlib.util.find_spec("bpy").origin).parent
    skies = [*map(Path, sys.argv[1:])] or sorted(
        blender.glob("*/datafiles/studiolights/world/*.exr")
    )
    file, coat = File(), {"clearcoatFactor": 1, "clearcoatRoughnessFactor": COAT_ROUGHNESS}
    file.show(sphere(128), material(COLOR, 0, ROUGHNESS, clearcoat=coat))
    with tempfile.TemporaryDirectory() as folder:
        model = file.save(Path(folder, "ball.glb"))
        print_table(["Panorama", *LOBES], ([sky.stem, *errors(model, sky)] for sky in skies))
