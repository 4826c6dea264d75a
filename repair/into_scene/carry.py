"""Works out what the open file's objects can carry of a plan."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import bpy
import pygltflib

from ...gltf import materials
from ...gltf.document import Document
from ...gltf.edit.materials import UNLIT
from ...gltf.edit.variants import wearers
from ...gltf.properties import PROPERTIES
from ..edits import MaterialEdit, Plan, SurfaceEdit
from . import layers, slots
from .additions import Assignment, Layer, MaterialCopy, NotCarriedError
from .corners import CornerValues
from .looks import Looks, colors_read
from .marks import by_name, is_local
from .shader import own_shader
from .trace import Trace
from .values import values_of

_ONE_SET_OF_COLORS = "another material of its mesh needs the exported vertex colours"


def carry(
    document: Document, plan: Plan, traces: Mapping[str, list[Trace]]
) -> tuple[list[Assignment], dict[str, str]]:
    """Also returns, for each material that some object cannot carry the repair of, why not."""
    carrier = _Carrier(document, traces)
    reasons: dict[str, str] = {}
    claims: dict[tuple, set[tuple]] = defaultdict(set)
    found: list[tuple[Assignment, tuple]] = []
    uses = {
        (s.objects, s.address, s.mesh, e): s for s in plan.surfaces for e in s.materials.values()
    }
    for (*_, edit), surface in uses.items():
        try:
            if edit.animation:
                raise NotCarriedError("only the exported file can hold its animation")
            for one in carrier.assignments(surface, edit):
                place = (carrier.holder(one), one.slot, edit.original)
                claims[place].add((one.material, one.layers))
                found.append((one, place))
        except NotCarriedError as error:
            reasons.setdefault(edit.original, str(error))
    contested = {place for place, claimants in claims.items() if len(claimants) > 1}
    reasons |= {original: "one slot would need several materials" for *_, original in contested}
    assignments = [one for one, place in found if place not in contested]
    while crowded := _crowding_colors(assignments):
        reasons |= dict.fromkeys((one.material.original for one in crowded), _ONE_SET_OF_COLORS)
        assignments = [one for one in assignments if one not in crowded]
    return assignments, reasons


def _crowding_colors(assignments: list[Assignment]) -> set[Assignment]:
    """Those whose new vertex colours would be exported in place of another material's."""
    objects, repaired = by_name(bpy.data.objects), {(one.object, one.slot) for one in assignments}

    def crowds(one: Assignment) -> bool:
        obj, own = objects[one.object], one.material.color_attribute
        others = (s for i, s in enumerate(obj.material_slots) if (one.object, i) not in repaired)
        return any(layer.name == own for layer in one.layers) and any(
            colors_read(slot.material, obj.data) - {own} for slot in others if slot.material
        )

    return set(filter(crowds, assignments))


class _Carrier:
    def __init__(self, document: Document, traces: Mapping[str, list[Trace]]) -> None:
        self._document, self._traces = document, traces
        self._objects, self._materials = by_name(bpy.data.objects), by_name(bpy.data.materials)
        self._users = slots.users_of_data()
        self._corners = CornerValues(self._users)
        self._looks = Looks()
        self._copies: dict[tuple, MaterialCopy] = {}

    def assignments(self, surface: SurfaceEdit, edit: MaterialEdit) -> list[Assignment]:
        original = self._materials[edit.original]
        objects = [self._objects[name] for name in surface.objects]
        if len(objects) != 1:  # namesakes from libraries, or instances that do not name theirs
            objects = [obj for obj in objects or self._objects.values() if _wears(obj, original)]
        if len({obj.data for obj in objects}) != 1:
            raise NotCarriedError("Geometry Nodes make the surface that has it")
        return [one for obj in objects for one in self._on(obj, surface, edit)]

    def holder(self, one: Assignment) -> Any:
        """What has the slot: the object, or its mesh if variants go with it."""
        obj = self._objects[one.object]
        return obj.data if slots.variant_pointers(obj.data, one.slot) else obj

    def _on(self, obj: Any, surface: SurfaceEdit, edit: MaterialEdit) -> list[Assignment]:
        original = self._materials[edit.original]
        if not is_local(obj) or original.override_library:
            raise NotCarriedError(f'"{obj.name}" comes from a library')
        if loss := self._looks.loss(original, obj, edit.values):
            raise NotCarriedError(loss)
        if any(value.texture for value in edit.values.values()) and self._has_loose(surface, edit):
            raise NotCarriedError("the exporter gives it to loose edges or points, without UVs")
        traces = self._traces.get(obj.name_full, [])
        trace = traces[surface.address[1]] if surface.address[1] < len(traces) else None
        indices = list(self._slots(obj, original, trace))
        own = self._corners.layers_for(obj, trace, surface.mesh) if surface.mesh else {}
        copy = self._copy(obj, surface, edit, own)
        return [Assignment(obj.name_full, index, copy, tuple(own.values())) for index in indices]

    def _has_loose(self, surface: SurfaceEdit, edit: MaterialEdit) -> bool:
        return any(
            primitive.get("mode", pygltflib.TRIANGLES) < pygltflib.TRIANGLES
            and any(wearer.get("material") == edit.base for wearer in wearers(primitive))
            for primitive in self._document.json["meshes"][surface.address[0]]["primitives"]
        )

    def _slots(self, obj: Any, original: Any, trace: Trace | None) -> Iterator[int]:
        def has_it(index: int) -> bool:
            variants = [entry[key] for entry, key in slots.variant_pointers(obj.data, index)]
            if original in variants and not is_local(obj.data):
                raise NotCarriedError(f'the variants of "{obj.name}" come from a library')
            return original in (obj.material_slots[index].material, *variants)

        wearing = list(filter(has_it, range(len(obj.material_slots))))
        if not wearing:
            raise NotCarriedError("Geometry Nodes assign it")
        for index in [trace.slot] if trace and trace.slot in wearing else wearing:
            is_shared = len(self._users[obj.data]) > 1 or not is_local(obj.data)
            if is_shared and slots.hidden_material(obj, index):
                raise NotCarriedError(f'"{obj.name}" has no slot of its own free')
            yield index

    def _copy(
        self, obj: Any, surface: SurfaceEdit, edit: MaterialEdit, own: Mapping[str, Layer]
    ) -> MaterialCopy:
        original, base = self._materials[edit.original], materials.read(self._document, edit.base)
        unlit = UNLIT in base.json.get("extensions", ()) if edit.unlit is None else edit.unlit
        replaces = edit.is_fitted or unlit or own_shader(original) is None
        changed = {*surface.mesh.corners, *surface.mesh.removed} if surface.mesh else set()
        fields = set(PROPERTIES if replaces else edit.values)
        fields |= {"base_color"} if "COLOR_0" in changed else set()
        fields |= {"alpha"} if edit.alpha_mode else set()
        values = values_of(self._document, edit, fields)

        sets = sorted({value.texture.tex_coord for value in values.values() if value.texture})
        uv_maps = {n: _uv_map(obj, n, own) for n in sets}
        color = own["COLOR_0"].name if "COLOR_0" in own else None
        if "COLOR_0" not in changed and "base_color" in values:
            color = self._exported_colors(obj, original, surface)
        key = (edit, tuple(values), *uv_maps.values(), color)
        if key not in self._copies:
            is_masked = (edit.alpha_mode or base.alpha_mode) == "MASK"
            self._copies[key] = MaterialCopy(
                original=edit.original,
                values=values,
                replaces_shader=replaces,
                uv_maps=uv_maps,
                color_attribute=color,
                alpha_cutoff=(0.5 if edit.alpha_mode else base.alpha_cutoff) if is_masked else None,
                double_sided=base.double_sided if edit.double_sided is None else edit.double_sided,
                unlit=unlit,
            )
        return self._copies[key]

    def _exported_colors(self, obj: Any, original: Any, surface: SurfaceEdit) -> str | None:
        """The colour attribute of the user's that the file multiplies the base colour by."""
        mesh, number = surface.address
        primitive = self._document.json["meshes"][mesh]["primitives"][number]
        if "COLOR_0" not in primitive["attributes"] or obj.type != "MESH":
            return None
        named = layers.names_in(original).intersection(obj.data.color_attributes.keys())
        has_default = any(node.type == "VERTEX_COLOR" for node in original.node_tree.nodes)
        return min(named, default="" if has_default else None)


def _wears(obj: Any, material: Any) -> bool:
    return any(slot.material == material for slot in obj.material_slots)


def _uv_map(obj: Any, tex_coord: int, own: Mapping[str, Layer]) -> str:
    if layer := own.get(f"TEXCOORD_{tex_coord}"):
        return layer.name
    maps = getattr(obj.data, "uv_layers", ())
    return (
        maps[tex_coord].name if tex_coord < len(maps) and not maps[tex_coord].active_render else ""
    )
