"""Looks at a look: its pages in Chromium, its model in the validator, and its scene in Cycles.

The packages come from `npm install` in tests/browser, or from the folder that NODE_MODULES names.
"""

import json
import os
import shutil
import subprocess
from contextlib import closing
from pathlib import Path

import numpy as np
import OpenImageIO as oiio
import pytest

from gltf_brdf.bake.look.server import Server

HERE = Path(__file__).with_name("browser")
MODULES = Path(os.environ.get("NODE_MODULES", HERE / "node_modules")).absolute()
CHROMIUM = shutil.which(os.environ.get("CHROMIUM", "chromium"))

needs_browser = pytest.mark.skipif(
    "NODE_MODULES" not in os.environ and not (CHROMIUM and MODULES.is_dir()),
    reason="it needs Chromium, and `npm install` in tests/browser",
)


def _node(*arguments, given=""):
    done = subprocess.run(["node", *arguments], input=given, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def visit(folder, pages, size=(384, 384)):
    """Takes each page through its steps, and returns what their scripts return."""
    with closing(Server(folder)) as server:
        visits = [{"url": server.url + p, "size": size, "steps": s} for p, s in pages.items()]
        given = json.dumps(visits, default=str)
        return _node(HERE / "visit.mjs", MODULES, CHROMIUM, given=given)


def moving_to(position, target):
    """A script that orbits index.html to these points, which are in Blender's axes."""
    position, target = (f"{x}, {z}, {-y}" for x, y, z in (position, target))
    return f"""viewer.camera.position.set({position});
        viewer.camera.lookAt({target}); viewer.draw();"""


def validator_errors(model):
    script = """const [modules, file] = process.argv.slice(1);
        require(modules + "/gltf-validator").validateBytes(require("fs").readFileSync(file))
            .then((report) => console.log(JSON.stringify(report.issues.messages)));"""
    return [one for one in _node("-e", script, MODULES, model) if one["severity"] == 0]


def render(blend, path, size, samples, view=None):
    """The scene's own denoised render, or one from a named camera, or a position and a target."""
    import bpy
    from mathutils import Vector

    bpy.ops.wm.open_mainfile(filepath=str(blend))
    scene = bpy.context.scene
    if isinstance(view, str):
        scene.camera = scene.objects[view]
    elif view:
        position, target = map(Vector, view)
        scene.camera.location = position
        scene.camera.rotation_euler = (target - position).to_track_quat("-Z", "Y").to_euler()
    scene.render.resolution_x, scene.render.resolution_y = size
    scene.render.filepath = str(path)
    scene.cycles.samples, scene.cycles.use_denoising = samples, True
    bpy.ops.render.render(write_still=True)


def picture(path):
    """(height, width, 3), from 0 to 1."""
    return np.ascontiguousarray(oiio.ImageBuf(str(path)).get_pixels(oiio.FLOAT)[..., :3])


def flip(reference, test):
    """NVIDIA's FLIP between two files: its map in colour, and its mean."""
    import flip_evaluator

    return flip_evaluator.evaluate(picture(reference), picture(test), "LDR")[:2]
