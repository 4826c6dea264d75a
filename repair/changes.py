"""Says what a repair did beyond materials: to the export, its meshes and its images."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..gltf import images
from ..gltf.document import Document
from ..verify.explain.codes import listed
from .edits import Image, Plan

if TYPE_CHECKING:
    from .stock import StockExport

_ATTRIBUTES = {"TEXCOORD": "UVs", "COLOR": "vertex colours", "TANGENT": "tangents"}


def changes_of(stock: "StockExport", plan: Plan) -> Iterator[str]:
    if shaped := sorted(stock.applied.effects):
        yield f"Exported with Apply Modifiers, for the sake of {listed(shaped)}."
    if scatterers := sorted(stock.applied.scatterers):
        yield f"Exported the instances that modifiers scatter on {listed(scatterers)}."
    if stock.has_variants_put_back:
        yield "Put back the material variants that the exporter left out."
    yield from _mesh_changes(plan)
    for index, image in plan.images.items():
        yield recoding(stock.document, index, image)


def recoding(document: Document, index: int, image: Image) -> str:
    """Of one of the export's own images, which `image` replaces."""
    was = _described(images.format_of(document, index), images.size(document, index))
    now = _described(image.mime_type.partition("/")[2].upper().replace("EBP", "ebP"), image.size)
    return f'Encoded the image "{images.name_of(document, index)}" anew, from {was} to {now}.'


def _described(kind: str, size: tuple[int, int]) -> str:
    return f"{size[0]} × {size[1]} {kind}"


def _mesh_changes(plan: Plan) -> Iterator[str]:
    objects: dict[str, set[str]] = defaultdict(set)
    for surface in plan.surfaces:
        if mesh := surface.mesh:
            done = ["Divided faces into smaller ones"] if mesh.division else []
            done += (f"Wrote {_attribute(name)}" for name in mesh.corners)
            done += (f"Removed {_attribute(name)}" for name in mesh.removed)
            for what in done:
                objects[what].update(surface.objects or [f"node {surface.node}"])
    for what, names in sorted(objects.items()):
        yield f"{what} on {listed(sorted(names))}."


def _attribute(name: str) -> str:
    return _ATTRIBUTES.get(name.partition("_")[0], name)
