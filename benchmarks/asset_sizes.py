"""Repairs whole assets in each format: python benchmarks/asset_sizes.py GLTF_TRANSFORM [SCENE...]

GLTF_TRANSFORM is the command of @gltf-transform/cli, which compresses the PNG repair for
comparison. Each cell has the file's bytes, those of its textures, and how many materials pass.
"""

import json
import sys
import tempfile
from pathlib import Path

from harness import GLTF_BRDF, print_table, run

from verify import build

ASSETS = ("level", "chair", "quay", "radio")


def cell(model, report):
    checked = json.loads(report.read_text(encoding="utf-8"))["files"][0]
    verdicts = [material["verdict"] for material in checked["materials"]]
    textures = checked["sizes"]["texture_bytes"]
    passed = f"{verdicts.count('pass')}/{len(verdicts)}"
    return f"{model.stat().st_size / 1e6:.2f} MB, {textures / 1e6:.2f} MB, {passed}"


def row(scene, peer, folder):
    path, report = build(scene, folder), Path(folder, "report.json")
    cells, times = [], []
    for textures in ("auto", "png", "webp"):
        model = Path(folder, f"{textures}.glb")
        command = [*GLTF_BRDF, "fix", path, "-o", model, "--textures", textures, "--json", report]
        times.append(run(command, statuses=(0, 1)))
        cells.append(cell(model, report))

    model = Path(folder, "peer.glb")
    run([peer, "optimize", Path(folder, "png.glb"), model, "--texture-compress", "webp"])
    run([*GLTF_BRDF, "verify", path, "--against", model, "--json", report], statuses=(0, 1, 2))
    speed = f"{times[0].seconds:.0f} s, {times[0].peak_bytes / 1e9:.1f} GB"
    return [scene, speed, *cells, cell(model, report)]


def main(peer, *scenes):
    rows = []
    for scene in scenes or ASSETS:
        with tempfile.TemporaryDirectory() as folder:
            rows.append(row(scene, peer, folder))
        print(*rows[-1], sep=" | ", file=sys.stderr)
    print_table(["Scene", "Time", "Default", "PNG", "WebP", "gltf-transform"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
