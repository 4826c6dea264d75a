"""The camera and lights of a Blender scene, in Cycles' units."""

import math
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...brdf.algebra import vector
from .lights import Beacon, Light, Rig, rig


def rendered_objects(view_layer: Any) -> set[Any]:
    """Those that are not excluded or disabled in renders."""

    def walk(layer: Any) -> Iterator[Any]:
        if not layer.collection.hide_render:
            yield from () if layer.exclude else layer.collection.objects
            for child in layer.children:
                yield from walk(child)

    return {obj for obj in walk(view_layer.layer_collection) if not obj.hide_render}


def scene_rig(depsgraph: Any, rendered: set[Any]) -> Rig:
    lights = []
    for placed in depsgraph.object_instances:
        obj = placed.object
        if obj.type != "LIGHT" or (placed.parent or obj).original not in rendered:
            continue
        if obj.data.type == "AREA":
            warnings.warn(f'the area light "{obj.name}" is left out: glTF has none', stacklevel=2)
        else:
            lights.append(_light(obj.data, np.array(placed.matrix_world)))
    camera = depsgraph.scene.camera and depsgraph.scene.camera.evaluated_get(depsgraph)
    is_distant = camera and getattr(camera.data, "type", None) == "ORTHO"
    return rig(camera and Beacon(np.array(camera.matrix_world), is_distant), lights)


def _light(lamp: Any, matrix: np.ndarray) -> Light:
    color = np.array(lamp.color) * (lamp.temperature_color if lamp.use_temperature else 1)
    power = color * lamp.energy * 2**lamp.exposure
    if not lamp.normalize:
        power *= lamp.area(matrix_world=matrix.T.tolist())
    if lamp.type == "SUN":
        return Light(matrix, True, vector(*power))
    cone = None
    if lamp.type == "SPOT":
        dark = math.cos(lamp.spot_size / 2)
        cone = (dark, dark + (1 - dark) * lamp.spot_blend)
    return Light(matrix, False, vector(*power / (4 * math.pi)), cone, smooth_edge=True)
