"""Times `fix` against one `object.bake` for each object and input: python benchmarks/fix.py

The baseline is that loop alone, without starting Blender, saving its images or exporting.
"""

import tempfile
from pathlib import Path

from harness import GLTF_BRDF, print_table, run

from verify import build, in_blender


def stage_seconds(job, path, size):
    run(in_blender(job, path, size))
    return float(path.with_suffix(".seconds").read_text())


def row(name, loop, ours):
    return [name, f"{loop:.1f} s", f"{ours:.1f} s", f"{loop / ours:.1f}×"]


def main():
    with tempfile.TemporaryDirectory() as folder:
        rows = []
        for scene in ("spheres:200", "objects:200"):
            path, model = build(scene, folder), Path(folder, "out.glb")
            whole = run([*GLTF_BRDF, "fix", path, "-o", model, "--size", 128], statuses=(0, 1))
            loop = stage_seconds("bake_loop", path, 128)
            rows.append(row(f"{scene} at 128², the whole command", loop, whole.seconds))
        for scene, name in (("objects:1", "noise of detail 2"), ("detailed", "noise of detail 10")):
            path = build(scene, folder)
            times = (stage_seconds(job, path, 2048) for job in ("bake_loop", "our_baking"))
            rows.append(row(f"One object at 2048², the baking stage, {name}", *times))
    print_table(["Job", "Bake loop", "fix", "Speed"], rows)


if __name__ == "__main__":
    main()
