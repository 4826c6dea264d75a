"""Gives each node the primitives that a plan wants for it."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache

from ...gltf.edit.editor import Editor, Json, copied
from ...gltf.edit.geometry import with_attributes
from ...gltf.edit.variants import wearers
from ..edits import MaterialEdit, MeshEdit, Plan, SurfaceEdit


def edit_meshes(editor: Editor, plan: Plan, materials: Mapping[MaterialEdit, int]) -> None:
    """Nodes go on sharing a mesh where their edits are the same."""
    source = editor.source.json
    by_node: dict[int, list[SurfaceEdit]] = defaultdict(list)
    for surface in sorted(plan.surfaces, key=lambda surface: surface.address):
        by_node[surface.node].append(surface)

    @cache
    def geometry(address: tuple[int, int], edit: MeshEdit) -> Json:
        division = (edit.division.triangles, edit.division.weights) if edit.division else None
        return with_attributes(editor, address, edit.corners, edit.removed, division)

    def edited(surfaces: list[SurfaceEdit]) -> Json:
        mesh = copied(source["meshes"][surfaces[0].address[0]])
        for surface in surfaces:
            if surface.mesh:
                changed = geometry(surface.address, surface.mesh)
                mesh["primitives"][surface.address[1]] = copied(changed)
        for surface in surfaces:
            for wearer in wearers(mesh["primitives"][surface.address[1]]):
                if edit := surface.materials.get(wearer.get("material")):
                    wearer["material"] = materials[edit]
        return mesh

    nodes = editor.all("nodes")
    taken = {node.get("mesh") for index, node in enumerate(nodes) if index not in by_node}
    made: dict[tuple, int] = {}
    for index, surfaces in by_node.items():
        key = tuple((s.address, s.mesh, frozenset(s.materials.items())) for s in surfaces)
        if key not in made:
            own, mesh = nodes[index]["mesh"], edited(surfaces)
            if own not in taken:
                editor.all("meshes")[own] = mesh
                taken.add(own)
            made[key] = own if editor.all("meshes")[own] == mesh else editor.add("meshes", mesh)
        nodes[index]["mesh"] = made[key]
