"""Prints how far glTF PBR, rendered by Cycles on a lit dome, is from the formulas.

Run: python benchmarks/node_accuracy.py [--eevee]
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

import bpy
import numpy as np
from node_bench import Domes, new_material, render, use_eevee

from gltf_brdf.nodes.convert import convert

ANGLES = (0, 45, 90, 130, 175)
BLACK, RED = (0, 0, 0), (0.6, 0.15, 0.1)
GOLD = {"base_color": (0.95, 0.7, 0.3), "metallic": 1, "roughness": 0.4}
PLASTIC = {"base_color": RED, "roughness": 0.4}
COAT = {"clearcoat": 0.8, "clearcoat_roughness": 0.25}
SHEEN = PLASTIC | {"sheen_color": (0.5, 0.6, 0.8)}

CASES = {
    "Gold": GOLD,
    "Specular lobe": {"base_color": BLACK, "ior": 1.8, "specular_color": (0.4, 0.8, 1.5)},
    "Gold, coated and glowing": GOLD | COAT | {"emissive_color": RED},
    "Red plastic": PLASTIC,
    "Red plastic, coated": PLASTIC | COAT,
    "White plastic, roughness 0.05": {"base_color": (1, 1, 1), "roughness": 0.05},
    "Anisotropy 0.6": GOLD | {"anisotropy": 0.6, "anisotropy_direction": 0.5},
    "Anisotropy 1, roughness 0.2": GOLD | {"anisotropy": 1, "roughness": 0.2},
    **{f"Sheen, roughness {r}": SHEEN | {"sheen_roughness": r} for r in (0.2, 0.5, 1)},
    **{f"Transmission, roughness {r}": {"transmission": 1, "roughness": r} for r in (0.2, 0.6)},
}


def table(shader: str) -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    materials = [new_material(**values)[0] for values in CASES.values()]
    if shader == "Principled BSDF":
        convert(materials, to_gltf=False)
    domes = Domes(materials, side=96)
    shots = zip(*map(domes.shoot, ANGLES), strict=True)
    print(f"| {shader} | {' | '.join(f'{angle}°' for angle in ANGLES)} |")
    for (name, values), row in zip(CASES.items(), shots, strict=True):
        print(f"| {name} | {' | '.join(f'{100 * shot.error(values):.2f}' for shot in row)} |")


def eevee() -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    Domes([new_material(**values)[0] for values in CASES.values()]).light_from(45)
    cycles = np.split(render()["Combined"], len(CASES), axis=2)
    use_eevee(samples=32)
    tiles = np.split(render()["Combined"], len(CASES), axis=2)
    print("| EEVEE against Cycles | 45° |")
    for name, expected, tile in zip(CASES, cycles, tiles, strict=True):
        print(f"| {name} | {100 * np.abs(tile - expected).sum() / expected.sum():.1f} |")


if __name__ == "__main__":
    table("glTF PBR")
    table("Principled BSDF")
    if "--eevee" in sys.argv:
        eevee()
