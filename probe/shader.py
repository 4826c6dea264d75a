"""A material's tree as a sum of closures, and the sockets whose values only Cycles knows."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..brdf.algebra import Scalar, Vector, dot, normalize, saturate
from .closure import EMISSION, GLTF_PBR, NORMAL_INPUTS, PRINCIPLED, TRANSPARENT, Closure, column
from .traits import attribute_behind, depends_on_placement, depends_on_view
from .tree import Input, MaterialInfo, Node, Output, upstream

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

Value = np.ndarray | int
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
_KNOWN_KINDS = ("Bsdf", "Volume", "Holdout", "SubsurfaceScattering", EMISSION, GLTF_PBR)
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
    inputs: dict[str, Value]
    settings: tuple[tuple[str, str], ...] = ()
    shares: tuple[tuple[Value, bool], ...] = ()
    """The factor of each Mix Shader on the way, and whether the way takes its second input."""
    way: tuple[Input, ...] = ()
    """The inputs of the Mix Shaders and Add Shaders that it passes, from the output inwards."""
    is_volume: bool = False


class ShaderGraph:
    """What one material is made of, and what must be measured to know it."""

    def __init__(self, material: MaterialInfo) -> None:
        self.material = material
        self.taps: list[Tap] = []
        self.leaves: list[Leaf] = []
        self.output = output = material.output
        self.displacement: Output | None = None
        self._own_normal: int | None = None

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

        maps = (o.node.settings for o in self.sources if o.node.kind == "NormalMap")
        uv_map = next((m["uv_map"] for m in maps if m["space"] == "TANGENT"), None)
        self.test_normal = None if uv_map is None else self._tap(TestNormal(uv_map))
        self.test_uvs = None if uv_map is None else self._tap(TestUVs(uv_map))

    @property
    def name(self) -> str:
        return self.material.name_full

    @cached_property
    def computed_inputs(self) -> list[Input]:
        """The inputs whose values are measured."""
        inputs = [tap for tap in self.taps if isinstance(tap, Input)]
        if self.output and self.displacement:
            inputs.append(self.output.input("Displacement"))
        return inputs

    @cached_property
    def sources(self) -> list[Output]:
        """Every output that the measured values depend on."""
        return list(upstream(*self.computed_inputs))

    @cached_property
    def nodes(self) -> list[Node]:
        """Every node that has any effect."""
        leaves = (leaf.node for leaf in self.leaves if leaf.node)
        return list(dict.fromkeys((*leaves, *(output.node for output in self.sources))))

    @cached_property
    def attributes(self) -> set[str]:
        """The attributes and UV maps that it reads."""
        return {name for output in self.sources if (name := attribute_behind(output)) is not None}

    @property
    def main(self) -> Leaf | None:
        """Its Principled BSDF or glTF PBR group, if it has just one."""
        mains = [leaf for leaf in self.leaves if leaf.kind in (PRINCIPLED, GLTF_PBR)]
        return mains[0] if len(mains) == 1 else None

    def uses(self, *kinds: str) -> bool:
        return any(output.node.kind in kinds for output in self.sources)

    @cached_property
    def has_bump(self) -> bool:
        return bool(self.displacement) or self.uses("Bump")

    @cached_property
    def has_interior(self) -> bool:
        """Whether light goes below the surface, so that an object's size and shape matter."""
        weights = ("Subsurface Weight", "Transmission Weight", "Transmission")
        return any(
            leaf.is_volume
            or leaf.kind in ("SubsurfaceScattering", "BsdfGlass", "BsdfRefraction")
            or any(isinstance(v := leaf.inputs.get(name), int) or np.any(v) for name in weights)
            for leaf in self.leaves
        )

    @cached_property
    def depends_on_placement(self) -> bool:
        return any(map(depends_on_placement, self.sources))

    @property
    def depends_on_position(self) -> bool:
        """Bump changes with an object's scale, but not with where it stands."""
        others = (o for o in self.sources if o.node.kind not in ("Bump", "Displacement"))
        return any(map(depends_on_placement, others))

    @cached_property
    def is_two_faced(self) -> bool:
        """Whether its back can be seen, and can differ from its front."""
        asks = any(output.name == "Backfacing" for output in self.sources)
        return asks and not self.material.use_backface_culling

    @cached_property
    def obstacle(self) -> Node | None:
        """A node that keeps the material from being measured."""
        opaque = (leaf.node for leaf in self.leaves if not leaf.kind.startswith(_KNOWN_KINDS))
        foreign = (o.node for o in self.sources if o.node.kind in ("ShaderToRGB", "Script"))
        return next(itertools.chain(opaque, foreign), None)

    @cached_property
    def depends_on_view(self) -> bool:
        return any(map(depends_on_view, self.sources))

    def normal_mismatch(self, tapped: Sequence[np.ndarray], normal: Vector) -> Scalar:
        """The angle between Cycles' vertex normal and the exported one, where it was measured."""
        if self._own_normal is None:
            return 0.0
        step = tapped[self._own_normal] - normal
        return np.sqrt(dot(step, step))

    def closures(
        self, tapped: Sequence[np.ndarray], normal: Vector, *, volume: bool = False
    ) -> list[Closure]:
        """The closures that have any weight, given the taps' values and the vertex normal.

        Here colours leave Blender's working space for glTF's.
        """

        def get(value: Value) -> np.ndarray:
            return tapped[value] if isinstance(value, int) else value

        def get_normal(value: Value) -> Vector:
            direction = get(value)
            is_set = dot(direction, direction) > 0  # Cycles takes zero for the vertex normal
            if not is_set.any():
                return normal
            if self._own_normal is not None:
                direction = _carried(direction, tapped[self._own_normal], normal)
            return np.where(is_set, normalize(direction), normal)

        closures = []
        for index, leaf in enumerate(self.leaves):
            weight = column(1)
            for factor, is_second in leaf.shares:
                share = saturate(get(factor))
                weight = weight * (share if is_second else 1 - share)
            if leaf.is_volume == volume and np.any(weight):
                inputs = {name: get(value) for name, value in leaf.inputs.items()}
                inputs |= {n: get_normal(leaf.inputs[n]) for n in NORMAL_INPUTS if n in inputs}
                if (matrix := self.material.to_rec709) is not None:
                    colors = (name for name in inputs if name.endswith(("Color", "Tint")))
                    inputs |= {name: _converted(inputs[name], matrix) for name in colors}
                closures.append(Closure(leaf.kind, inputs, weight, leaf.settings, index))
        return closures

    def _walk(
        self, socket: Input, shares: tuple, way: tuple[Input, ...], *, is_volume: bool
    ) -> Iterator[Leaf]:
        if socket.source is None:
            return
        node = socket.source.node
        if socket.source.type != "SHADER":  # a colour wired straight to a shader input glows
            inputs: dict[str, Value] = {"Color": self._tap(socket), "Strength": column(1)}
            yield Leaf(EMISSION, node, inputs, (), shares, way, is_volume)
        elif node.kind == "AddShader":
            for branch in node.inputs:
                yield from self._walk(branch, shares, (*way, branch), is_volume=is_volume)
        elif node.kind == "MixShader":
            factor = self._value(node.input(0))
            for is_second in (False, True):
                if isinstance(factor, int) or (factor > 0 if is_second else factor < 1):
                    inner = (*shares, (factor, is_second))
                    branch = node.input(1 + is_second)
                    yield from self._walk(branch, inner, (*way, branch), is_volume=is_volume)
        else:
            kind = node.kind.replace("Background", EMISSION)
            settings = tuple((key, node.settings[key]) for key in _SETTINGS if key in node.settings)
            yield Leaf(kind, node, self._inputs(node), settings, shares, way, is_volume)

    def _inputs(self, node: Node) -> dict[str, Value]:
        sockets = {socket.name: socket for socket in node.inputs if socket.type in _NUMERIC}
        closed = (gate for gate in _GATES.keys() & sockets.keys() if sockets[gate].constant == 0)
        unused = {name for gate in closed for name in _GATES[gate]}

        inputs: dict[str, Value] = {}
        for name, socket in sockets.items():
            if name in unused:
                inputs[name] = column(socket.default)
            elif name == "Tangent" and node.kind != GLTF_PBR and not socket.source:
                inputs[name] = self._tap("Tangent")
            elif name in NORMAL_INPUTS and not socket.source:
                inputs[name] = self._tap("Normal") if self.displacement else column((0, 0, 0))
            else:
                inputs[name] = self._value(socket)
                if name in NORMAL_INPUTS and not self.displacement:
                    self._own_normal = self._tap("Normal")
        return inputs

    def _value(self, socket: Input) -> Value:
        return self._tap(socket) if socket.constant is None else column(socket.constant)

    def _tap(self, tap: Tap) -> int:
        if tap not in self.taps:
            self.taps.append(tap)
        return self.taps.index(tap)


def _converted(color: Vector, matrix: np.ndarray) -> Vector:
    """Grey stays exactly as it is, so that a white tint is still known to do nothing."""
    grey = color[1]
    return np.maximum(grey + np.einsum("ij,jn->in", matrix, color - grey), 0)


def _carried(direction: Vector, start: Vector, end: Vector) -> Vector:
    """`direction` under the shortest turn from Cycles' vertex normal to the exported one.

    Where those two differ, that is a matter of the mesh and not of the material.
    """
    middle = start + end
    mirrored = direction - middle * (
        2 * dot(middle, direction) / np.maximum(dot(middle, middle), 1e-6)
    )
    return mirrored + end * (2 * dot(start, direction))
