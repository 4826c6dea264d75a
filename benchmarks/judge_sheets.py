"""Builds sheets of the judge's materials, and draws their files with three.js."""

import json
import math
import subprocess
from pathlib import Path

import bpy
import numpy as np
from judge_pairs import FLAT, KINDS, Maker

SIDE = 5
"""A sheet has this many objects each way, 2 apart."""

CELL = 160
"""Pixels across one object's square."""

_SKIES = Path(bpy.utils.system_resource("DATAFILES")) / "studiolights" / "world"
LIGHTS = (
    {"environment": str(_SKIES / "courtyard.exr"), "light": (0, 0, 0)},
    {"environment": str(_SKIES / "studio.exr"), "light": (0, 0, 0)},
    {"light": (0.45, 0.5, 0.74)},
)
"""In glTF's axes, in which the eye is at +Z."""
_EXPOSURES = (1, 1, math.pi)

_SHAPES = (
    ("uv_sphere", {"radius": 0.92, "segments": 64, "ring_count": 32}),
    ("torus", {"major_radius": 0.58, "minor_radius": 0.34, "minor_segments": 32}),
)
"""Each faces every way, so that no highlight can hide from the judge."""


def names(sheet: int) -> list[str]:
    """Of its materials. The number is the seed."""
    kinds = list(KINDS)
    return [f"{n} {kinds[n % len(kinds)]}" for n in range(sheet * SIDE**2, (sheet + 1) * SIDE**2)]


def build(sheet: int, damages: list[float], stem: Path) -> None:
    """Writes a scene whose materials are sound in Cycles, and its export, in which they are not.

    Each has a second Material Output, which is the one that the exporter reads.
    """
    bpy.ops.wm.read_factory_settings(use_empty=True)
    for place, (name, damage) in enumerate(zip(names(sheet), damages, strict=True)):
        _add(name, place, damage)
    bpy.context.scene["glTF2ExportSettings"] = {"export_tangents": True}
    bpy.ops.export_scene.gltf(filepath=f"{stem}.glb", export_tangents=True)
    bpy.ops.wm.save_as_mainfile(filepath=f"{stem}.blend")


def _add(name: str, place: int, damage: float) -> None:
    seed, kind = name.split()
    rng = np.random.default_rng([1, int(seed)])
    shape, size = _SHAPES[rng.integers(2)]
    turn = np.array([math.pi / 2, 0, 0]) + rng.uniform(-0.5, 0.5, 3)
    if kind in FLAT:
        shape, size, turn = "plane", {"size": 1.7}, (math.pi / 2, 0, 0)
    row, column = divmod(place, SIDE)
    location = (2 * column + 1 - SIDE, 0, SIDE - 2 * row - 1)
    getattr(bpy.ops.mesh, f"primitive_{shape}_add")(location=location, rotation=turn, **size)
    obj, material = bpy.context.object, bpy.data.materials.new(name)
    obj.name = name
    obj.data.shade_smooth()
    obj.modifiers.new("Tangents need triangles", "TRIANGULATE")
    bpy.ops.object.modifier_apply(modifier=obj.modifiers[0].name)
    obj.data.materials.append(material)
    if material.node_tree is None:
        material.use_nodes = True
    material.node_tree.nodes.clear()
    for target, amount in (("ALL", damage), ("CYCLES", 0.0)):
        maker = Maker(material.node_tree, obj, int(seed), amount)
        maker.node("OutputMaterial", {"Surface": KINDS[kind](maker)}, target=target)


def draw(viewer: Path, files: list[Path]) -> list[np.ndarray]:
    """For each file, (objects, lights, rows, columns, RGBA), with four samples to a pixel."""
    view = {"size": SIDE * CELL, "extent": SIDE, "supersample": 2}
    jobs = [
        {"file": str(file), "out": f"{file}.{n}", **view, **light}
        for file in files
        for n, light in enumerate(LIGHTS)
    ]
    listing = files[0].with_name("jobs.json")
    listing.write_text(json.dumps(jobs))
    subprocess.run(
        ["node", viewer / "render.mjs", "--renderer=three", f"--jobs={listing}"], check=True
    )
    pixels = np.array([np.fromfile(job["out"], "<f4") for job in jobs])
    for job in jobs:
        Path(job["out"]).unlink()
    grids = pixels.reshape(len(files), len(LIGHTS), SIDE, CELL, SIDE, CELL, 4)
    grids[..., :3] *= np.reshape(_EXPOSURES, (-1, 1, 1, 1, 1, 1))
    return list(
        grids.transpose(0, 2, 4, 1, 3, 5, 6).reshape(len(files), SIDE**2, -1, CELL, CELL, 4)
    )
