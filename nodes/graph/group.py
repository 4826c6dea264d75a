"""Builds a node group: its interface, its nodes and their layout."""

from typing import Any

from .arithmetic import Graph, Socket
from .build import add_node, set_input
from .layout import arrange
from .links import by_identifier


class GroupGraph(Graph):
    def __init__(self, tree: Any) -> None:
        super().__init__(tree)
        self._inputs = add_node(tree, "NodeGroupInput")
        self._outputs = add_node(tree, "NodeGroupOutput")

    def input(
        self, name: str, kind: str, description: str, panel: Any = None, **settings: Any
    ) -> Socket:
        """Adds an input of the type NodeSocket`kind`."""
        item = self.tree.interface.new_socket(
            name, description=description, socket_type=f"NodeSocket{kind}", parent=panel
        )
        identifier = item.identifier
        for key, value in settings.items():
            # Setting a subtype changes the item's Python type, so it is looked up again.
            setattr(self.tree.interface.items_tree[item.index], key, value)
        return self.socket(by_identifier(self._inputs.outputs, identifier))

    def output(self, name: str, kind: str, description: str, value: Socket | None = None) -> Any:
        """Adds an output, and returns the input that feeds it."""
        self.tree.interface.new_socket(
            name, description=description, in_out="OUTPUT", socket_type=f"NodeSocket{kind}"
        )
        if value is not None:
            set_input(self._outputs.inputs[name], value.output)
        return self._outputs.inputs[name]

    def finish(self) -> None:
        """Drops what no output needs and lays out the rest."""
        sources: dict[Any, list[Any]] = {}
        for link in self.tree.links:
            sources.setdefault(link.to_node, []).append(link.from_node)
        needed, waiting = set(), [self._outputs]
        while waiting:
            if (node := waiting.pop()) not in needed:
                needed.add(node)
                waiting += sources.get(node, [])
        for node in set(self.nodes) - needed:
            self.tree.nodes.remove(node)
        arrange(self.tree)
        for node in self.tree.nodes:
            node.select = False
