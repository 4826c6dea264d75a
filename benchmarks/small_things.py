"""Counts the small things that a check finds missing: python benchmarks/small_things.py [SEEDS]"""

import sys
import tempfile
from pathlib import Path

import bpy
from harness import print_table

from gltf_brdf.verify.blend import verify_blend
from gltf_brdf.verify.options import VerifyOptions

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import decals


def found(kind, size, seeds):
    bpy.ops.wm.read_factory_settings(use_empty=True)
    with tempfile.TemporaryDirectory() as folder:
        scene, without = Path(folder, "scene.blend"), Path(folder, "without.glb")
        decals.build(kind, size, range(seeds), without)
        bpy.ops.wm.save_as_mainfile(filepath=str(scene))
        materials = verify_blend(scene, VerifyOptions(against=without)).materials
    least = min(material.export_loss for material in materials)
    return f"{sum(m.verdict == 'fail' for m in materials)} of {seeds}, least loss {least:.1f}"


def main(seeds=20):
    rows = [
        [kind.__name__, *(found(kind, size, int(seeds)) for size in (0.01, 0.02))]
        for kind in decals.KINDS
    ]
    print_table(["Made of", "1 % across", "2 % across"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
