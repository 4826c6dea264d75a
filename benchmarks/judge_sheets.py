"""Builds sheets of the judge's materials, and draws them with Cycles and with three.js."""

import json
import math
import subprocess
from pathlib import Path

import bpy
import numpy as np
import OpenImageIO as oiio
from judge_pairs import FLAT, KINDS, VERSIONS, Maker
from mathutils import Vector

SIDE = 4
"""A sheet has this many objects each way, 2 apart."""

CELL = 160
"""Pixels across one object's square."""

LIGHTS = ((0.25, 0.3, 0.92), (-0.75, -0.2, 0.63))
"""In glTF's axes, in which the eye is at +Z."""

_SHAPES = (
    ("uv_sphere", {"radius": 0.92, "segments": 64, "ring_count": 32}),
    ("torus", {"major_radius": 0.58, "minor_radius": 0.34, "minor_segments": 32}),
)
"""Each faces every way, so that no highlight can hide from the judge."""


def names(sheet: int) -> list[str]:
    """Of its materials. The number is the seed."""
    kinds = list(KINDS)
    return [f"{n} {kinds[n % len(kinds)]}" for n in range(sheet * SIDE**2, (sheet + 1) * SIDE**2)]


def build(sheet: int, folder: Path) -> None:
    """Writes the scene, its two files, and the pictures that Cycles draws of it."""
    for version in reversed(VERSIONS):
        bpy.ops.wm.read_factory_settings(use_empty=True)
        for place, name in enumerate(names(sheet)):
            _add(name, place, version)
        if version != "scene":
            path = folder / f"{sheet}_{version}.glb"
            bpy.ops.export_scene.gltf(filepath=str(path), export_tangents=True)
    bpy.context.scene["glTF2ExportSettings"] = {"export_tangents": True}
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / f"{sheet}.blend"))
    np.save(folder / f"{sheet}_scene.npy", _by_cycles(folder))


def _add(name: str, place: int, version: str) -> None:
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
    material.cycles.use_bump_map_correction = False
    material.node_tree.nodes.clear()
    maker = Maker(material.node_tree, obj, int(seed), version)
    maker.node("OutputMaterial", {"Surface": KINDS[kind](maker)})


def _by_cycles(folder: Path) -> np.ndarray:
    """(lights, rows, columns, RGBA), lit as the viewer lights: directly, and without shadows."""
    scene = bpy.context.scene
    bpy.ops.object.camera_add(location=(0, -10, 0), rotation=(math.pi / 2, 0, 0))
    scene.camera = bpy.context.object
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 2 * SIDE
    bpy.ops.object.light_add(type="SUN")
    sun = bpy.context.object
    sun.data.angle, sun.data.energy, sun.data.use_shadow = 0, 1, False
    for obj in scene.objects:
        if obj.type == "MESH":
            obj.visible_diffuse = obj.visible_glossy = False
            obj.active_material.cycles.emission_sampling = "NONE"
    render, cycles = scene.render, scene.cycles
    render.engine, render.film_transparent = "CYCLES", True
    render.resolution_x = render.resolution_y = SIDE * CELL
    render.image_settings.file_format, render.filepath = "OPEN_EXR", str(folder / "cycles.exr")
    cycles.samples, cycles.max_bounces, cycles.pixel_filter_type = 8, 0, "BOX"
    cycles.use_denoising = cycles.use_adaptive_sampling = cycles.use_light_tree = False
    cycles.light_sampling_threshold = 0  # the default drops dim samples at random
    pictures = []
    for x, y, z in LIGHTS:
        sun.rotation_euler = Vector((x, -z, y)).to_track_quat("Z", "Y").to_euler()
        bpy.ops.render.render(write_still=True)
        pictures.append(oiio.ImageInput.open(render.filepath).read_image("float"))
    return np.array(pictures)


def draw_files(viewer: Path, files: list[Path]) -> None:
    """Saves beside each file what three.js draws of it, with four samples to a pixel."""
    size = SIDE * CELL
    jobs = [
        {"file": str(file), "out": f"{file}.{n}", "size": 2 * size, "extent": SIDE, "light": light}
        for file in files
        for n, light in enumerate(LIGHTS)
    ]
    listing = files[0].with_name("jobs.json")
    listing.write_text(json.dumps(jobs))
    subprocess.run(
        ["node", viewer / "render.mjs", "--renderer=three", f"--jobs={listing}"], check=True
    )
    for file in files:
        outputs = [Path(f"{file}.{n}") for n in range(len(LIGHTS))]
        samples = [np.fromfile(output, "<f4").reshape(size, 2, size, 2, 4) for output in outputs]
        np.save(file.with_suffix(".npy"), np.mean(samples, axis=(2, 4)))
        for output in outputs:
            output.unlink()
