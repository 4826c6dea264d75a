"""Draws a scene in Cycles, and its export in a real engine before and after `fix --target`.

    python benchmarks/engine_fix.py VIEWER_FOLDER TARGET OUT.png [SCENE.blend] [--eye X Y Z]

Without a scene it takes the materials of tests/engine_cases.py. Two suns light all three pictures,
without shadows or bounces. It prints the fix, the validator's errors, and the mean colour
difference of each export from Cycles.
"""

import argparse
import json
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import bpy
import numpy as np
import OpenImageIO as oiio
from mathutils import Matrix, Vector

from engines import run_viewer
from gltf_brdf import api
from gltf_brdf.brdf.color import cielab, delta_e, linear_to_srgb, tone_map
from gltf_brdf.gltf import document, scene
from gltf_brdf.report.text import render_fix

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import engine_cases

SIZE = 480
SUNS = {(0.4, 0.5, 0.77): 2.4, (-0.7, -0.1, 0.7): 1.0}
"""Towards each, as the camera sees it, and its strength."""

Y_UP_TO_Z_UP = Matrix.Rotation(np.pi / 2, 3, "X")


def turned(path, rotation, output):
    """A copy of a GLB under a new root, since the viewer's camera cannot turn."""
    data = path.read_bytes()
    (length,) = struct.unpack_from("<I", data, 12)
    root = json.loads(data[20 : 20 + length])
    shown = root["scenes"][root.get("scene", 0)]
    w, x, y, z = rotation.to_quaternion()
    root["nodes"].append({"rotation": [x, y, z, w], "children": shown["nodes"]})
    shown["nodes"] = [len(root["nodes"]) - 1]
    text = json.dumps(root).encode()
    text += b" " * (-len(text) % 4)
    body = struct.pack("<I4s", len(text), b"JSON") + text + data[20 + length :]
    output.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body)
    return output


def by_engine(viewer, target, path, centre, extent):
    """Emission is in each picture, so one in the dark takes it out again."""
    lights = [(0, 0, 0), (0, 0, 0), *SUNS]  # the first frame is thrown away
    view = {"file": str(path), "size": SIZE, "extent": extent, "center": centre}
    jobs = [view | {"out": f"{path}.{i}.f32", "light": light} for i, light in enumerate(lights)]
    run_viewer(viewer, target, jobs, path.with_suffix(".json"))
    if not all(Path(job["out"]).exists() for job in jobs):
        return np.zeros((SIZE, SIZE, 3))
    _, dark, *lit = (np.fromfile(j["out"], "<f4").reshape(SIZE, SIZE, 4)[..., :3] for j in jobs)
    return dark + sum((one - dark) * k for one, k in zip(lit, SUNS.values(), strict=True))


def by_cycles(camera, centre, extent, path):
    def add(data, rotation):
        obj = bpy.data.objects.new(data.name, data)
        obj.rotation_euler = rotation.to_euler()
        shown.collection.objects.link(obj)
        return obj

    shown = bpy.context.scene
    for obj in shown.objects:
        obj.hide_render |= obj.type == "LIGHT"
        obj.visible_shadow = obj.visible_diffuse = obj.visible_glossy = False
    for light, strength in SUNS.items():
        sun = add(bpy.data.lights.new("Sun", "SUN"), (camera @ Vector(light)).to_track_quat("Z"))
        sun.data.energy, sun.data.angle = strength, 0
    shown.camera = eye = add(bpy.data.cameras.new("Eye"), camera)
    eye.location = camera @ (Vector(centre) + Vector((0, 0, 5 * extent)))
    eye.data.type, eye.data.ortho_scale, eye.data.clip_end = "ORTHO", 2 * extent, 10 * extent
    shown.world, shown.cycles.use_light_tree, render = None, False, shown.render
    render.engine, render.image_settings.file_format = "CYCLES", "OPEN_EXR"
    render.resolution_x, render.resolution_y, render.resolution_percentage = SIZE, SIZE, 100
    shown.cycles.samples, shown.cycles.use_denoising, shown.cycles.filter_width = 12, False, 1.0
    render.filepath = str(path)
    bpy.ops.render.render(write_still=True)
    return oiio.ImageBuf(str(path)).get_pixels()[..., :3]


def framing(path):
    """The centre and half width of what a file shows."""
    found = scene.instances(document.load(path), y_up=False)
    corners = np.hstack([instance.positions() for instance in found])
    low, high = corners.min(axis=1), corners.max(axis=1)
    return ((low + high) / 2).tolist(), float(0.52 * (high - low)[:2].max())


def side_by_side(pictures):
    """Cycles' is the first. The empty rows above and below are cut off."""
    shown = [tone_map(np.moveaxis(np.nan_to_num(picture), -1, 0).clip(0)) for picture in pictures]
    is_lit = shown[0].max(axis=0) > 0.002
    before, after = (delta_e(cielab(shown[0]), cielab(s))[is_lit].mean() for s in shown[1:])
    print(f"Mean difference from Cycles: {before:.1f} before, {after:.1f} after")
    rows = np.flatnonzero(is_lit.any(axis=1))
    return np.concatenate(shown, axis=2)[:, max(rows[0] - 8, 0) : rows[-1] + 8]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name, kind in (("viewer", Path), ("target", str), ("output", Path)):
        parser.add_argument(name, type=kind)
    parser.add_argument("scene", type=Path, nargs="?")
    parser.add_argument("--eye", type=float, nargs=3, default=(0, -0.01, 1), help="towards it")
    parser.add_argument("--zoom", type=float, nargs="+", default=[1], help="of each row")
    parser.add_argument("--max-size", type=int, help="of the repair's textures")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory(dir=args.output.resolve().parent) as scratch:
        folder = Path(scratch)
        blend, stock, fixed = (
            args.scene or folder / "cases.blend",
            folder / "a.glb",
            folder / "b.glb",
        )
        if args.scene:
            bpy.ops.wm.open_mainfile(filepath=str(blend))
        else:
            bpy.ops.wm.read_factory_settings(use_empty=True)
            engine_cases.build(engine_cases.PLACED + engine_cases.LAYERED)
            bpy.ops.wm.save_as_mainfile(filepath=str(blend))
        bpy.ops.export_scene.gltf(filepath=str(stock), export_apply=True)
        result = api.fix(blend, fixed, target=args.target, max_size=args.max_size)
        print(render_fix(result, args.target), flush=True)
        subprocess.run(["node", args.viewer / "validate.mjs", fixed], check=False)

        camera = Vector(args.eye).to_track_quat("Z", "Y").to_matrix()
        rotation = camera.transposed() @ Y_UP_TO_Z_UP
        files = [turned(path, rotation, path.with_suffix(".turned.glb")) for path in (stock, fixed)]
        centre, extent = framing(files[1])
        rows = []
        for view in ((centre, extent / zoom) for zoom in args.zoom):
            bpy.ops.wm.open_mainfile(filepath=str(blend))
            pictures = [by_cycles(camera, *view, folder / "cycles.exr")]
            pictures += [by_engine(args.viewer, args.target, path, *view) for path in files]
            rows.append(side_by_side(pictures))

    sheet = np.concatenate(rows, axis=1)
    codes = np.rint(255 * linear_to_srgb(sheet).clip(0, 1)).astype(np.uint8)
    oiio.ImageBuf(np.ascontiguousarray(np.moveaxis(codes, 0, -1))).write(str(args.output))


if __name__ == "__main__":
    main()
