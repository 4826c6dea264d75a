"""Renders the world of a .blend file to a panorama. It runs in a background Blender."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy

from ...blendfile import open_blend
from ...errors import BrdfError
from ...probe.images import require_image
from ...progress import Progress

_RAYS = 2**23
"""Enough that a sun of half a degree is hit about forty times."""

_AS_A_REFLECTION = {"Is Camera Ray": 0.0, "Is Glossy Ray": 1.0, "Is Reflection Ray": 1.0}


def render(blend: Path, output: Path, width: int, progress: Progress) -> None:
    """Writes an EXR whose centre is +X and whose top is Blender's +Z, which is glTF's +Y."""
    progress(0.0, "Rendering the world")
    open_blend(blend)
    original = bpy.context.scene
    if original.world is None:
        raise BrdfError(f'the scene "{original.name}" has no world')

    scene = bpy.data.scenes.new("Panorama")
    scene.world = original.world
    scene.frame_current = original.frame_current
    _show_as_lighting(scene.world)
    scene.camera = _panoramic_camera()
    scene.collection.objects.link(scene.camera)

    settings, cycles = scene.render, scene.cycles
    settings.engine = "CYCLES"
    settings.resolution_x, settings.resolution_y = width, width // 2
    settings.resolution_percentage = 100
    settings.image_settings.file_format = "OPEN_EXR"
    settings.image_settings.color_depth = "32"
    settings.image_settings.exr_codec = "NONE"
    cycles.samples = max(2 * _RAYS // width**2, 4)
    cycles.pixel_filter_type = "BOX"
    cycles.use_denoising = cycles.use_adaptive_sampling = False
    bpy.ops.render.render(scene=scene.name)
    result = next(image for image in bpy.data.images if image.type == "RENDER_RESULT")
    result.save_render(str(output), scene=scene)


def _panoramic_camera() -> Any:
    lens = bpy.data.cameras.new("Panorama")
    lens.type, lens.panorama_type = "PANO", "EQUIRECTANGULAR"
    camera = bpy.data.objects.new("Panorama", lens)
    camera.rotation_euler = (math.pi / 2, 0, -math.pi / 2)
    return camera


def _show_as_lighting(world: Any) -> None:
    """Many worlds show the camera a plain backdrop. Makes it see what surfaces reflect."""
    world.cycles_visibility.camera = True
    world.cycles.sampling_method = "NONE"  # nothing is lit, so its map would be wasted
    for tree in dict.fromkeys(_trees(world.node_tree)):
        for link in list(tree.links):
            node, name = link.from_node, link.from_socket.name
            if link.to_node.type == "OUTPUT_WORLD" and link.to_socket.name == "Volume":
                tree.links.remove(link)
            elif node.type == "LIGHT_PATH" and name in _AS_A_REFLECTION and not link.is_muted:
                value = tree.nodes.new("ShaderNodeValue").outputs[0]
                value.default_value = _AS_A_REFLECTION[name]
                tree.links.new(value, link.to_socket)
            else:
                require_image(node, "the world")


def _trees(tree: Any) -> Iterator[Any]:
    if tree:
        yield tree
        for node in tree.nodes:
            yield from _trees(getattr(node, "node_tree", None))
