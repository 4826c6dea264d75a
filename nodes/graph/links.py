"""Follows links through reroutes, muted nodes and node groups, as Cycles does."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..identity import is_gltf_pbr


@dataclass(frozen=True)
class NestedNode:
    """A node, and the group nodes that lead to it from the material's own tree."""

    node: Any
    groups: tuple[Any, ...] = ()

    @property
    def kind(self) -> str:
        return self.node.bl_idname.removeprefix("ShaderNode")

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(node.name for node in (*self.groups, self.node))

    def input(self, key: str | int) -> "NestedSocket":
        return NestedSocket(self.node.inputs[key], self.groups)


@dataclass(frozen=True)
class NestedSocket:
    """A socket, and the group nodes that lead to it."""

    socket: Any
    groups: tuple[Any, ...] = ()

    @property
    def owner(self) -> NestedNode:
        return NestedNode(self.socket.node, self.groups)


def own_tree(tree: Any, group_names: Sequence[str], copied: set[Any]) -> Any:
    """The tree at the end of a path of group nodes, none of which is shared any longer.

    `copied` holds the trees that have already been made single-user, and gains the new ones.
    """
    for name in group_names:
        node = tree.nodes[name]
        if node.node_tree not in copied:
            node.node_tree = node.node_tree.copy()
            copied.add(node.node_tree)
        tree = node.node_tree
    return tree


def live_link(socket: Any) -> Any:
    """The link that gives an input its value, if there is one."""
    links = socket.links if socket.is_linked else ()  # `links` searches the whole tree
    return next((link for link in links if link.is_valid and not link.is_muted), None)


def unlink(socket: Any) -> None:
    for link in socket.links if socket.is_linked else ():
        socket.id_data.links.remove(link)


def by_identifier(sockets: Any, identifier: str) -> Any:
    return next((socket for socket in sockets if socket.identifier == identifier), None)


def behind_output(output: NestedSocket) -> NestedSocket | None:
    """The input that a pass-through output repeats; itself if it computes; None if it is dead."""
    socket, groups = output.socket, output.groups
    node = socket.node
    if node.type == "REROUTE":
        found = node.inputs[0]
    elif node.mute:
        found = next((k.from_socket for k in node.internal_links if k.to_socket == socket), None)
    elif node.type == "MENU_SWITCH" and socket == node.outputs[0] and (choice := _choice(output)):
        found = node.inputs.get(choice)
    elif node.type == "GROUP_INPUT" and groups:
        found, groups = by_identifier(groups[-1].inputs, socket.identifier), groups[:-1]
    elif hasattr(node, "node_tree") and not is_gltf_pbr(node):
        nodes = node.node_tree.nodes if node.node_tree else ()
        exits = (n.inputs for n in nodes if n.type == "GROUP_OUTPUT" and n.is_active_output)
        found, groups = by_identifier(next(exits, ()), socket.identifier), (*groups, node)
    else:
        return output
    return NestedSocket(found, groups) if found else None


def _choice(switch: NestedSocket) -> str | None:
    """What a Menu Switch is set to, unless nodes compute that."""
    menu = trail(switch.owner.input(0))[-1].socket
    return None if menu.is_output else menu.default_value


def trail(start: NestedSocket) -> list[NestedSocket]:
    """The inputs that carry a value to `start`, nearest first, then the output that computes it.

    Where nothing computes it, the last entry is the input whose own value is used.
    """
    way = [start]
    while link := live_link(way[-1].socket):
        behind = behind_output(NestedSocket(link.from_socket, way[-1].groups))
        if behind is None:
            break
        way.append(behind)
        if behind.socket.is_output:
            break
    return way


def source(start: NestedSocket) -> NestedSocket | None:
    """The output that computes the value of an input, or None for a plain value."""
    last = trail(start)[-1]
    return last if last.socket.is_output else None
