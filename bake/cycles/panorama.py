"""Panoramas of the open scene, whose centre is +X and whose top is Blender's +Z."""

import math
from collections.abc import Collection
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from ...brdf.algebra import max3
from ..environment.world import panoramic_camera, show_as_lighting
from .denoise import denoised
from .render import in_scene, render
from .visibility import LIGHT_RAYS, Change, hide, measuring

_GLARE = 8
"""So many times the mean is taken for a source of light."""


def background(width: int) -> np.ndarray:
    """(3, height, width): the world as the camera sees it."""
    scene = bpy.context.scene
    with in_scene(camera := panoramic_camera()), measuring() as change:
        hide(change, bpy.data.objects)
        if scene.world:  # Nothing is lit, so its map would be wasted.
            change(scene.world.cycles, "sampling_method", "NONE")
        change(scene.cycles, "pixel_filter_type", "BLACKMAN_HARRIS")
        change(scene.cycles, "filter_width", 0.01)
        return render(camera, width, width // 2, 1)


def surroundings(
    position: np.ndarray,
    width: int,
    samples: int,
    hidden: Collection[Any] = (),
    absent: Collection[Any] = (),
) -> np.ndarray:
    """(3, height, width): what a mirror at `position` would show, lamps included.

    `hidden` objects still cast shadows and bounce light. `absent` ones do not. From here on, the
    world shows the camera what it shows to reflections.
    """
    if world := bpy.context.scene.world:
        show_as_lighting(world)
    bpy.context.view_layer.update()
    with in_scene(camera := panoramic_camera()), measuring() as change:
        camera.location = position.tolist()
        camera.data.clip_start, camera.data.clip_end = 1e-5, 1e30
        for obj in bpy.data.objects:
            change(obj, "visible_camera", obj.visible_glossy)
            if obj.type == "LIGHT":
                _widen(change, obj, camera.location, 2 * math.pi / width)
        hide(change, [*hidden, *absent])
        hide(change, absent, LIGHT_RAYS)
        light = render(camera, width, width // 2, samples)
    # The denoiser would change the power of a small lamp by half, so it never sees one.
    dim = light * np.minimum(_GLARE * light.mean() / np.maximum(max3(light), 1e-20), 1)
    return denoised(dim) + (light - dim)


def _widen(change: Change, lamp: Any, eye: Vector, pixel: float) -> None:
    """Makes a lamp at least three pixels wide, with the same power, so that rays find it."""
    light, across = lamp.data, 3 * pixel * (lamp.matrix_world.translation - eye).length
    least = {
        "SUN": {"angle": 3 * pixel},
        "AREA": {"size": across, "size_y": across},
    }.get(light.type, {"shadow_soft_size": across / 2})
    for name, size in least.items():
        if light.normalize and getattr(light, name) < size:
            change(light, name, size)
    change(light.cycles, "use_multiple_importance_sampling", True)  # Else no ray can hit it.
