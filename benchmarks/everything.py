"""Times every feature through every interface: python benchmarks/everything.py [SCENE...]

Each cell is the wall time of a whole process, its ratio to the first column, and the peak memory of
its largest process. With no scenes named, the other benchmarks follow.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import GLTF_BRDF, print_table, run

from verify import HERE, build, cell, in_blender

SCENES = (
    *("cube", "objects:20", "objects:200", "materials:200", "materials:2000"),
    *("triangles:200000", "triangles:2000000", "textures:2", "textures:20"),
    *("instances:1000", "instances:10000", "tinted:50", "tinted:500", "recoloured:8192"),
    *("level", "chair"),
)
OTHERS = (
    "verify.py",
    "delivered.py",
    "fix.py",
    "surface.py",
    "lighting.py",
    "tables.py",
    "environment.py",
    "pictures.py",
)


def table(title, rows):
    """`rows` gives each row's commands by column. The first is the baseline."""
    lines = []
    for name, commands in rows:
        runs = [run(command, statuses=(0, 1)) for command in commands.values()]
        lines.append([name, *(cell(result, runs[0]) for result in runs)])
        print(*lines[-1], sep=" | ", file=sys.stderr)
    print_table([title, *commands], lines)


def checks(scenes):
    for scene in scenes:
        with tempfile.TemporaryDirectory() as folder:
            path = build(scene, folder)
            yield (
                scene,
                {
                    "Stock export": in_blender("export", path),
                    "`verify`": [*GLTF_BRDF, "verify", path],
                    "Verify operator": in_blender("operator", path, "verify"),
                    "Export, Warn": in_blender("validated_export", path, "WARN"),
                    "`fix`": [*GLTF_BRDF, "fix", path, "-o", Path(folder, "out.glb")],
                },
            )


def repairs(scenes):
    for scene in scenes:
        with tempfile.TemporaryDirectory() as folder:
            path = build(scene, folder)
            yield (
                scene,
                {
                    "`fix`": [*GLTF_BRDF, "fix", path, "-o", Path(folder, "out.glb")],
                    "Fix operator": in_blender("operator", path, "fix"),
                    "Export, Fix": in_blender("validated_export", path, "FIX"),
                },
            )


def many_files():
    for count in (10, 100):
        with tempfile.TemporaryDirectory() as folder:
            path = build("objects:1", folder)
            for index in range(1, count):
                shutil.copy(path, path.with_stem(f"copy{index}"))
            yield (
                count,
                {
                    "Stock export, one process": in_blender("export_folder", path),
                    "`verify`": [*GLTF_BRDF, "verify", folder],
                    "`--jobs 2`": [*GLTF_BRDF, "verify", folder, "--jobs", 2],
                },
            )


def bakes():
    with tempfile.TemporaryDirectory() as folder:
        path = build("objects:1", folder)
        jobs = {
            "surface": [path, "-o", folder],
            "slice": [path, "-o", folder],
            "lut": ["-o", Path(folder, "table.exr")],
            "environment": [path, "-o", Path(folder, "sky.ktx2")],
        }
        for name, arguments in jobs.items():
            yield (
                name,
                {
                    "Command": [*GLTF_BRDF, "bake", name, *arguments],
                    "Operator": in_blender("operator", path, f"bake_{name}"),
                },
            )


if __name__ == "__main__":
    table("Scene", checks(sys.argv[1:] or SCENES))
    if not sys.argv[1:]:
        table("Scene", repairs(("objects:1", "objects:20")))
        table("Files", many_files())
        table("Bake, at its defaults", bakes())
        for script in OTHERS:
            subprocess.run([sys.executable, HERE / script], check=True)
