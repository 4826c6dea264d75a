"""The UV maps and colour attributes that repairs add to meshes.

Each has a hidden twin. Editing the mesh changes both alike, and editing the layer changes only
one, so the twin tells a layer that may go from one that the user has worked on.
"""

import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import bpy
import numpy as np

from ...blendfile import values
from .additions import Layer, changed_meanwhile
from .marks import GIVEN_NAME, original_of

BAKE_UV, BAKE_COLOR = "glTF Bake", "glTF Bake Color"
MAX_UV_MAPS = 8

_TWIN, _ALPHA_TWIN = ".gltf_brdf ", ".gltf_brdf alpha "


def topology(mesh: Any) -> int:
    corners = values(mesh.loops, "vertex_index", 1, np.int32)
    sizes = values(mesh.polygons, "loop_total", 1, np.int32)
    return zlib.crc32(sizes.tobytes() + corners.tobytes())


def write(mesh: Any, layer: Layer) -> Callable[[], None]:
    """Returns what undoes it. The mesh's other layers keep their roles."""
    name, is_uv = layer.name, layer.values.shape[1] == 2
    is_new = name not in mesh.attributes
    is_full = is_new and is_uv and len(mesh.uv_layers) == MAX_UV_MAPS
    if topology(mesh) != layer.topology or is_full or not (is_new or is_spare(mesh, name, False)):
        raise changed_meanwhile(mesh.name)
    if is_new and is_uv:
        mesh.uv_layers.new(name=name, do_init=False)
    elif is_new:
        mesh.color_attributes.new(name, "FLOAT_COLOR", "CORNER")
    before = _read(mesh, name)
    after = before.copy()
    after[layer.corners] = layer.values
    _store(mesh, name, after)
    return lambda: _remove(mesh, name) if is_new else _store(mesh, name, before)


def is_spare(mesh: Any, name: str, needs_twin: bool = True) -> bool:
    """Whether a repair made the layer, and nobody has edited it since. 0.1.0 made no twins."""
    if name not in mesh.attributes:
        return False
    if name in mesh.uv_layers and values(mesh.uv_layers[name].data, "pin_uv", 1, bool).any():
        return False
    if _TWIN + name not in mesh.attributes:
        return not needs_twin and name == BAKE_UV
    own, twin = _read(mesh, name), values(mesh.attributes[_TWIN + name].data, "vector", 3)
    if len(own) != len(twin):
        return False
    if own.shape[1] == 4:  # Version 0.2.0 made no twin of alpha, which is 1 in a new layer.
        alpha = mesh.attributes.get(_ALPHA_TWIN + name)
        if not _is_close(own[:, 3:], values(alpha.data, "value", 1) if alpha else 1):
            return False
    return _is_close(_as_twin(own), twin)


def _is_close(own: np.ndarray, twin: Any) -> bool:
    """Editing the mesh interpolates the two apart, each with its own rounding."""
    return np.allclose(own, twin, rtol=1e-4, atol=1e-4)


def names_read_by(repairs: Iterable[Any]) -> dict[str, bool]:
    """The layers that repairs name, and whether each would have a twin if it were theirs."""
    newest_first = sorted(repairs, key=lambda material: GIVEN_NAME not in material)
    return {name: GIVEN_NAME in m for m in newest_first for name in names_in(m)}


def release(materials: Mapping[Any, set[Any]], names: dict[str, bool], restored: set[Any]) -> None:
    """Removes the layers of `names_read_by` from each mesh, unless its materials need them.

    A mesh's first UV map serves any material that names none, but the `restored` did without.
    """
    claimed = claimed_names()
    for mesh, worn in materials.items():
        used = claimed.union(*map(names_in, worn))
        if any("" in names_in(material) for material in worn - restored):
            used |= {layer.name for layer in mesh.uv_layers if layer.active_render}
        for name in names.keys() - used:
            if name not in mesh.attributes or is_spare(mesh, name, names[name]):
                _remove(mesh, name)


def claimed_names() -> set[str]:
    """The layers that the user's own materials, node groups and modifiers refer to."""
    own = (material for material in bpy.data.materials if not original_of(material))
    modifiers = (modifier for obj in bpy.data.objects for modifier in obj.modifiers)
    groups = (name for group in bpy.data.node_groups for name in _names_in_tree(group))
    texts = (text for modifier in modifiers for text in _texts(modifier))
    return {*groups, *texts}.union(*map(names_in, own)) - {""}


def names_in(material: Any) -> set[str]:
    """The layers that its nodes name. The empty name is the UV map that renders use."""
    return set(_names_in_tree(material.node_tree)) if material.node_tree else set()


def _names_in_tree(tree: Any) -> Iterator[str]:
    for node in tree.nodes:
        for setting in ("uv_map", "layer_name", "attribute_name"):
            if hasattr(node, setting):
                yield getattr(node, setting)
        yield from (socket.default_value for socket in node.inputs if socket.type == "STRING")
        if (node.type == "TEX_IMAGE" and not node.inputs[0].is_linked) or (
            node.type == "TEX_COORD" and node.outputs["UV"].is_linked
        ):
            yield ""


def _texts(modifier: Any) -> Iterator[str]:
    yield getattr(modifier, "uv_layer", "")
    if modifier.type == "NODES":
        yield from _strings(_inputs_of(modifier))


def _inputs_of(modifier: Any) -> Any:
    properties = getattr(modifier, "properties", None)  # where Blender 5.2 keeps them
    stored = properties.bl_system_properties_get() if properties else modifier
    return dict(stored.items()) if stored is not None else {}


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif hasattr(value, "values") and not isinstance(value, bpy.types.ID):
        for member in value.values():
            yield from _strings(member)


def _read(mesh: Any, name: str) -> np.ndarray:
    attribute = mesh.attributes[name]
    key, width = ("vector", 2) if attribute.data_type == "FLOAT2" else ("color", 4)
    return values(attribute.data, key, width)


def _store(mesh: Any, name: str, corners: np.ndarray) -> None:
    key = "vector" if corners.shape[1] == 2 else "color"
    mesh.attributes[name].data.foreach_set(key, corners.ravel())
    _twin(mesh, _TWIN + name, "FLOAT_VECTOR").foreach_set("vector", _as_twin(corners).ravel())
    if key == "color":
        _twin(mesh, _ALPHA_TWIN + name, "FLOAT").foreach_set("value", corners[:, 3].copy())
    mesh.update()


def _twin(mesh: Any, name: str, data_type: str) -> Any:
    """The values of a hidden attribute, which is made if the mesh lacks it."""
    if name not in mesh.attributes:
        active = mesh.attributes.active and mesh.attributes.active.name
        mesh.attributes.new(name, data_type, "CORNER")
        if active:
            mesh.attributes.active = mesh.attributes[active]
    return mesh.attributes[name].data


def _as_twin(corners: np.ndarray) -> np.ndarray:
    """Three components, because Blender would take two for a UV map, and four for a colour."""
    return np.pad(corners, ((0, 0), (0, 1)))[:, :3]


def _remove(mesh: Any, name: str) -> None:
    for attribute in (_ALPHA_TWIN + name, _TWIN + name, name):
        if attribute in mesh.attributes:
            mesh.attributes.remove(mesh.attributes[attribute])
    # Blender does not always hand on the roles of a layer that is removed.
    maps, colors = mesh.uv_layers, mesh.color_attributes
    if maps and not maps.active:
        maps.active = maps[0]
    if maps and not any(layer.active_render for layer in maps):
        maps[0].active_render = True
    for role in ("active_color_name", "default_color_name"):
        if getattr(colors, role) not in colors:
            setattr(colors, role, colors[0].name if colors else "")
