"""Gives new UVs their sets, and gathers all that the materials of a primitive ask of it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count, product

import numpy as np

from ...brdf.parameters import DIRECTIONS
from ...gltf import materials
from ...gltf.document import Document
from ...gltf.primitive import Primitive
from ..edits import MeshEdit
from .division import VertexColors
from .layouts import Layout, NewUVs, OwnUVs
from .material import MaterialPlan
from .parts import Part
from .permissions import Permissions

Use = tuple[int, tuple[int, int]]
"""A node, and the address of one of its primitives."""


@dataclass(eq=False)
class _Mesh:
    """A primitive as some of its nodes will have it. Each of its variants is a part."""

    primitive: Primitive
    parts: Mapping[Part, MaterialPlan]
    taken: set[int]
    """The UV sets that must stay as they are."""
    uvs: dict[int, np.ndarray] = field(default_factory=dict)
    tangents: np.ndarray | None = None

    def can_hold(self, uv_set: int, corners: np.ndarray, permissions: Permissions) -> bool:
        if uv_set in self.uvs:
            return np.allclose(self.uvs[uv_set], corners, rtol=0, atol=1e-4)
        if not self.primitive.has(f"TEXCOORD_{uv_set}"):
            return True
        return uv_set == 0 and permissions.takes_first_uv_set and 0 not in self.taken


class Meshes:
    def __init__(
        self, document: Document, plans: Sequence[MaterialPlan], permissions: Permissions
    ) -> None:
        parts_of: dict[Use, dict[Part, MaterialPlan]] = defaultdict(dict)
        for plan in plans:
            for part in plan.problem.parts:
                for copy in part.copies:
                    parts_of[copy.node, part.instance.primitive.address][part] = plan
        distinct = {tuple(parts): parts for parts in parts_of.values()}
        meshes = {key: _mesh(document, parts) for key, parts in distinct.items()}
        self._of_part = defaultdict(list)
        for mesh in meshes.values():
            for part in mesh.parts:
                self._of_part[part].append(mesh)

        layouts = dict.fromkeys(some.layout for plan in plans for some in plan.maps)
        self._sets = {x: self._place(x, permissions) for x in layouts if isinstance(x, NewUVs)}
        edits = {key: _edit(mesh) for key, mesh in meshes.items()}
        self.edits = {use: edits[tuple(parts)] for use, parts in parts_of.items()}

    def tex_coord(self, layout: Layout) -> int:
        return self._sets[layout] if isinstance(layout, NewUVs) else layout.tex_coord

    def _place(self, layout: NewUVs, permissions: Permissions) -> int:
        """The first set that is free on all of a material's meshes, so that it stays one."""
        wanted = [(mesh, part) for part in layout.corners for mesh in self._of_part[part]]
        uv_set = next(
            uv_set
            for uv_set in count()
            if all(
                mesh.can_hold(uv_set, layout.corners[part], permissions) for mesh, part in wanted
            )
        )
        for mesh, part in wanted:
            mesh.uvs[uv_set] = layout.corners[part]
            if layout.own_tangents and mesh.primitive.has("TANGENT"):
                everywhere = np.arange(len(mesh.primitive.triangles))
                mesh.tangents = layout.instance(part).primitive.tangents(0, everywhere)
        return uv_set


def _mesh(document: Document, parts: Mapping[Part, MaterialPlan]) -> _Mesh:
    primitive = next(iter(parts)).instance.primitive
    written = {part.stock.index: plan.fields for part, plan in parts.items()}
    layouts = (some.layout for plan in parts.values() for some in plan.maps)
    taken = {layout.tex_coord for layout in layouts if isinstance(layout, OwnUVs)}
    for index in (primitive.material, *primitive.variants):
        material, fields = materials.read(document, index), written.get(index, ())
        taken.update(t.tex_coord for name, t in material.textures.items() if name not in fields)
        if material.factor("anisotropy") and "anisotropy" not in fields:
            taken.add(0)  # its tangents come from there
    for plan in parts.values():
        is_mapped = any("anisotropy" in some.fields for some in plan.maps)
        if plan.problem.forecast.is_on("anisotropy") and not is_mapped:
            taken.add(0)
    return _Mesh(primitive, parts, taken)


def _missing_tangents(mesh: _Mesh) -> np.ndarray | None:
    """MikkTSpace's, for a target that would make worse ones of its own."""
    primitive = mesh.primitive
    if primitive.has("TANGENT") or not primitive.has("NORMAL"):
        return None
    everywhere = np.arange(len(primitive.triangles))
    plans = {
        part: plan
        for part, plan in mesh.parts.items()
        if plan.problem.required.engine.needs_tangents
    }
    for name, (part, plan) in product(DIRECTIONS, plans.items()):
        layout = next((some.layout for some in plan.maps if name in some.fields), None)
        if isinstance(layout, NewUVs):
            return layout.instance(part).primitive.tangents(0, everywhere)
        if kept := layout or (name not in plan.fields and part.stock.textures.get(name)):
            return primitive.tangents(kept.tex_coord, everywhere)
    is_stretched = any(plan.problem.forecast.is_on("anisotropy") for plan in plans.values())
    return (
        primitive.tangents(0, everywhere) if is_stretched and primitive.has("TEXCOORD_0") else None
    )


def _edit(mesh: _Mesh) -> MeshEdit | None:
    corners = {f"TEXCOORD_{uv_set}": np.moveaxis(uvs, 2, 0) for uv_set, uvs in mesh.uvs.items()}
    if (
        tangents := _missing_tangents(mesh) if mesh.tangents is None else mesh.tangents
    ) is not None:
        corners["TANGENT"] = tangents
    colors: VertexColors | None = None
    removed: tuple[str, ...] = ()
    for part, plan in mesh.parts.items():
        colors = next((some.colors[part] for some in plan.maps if some.colors), colors)
        if "base_color" in plan.fields and mesh.primitive.has("COLOR_0") and not part.keeps_colors:
            if plan.problem.required.engine.reads_vertex_colors:
                removed = ("COLOR_0",)
            else:  # Godot reads those of the mesh's later primitives only if this one has some.
                corners["COLOR_0"] = np.ones((3, *mesh.primitive.triangles.shape), np.float32)
    if colors is None:
        return MeshEdit(corners, removed) if corners or removed else None
    if division := colors.mesh.division():
        for name, values in corners.items():
            divided = np.einsum("xtw,wtc->xtc", values[:, division.triangles], division.weights)
            corners[name] = divided.astype(np.float32)
    return MeshEdit(corners | {"COLOR_0": colors.corners()}, (), division)
