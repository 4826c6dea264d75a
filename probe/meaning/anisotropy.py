"""The specular lobe of Blender's three anisotropic BSDFs, in glTF's terms."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ...brdf.algebra import Scalar, cross, normalize, saturate
from ...brdf.principled import anisotropy_from_gltf, stretch_of, stretch_to_gltf
from ..material.closure import GLOSSY, GLTF_PBR, PRINCIPLED, Closure, column


def lobe_of(closure: Closure) -> dict[str, Any]:
    """Roughness, strength, and direction: the Tangent, turned about the Normal."""
    roughness, strength = _shape(closure)
    if not np.any(strength):
        none = {"anisotropy": column(0), "anisotropy_direction": column((1, 0, 0))}
        return {"roughness": roughness, **none}
    inputs = closure.inputs
    turns = inputs["Anisotropic Rotation" if closure.kind == PRINCIPLED else "Rotation"]
    if closure.kind == GLOSSY:  # above 0, it stretches across the tangent
        turns = turns + (inputs["Anisotropy"] > 0) * np.float32(0.25)
    normal, angle = inputs["Normal"], math.tau * turns
    across = normalize(cross(normal, inputs["Tangent"]))
    direction = cross(across, normal) * np.cos(angle) + across * np.sin(angle)
    return {"roughness": roughness, "anisotropy": strength, "anisotropy_direction": direction}


def with_gltf_roughness(closure: Closure, change: Callable[[Scalar], Scalar]) -> Closure:
    """The closure whose glTF roughness is changed so, and whose glTF anisotropy is not."""
    inputs, name = closure.inputs, _amount(closure)
    if closure.kind == GLTF_PBR or not np.any(inputs.get(name, 0)):
        return closure.with_inputs({"Roughness": change(inputs["Roughness"])})
    roughness, strength = _shape(closure)
    roughness, anisotropy = anisotropy_from_gltf(change(roughness), strength)
    if closure.kind == GLOSSY:
        anisotropy = np.sign(inputs[name]) * (1 - stretch_of(anisotropy))
    return closure.with_inputs({"Roughness": roughness, name: anisotropy})


def _amount(closure: Closure) -> str:
    return "Anisotropic" if closure.kind == PRINCIPLED else "Anisotropy"


def _shape(closure: Closure) -> tuple[Scalar, Scalar]:
    """glTF's roughness and strength. The Glossy BSDF has a scale of its own."""
    roughness, amount = saturate(closure.inputs["Roughness"]), closure.inputs[_amount(closure)]
    if not np.any(amount):
        return roughness, amount
    k = 1 - np.minimum(np.abs(amount), 0.99) if closure.kind == GLOSSY else stretch_of(amount)
    return stretch_to_gltf(roughness, k)
