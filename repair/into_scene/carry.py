"""Works out what the open file's objects can carry of a plan."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any

import bpy
import numpy as np

from ...gltf import materials
from ...gltf.document import Document
from ...gltf.edit.materials import UNLIT
from ...gltf.properties import PROPERTIES
from ...nodes.color_spaces import in_working_space
from ..edits import MaterialEdit, MeshEdit, Plan, SurfaceEdit
from . import layers, slots
from .additions import Assignment, Layer, MaterialCopy
from .marks import by_name, is_animated, is_local
from .shader import own_shader
from .trace import Trace
from .values import values_of


class NotCarriedError(Exception):
    """Its message completes "It is repaired at export, because"."""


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
            for one in carrier.assignments(surface, edit):
                place = (carrier.holder(one), one.slot, edit.original)
                claims[place].add((one.material, one.layers))
                found.append((one, place))
        except NotCarriedError as error:
            reasons.setdefault(edit.original, str(error))
    contested = {place for place, claimants in claims.items() if len(claimants) > 1}
    reasons |= {original: "one slot would need several materials" for *_, original in contested}
    return [one for one, place in found if place not in contested], reasons


class _Carrier:
    def __init__(self, document: Document, traces: Mapping[str, list[Trace]]) -> None:
        self._document, self._traces = document, traces
        self._objects, self._materials = by_name(bpy.data.objects), by_name(bpy.data.materials)
        self._users, self._claimed = slots.users_of_data(), layers.claimed_names()
        self._copies: dict[tuple, MaterialCopy] = {}
        self._layers: dict[tuple[Any, int, MeshEdit], dict[str, Layer]] = {}
        self._taken: dict[Any, set[tuple[str, int]]] = defaultdict(set)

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
        if is_animated(original):
            raise NotCarriedError("a repaired copy would lose its animation")
        traces = self._traces.get(obj.name_full, [])
        trace = traces[surface.address[1]] if surface.address[1] < len(traces) else None
        indices = list(self._slots(obj, original, trace))
        own = self._layers_for(obj, trace, surface.mesh) if surface.mesh else {}
        copy = self._copy(obj, surface, edit, own)
        return [Assignment(obj.name_full, index, copy, tuple(own.values())) for index in indices]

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

    def _layers_for(self, obj: Any, trace: Trace | None, edit: MeshEdit) -> dict[str, Layer]:
        """By the name of glTF's attribute. Tangents follow from the UVs."""
        wanted = {name: corners for name, corners in edit.corners.items() if name != "TANGENT"}
        if not wanted:
            return {}
        if obj.type != "MESH" or not is_local(obj.data):
            kind = "is no mesh" if obj.type != "MESH" else "has a linked mesh"
            raise NotCarriedError(f'it needs new UVs or colours, and "{obj.name}" {kind}')
        if trace is None or edit.division:
            raise _invented(obj)
        key = (obj.data, trace.slot, edit)
        found = {name: _at_corners(obj, trace, name, values) for name, values in wanted.items()}
        if key not in self._layers:
            topology = layers.topology(obj.data)
            self._layers[key] = {
                name: Layer(obj.data.name_full, topology, self._free(obj, trace.slot, name), *own)
                for name, own in found.items()
            }
        return self._layers[key]

    def _free(self, obj: Any, slot: int, attribute: str) -> str:
        """A layer that is new, or whose corners in this slot nothing reads."""
        mesh, taken = obj.data, self._taken[obj.data]
        stem = layers.BAKE_COLOR if attribute == "COLOR_0" else layers.BAKE_UV
        worn = slots.worn_in(mesh, self._users[mesh], min(slot, len(mesh.materials) - 1))
        read = self._claimed.union(*map(layers.names_in, worn))
        if "" in read:
            read |= {layer.name for layer in mesh.uv_layers if layer.active_render}
        name = next(
            name
            for name in (stem if n == 1 else f"{stem} {n}" for n in count(1))
            if name not in read and (name, slot) not in taken
            if name not in mesh.attributes or layers.is_spare(mesh, name)
        )
        names = {name, *mesh.uv_layers.keys(), *(other for other, _ in taken)}
        if sum(not other.startswith(layers.BAKE_COLOR) for other in names) > layers.MAX_UV_MAPS:
            raise NotCarriedError(f'"{obj.name}" has no room for another UV map')
        taken.add((name, slot))
        return name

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


def _at_corners(
    obj: Any, trace: Trace, name: str, values: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The mesh's corners and their values, if each has only one."""
    if trace.corners is None or trace.corners.shape != values.shape[1:]:
        raise _invented(obj)
    flat = values.reshape(len(values), -1)
    corners, first, back = np.unique(trace.corners.ravel(), return_index=True, return_inverse=True)
    if not np.allclose(flat[:, first][:, back], flat, atol=2e-3 if name == "COLOR_0" else 1e-5):
        raise _invented(obj)
    own = flat[:, first]
    if name == "COLOR_0":
        own = [*in_working_space(own[:3]), own[3] if len(own) > 3 else np.ones(len(first))]
    else:
        own = [own[0], 1 - own[1]]
    return corners, np.array(own, np.float32).T


def _invented(obj: Any) -> NotCarriedError:
    return NotCarriedError(
        f'it needs UVs or colours on faces that only the export of "{obj.name}" has'
    )


def _uv_map(obj: Any, tex_coord: int, own: Mapping[str, Layer]) -> str:
    if layer := own.get(f"TEXCOORD_{tex_coord}"):
        return layer.name
    maps = getattr(obj.data, "uv_layers", ())
    return (
        maps[tex_coord].name if tex_coord < len(maps) and not maps[tex_coord].active_render else ""
    )
