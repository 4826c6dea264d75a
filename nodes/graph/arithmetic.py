"""Arithmetic on sockets that builds nodes, so that the formulas in `brdf` can be run on them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ...brdf import algebra
from .. import ensure_group
from .build import add_node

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
    """Adds nodes to a tree. The same node with the same inputs is made only once."""

    def __init__(self, tree: Any) -> None:
        self.tree = tree
        self._frame = None
        self._made: dict[tuple[Any, ...], Any] = {}

    @property
    def nodes(self) -> list[Any]:
        """Those that it has added."""
        return list(self._made.values())

    def socket(self, output: Any) -> Socket:
        return Socket(self, output, output.type in ("VECTOR", "RGBA"))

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
        return self.socket(self.node(kind, inputs, **settings).outputs[output])

    def math(self, operation: str, *operands: Any) -> Socket:
        kind = "ShaderNodeVectorMath" if any(map(_is_vector, operands)) else "ShaderNodeMath"
        return self.add(kind, dict(enumerate(operands)), operation=operation)
