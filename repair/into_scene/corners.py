"""Turns a plan's corner attributes into layers of the meshes that they were exported from."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import count
from typing import Any

import numpy as np

from ...nodes.color_spaces import in_working_space
from ..edits import MeshEdit
from . import layers, slots
from .additions import Layer, NotCarriedError
from .marks import is_local
from .trace import Trace


class CornerValues:
    """Objects that share a mesh and an edit share the layers too."""

    def __init__(self, users: Mapping[Any, list[Any]]) -> None:
        self._users, self._claimed = users, layers.claimed_names()
        self._layers: dict[tuple[Any, int, MeshEdit], dict[str, Layer]] = {}
        self._taken: dict[Any, set[tuple[str, int]]] = defaultdict(set)

    def layers_for(self, obj: Any, trace: Trace | None, edit: MeshEdit) -> dict[str, Layer]:
        """By the name of glTF's attribute. Tangents follow from the UVs."""
        wanted = {name: corners for name, corners in edit.corners.items() if name != "TANGENT"}
        if not wanted:
            return {}
        if obj.type != "MESH" or not is_local(obj.data):
            kind = "is no mesh" if obj.type != "MESH" else "has a linked mesh"
            raise NotCarriedError(f'it needs new UVs or colours, and "{obj.name}" {kind}')
        if trace is None or trace.slot >= len(obj.material_slots) or edit.division:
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
        worn = slots.worn_in(mesh, self._users[mesh], slot)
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
        alpha = own[3] if len(own) > 3 else np.ones(len(first))
        return corners, np.array([*in_working_space(own[:3]), alpha], np.float32).T
    return corners, np.array([own[0], 1 - own[1]], np.float32).T


def _invented(obj: Any) -> NotCarriedError:
    return NotCarriedError(
        f'it needs UVs or colours on faces that only the export of "{obj.name}" has'
    )
