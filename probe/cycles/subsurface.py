"""Measures light that travels below a surface, on a ball as thick as the real object."""

import math
from functools import lru_cache

import bmesh
import bpy
import numpy as np

from ...brdf.algebra import Vector
from ..material.closure import DIRECTION_INPUTS, PRINCIPLED, Closure, column
from .portal import Portal
from .standin import add_sun, closure_material

_LIGHT_COSINES = np.array([0.9, 0.5, 0.15, -0.15, -0.5, -0.9])
_RAYS = 4096  # each is about 110 % off, so their mean is within 2 %


def ball_radiance(closure: Closure, radius: float) -> tuple[Vector, Vector]:
    """A sunlit ball from its day side to its night side, with and without scattering, each (3, 6).

    Only the closure's first point counts. Many copies of an object share a few renders.
    """
    radius = 1.1 ** round(math.log(radius, 1.1))
    inputs = {n: v[..., :1] for n, v in closure.inputs.items() if n not in DIRECTION_INPUTS}
    values = tuple((name, *value.ravel().tolist()) for name, value in inputs.items())
    return _render(closure.kind, closure.settings, values, radius)


@lru_cache(maxsize=256)
def _render(kind: str, settings: tuple, values: tuple, radius: float) -> tuple[Vector, Vector]:
    inputs = {name: column(value if len(value) > 1 else value[0]) for name, *value in values}
    scale = "Subsurface Scale" if kind == PRINCIPLED else "Scale"
    closure = Closure(kind, inputs, column(1), settings)
    closure = closure.with_inputs({"Alpha": 1, "Emission Strength": 0})

    portal = Portal()
    portal.scene.cycles.max_bounces = portal.scene.cycles.diffuse_bounces = 1
    add_sun(portal.scene)
    ball = bmesh.new()
    bmesh.ops.create_icosphere(ball, subdivisions=5, radius=1)
    balls = []
    for row, size in enumerate((inputs[scale] / radius, 0)):
        mesh = bpy.data.meshes.new("Ball")
        ball.to_mesh(mesh)
        mesh.shade_smooth()
        mesh.materials.append(closure_material(closure.with_inputs({scale: size}))[0])
        balls.append(bpy.data.objects.new("Ball", mesh))
        balls[-1].location.y = 100 * row
    ball.free()
    portal.show(balls)

    normals = np.stack([np.sqrt(1 - _LIGHT_COSINES**2), 0 * _LIGHT_COSINES, _LIGHT_COSINES])
    normals = np.tile(normals.repeat(_RAYS, axis=1), 2)
    origins = 1.1 * normals
    origins[1, origins.shape[1] // 2 :] += 100
    radiance = portal.render(origins, -normals, {})["Combined"].reshape(3, 2, -1, _RAYS).mean(-1)
    bpy.data.batch_remove([portal.scene, *balls])
    return radiance[:, 0], radiance[:, 1]
