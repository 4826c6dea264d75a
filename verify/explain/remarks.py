"""Remarks on a material, which fail nothing."""

from collections.abc import Iterator

import numpy as np

from ...probe.material.closure import PRINCIPLED
from ...probe.material.shader import ShaderGraph
from ...probe.material.tree import MaterialInfo
from ..result import Finding
from .codes import finding

OLD_IOR = 1.45
"""Materials made before Blender 4.0 start with it, and the exporter leaves it out."""


def remarks(shader: ShaderGraph) -> Iterator[Finding]:
    if shader.displacement and shader.moves_vertices:
        node = shader.displacement.node
        message = f"{node.title} moves the surface in Blender, and the file holds it unmoved."
        yield finding("TRUE_DISPLACEMENT", "warning", message, "Displacement", node)
    grey = MaterialInfo.diffuse_color
    is_untouched = len(shader.leaves) == 1 and _is_set_to(shader, "Base Color", grey)
    if is_untouched and not np.allclose(shader.material.diffuse_color[:3], grey[:3], atol=0.02):
        message = "its colour is set only for Solid view. Renders and the file show plain grey."
        yield finding("SOLID_VIEW_COLOR", "note", message, "Base Color")


def has_old_ior(shader: ShaderGraph) -> bool:
    return _is_set_to(shader, "IOR", OLD_IOR)


def is_told_for_the_file(found: Finding, shader: ShaderGraph) -> bool:
    """Whether one finding on the file says this for all of its materials."""
    is_ior = (found.input, found.code) == ("IOR", "VALUE_CHANGED")
    return is_ior and found.severity != "error" and has_old_ior(shader)


def _is_set_to(shader: ShaderGraph, name: str, value: float | tuple[float, ...]) -> bool:
    """Whether an input of its one Principled BSDF has this constant."""
    main = shader.main
    if not (main and main.node and main.kind == PRINCIPLED):
        return False
    constant = main.node.input(name).constant
    return constant is not None and np.allclose(constant, value, atol=1e-3)
