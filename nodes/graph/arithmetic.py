"""Arithmetic on sockets that builds nodes, so that the formulas in `brdf` can be run on them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ...brdf import algebra
from .. import ensure_group
from .build import add_node
from .layout import arrange

_OPERATIONS = {
    np.add: "ADD",
    np.subtract: "SUBTRACT",
    np.multiply: "MULTIPLY",
    np.divide: "DIVIDE",
    np.minimum: "MINIMUM",
    np.maximum: "MAXIMUM",
    np.absolute: "ABSOLUTE",
    np.sqrt: "SQRT",
    np.exp: "EXPONENT",
    np.sin: "SINE",
    np.cos: "COSINE",
    np.greater: "GREATER_THAN",
    np.less: "LESS_THAN",
}


@dataclass(frozen=True, eq=False)
class Socket(np.lib.mixins.NDArrayOperatorsMixin):
    """A node's output that behaves as a number, or as a vector of three."""

    graph: "Graph"
    output: Any
    is_vector: bool

    TERMS: ClassVar[dict[Callable[..., Any], str]] = {}
    """The formulas that become a group node, with their group's name."""

    def __array_ufunc__(self, ufunc: Any, method: Any, *operands: Any, **options: Any) -> Any:
        if method != "__call__" or options or ufunc not in _OPERATIONS:
            return NotImplemented
        return self.graph.math(_OPERATIONS[ufunc], *operands)

    def apply_term(self, formula: Callable[..., Any], *arguments: Any) -> "Socket":
        tree = ensure_group(self.TERMS[formula])
        result = self.graph.add("ShaderNodeGroup", dict(enumerate(arguments)), node_tree=tree)
        # A number that went through a colour socket is any one of its channels.
        return result[0] if result.is_vector and not any(map(_is_vector, arguments)) else result

    def __getitem__(self, channel: int) -> "Socket":
        return self.graph.add("ShaderNodeSeparateXYZ", {0: self}, channel)

    def normalized(self) -> "Socket":
        return self.graph.math("NORMALIZE", self)

    def named(self, label: str) -> "Socket":
        """Labels the node that gives this value."""
        self.output.node.label = label
        return self


def _is_vector(value: Any) -> bool:
    return isinstance(value, Socket) and value.is_vector


@algebra.dot.register
def _dot(a: Socket, b: Socket) -> Socket:
    return a.graph.add("ShaderNodeVectorMath", {0: a, 1: b}, "Value", operation="DOT_PRODUCT")


class Graph:
    """A node group under construction. The same node with the same inputs is made only once."""

    def __init__(self, tree: Any) -> None:
        self.tree = tree
        self._inputs = tree.nodes.new("NodeGroupInput")
        self._outputs = tree.nodes.new("NodeGroupOutput")
        self._frame = None
        self._made: dict[tuple[Any, ...], Any] = {}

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
        output = next(s for s in self._inputs.outputs if s.identifier == identifier)
        return Socket(self, output, kind in ("Vector", "Color"))

    def output(self, name: str, kind: str, description: str, value: Socket) -> None:
        self.tree.interface.new_socket(
            name, description=description, in_out="OUTPUT", socket_type=f"NodeSocket{kind}"
        )
        self.tree.links.new(value.output, self._outputs.inputs[name])

    @contextmanager
    def frame(self, label: str) -> Iterator[None]:
        """Puts the nodes made inside the block into a labelled frame."""
        self._frame = add_node(self.tree, "NodeFrame", label=label)
        yield
        self._frame = None

    def node(self, kind: str, inputs: dict[Any, Any], **settings: Any) -> Any:
        """A node whose inputs, given by name or index, are sockets or constants."""
        values = {name: v.output if isinstance(v, Socket) else v for name, v in inputs.items()}
        key = (kind, *settings.items(), *values.items())
        if key not in self._made:
            self._made[key] = add_node(self.tree, kind, values, parent=self._frame, **settings)
        return self._made[key]

    def add(
        self, kind: str, inputs: dict[Any, Any], output: int | str = 0, **settings: Any
    ) -> Socket:
        """One output of `node(...)`."""
        socket = self.node(kind, inputs, **settings).outputs[output]
        return Socket(self, socket, socket.type in ("VECTOR", "RGBA"))

    def math(self, operation: str, *operands: Any) -> Socket:
        kind = "ShaderNodeVectorMath" if any(map(_is_vector, operands)) else "ShaderNodeMath"
        return self.add(kind, dict(enumerate(operands)), operation=operation)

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
        for node in set(self._made.values()) - needed:
            self.tree.nodes.remove(node)
        arrange(self.tree)
        for node in self.tree.nodes:
            node.select = False
