"""The camera, lamps and world of a Blender scene, in Cycles' units and glTF's primaries."""

import math
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...brdf.algebra import vector
from ...probe.snapshot.lamps import read_lamp
from ..environment.panorama import studio
from ..environment.world import panorama_in_scene
from ..lighting import sky
from ..lighting.beams import Source
from ..lighting.lamps import AreaLamp, RoundLamp
from ..options import STUDIO, WORLD, SurfaceOptions
from .shading import SceneCamera


def sky_of(options: SurfaceOptions) -> tuple[np.ndarray, str]:
    """The panorama that lights the bake, which may be black, and its name."""
    has_world, is_free = bpy.context.scene.world is not None, options.environment is None
    name = options.environment or (WORLD if has_world else "")
    panorama = panorama_in_scene(name, sky.HEIGHT) if name else np.zeros((3, 1, 2))
    is_even = np.ptp(panorama, axis=(1, 2)).max() <= 0.01 * panorama.max()
    if is_free and is_even and options.mode == "environment":  # It would show no shape.
        name, panorama = STUDIO, studio(sky.HEIGHT)
    return panorama, Path(name).name if panorama.any() else ""


def camera_and_lamps(depsgraph: Any, rendered: set[Any]) -> tuple[SceneCamera | None, list[Source]]:
    lamps = [
        _lamp(placed.object.data, np.array(placed.matrix_world))
        for placed in depsgraph.object_instances
        if placed.object.type == "LIGHT" and (placed.parent or placed.object).original in rendered
    ]
    camera = depsgraph.scene.camera and depsgraph.scene.camera.evaluated_get(depsgraph)
    is_orthographic = camera and getattr(camera.data, "type", None) == "ORTHO"
    return camera and SceneCamera(np.array(camera.matrix_world), is_orthographic), lamps


def _lamp(lamp: Any, matrix: np.ndarray) -> Source:
    intensity, casts = vector(*read_lamp(lamp, matrix).intensity), lamp.use_shadow
    if lamp.type == "SUN":
        radius = math.tan(min(lamp.angle, 3.0) / 2)
        return RoundLamp(matrix, intensity, is_distant=True, radius=radius, casts_shadows=casts)
    if lamp.type == "AREA":
        height = lamp.size_y if lamp.shape in ("RECTANGLE", "ELLIPSE") else lamp.size
        matrix = matrix * (max(lamp.size, 1e-3) / 2, max(height, 1e-3) / 2, 1, 1)
        is_round = lamp.shape in ("DISK", "ELLIPSE")
        return AreaLamp(matrix, intensity, is_round, lamp.spread, casts)
    cone = None
    if lamp.type == "SPOT":
        dark = math.cos(lamp.spot_size / 2)
        cone = (dark, dark + (1 - dark) * lamp.spot_blend)
    radius = lamp.shadow_soft_size
    return RoundLamp(
        matrix, intensity, radius=radius, cone=cone, smooth_edge=True, casts_shadows=casts
    )
