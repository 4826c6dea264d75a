"""Finds what a material refers to that is not there. Such a material is never measured or baked."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from enum import Enum, auto

from ...errors import BrdfError
from ..scene.inventory import Inventory
from .shader import ShaderGraph
from .traits import DEFAULT_COLOR, DEFAULT_UV, attribute_behind
from .tree import Node, Output


class Missing(Enum):
    IMAGE = auto()
    """Or its frame, tile or library."""
    LIBRARY = auto()
    """A linked material, a node group or a node's own type."""
    ATTRIBUTE = auto()


@dataclass(frozen=True)
class BrokenReference:
    missing: Missing
    node: Node | None
    """None if it is the material itself."""
    problem: str
    """A phrase about the node."""


def broken_references(
    shader: ShaderGraph, inventory: Inventory, objects: Collection[str] = ()
) -> list[BrokenReference]:
    """`objects` are those that hold one surface with this material."""
    found = [
        BrokenReference(Missing.IMAGE if node.is_image else Missing.LIBRARY, node, node.problem)
        for node in shader.nodes
        if node.problem
    ]
    if shader.material.problem:
        found.append(BrokenReference(Missing.LIBRARY, None, shader.material.problem))
    if shader.attributes:
        found += dict.fromkeys(_missing_attributes(shader, inventory, objects))
    return found


def require_whole(shader: ShaderGraph, inventory: Inventory, objects: Collection[str] = ()) -> None:
    """Cycles paints what is missing magenta or black, which would bake without complaint."""
    for broken in broken_references(shader, inventory, objects):
        where = f"{broken.node.title} in " if broken.node else ""
        raise BrdfError(f'{where}the material "{shader.name}" {broken.problem}')


def _missing_attributes(
    shader: ShaderGraph, inventory: Inventory, objects: Collection[str]
) -> Iterator[BrokenReference]:
    held = [inventory.objects[name].attributes for name in objects]
    for output in shader.sources:
        name = attribute_behind(output)
        # With no UV map at all Cycles still shows a texture's first texel, as viewers do.
        if name in (None, DEFAULT_UV) or not held:
            continue
        is_there = any(attributes is None or name in attributes for attributes in held)
        if not is_there and not _is_shared_mask(output, inventory):
            kind = "attribute" if output.node.kind in ("Attribute", "VertexColor") else "UV map"
            what = "a colour attribute" if name == DEFAULT_COLOR else f'the {kind} "{name}"'
            problem = f'needs {what}, which "{min(objects)}" does not have'
            yield BrokenReference(Missing.ATTRIBUTE, output.node, problem)


def _is_shared_mask(output: Output, inventory: Inventory) -> bool:
    """A number that is painted on only some objects is meant to be 0 on the others."""
    return output.type == "VALUE" and attribute_behind(output) in inventory.attributes
