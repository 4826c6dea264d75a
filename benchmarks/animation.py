"""Has an engine play repairs beside Cycles: python benchmarks/animation.py VIEWER OUT

VIEWER is the folder of render.mjs, whose Khronos viewer must go to a job's "seconds" in every clip.
The figures are the mean CIE94 from Cycles under a sun: at the worst of five frames, and for a still
copy of that frame after its own repair. The last column is the CPU time of `verify` on the repaired
animation over that on the still copy, inside one process. OUT gets the frames side by side.
"""

import json
import math
import subprocess
import sys
import time
from pathlib import Path

import bpy
import numpy as np
import OpenImageIO as oiio
from harness import print_table

from gltf_brdf.brdf.color import linear_to_srgb
from gltf_brdf.imaging.images import png_bytes
from gltf_brdf.repair.blend import fix_blend
from gltf_brdf.repair.options import FixOptions
from gltf_brdf.verify.blend import verify_blend
from gltf_brdf.verify.compare.metric import color_difference
from gltf_brdf.verify.options import VerifyOptions

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from animated import MATERIALS

SIZE, FRAMES, TILT = 96, (1, 6, 11, 17, 23), 0.5


def by_cycles(path):
    """Each frame, as the viewer sees it: along glTF's -Z, under a sun of strength 1."""
    bpy.ops.wm.open_mainfile(filepath=str(path))
    scene = bpy.context.scene
    bpy.ops.object.light_add(type="SUN", rotation=(math.pi / 2 - TILT, 0, 0))
    bpy.context.object.data.angle = 0
    bpy.ops.object.camera_add(location=(0, -5, 0), rotation=(math.pi / 2, 0, 0))
    scene.camera = bpy.context.object
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 1.9
    scene.render.engine, scene.render.filepath = "CYCLES", str(path.with_suffix(".exr"))
    scene.render.resolution_x = scene.render.resolution_y = SIZE
    scene.render.image_settings.file_format = "OPEN_EXR"
    scene.cycles.samples, scene.cycles.use_denoising, scene.cycles.filter_width = 32, False, 0.5
    for frame in FRAMES:
        scene.frame_set(frame)
        bpy.ops.render.render(write_still=True)
        yield oiio.ImageBuf(scene.render.filepath).get_pixels("float").transpose(2, 0, 1)[:3]


def repaired(stem):
    """Saves the scene and repairs it. Returns the CPU time of checking that."""
    scene, model = stem.with_suffix(".blend"), stem.with_suffix(".glb")
    bpy.ops.wm.save_as_mainfile(filepath=str(scene))
    assert fix_blend(scene, model, VerifyOptions(), FixOptions()).check.verdicts == {"pass"}
    start = time.process_time()
    verify_blend(scene, VerifyOptions(against=model))
    return time.process_time() - start


def still_copy(path, frame):
    bpy.ops.wm.open_mainfile(filepath=str(path))
    bpy.context.scene.frame_set(frame)
    trees = (material.node_tree for material in bpy.data.materials)
    for block in (*trees, *bpy.data.node_groups, *bpy.data.objects):
        block.animation_data_clear()


def by_viewer(viewer, shots, listed):
    view = {"size": SIZE, "extent": 0.95, "light": (0, math.sin(TILT), math.cos(TILT))}
    jobs = [
        view | {"file": str(model), "seconds": frame / 24, "out": f"{model}.{frame}.f32"}
        for model, frame in shots
    ]
    listed.write_text(json.dumps(jobs))
    command = ["node", viewer / "render.mjs", "--jobs", listed, "--renderer", "khronos"]
    subprocess.run(command, check=True)
    pictures = (np.fromfile(job["out"], "<f4").reshape(SIZE, SIZE, 4) for job in jobs)
    return dict(zip(shots, (p.transpose(2, 0, 1)[:3] for p in pictures), strict=True))


def difference(first, second):
    return float(color_difference(math.pi * first, math.pi * second).mean())


def main(viewer, out):
    out.mkdir(parents=True, exist_ok=True)
    cycles, seconds, rows = {}, {}, []
    for name, build in MATERIALS.items():
        bpy.ops.wm.read_factory_settings(use_empty=True)
        build()
        seconds[name] = repaired(out / name)
        cycles[name] = dict(zip(FRAMES, by_cycles(out / f"{name}.blend"), strict=True))
    shots = [(out / f"{name}.glb", frame) for name in MATERIALS for frame in FRAMES]
    played, worst = by_viewer(viewer, shots, out / "jobs.json"), {}
    for name in MATERIALS:
        gaps = {f: difference(cycles[name][f], played[out / f"{name}.glb", f]) for f in FRAMES}
        frame = max(gaps, key=gaps.get)
        still_copy(out / f"{name}.blend", frame)
        worst[name] = frame, gaps[frame], seconds[name] / repaired(out / f"{name}_still")
    shots = [(out / f"{name}_still.glb", frame) for name, (frame, *_) in worst.items()]
    stills = by_viewer(viewer, shots, out / "jobs.json").values()
    for (name, (frame, gap, ratio)), still in zip(worst.items(), stills, strict=True):
        rows.append(
            [name, f"{gap:.2f}", f"{difference(cycles[name][frame], still):.2f}", f"{ratio:.1f}×"]
        )
    sheet = [
        [*cycles[n].values(), *(played[out / f"{n}.glb", f] for f in FRAMES)] for n in MATERIALS
    ]
    (out / "frames.png").write_bytes(
        png_bytes(linear_to_srgb((math.pi * np.block(sheet)).clip(0, 1)))
    )
    print_table(["Material", "Played", "Still", "Check"], rows)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
