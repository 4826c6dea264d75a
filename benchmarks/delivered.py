"""Times the checks of a delivered file of 5 MB: python benchmarks/delivered.py [GLTFPACK]

The file has 12 materials with three WebP textures each. Given gltfpack, here or in $GLTFPACK, its
geometry is also joined, rounded and compressed, and the plain file is checked against that.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import GLTF_BRDF, print_table, race, run

from gltf_brdf.imaging.formats import Format, encode

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from gltf_files import File, material, sphere

MATERIALS, SIDE = 12, 1024


def texture(file, rng, middle):
    """Broad patches under a fine grain, which compresses about as a photograph does."""
    layers = (
        np.kron(rng.normal(0, strength, (SIDE // cell,) * 2 + (3,)), np.ones((cell, cell, 1)))
        for cell, strength in ((64, 20), (8, 6), (2, 6))
    )
    texels = np.clip(sum(layers) + middle, 0, 255).astype(np.uint8)
    slot = file.texture(encode(texels, Format("webp", 80)))
    file.json["images"][-1]["mimeType"] = "image/webp"
    own = file.json["textures"][-1]
    own["extensions"] = {"EXT_texture_webp": {"source": own.pop("source")}}
    return slot


def build(path, cells):
    file, rng = File(), np.random.default_rng(0)
    file.json |= dict.fromkeys(("extensionsUsed", "extensionsRequired"), ("EXT_texture_webp",))
    for index in range(MATERIALS):
        body = material() | {"normalTexture": texture(file, rng, (128, 128, 255))}
        for key in ("baseColorTexture", "metallicRoughnessTexture"):
            body["pbrMetallicRoughness"][key] = texture(file, rng, 128)
        file.show(sphere(cells + index), body, translation=[3 * index, 0, 0])
    return file.save(path)


def main(gltfpack):
    with tempfile.TemporaryDirectory() as folder:
        path = plain = build(Path(folder, "plain.glb"), 140 if gltfpack else 20)
        if gltfpack:
            path = Path(folder, "packed.glb")
            run([gltfpack, "-i", plain, "-o", path, "-cc"])
        verify = [*GLTF_BRDF, "verify"]
        runs = race({"Alone": [*verify, path]})
        runs |= race({"Alone, for Godot": [*verify, path, "--target", "godot"]}, statuses=(0, 1))
        runs |= race({"Against its original": [*verify, plain, "--against", path]}, 1, (0, 1))
        size = f"{path.stat().st_size / 1e6:.1f} MB"
    rows = (
        [name, f"{r.seconds:.2f} s", f"{r.cpu_seconds:.2f} s", f"{r.peak_bytes / 1e6:.0f} MB"]
        for name, r in runs.items()
    )
    print_table([f"A file of {size}", "Time", "CPU", "Peak memory"], rows)


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else os.environ.get("GLTFPACK"))
