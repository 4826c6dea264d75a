"""Lists what the open file holds, before probing changes it."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy

from ...blendfile import full_path
from ..cycles.posing import is_moved
from ..material.traits import DEFAULT_COLOR, DEFAULT_UV
from ..scene.inventory import SCATTERERS, Inventory, ObjectInfo, ViewSettings
from .lamps import read_lamp


def read_inventory() -> Inventory:
    scene, evaluated = bpy.context.scene, _Evaluated()
    in_scenes = {obj for other in bpy.data.scenes for obj in other.objects}
    hidden = in_scenes - set(_shown_objects(in_renders=True))
    unseen = in_scenes - set(_shown_objects(in_renders=False))
    instanced = {obj.instance_collection for obj in bpy.data.objects} - {None}
    view = scene.view_settings
    return Inventory(
        {
            o.name_full: replace(
                _read_object(o, evaluated),
                in_scene=o in in_scenes,
                is_hidden=o in hidden,
                is_in_viewport=o not in unseen,
                lamp=read_lamp(o.data, o.matrix_world) if o.type == "LIGHT" else None,
            )
            for o in bpy.data.objects
        },
        {material.name_full: material.name for material in bpy.data.materials},
        {c.name_full: tuple(obj.name_full for obj in c.all_objects) for c in instanced},
        scene.frame_current,
        renders_with_cycles=scene.render.engine == "CYCLES",
        view=ViewSettings(view.view_transform, view.look, view.exposure, view.gamma),
        properties=text_properties(scene),
    )


def text_properties(block: Any) -> dict[str, str]:
    return {key: value for key, value in block.items() if isinstance(value, str)}


def attribute_names(mesh: Any) -> dict[str, str]:
    """The layer behind each name by which a shader can ask a mesh for one."""
    names = {layer.name: layer.name for layer in mesh.attributes if not layer.is_internal}
    if uv_map := next((layer for layer in mesh.uv_layers if layer.active_render), None):
        names[DEFAULT_UV] = uv_map.name
    if colors := mesh.color_attributes:
        names[DEFAULT_COLOR] = colors.default_color_name or colors[0].name
    return names


def shown_modifiers(obj: Any) -> list[Any]:
    """Those that the viewport applies, but for armatures, which the file carries as skins."""
    return [m for m in obj.modifiers if m.show_viewport and m.type != "ARMATURE"]


def has_hair(obj: Any) -> bool:
    """Whether it shows the strands of a particle system."""
    systems = (
        m.particle_system.settings for m in shown_modifiers(obj) if m.type == "PARTICLE_SYSTEM"
    )
    return any((one.type, one.render_type) == ("HAIR", "PATH") and one.count for one in systems)


def missing_library(block: Any) -> str | None:
    """The path of the library that should have held a linked data-block and does not."""
    linked = block and (block.override_library.reference if block.override_library else block)
    return full_path(linked.library) if linked and linked.is_missing and linked.library else None


class _Evaluated:
    """What the viewport makes of each object."""

    def __init__(self) -> None:
        self.attributes: dict[Any, set[str]] = defaultdict(set)
        self.instances: Counter[Any] = Counter()
        self.objects: set[Any] = set()
        seen = set()
        for placed in bpy.context.evaluated_depsgraph_get().object_instances:
            obj = placed.object
            if obj.type != "MESH":
                continue
            self.objects.add(obj.original)
            if (key := (obj.original, obj.data.as_pointer())) not in seen:
                seen.add(key)
                self.attributes[obj.original].update(attribute_names(obj.data))
            if placed.is_instance and obj.data.polygons:
                self.instances[placed.parent.original] += 1


def _read_object(obj: Any, evaluated: _Evaluated) -> ObjectInfo:
    active = shown_modifiers(obj)
    attributes = evaluated.attributes.get(obj)
    if attributes is None and obj.type == "MESH" and not active:
        attributes = set(attribute_names(obj.data))
    linked = (
        obj,
        obj.data,
        obj.instance_collection,
        *(getattr(m, "node_group", None) for m in active),
    )
    scatters = any(modifier.type in SCATTERERS for modifier in active)
    own = obj.type != "MESH"  # a curve's own mesh comes as an instance
    return ObjectInfo(
        obj.name,
        obj.type,
        _name(obj.data),
        _name(obj.parent),
        tuple(_name(slot.material) for slot in obj.material_slots),
        tuple(modifier.type for modifier in obj.modifiers),
        obj.instance_type,
        _name(obj.instance_collection),
        is_evaluated=obj in evaluated.objects,
        shown_modifiers=tuple(modifier.name for modifier in active),
        scatters=scatters and evaluated.instances[obj] > own,
        has_shape_keys=bool(getattr(obj.data, "shape_keys", None)),
        attributes=None
        if attributes is None
        else frozenset((*attributes, *obj.vertex_groups.keys())),
        missing_library=next(filter(None, map(missing_library, linked)), None),
        is_moved=is_moved(obj),
        has_hair=has_hair(obj),
        is_meshless=is_meshless(obj) and not (scatters and evaluated.instances[obj]),
    )


def is_meshless(obj: Any) -> bool:
    """Whether it shows something that the exporter cannot write as a mesh."""
    match obj.type:
        case "CURVES" | "POINTCLOUD":
            return bool(obj.data.points)
        case "META":
            return bool(obj.data.elements)
        case "VOLUME":
            is_on_disk = Path(full_path(obj.data)).is_file()  # saving makes a folder of no path
            return bool(is_on_disk or obj.data.packed_file or shown_modifiers(obj))
        case "GREASEPENCIL":
            frames = (layer.current_frame() for layer in obj.data.layers if not layer.hide)
            return any(frame and frame.drawing.strokes for frame in frames)
    return False


def _shown_objects(*, in_renders: bool) -> Iterator[Any]:
    """Those that some scene shows in its viewport, and if asked in its renders too."""
    for scene in bpy.data.scenes:
        layer = bpy.context.view_layer if scene == bpy.context.scene else scene.view_layers[0]
        queue = [layer.layer_collection]
        for own in queue:
            if own.exclude or own.hide_viewport:
                continue
            if not (own.collection.hide_viewport or (in_renders and own.collection.hide_render)):
                queue += own.children
                for obj in own.collection.objects:
                    is_off = obj.hide_viewport or (
                        in_renders and (obj.hide_render or not _shows(obj))
                    )
                    if not (is_off or obj.hide_get(view_layer=layer)):
                        yield obj


def _name(block: Any) -> str | None:
    return None if block is None else block.name_full


def _shows(obj: Any) -> bool:
    """A lamp shines whether or not the camera sees it."""
    return obj.visible_camera or obj.type == "LIGHT"
