"""Traces the triangles that the exporter writes for an object back to its mesh's corners."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...blendfile import values
from .marks import is_local

_NUMBERS = "glTF BRDF corner"


@dataclass(frozen=True, eq=False)
class Trace:
    """The triangles of one primitive, in the exporter's order."""

    slot: int
    polygons: np.ndarray
    """(T,)"""
    corners: np.ndarray | None
    """(T, 3) corners of the object's own mesh. Where a modifier blends corners, these mislead."""


def trace_objects(with_modifiers: bool) -> dict[str, list[Trace]]:
    """One for each primitive of each local mesh object. The scene is left as it was."""
    objects = [obj for obj in bpy.data.objects if obj.type == "MESH" and is_local(obj)]
    modified = [obj for obj in objects if with_modifiers and obj.modifiers]
    plain = {mesh: list(_traces(mesh, None)) for mesh in {obj.data for obj in objects}}
    traces = {obj.name_full: plain[obj.data] for obj in objects}
    with ExitStack() as undo:
        for mesh in {obj.data for obj in modified if is_local(obj.data)}:
            numbers = mesh.attributes.new(_NUMBERS, "INT", "CORNER")
            numbers.data.foreach_set("value", np.arange(1, len(mesh.loops) + 1, dtype=np.int32))
            undo.callback(_remove_numbers, mesh)
        for rig in (m for obj in modified for m in obj.modifiers if m.type == "ARMATURE"):
            undo.callback(setattr, rig, "show_viewport", rig.show_viewport)
            rig.show_viewport = False  # as the exporter does
        depsgraph = bpy.context.evaluated_depsgraph_get()
        for obj in modified:
            mesh = obj.evaluated_get(depsgraph).data
            numbers = mesh.attributes.get(_NUMBERS)
            found = np.zeros(len(mesh.loops), np.int32)  # where a modifier made new ones
            if numbers and numbers.domain == "CORNER":
                found = values(numbers.data, "value", 1, np.int32)[:, 0]
            traces[obj.name_full] = list(_traces(mesh, found - 1))
    return traces


def _remove_numbers(mesh: Any) -> None:
    mesh.attributes.remove(mesh.attributes[_NUMBERS])


def _traces(mesh: Any, sources: np.ndarray | None) -> Iterator[Trace]:
    triangles = mesh.loop_triangles
    slots = values(triangles, "material_index", 1, np.int32)[:, 0]
    polygons = values(mesh.loop_triangle_polygons, "value", 1, np.int32)[:, 0]
    corners = values(triangles, "loops", 3, np.int32)
    corners = corners if sources is None else sources[corners]
    for slot in np.unique(slots):
        own = corners[slots == slot]
        yield Trace(int(slot), polygons[slots == slot], own if own.min() >= 0 else None)
