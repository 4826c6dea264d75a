"""Cycles as a judge of repairs: the scene beside what Blender's importer makes of a file."""

import bpy
import numpy as np
import OpenImageIO as oiio
from scenes import link


def render(path, width=1.96, size=64):
    """The open file from above, in sun and skylight, as 8-bit levels."""
    scene = bpy.context.scene
    scene.camera = link("Camera", bpy.data.cameras.new("Camera"), (0, 0, 5))
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", width
    sun = link("Sun", bpy.data.lights.new("Sun", "SUN"))
    sun.data.energy, sun.rotation_euler = 2.5, (0.5, 0.3, 0)
    scene.world = bpy.data.worlds.new("World")
    scene.render.engine, scene.view_settings.view_transform = "CYCLES", "Standard"
    scene.render.resolution_x = scene.render.resolution_y = size
    scene.render.dither_intensity, scene.render.filepath = 0, str(path)
    scene.cycles.samples, scene.cycles.use_denoising = 16, False
    bpy.ops.render.render(write_still=True)
    return oiio.ImageBuf(str(path)).get_pixels("uint8")[..., :3].astype(float)


def levels_apart(blend, exported, **view):
    """At each pixel and channel."""
    bpy.ops.wm.open_mainfile(filepath=str(blend))
    original = render(blend.with_name("original.png"), **view)
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(exported))
    return np.abs(render(blend.with_name("repaired.png"), **view) - original)


def opaque_colors(png, folder):
    """The (N, 3) sRGB colours of a PNG's opaque pixels."""
    (folder / "picture.png").write_bytes(png)
    file = oiio.ImageInput.open(str(folder / "picture.png"))
    pixels = file.read_image("float")
    file.close()
    return pixels[pixels[..., 3] == 1][:, :3]
