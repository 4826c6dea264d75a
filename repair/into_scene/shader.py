"""Finds a material's shader node, and clears away the nodes that a repair has cut off."""

from typing import Any

from ...nodes.graph.build import add_node
from ...nodes.identity import is_gltf_pbr


def own_shader(material: Any) -> Any:
    """The Principled BSDF or glTF PBR node of its own tree that is its whole surface, if any."""
    tree = material.node_tree
    output = tree and tree.get_output_node("CYCLES")
    if not output or output.id_data != tree:
        return None
    links = output.inputs["Surface"].links
    while links and links[0].from_node.type == "REROUTE":
        links = links[0].from_node.inputs[0].links
    if not links or links[0].is_muted or (node := links[0].from_node).mute:
        return None
    return node if node.type == "BSDF_PRINCIPLED" or is_gltf_pbr(node) else None


def sole_output(tree: Any) -> Any:
    """Cycles' output, which the exporter and every engine then read too."""
    output = tree.get_output_node("CYCLES")
    if not output or output.id_data != tree:
        output = add_node(tree, "OutputMaterial")
    for other in [n for n in tree.nodes if n.type == "OUTPUT_MATERIAL" and n != output]:
        tree.nodes.remove(other)
    output.target, output.is_active_output = "ALL", True
    return output


def reaching(tree: Any) -> set[str]:
    """The names of the nodes that lead to an output, or to the exporter's settings node."""
    sources: dict[Any, list[Any]] = {}
    for link in tree.links:
        sources.setdefault(link.to_node, []).append(link.from_node)
    queue = [node for node in tree.nodes if node.type != "FRAME" and not node.outputs]
    found = {node.name for node in queue}
    for node in queue:
        new = {other for other in sources.get(node, ()) if other.name not in found}
        found |= {other.name for other in new}
        queue += new
    return found


def drop_unused(tree: Any, was_used: set[str]) -> None:
    """The original still has them. Frames that held nothing else go with them."""
    names = was_used - reaching(tree)
    unused = [node for node in tree.nodes if node.name in names]
    frames = {node.parent for node in unused} - {None}
    for node in unused:
        tree.nodes.remove(node)
    for frame in frames - {node.parent for node in tree.nodes}:
        tree.nodes.remove(frame)
