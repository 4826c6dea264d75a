"""Findings about an export as a whole. They need no measurement."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache

from ...engines import TANGENTS_ADVICE
from ...gltf.document import Document
from ...gltf.properties import PROPERTIES
from ...probe.scene.inventory import Inventory, ViewSettings
from ...probe.scene.owners import Owner, SceneSurface
from ..match.surfaces import Surface
from ..result import NO_MATERIALS, Finding, Severity
from .codes import finding, listed
from .remarks import OLD_IOR, has_old_ior

_VIEWERS_TRANSFORMS = ("Standard", "Khronos PBR Neutral")


def file_findings(
    document: Document,
    surfaces: Sequence[Surface],
    unclad: Collection[Owner],
    inventory: Inventory,
) -> Iterator[Finding]:
    """`unclad` are the owners of the faces that have no material, in Blender or in the file."""
    if not surfaces:
        what = "no exported surface has a material" if unclad else "the export holds no surfaces"
        yield finding(NO_MATERIALS, "warning", f"{what}, so nothing was checked.")
    yield from _on_objects(
        "NO_MATERIAL_ON_FACES",
        "warning",
        "faces of {} have no material: Blender shows them pale grey, and glTF as rough metal.",
        (owner.name or owner.node for owner in unclad),
    )
    names = {owner.name for owner in (*unclad, *(surface.owner for surface in surfaces))} - {""}
    yield from _hidden_findings(names, inventory)
    yield from _missing_libraries(document, inventory)
    if surfaces:
        yield from _view_findings(inventory.view)
        yield from _old_ior_findings(surfaces)


def dropped_faces(
    surfaces: Sequence[Surface], in_scene: Callable[[], Sequence[SceneSurface]]
) -> Iterator[Finding]:
    """The exporter splits a mesh by UDIM tile, and leaves out the faces that lie in none."""
    shaders = {shader for surface in surfaces for shader in surface.shaders}
    tiled = {s for s in shaders if any(n.image and n.image.source == "TILED" for n in s.nodes)}
    names = {s.owner.name for s in surfaces if tiled.intersection(s.shaders) and not s.instance.gap}
    shown, held = defaultdict[str, float](float), defaultdict[str, float](float)
    for each in in_scene() if names else ():
        shown[each.name] += each.instance.area if each.material else 0
    for surface in surfaces:
        if surface.owner.name in names and not surface.is_variant:
            held[surface.owner.name] += surface.instance.area
    message = "faces of {} lie outside their image's UDIM tiles, and are missing from the file."
    lacking = (name for name in names if held[name] < 0.998 * shown[name])
    return _on_objects("FACES_DROPPED", "error", message, lacking)


def dropped_objects(
    document: Document, inventory: Inventory, only: Collection[str] | None
) -> Iterator[Finding]:
    """What is no mesh is exported as an empty node."""
    nodes = {node.get("name"): node for node in document.json.get("nodes", ())}
    exported = {
        name: obj
        for name, obj in inventory.objects.items()
        if obj.name in nodes and not obj.is_hidden and (only is None or name in only)
    }
    empty = (n for n, o in exported.items() if o.is_meshless and "mesh" not in nodes[o.name])
    message = "the hair, metaballs, points, volume or strokes of {} are missing from the file."
    hairy = (name for name, obj in exported.items() if obj.has_hair)
    return _on_objects("NOT_A_MESH", "error", message, (*empty, *hairy))


def left_out_objects(objects: Iterable[str]) -> Iterator[Finding]:
    message = "the export's settings leave out {}, whose materials were not checked there."
    return _on_objects("LEFT_OUT", "note", message, objects)


def dropped_variants(objects: Iterable[str]) -> Iterator[Finding]:
    message = "the material variants of {} are missing from the file."
    return _on_objects("VARIANTS_DROPPED", "error", message, objects)


def _on_objects(
    code: str, severity: Severity, message: str, objects: Iterable[str]
) -> Iterator[Finding]:
    if names := tuple(sorted(set(objects))):
        yield finding(code, severity, message.format(listed(names)), objects=names)


def _hidden_findings(exported: Collection[str], inventory: Inventory) -> Iterator[Finding]:
    """The advice leaves something to export."""
    objects = [inventory.objects[name] for name in exported]
    message = "the file shows {}, which Blender hides in the viewport or in renders."
    hidden = (name for name in exported if inventory.objects[name].is_hidden)
    for found in _on_objects("HIDDEN_OBJECT", "warning", message, hidden):
        in_view = [obj for obj in objects if obj.is_in_viewport]
        limits = ["Visible"] * (0 < len(in_view) < len(objects))
        limits += ["Renderable"] * (len({obj.is_hidden for obj in in_view}) > 1)
        advice = f"Under Include in the export dialog, limit it to {' and '.join(limits)} Objects."
        shown = "If they are meant to be seen, show them and their collections in Blender too."
        yield replace(found, remedy=advice if limits else shown)


def with_tangents_on(found: Finding) -> Finding:
    """The same finding, for an export that has asked for tangents and got none."""
    advice = (
        "Triangulate the mesh's n-gons and give it UVs: without that Blender makes no tangents."
    )
    message, remedy = (
        text.replace(TANGENTS_ADVICE, advice) for text in (found.message, found.remedy)
    )
    return replace(found, message=message, remedy=remedy)


def _missing_libraries(document: Document, inventory: Inventory) -> Iterator[Finding]:
    """A placeholder has no faces, but it does get a node."""
    in_file = {node.get("name") for node in document.json.get("nodes", ())}
    broken = {n: o for n, o in inventory.objects.items() if o.missing_library and o.name in in_file}
    for library in sorted({obj.missing_library or "" for obj in broken.values()}):
        names = tuple(
            sorted(name for name, obj in broken.items() if obj.missing_library == library)
        )
        message = f'"{library}" is missing, and with it the geometry of {listed(names)}.'
        yield finding("MISSING_LIBRARY", "error", message, objects=names)


def _view_findings(view: ViewSettings) -> Iterator[Finding]:
    departures = {
        f"the {view.transform} view transform": view.transform not in _VIEWERS_TRANSFORMS,
        f'the look "{view.look}"': view.look != "None",
        f"an exposure of {view.exposure:.3g}": view.exposure != 0,
        f"a gamma of {view.gamma:.3g}": view.gamma != 1,
    }
    if found := [what for what, departs in departures.items() if departs]:
        message = f"Blender shows the scene with {' and '.join(found)}, which no glTF file holds."
        yield finding("VIEW_TRANSFORM", "note", message)


def _old_ior_findings(surfaces: Sequence[Surface]) -> Iterator[Finding]:
    extension, is_old = PROPERTIES["ior"].owner, cache(has_old_ior)
    found = [
        (shader.name, surface.owner.name)
        for surface in surfaces
        for shader in surface.shaders[:1]
        if is_old(shader) and extension not in surface.material.json.get("extensions", ())
    ]
    if found:
        names, objects = (set(column) - {""} for column in zip(*found, strict=True))
        message = f"the IOR of {listed(sorted(names))} is {OLD_IOR}, and the file leaves it at 1.5."
        yield finding("OLD_DEFAULT_IOR", "note", message, "IOR", objects=tuple(sorted(objects)))
