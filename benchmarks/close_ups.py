"""Looks at repairs in three.js: python benchmarks/close_ups.py VIEWER OUT SCENE.blend...

VIEWER is the folder of render.mjs. Each scene is seen under a sky, from its camera and --zoom
times as close. The figures are the mean CIE94 over the model, from Cycles and from a repair with
PNGs of 2048². OUT gets pictures of Cycles, the stock export, the repair and the lavish one.
"""

import argparse
import json
import math
import subprocess
import sys
from pathlib import Path

import bpy
import numpy as np
import OpenImageIO as oiio
from harness import GLTF_BRDF, print_table, run
from mathutils import Vector

from gltf_brdf.brdf.color import linear_to_srgb, tone_map
from gltf_brdf.imaging.images import png_bytes
from gltf_brdf.verify.compare.metric import color_difference

SIZE = 384
SKY = Path(bpy.utils.system_resource("DATAFILES"), "studiolights", "world", "courtyard.exr")
LAVISH = ("--size", 2048, "--textures", "png")


def y_up(v):
    return [v.x, v.z, -v.y]


def lit_by_the_sky(scene):
    """As in a viewer, nothing shadows or reflects anything else."""
    scene.world = bpy.data.worlds.new("Sky")
    if scene.world.node_tree is None:
        scene.world.use_nodes = True
    tree = scene.world.node_tree
    sky = tree.nodes.new("ShaderNodeTexEnvironment")
    sky.image = bpy.data.images.load(str(SKY))
    tree.links.new(sky.outputs[0], tree.nodes["Background"].inputs[0])
    for obj in scene.objects:
        obj.hide_render |= obj.type == "LIGHT"
        obj.visible_shadow = obj.visible_glossy = obj.visible_diffuse = False


def aimed_camera(scene):
    """The scene's own, or one that sees all of it. Returns it with the point that it looks at."""
    meshes = (obj for obj in scene.objects if obj.type == "MESH" and not obj.hide_render)
    corners = np.array([obj.matrix_world @ Vector(c) for obj in meshes for c in obj.bound_box])
    centre, reach = (
        Vector((corners.min(0) + corners.max(0)) / 2),
        float(np.ptp(corners, axis=0).max()),
    )
    own = scene.camera
    eye = own.matrix_world.translation if own else centre + reach * Vector((1, -2, 1))
    camera = scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(camera)
    camera.location, camera.data.lens = eye, own.data.lens if own else 60
    camera.rotation_euler = (centre - eye).to_track_quat("-Z", "Y").to_euler()
    camera.data.clip_start = reach / 100
    return camera, centre


def by_cycles(scene, path):
    render = scene.render
    render.engine, render.film_transparent, render.use_compositing = "CYCLES", True, False
    render.resolution_x = render.resolution_y = SIZE
    render.resolution_percentage, render.filepath = 100, str(path)
    render.image_settings.file_format, render.image_settings.color_mode = "OPEN_EXR", "RGBA"
    scene.cycles.samples, scene.cycles.use_denoising = 24, True
    bpy.ops.render.render(write_still=True)
    return oiio.ImageBuf(str(path)).get_pixels("float").transpose(2, 0, 1)


def by_three(viewer, models, camera, centre):
    view = {"eye": y_up(camera.location), "center": y_up(centre), "size": SIZE, "supersample": 2}
    view |= {"fov": math.degrees(camera.data.angle), "environment": str(SKY), "light": (0, 0, 0)}
    jobs = [view | {"file": str(m), "out": str(m.with_suffix(".f32"))} for m in models]
    listed = models[0].with_suffix(".jobs.json")
    listed.write_text(json.dumps(jobs))
    command = ["node", viewer / "render.mjs", "--jobs", listed, "--renderer", "three"]
    subprocess.run(command, check=True)
    return [np.fromfile(j["out"], "<f4").reshape(SIZE, SIZE, 4).transpose(2, 0, 1) for j in jobs]


def difference(first, second):
    shown = np.maximum(first[3], second[3]) > 0.5
    return f"{color_difference(first[:3, shown], second[:3, shown]).mean():.2f}"


def row(path, args):
    stem = args.out / path.stem
    stock, fixed, lavish = (Path(f"{stem}.{kind}.glb") for kind in ("stock", "fixed", "lavish"))
    report = Path(f"{stem}.json")
    took = run([*GLTF_BRDF, "fix", path, "-o", fixed, "--json", report], statuses=(0, 1, 2))
    verdicts = [m["verdict"] for m in json.loads(report.read_text())["files"][0]["materials"]]
    if args.lavish and not lavish.exists():
        run([*GLTF_BRDF, "fix", path, "-o", lavish, *LAVISH], statuses=(0, 1))
    bpy.ops.wm.open_mainfile(filepath=str(path))
    bpy.ops.export_scene.gltf(filepath=str(stock), export_apply=True)
    scene, models, views = bpy.context.scene, [stock, fixed, *[lavish] * args.lavish], []
    lit_by_the_sky(scene)
    camera, centre = aimed_camera(scene)
    for zoom in dict.fromkeys((1, args.zoom)):
        camera.data.lens *= zoom
        cycles = by_cycles(scene, Path(f"{stem}.exr"))
        views.append([cycles, *by_three(args.viewer, models, camera, centre)])
    sheet = np.block([[p[:3] + 0.18 * (1 - p[3]) for p in pictures] for pictures in views])
    Path(f"{stem}.png").write_bytes(png_bytes(linear_to_srgb(tone_map(sheet.clip(0)).clip(0, 1))))
    cycles, as_exported, repaired, *finest = views[0]
    return [
        path.stem,
        f"{verdicts.count('pass')}/{len(verdicts)}",
        f"{took.cpu_seconds:.0f} s",
        f"{fixed.stat().st_size / 1e3:,.0f} kB",
        difference(cycles, as_exported),
        difference(cycles, repaired),
        difference(*finest, repaired) if finest else "",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("viewer", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("scenes", type=Path, nargs="+")
    parser.add_argument("--zoom", type=float, default=1)
    parser.add_argument("--lavish", action="store_true")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    rows = []
    for path in args.scenes:
        rows.append(row(path, args))
        print(*rows[-1], sep=" | ", file=sys.stderr)
    header = ["Scene", "Pass", "CPU", "Size", "Stock to Cycles", "Repair to Cycles", "To lavish"]
    print_table(header, rows)


if __name__ == "__main__":
    main()
