"""The group inputs that stand for glTF's material properties."""

from typing import Any

from ..brdf.algebra import dot
from ..gltf.properties import PROPERTIES
from . import OLD_OCCLUSION
from .graph.arithmetic import Graph, Socket
from .graph.group import GroupGraph

PANELS = {
    "": {
        "base_color": "The diffuse colour of a dielectric, or the reflection colour of a metal",
        "metallic": "Blends from a dielectric at 0 to a metal at 1",
        "roughness": "Blurs reflections and transmission, from a mirror at 0",
        "alpha": "Coverage: fades the whole surface, with its reflections and emission",
        "normal": "The shading normal below the coat. Unlinked, it is the vertex normal",
        "occlusion": "Baked shadowing of ambient light, for export. Blender traces its own",
    },
    "Emission": {
        "emissive_color": "The colour of the light that the surface gives off",
        "emissive_strength": "Multiplies the emissive colour",
    },
    "Specular": {
        "ior": "Index of refraction, which sets a dielectric's head-on reflectance",
        "specular": "Scales a dielectric's reflection at every angle. 0 leaves it purely diffuse",
        "specular_color": "Tints a dielectric's head-on reflection. It may be above 1",
    },
    "Clearcoat": {
        "clearcoat": "The weight of a clear layer that reflects light and dims all below it",
        "clearcoat_roughness": "Blurs the coat's reflection",
        "clearcoat_normal": "The coat's own normal. Unlinked, it is the vertex normal",
    },
    "Anisotropy": {
        "anisotropy": "Stretches highlights along the UV map's U direction",
        "anisotropy_direction": "Turns the direction of stretch from U towards V",
    },
    "Sheen": {
        "sheen_color": "The colour of a cloth-like rim. Black turns it off",
        "sheen_roughness": "Spreads the sheen from the rim over the surface",
    },
    "Transmission": {
        "transmission": "The share of light that passes through the surface",
        "thickness": "How thick the body is, in the mesh's own space. At 0 it is a thin wall that "
        "bends no light",
    },
}
"""The inputs of glTF PBR, panel by panel, with their tooltips."""

TOOLTIPS = {field: text for panel in PANELS.values() for field, text in panel.items()}

# glTF's own default, a fully rough metal, is no place to start a material from.
_STARTING_VALUES = {"base_color": (0.8, 0.8, 0.8), "metallic": 0.0, "roughness": 0.5}


def property_input(graph: GroupGraph, field: str, panel: Any = None) -> Socket:
    """Adds the input for one row of the property table."""
    row, tooltip = PROPERTIES[field], TOOLTIPS[field]
    default: Any = _STARTING_VALUES.get(field, row.default)
    if row.is_normal:
        return graph.input(row.label, "Vector", tooltip, panel, hide_value=True)
    if row.is_color:
        return graph.input(row.label, "Color", tooltip, panel, default_value=(*default, 1.0))
    subtype = "ANGLE" if row.minimum < 0 else "FACTOR" if row.maximum == 1 else "NONE"
    limits = {"min_value": row.minimum, "max_value": row.maximum}
    return graph.input(
        row.label, "Float", tooltip, panel, subtype=subtype, default_value=default, **limits
    )


def input_of(node: Any, field: str) -> Any:
    """A glTF PBR node's input for a field, or None if that version of the group has none."""
    socket = node.inputs.get(PROPERTIES[field].label)
    return socket or (node.inputs[OLD_OCCLUSION] if field == "occlusion" else None)


def geometry(graph: Graph, output: str) -> Socket:
    return graph.add("ShaderNodeNewGeometry", {}, output)


def direction(given: Socket, fallback: str) -> Socket:
    """`given` as a unit vector. An unlinked input is zero, and means a Geometry output."""
    unlinked = dot(given, given) < 1e-12
    return (given + geometry(given.graph, fallback) * unlinked).normalized()
