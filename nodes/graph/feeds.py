"""Reads what feeds a shader input in glTF's terms: a factor, times whatever varies."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...brdf.algebra import mix, saturate
from ...brdf.color import luminance
from . import links

_CONSTANT_MATH: dict[str, Callable[..., Any]] = {
    "ADD": np.add,
    "SUBTRACT": np.subtract,
    "MINIMUM": np.minimum,
    "MAXIMUM": np.maximum,
    "RADIANS": lambda degrees, _: np.radians(degrees),
}


class Port(links.NestedSocket):
    """A socket whose node can be asked what feeds it."""

    @property
    def operation(self) -> str | None:
        """What the socket's node does, if it is a Math or Vector Math node."""
        return getattr(self.socket.node, "operation", None)

    def input(self, key: int | str) -> "Feed":
        """What feeds an input of the socket's node, given by index or identifier."""
        inputs = self.socket.node.inputs
        socket = inputs[key] if isinstance(key, int) else links.by_identifier(inputs, key)
        return read(Port(socket, self.groups))


@dataclass(frozen=True)
class Feed:
    factor: np.ndarray
    """Three numbers, which are equal for a scalar."""
    varying: tuple[Port, ...] = ()
    """The outputs, such as those of textures, that the factor multiplies."""

    @property
    def constant(self) -> float | None:
        """The value of a scalar that does not vary."""
        return None if self.varying else float(self.factor[0])

    @property
    def source(self) -> Port | None:
        """The one output that gives the whole value."""
        return self.varying[0] if len(self.varying) == 1 and all(self.factor == 1) else None

    def __mul__(self, other: "Feed") -> "Feed":
        return Feed(self.factor * other.factor, self.varying + other.varying)


def read(port: links.NestedSocket) -> Feed:
    """What reaches an input, seen through reroutes, groups, muted nodes and products."""
    link = links.live_link(port.socket)
    if link is None:
        return _value_of(port.socket)
    output = Port(link.from_socket, port.groups)
    behind = links.behind_output(output)
    if behind is None:
        return _value_of(port.socket)
    feed = _evaluate(output) or Feed(np.ones(3), (output,)) if behind is output else read(behind)
    if port.socket.type == "VALUE" and np.ptp(feed.factor) > 0:
        grey = luminance(feed.factor) if output.socket.type == "RGBA" else feed.factor.mean()
        return Feed(np.full(3, grey), feed.varying)
    return feed


def differs(socket: Any, neutral: Any) -> bool:
    """Whether anything but this constant reaches an input."""
    feed = read(Port(socket))
    return bool(feed.varying) or not np.allclose(feed.factor, np.resize(neutral, 3))


def _value_of(socket: Any) -> Feed:
    return Feed(np.resize(np.array(getattr(socket, "default_value", 0), float), 3))


def _evaluate(output: Port) -> Feed | None:
    """A node's result, if it is a constant or a product."""
    node = output.socket.node
    match node.type:
        case "VALUE" | "RGB":
            return _value_of(output.socket)
        case "MATH" | "VECT_MATH":
            return _clamped(_math(output), getattr(node, "use_clamp", False))
        case "MIX" if node.data_type == "FLOAT":
            return _blend("MIX", *map(output.input, ("Factor_Float", "A_Float", "B_Float")))
        case "MIX" if node.data_type == "RGBA":
            inputs = map(output.input, ("Factor_Float", "A_Color", "B_Color"))
            return _clamped(_blend(node.blend_type, *inputs), node.clamp_result)
        case "MIX_RGB":
            return _clamped(_blend(node.blend_type, *map(output.input, range(3))), node.use_clamp)
        case "SEPARATE_COLOR" if node.mode == "RGB":
            color = output.input(0)
            channel = list(node.outputs).index(output.socket)
            return Feed(np.full(3, color.factor[channel]), (output,) if color.varying else ())
        case "COMBINE_COLOR" if node.mode == "RGB":
            channels = [output.input(channel).constant for channel in range(3)]
            return None if None in channels else Feed(np.array(channels))
    return None


def _math(output: Port) -> Feed | None:
    operation = output.operation
    if operation == "MULTIPLY":
        return output.input(0) * output.input(1)
    if operation == "SCALE":
        return output.input(0) * output.input("Scale")
    if operation == "DIVIDE":
        divisor = output.input(1)
        if not divisor.varying and divisor.factor.all():
            return output.input(0) * Feed(1 / divisor.factor)
    if operation in _CONSTANT_MATH:
        a, b = output.input(0), output.input(1)
        if not (a.varying or b.varying):
            return Feed(_CONSTANT_MATH[operation](a.factor, b.factor))
    return None


def _blend(mode: str, amount: Feed, a: Feed, b: Feed) -> Feed | None:
    if amount.varying or mode not in ("MIX", "MULTIPLY"):
        return None
    t = saturate(amount.constant)
    if mode == "MULTIPLY" and not b.varying:
        return a * Feed(mix(1.0, b.factor, t))
    if t in (0, 1):
        return a if t == 0 else b if mode == "MIX" else a * b
    return None if a.varying or b.varying else Feed(mix(a.factor, b.factor, t))


def _clamped(feed: Feed | None, clamp: bool) -> Feed | None:
    return Feed(saturate(feed.factor)) if feed and clamp and not feed.varying else feed
