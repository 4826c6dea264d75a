"""Explains a value that the exporter copies faithfully, though it means something else in glTF."""

import numpy as np

from ...gltf.properties import PROPERTIES
from ...probe.material.closure import PRINCIPLED
from ...probe.material.leaves import Leaf
from ...probe.material.shader import ShaderGraph
from ..compare.faults import Fault


def other_meaning(fault: Fault, leaf: Leaf) -> str | None:
    """A sentence on anisotropy or sheen, if the fault is in one of those."""
    if leaf.kind != PRINCIPLED:
        return None
    if fault.field in ("roughness", "anisotropy") and not _is(leaf, "Anisotropic", 0):
        return "the same numbers give a wider, longer highlight in glTF than in Blender."
    if fault.field.startswith("sheen") and _is(leaf, "Sheen Weight", 1):
        return "the same numbers give another sheen in glTF than in Blender."
    return None


def other_primaries(fault: Fault, shader: ShaderGraph) -> str | None:
    """A sentence on the working space, if the file holds a colour's numbers unconverted."""
    matrix = shader.material.to_rec709
    if matrix is None or fault.wanted is None or fault.held is None:
        return None
    if not PROPERTIES[fault.field].is_color:
        return None
    if np.abs(np.maximum(matrix @ fault.held, 0) - fault.wanted).mean() > 0.02:
        return None
    return "its numbers are exported as they are, but glTF's colours have other primaries."


def _is(leaf: Leaf, name: str, value: float) -> bool:
    given = leaf.inputs[name]
    return isinstance(given, np.ndarray) and bool(np.all(given == value))
