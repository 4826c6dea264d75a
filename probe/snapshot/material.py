"""Copies a material out of Blender, before probing rewires it."""

from collections.abc import Iterator
from functools import cache
from graphlib import TopologicalSorter
from typing import Any

import bpy

from ...nodes.color_spaces import to_rec709
from ...nodes.graph.links import NestedNode, NestedSocket, live_link, source, trail
from ...nodes.identity import is_gltf_pbr
from ..cycles.curves import animated_paths
from ..images import FILM_FRAME, image_info, problem, shown_frame, shows_film
from ..material.closure import GLTF_PBR, PRINCIPLED
from ..material.tree import Address, Input, MaterialInfo, Node, Output
from .scene import missing_library, text_properties


def read_material(material: Any) -> MaterialInfo:
    use_nodes = bpy.app.version >= (5, 0) or material.use_nodes
    output = _cycles_output(material.node_tree) if use_nodes and material.node_tree else None
    nodes = _read_nodes(output) if output else {}
    library = missing_library(material)
    return MaterialInfo(
        material.name,
        material.name_full,
        tuple(nodes.values()),
        bpy.context.scene.frame_current,
        use_nodes,
        tuple(material.diffuse_color),
        material.use_backface_culling,
        material.displacement_method,
        output_is_skipped=output is not None and _is_skipped(output),
        to_rec709=to_rec709(),
        has_film_on_metal=bpy.app.version >= (5, 0),
        first_principled=_first_principled(nodes) if bpy.app.version < (5, 0) else None,
        problem=library and f'comes from "{library}", which is missing or lacks it',
        properties=text_properties(material),
    )


def _cycles_output(tree: Any, groups: tuple[Any, ...] = ()) -> NestedNode | None:
    """It may lie inside a group."""
    if node := tree.get_output_node("CYCLES"):
        return NestedNode(node, groups)
    inner = (n for n in tree.nodes if n.type == "GROUP" and n.node_tree and not n.mute)
    return next(filter(None, (_cycles_output(n.node_tree, (*groups, n)) for n in inner)), None)


def _is_skipped(output: NestedNode) -> bool:
    if output.node.target == "ALL" and output.node.is_active_output:
        return False
    tree = output.node.id_data
    if bpy.app.version >= (5, 0):
        other = tree.get_output_node("EEVEE")
    else:
        other = next((n for n in tree.nodes if getattr(n, "is_active_output", False)), None)
    theirs = other and source(NestedNode(other, output.groups).input("Surface"))
    return theirs != source(output.input("Surface"))


def _first_principled(nodes: dict[NestedNode, Node]) -> Node | None:
    def place_in_tree(nested: NestedNode) -> list[int]:
        return [len(nested.groups), nested.node.id_data.nodes.find(nested.node.name)]

    found = [nested for nested, node in nodes.items() if node.kind == PRINCIPLED]
    return nodes[min(found, key=place_in_tree)] if found else None


def _read_nodes(output: NestedNode) -> dict[NestedNode, Node]:
    """All that reach the output, each after those that feed it."""
    nodes, queue = {output: _read_node(output)}, [output]
    feeders: dict[NestedNode, list[NestedNode]] = {}
    for nested in queue:
        node, inputs, feeders[nested] = nodes[nested], [], []
        for index, socket in enumerate(() if node.kind == "Group" else nested.node.inputs):
            if not socket.enabled:
                continue
            inputs.append(own := Input(node, socket.name, index, socket.type, _default(socket)))
            if not socket.is_linked:
                own.constant, own.address = own.default, next(_addresses(socket), None)
                continue
            way = _way_to(NestedSocket(socket, nested.groups))
            last = way[-1].socket
            if last.is_output:
                feeder = way[-1].owner
                if feeder not in nodes:
                    nodes[feeder] = _read_node(feeder)
                    queue.append(feeder)
                feeders[nested].append(feeder)
                own.source = Output(nodes[feeder], last.name, last.type)
            else:
                own.address = next(_addresses(last), None)
                if all(step.socket.type == last.type for step in way):
                    own.constant = _default(last)
        node.inputs = tuple(inputs)
    return {nested: nodes[nested] for nested in TopologicalSorter(feeders).static_order()}


def _way_to(socket: NestedSocket) -> list[NestedSocket]:
    """Its trail, which ends on a group's own output where that group is missing."""
    way = trail(socket)
    last = way[-1]
    link = None if last.socket.is_output else live_link(last.socket)
    if link and not link.from_node.mute and _problem(link.from_node):
        way.append(NestedSocket(link.from_socket, last.groups))
    return way


def _problem(node: Any) -> str | None:
    if node.type in ("TEX_IMAGE", "TEX_ENVIRONMENT"):
        return problem(node.image, shown_frame(node))
    if node.bl_idname == "NodeUndefined":
        return "is of a type that this Blender lacks: it comes from an add-on or a later version"
    if node.type != "GROUP":
        return None
    if library := missing_library(node.node_tree):
        return f'needs the node group "{node.node_tree.name}" from "{library}", which is missing'
    return None if node.node_tree else "has no node group"


def _addresses(part: Any) -> Iterator[Address]:
    """What is animated of a socket, or of a node beside its inputs."""
    tree = part.id_data
    own = tree.animation_data and part.path_from_id() + "."
    for path in sorted(animated_paths(tree)):
        if path.startswith(own) and not path.startswith(own + "inputs"):
            yield Address(tree.session_uid, path)
    if shows_film(part):
        yield Address(tree.session_uid, f"{part.path_from_id()}.{FILM_FRAME}")


def _read_node(nested: NestedNode) -> Node:
    node = nested.node
    node_type: Any = type(node)
    settings = {name: _plain(getattr(node, name)) for name in _setting_names(node_type)}
    if ramp := getattr(node, "color_ramp", None):
        settings["interpolation"] = ramp.interpolation
        settings["stops"] = tuple((stop.position, *stop.color) for stop in ramp.elements)
    if node.type in ("VALUE", "RGB"):
        settings["value"] = _default(node.outputs[0])
    image = image_info(node) if getattr(node, "image", None) else None
    return Node(
        GLTF_PBR if is_gltf_pbr(node) else nested.kind,
        nested.names,
        node.label,
        settings,
        image,
        tuple(socket.name for socket in node.outputs if socket.is_linked),
        problem=_problem(node),
        addresses=tuple(_addresses(node)),
    )


@cache
def _setting_names(node_type: Any) -> tuple[str, ...]:
    common = bpy.types.Node.bl_rna.properties
    return tuple(
        prop.identifier
        for prop in node_type.bl_rna.properties
        if prop.identifier not in common
        and (prop.type not in ("POINTER", "COLLECTION") or prop.identifier == "object")
    )


def _default(socket: Any) -> Any:
    return _plain(getattr(socket, "default_value", None))


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, float | int | str):
        return value
    return value.name_full if isinstance(value, bpy.types.ID) else tuple(value)
