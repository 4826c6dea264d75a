"""Renders the world of a .blend file to a panorama. It runs in a background Blender."""

import math
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...errors import BrdfError
from ...nodes.color_spaces import in_rec709
from ...probe.images import require_image
from ..options import WORLD
from .panorama import panorama_named, read_panorama

_RAYS = 2**23
"""Enough that a sun of half a degree is hit about forty times."""

_AS_A_REFLECTION = {"Is Camera Ray": 0.0, "Is Glossy Ray": 1.0, "Is Reflection Ray": 1.0}


def panorama_in_scene(environment: str, height: int) -> np.ndarray:
    """That of an `environment` option, which may name the open file's world."""
    return render(2 * height) if environment == WORLD else panorama_named(environment, height)


def render(width: int) -> np.ndarray:
    """A panorama whose centre is +X and whose top is Blender's +Z, which is glTF's +Y."""
    original = bpy.context.scene
    if original.world is None:
        raise BrdfError(f'the scene "{original.name}" has no world')
    links = original.world.node_tree.links if original.world.node_tree else ()
    is_plain = all(link.from_node.type == "BACKGROUND" for link in links)
    width, rays = (8, 0) if is_plain else (width, _RAYS)

    scene = bpy.data.scenes.new("Panorama")
    scene.world = original.world
    scene.frame_current = original.frame_current
    show_as_lighting(scene.world)
    scene.world.cycles.sampling_method = "NONE"  # nothing is lit, so its map would be wasted
    scene.camera = panoramic_camera()
    scene.collection.objects.link(scene.camera)

    settings, cycles = scene.render, scene.cycles
    settings.engine = "CYCLES"
    settings.resolution_x, settings.resolution_y = width, width // 2
    settings.resolution_percentage = 100
    settings.image_settings.file_format = "OPEN_EXR"
    settings.image_settings.color_depth = "32"
    settings.image_settings.exr_codec = "NONE"
    cycles.samples = max(2 * rays // width**2, 4)
    cycles.pixel_filter_type = "BOX"
    cycles.use_denoising = cycles.use_adaptive_sampling = False
    bpy.ops.render.render(scene=scene.name)
    result = next(image for image in bpy.data.images if image.type == "RENDER_RESULT")
    with tempfile.TemporaryDirectory() as folder:
        result.save_render(str(path := Path(folder, "world.exr")), scene=scene)
        panorama = read_panorama(path)
    return np.maximum(in_rec709(panorama), 0)


def panoramic_camera() -> Any:
    lens = bpy.data.cameras.new("Panorama")
    lens.type, lens.panorama_type = "PANO", "EQUIRECTANGULAR"
    camera = bpy.data.objects.new("Panorama", lens)
    camera.rotation_euler = (math.pi / 2, 0, -math.pi / 2)
    return camera


def show_as_lighting(world: Any) -> None:
    """Many worlds show the camera a plain backdrop. Makes it see what surfaces reflect."""
    world.cycles_visibility.camera = True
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
