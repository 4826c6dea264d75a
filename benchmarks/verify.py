"""Times `verify` against the stock export of the same file: python benchmarks/verify.py [SCENE...]

A scene is a builder of blends.py with its count, such as objects:200.
"""

import sys
import tempfile
from pathlib import Path

from harness import GLTF_BRDF, print_table, race, run

HERE = Path(__file__).parent


def build(scene, folder):
    path = Path(folder, scene.replace(":", "") + ".blend")
    run([sys.executable, HERE / "blends.py", scene, path])
    return path


def in_blender(job, *arguments):
    return [sys.executable, HERE / "baselines.py", job, *arguments]


def cell(result, baseline):
    ratio = result.cpu_seconds / baseline.cpu_seconds
    return f"{result.cpu_seconds:.1f} s of CPU, {ratio:.1f}×, {result.peak_bytes / 1e6:.0f} MB"


def main(scenes):
    rows = []
    for scene in scenes:
        with tempfile.TemporaryDirectory() as folder:
            path = build(scene, folder)
            commands = {
                "export": in_blender("export", path),
                "verify": [*GLTF_BRDF, "verify", path],
            }
            runs = race(commands, repeats=2, statuses=(0, 1))
        rows.append([scene, *(cell(result, runs["export"]) for result in runs.values())])
    print_table(["Scene", "Stock export", "verify"], rows)


if __name__ == "__main__":
    main(sys.argv[1:] or ["objects:200"])
