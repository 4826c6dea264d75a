"""Times what an artist waits for in an open Blender: python benchmarks/session.py [SCENE]

A scene is a builder of blends.py with its count, objects:200 by default.
"""

import os
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import bpy
from harness import print_table, run

import gltf_brdf

REPEATS = 3


@contextmanager
def quiet():
    """Blender and the exporter print a great deal."""
    sys.stdout.flush()
    terminal = os.dup(1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(terminal, 1)


def seconds(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def verify_after_an_edit(number):
    material = bpy.data.materials[number % len(bpy.data.materials)]
    shader = next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
    shader.inputs["Coat Weight"].default_value += 0.1
    return seconds(bpy.ops.gltf_brdf.verify)


def verify_after_a_move(number):
    bpy.data.objects[number % len(bpy.data.objects)].location.z += 0.1
    return seconds(bpy.ops.gltf_brdf.verify)


def export(mode, path):
    bpy.context.scene.gltf_brdf.export_mode = mode
    return seconds(lambda: bpy.ops.export_scene.gltf(filepath=str(path)))


def measure(folder):
    first = seconds(bpy.ops.gltf_brdf.verify)
    checks = {
        "The first Verify": first,
        "After an edit to one material": min(map(verify_after_an_edit, range(REPEATS))),
        "After moving one object": min(map(verify_after_a_move, range(REPEATS))),
        "With nothing changed": seconds(bpy.ops.gltf_brdf.verify),
    }
    model = folder / "model.glb"
    first = export("WARN", model)
    rounds = [(export("OFF", model), export("WARN", model)) for _ in range(REPEATS)]
    off, again = map(min, zip(*rounds, strict=True))
    return checks, {"Off": off, "The first in Warn": first, "Warn, with nothing changed": again}


def main(scene="objects:200"):
    with tempfile.TemporaryDirectory() as name, quiet():
        path = Path(name, "scene.blend")
        run([sys.executable, Path(__file__).with_name("blends.py"), scene, path])
        gltf_brdf.register()
        bpy.ops.wm.open_mainfile(filepath=str(path))
        checks, exports = measure(Path(name))
    first, off = checks["The first Verify"], exports["Off"]
    rows = [(what, f"{took:.2f} s", f"{first / took:.1f}×") for what, took in checks.items()]
    print_table(["Verify", "Time", "Speed"], rows)
    rows = [(what, f"{took:.2f} s", f"{took / off:.2f}×") for what, took in exports.items()]
    print_table(["Export from a script", "Time", "Cost"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
