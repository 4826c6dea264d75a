"""A material's tree as a sum of closures, and the sockets whose values only Cycles knows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .closure import EMISSION, GLTF_PBR, NORMAL_INPUTS, TRANSPARENT, column
from .tree import Input, MaterialInfo, Node, Output

TEST_NORMAL = (0.5, 0.5, 0.7)


@dataclass(frozen=True)
class TestNormal:
    """What a Normal Map node on this UV map makes of `TEST_NORMAL`."""

    uv_map: str


@dataclass(frozen=True)
class TestUVs:
    """The UV map from which a `TestNormal` takes its tangents."""

    uv_map: str


Tap = Input | TestNormal | TestUVs | str
"""What to measure: an input, a tangent frame, or the Geometry node's output of this name."""

Operand = np.ndarray | int
"""A constant, or an index into `ShaderGraph.taps`."""

# Cycles ignores these inputs while the one on the left is 0, and so what feeds them is unused.
_GATES = {
    "Coat Weight": ("Coat Roughness", "Coat IOR", "Coat Tint", "Coat Normal"),
    "Sheen Weight": ("Sheen Roughness", "Sheen Tint"),
    "Emission Strength": ("Emission Color",),
    "Anisotropic": ("Anisotropic Rotation", "Tangent"),
    "Anisotropy": ("Rotation", "Tangent"),
    "Subsurface Weight": ("Subsurface Radius", "Subsurface Scale", "Subsurface Anisotropy"),
}
_NUMERIC = ("BOOLEAN", "INT", "RGBA", "VALUE", "VECTOR")
_SETTINGS = ("distribution", "component", "fresnel_type", "subsurface_method", "falloff", "model")


def is_normal(tap: Tap) -> bool:
    """Cycles turns these round on a back face."""
    if isinstance(tap, Input):
        return tap.name in NORMAL_INPUTS
    return tap != "Tangent" and not isinstance(tap, TestUVs)


@dataclass(frozen=True)
class Leaf:
    """A shader node that reaches the material's output."""

    kind: str
    node: Node | None
    inputs: dict[str, Operand]
    settings: tuple[tuple[str, str], ...] = ()
    shares: tuple[tuple[Operand, bool], ...] = ()
    """The factor of each Mix Shader on the way, and whether the way takes its second input."""
    way: tuple[Input, ...] = ()
    """The inputs of the Mix Shaders and Add Shaders that it passes, from the output inwards."""
    is_volume: bool = False

    @property
    def factors(self) -> list[Input]:
        """The sockets of `shares`."""
        return [branch.node.input(0) for branch in self.way if branch.node.kind == "MixShader"]


class Decomposition:
    """Walks a material from its output to its shader nodes."""

    def __init__(self, material: MaterialInfo) -> None:
        self.taps: list[Tap] = []
        self.leaves: list[Leaf] = []
        output = material.output
        self.displacement: Output | None = None
        self.own_normal: int | None = None
        """The tap of Cycles' vertex normal, if a node's normal is computed from it."""

        if not material.use_nodes:
            inputs = {"Color": column(material.diffuse_color), "Roughness": column(0)}
            self.leaves = [Leaf("BsdfDiffuse", None, {**inputs, "Normal": column((0, 0, 0))})]
        elif output:
            self.displacement = output.input("Displacement").source
            surface = list(self._walk(output.input("Surface"), (), (), is_volume=False))
            volume = list(self._walk(output.input("Volume"), (), (), is_volume=True))
            if volume and not surface:
                surface = [Leaf(TRANSPARENT, None, {"Color": column((1, 1, 1))})]
            self.leaves = surface + volume

    def _walk(
        self, socket: Input, shares: tuple, way: tuple[Input, ...], *, is_volume: bool
    ) -> Iterator[Leaf]:
        if socket.source is None:
            return
        node = socket.source.node
        if socket.source.type != "SHADER":  # a colour wired straight to a shader input glows
            inputs: dict[str, Operand] = {"Color": self.tap(socket), "Strength": column(1)}
            yield Leaf(EMISSION, node, inputs, (), shares, way, is_volume)
        elif node.kind == "AddShader":
            for branch in node.inputs:
                yield from self._walk(branch, shares, (*way, branch), is_volume=is_volume)
        elif node.kind == "MixShader":
            factor = self._value(node.input(0))
            for is_second in (False, True):
                is_open = isinstance(factor, int) or node.input(0).address
                if is_open or (factor > 0 if is_second else factor < 1):
                    inner = (*shares, (factor, is_second))
                    branch = node.input(1 + is_second)
                    yield from self._walk(branch, inner, (*way, branch), is_volume=is_volume)
        else:
            kind = node.kind.replace("Background", EMISSION)
            settings = tuple((key, node.settings[key]) for key in _SETTINGS if key in node.settings)
            yield Leaf(kind, node, self._inputs(node), settings, shares, way, is_volume)

    def _inputs(self, node: Node) -> dict[str, Operand]:
        sockets = {socket.name: socket for socket in node.inputs if socket.type in _NUMERIC}
        gates = (gate for gate in _GATES.keys() & sockets.keys() if not sockets[gate].address)
        closed = (gate for gate in gates if sockets[gate].constant == 0)
        unused = {name for gate in closed for name in _GATES[gate]}

        inputs: dict[str, Operand] = {}
        for name, socket in sockets.items():
            if name in unused:
                inputs[name] = column(socket.default)
            elif name == "Tangent" and node.kind != GLTF_PBR and not socket.source:
                inputs[name] = self.tap("Tangent")
            elif name in NORMAL_INPUTS and not socket.source:
                inputs[name] = self.tap("Normal") if self.displacement else column((0, 0, 0))
            else:
                inputs[name] = self._value(socket)
                if name in NORMAL_INPUTS and not self.displacement:
                    self.own_normal = self.tap("Normal")
        return inputs

    def _value(self, socket: Input) -> Operand:
        return self.tap(socket) if socket.constant is None else column(socket.constant)

    def tap(self, tap: Tap) -> int:
        """Its index, once it is among the taps."""
        if tap not in self.taps:
            self.taps.append(tap)
        return self.taps.index(tap)
