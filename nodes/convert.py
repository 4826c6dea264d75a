"""Swaps Principled BSDFs for glTF PBR nodes and back, keeping what feeds them."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..gltf.properties import PROPERTIES
from . import PBR, ensure_group, identity, meaning, settings_node
from .graph.build import add_node
from .graph.feeds import Port, differs, read
from .graph.links import live_link, unlink
from .graph.rewire import add_before, carry, multiply, scale
from .inputs import TOOLTIPS, input_of

_PAIRS = {
    row.principled: row.label for row in map(PROPERTIES.get, TOOLTIPS) if row and row.principled
}
"""Each Principled socket's counterpart on glTF PBR."""

_UNMATCHED = {
    "Subsurface Weight": (0, None),
    "Diffuse Roughness": (0, None),
    "Thin Film Thickness": (0, None),
    "Coat IOR": (1.5, "Coat Weight"),
    "Coat Tint": (1, "Coat Weight"),
}
"""Principled sockets with no counterpart: the value that does nothing, and the layer's weight."""


@dataclass
class Conversion:
    """What became of one material."""

    material: str
    nodes: int = 0
    """How many shader nodes were swapped."""
    notes: list[str] = field(default_factory=list)
    """What has no counterpart, or looks different now."""


def convert(
    materials: Iterable[Any],
    to_gltf: bool = True,
    keep_grazing: bool = False,
    copy_values: bool = False,
) -> list[Conversion]:
    """Converts the shaders of each material, those inside its own node groups too.

    A Specular IOR Level under 0.5 becomes Specular, from which the glTF importer makes it. With
    `keep_grazing` it goes into Specular Color, which leaves grazing reflections as they were.

    Anisotropy, sheen and solid glass get the values that look the same. With `copy_values` they
    keep their numbers, which is right for what the glTF importer made.
    """
    results = []
    for material in dict.fromkeys(materials):
        result = Conversion(material.name)
        for node in _shaders(material.node_tree, to_gltf):
            if not (material.is_editable and node.id_data.is_editable):
                result.notes.append(f'"{node.name}" is linked from a library and was left alone')
                continue
            result.notes += _lost_animation(node)
            if to_gltf:
                result.notes += _to_gltf(node, material, keep_grazing, copy_values)
            else:
                result.notes += _to_principled(node, copy_values)
            result.nodes += 1
        results.append(result)
    return results


def _shaders(tree: Any, principled: bool) -> list[Any]:
    found = []
    for node in tree.nodes if tree else ():
        if node.type == "BSDF_PRINCIPLED" if principled else identity.is_gltf_pbr(node):
            found.append(node)
        elif node.type == "GROUP" and identity.group_name(node.node_tree) is None:
            found += _shaders(node.node_tree, principled)
    return list(dict.fromkeys(found))


def _to_gltf(old: Any, material: Any, keep_grazing: bool, copy_values: bool) -> list[str]:
    notes = list(_unmatched(old))
    new = _successor(old, "ShaderNodeGroup")
    new.node_tree = ensure_group(PBR)
    for principled, label in _PAIRS.items():
        carry(old.inputs[principled], new.inputs[label])
        unlink(old.inputs[principled])
    multiply(new.inputs["Sheen Color"], old.inputs["Sheen Weight"])
    scale(new.inputs["Anisotropy Rotation"], math.tau)
    notes += _split_level(new, keep_grazing)
    settings_node.take(new, ("occlusion",) if copy_values else ("occlusion", "thickness"))
    if not copy_values:
        notes += meaning.to_gltf(new)
        if "Thin Wall" not in old.inputs or not differs(old.inputs["Thin Wall"], 0):
            meaning.measure_thickness(new, material)
    if differs(new.inputs["Transmission"], 0) and not differs(input_of(new, "thickness"), 0):
        notes.append("Transmission is now through a thin wall, which does not refract")
    tangent = live_link(old.inputs["Tangent"])
    spare = tangent.from_node if tangent and tangent.from_node.type == "TANGENT" else None
    _replace(old, new)
    if spare and not spare.outputs[0].links:
        new.id_data.nodes.remove(spare)
    return notes


def _split_level(node: Any, keep_grazing: bool) -> list[str]:
    """Shares twice the Specular IOR Level, now on Specular, between that and Specular Color."""
    specular, color = node.inputs["Specular"], node.inputs["Specular Color"]
    level = read(Port(specular))
    doubled = 2 * float(level.factor[0])
    if keep_grazing and level.constant != 0:
        scale(specular, 2)
        multiply(color, specular)
        unlink(specular)
        specular.default_value = 1
        return []
    excess = max(doubled, 1.0)  # Specular stops at 1
    scale(specular, 2 / excess)
    scale(color, excess)
    if level.varying or 0 < doubled < 1:
        return ["Specular below 1 dims grazing reflections; Keep Grazing Reflections avoids that"]
    return []


def _to_principled(old: Any, copy_values: bool) -> list[str]:
    new = _successor(old, "ShaderNodeBsdfPrincipled")
    has_sheen, stretched = (differs(old.inputs[name], 0) for name in ("Sheen Color", "Anisotropy"))
    notes = []
    if differs(old.inputs["Specular"], 0) and differs(old.inputs["Specular"], 1):
        notes.append("Specular IOR Level does not dim grazing reflections as Specular did")
    thickness = input_of(old, "thickness")
    if differs(old.inputs["Transmission"], 0) and not (thickness and differs(thickness, 0)):
        notes.append("Transmission now refracts, where glTF has a thin wall")
    if read(Port(input_of(old, "occlusion"))).constant not in (None, 1):
        notes.append("Occlusion without a texture has no counterpart on the Principled BSDF")
    for principled, label in _PAIRS.items():
        if label != "Sheen Color" or has_sheen:
            carry(old.inputs[label], new.inputs[principled])
        unlink(old.inputs[label])
    new.inputs["Sheen Weight"].default_value = float(has_sheen)
    scale(new.inputs["Anisotropic Rotation"], 1 / math.tau)
    _join_level(new)
    if not copy_values:
        notes += meaning.to_principled(new)
    if stretched:  # unlinked, the Principled BSDF's tangent circles the object's Z axis
        tangent = add_before(new.inputs["Tangent"], "ShaderNodeTangent")
        tangent.direction_type = "UV_MAP"
        new.id_data.links.new(tangent.outputs[0], new.inputs["Tangent"])
    settings_node.give(old)
    _replace(old, new)
    return notes


def _join_level(node: Any) -> None:
    """Halves the level, and moves into it what a tint has above 1, as far as there is room."""
    level, tint = node.inputs["Specular IOR Level"], node.inputs["Specular Tint"]
    specular = read(Port(level)).factor[0]
    excess = float(np.clip(read(Port(tint)).factor.max(), 1, 2)) if specular == 1 else 1.0
    scale(level, excess / 2)
    scale(tint, 1 / excess)


def _unmatched(node: Any) -> Iterator[str]:
    inputs = node.inputs
    for name, (neutral, layer) in _UNMATCHED.items():
        if differs(inputs[name], neutral) and (layer is None or differs(inputs[layer], 0)):
            yield f"{name} has no counterpart on glTF PBR"
    if differs(inputs["Metallic"], 0) and differs(inputs["Specular Tint"], 1):
        yield "Specular Tint no longer tints the edges of metal"
    tangent = read(Port(inputs["Tangent"])).source
    follows_uv = tangent and getattr(tangent.socket.node, "direction_type", "") == "UV_MAP"
    if differs(inputs["Anisotropic"], 0) and not follows_uv:
        yield "Tangent has no counterpart on glTF PBR: anisotropy now follows the UV map"


def _lost_animation(node: Any) -> list[str]:
    """Notes for the keyframes and drivers that go with `node` when it is removed."""
    animation = node.id_data.animation_data
    if animation is None:
        return []
    layers = animation.action.layers if animation.action and animation.action_slot else ()
    bags = [strip.channelbag(animation.action_slot) for layer in layers for strip in layer.strips]
    curves = [*animation.drivers, *(curve for bag in bags if bag for curve in bag.fcurves)]
    paths = {curve.data_path for curve in curves}
    return [
        f"The animation of {socket.name} was not carried over"
        for socket in node.inputs
        if f"{socket.path_from_id()}.default_value" in paths
    ]


def _successor(old: Any, kind: str) -> Any:
    new = add_node(old.id_data, kind)
    for name in ("parent", "location", "width", "label", "mute", "select"):
        setattr(new, name, getattr(old, name))
    return new


def _replace(old: Any, new: Any) -> None:
    tree = old.id_data
    for link in old.outputs[0].links:
        is_muted = link.is_muted
        tree.links.new(new.outputs[0], link.to_socket).is_muted = is_muted
    if tree.nodes.active == old:
        tree.nodes.active = new
    tree.nodes.remove(old)
    if new.type == "GROUP":
        new.name = PBR
