"""A material's tree as a sum of closures, and the sockets whose values only Cycles knows."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import bpy
import numpy as np

from ..brdf.algebra import Scalar, Vector, dot, normalize, saturate
from ..nodes.graph.links import Place, Port, source, trail, upstream
from ..nodes.identity import is_gltf_pbr
from .closure import EMISSION, GLTF_PBR, NORMAL_INPUTS, TRANSPARENT, Closure, column
from .traits import depends_on_placement, depends_on_view

TEST_NORMAL = (0.5, 0.5, 0.7)


@dataclass(frozen=True)
class TestNormal:
    """What a Normal Map node on this UV map makes of `TEST_NORMAL`."""

    uv_map: str


Tap = Port | TestNormal | str
"""What to measure: an input, a tangent frame, or the Geometry node's output of this name."""

Value = np.ndarray | int
"""A constant, or an index into `Shader.taps`."""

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
    return tap.socket.name in NORMAL_INPUTS if isinstance(tap, Port) else tap != "Tangent"


@dataclass(frozen=True)
class Leaf:
    """A shader node that reaches the material's output."""

    kind: str
    place: Place | None
    inputs: dict[str, Value]
    settings: tuple[tuple[str, str], ...] = ()
    shares: tuple[tuple[Value, bool], ...] = ()
    """The factor of each Mix Shader on the way, and whether the way takes its second input."""
    way: tuple[Port, ...] = ()
    """The inputs of the Mix Shaders and Add Shaders that it passes, from the output inwards."""
    is_volume: bool = False


class Shader:
    """The structure of one material. Reading it changes nothing."""

    def __init__(self, material: Any) -> None:
        self.material = material
        self.taps: list[Tap] = []
        self.leaves: list[Leaf] = []
        self.output: Place | None = None
        self.displacement: Port | None = None
        self._own_normal: int | None = None

        if bpy.app.version < (5, 0) and not material.use_nodes:
            inputs = {"Color": column(material.diffuse_color), "Roughness": column(0)}
            self.leaves = [Leaf("BsdfDiffuse", None, {**inputs, "Normal": column((0, 0, 0))})]
        elif material.node_tree and (output := _output(material.node_tree)):
            self.output = output
            self.displacement = source(output.input("Displacement"))
            surface = list(self._walk(output.input("Surface"), (), (), is_volume=False))
            volume = list(self._walk(output.input("Volume"), (), (), is_volume=True))
            if volume and not surface:
                surface = [Leaf(TRANSPARENT, None, {"Color": column((1, 1, 1))})]
            self.leaves = surface + volume

        maps = (port.socket.node for port in self.sources if port.place.kind == "NormalMap")
        uv_map = next((node.uv_map for node in maps if node.space == "TANGENT"), None)
        self.test_normal = None if uv_map is None else self._tap(TestNormal(uv_map))

    @cached_property
    def sources(self) -> list[Port]:
        """Every output that the measured values depend on."""
        ports = [tap for tap in self.taps if isinstance(tap, Port)]
        if self.output and self.displacement:
            ports.append(self.output.input("Displacement"))
        return list(upstream(*ports))

    def uses(self, *node_types: str) -> bool:
        return any(output.socket.node.type in node_types for output in self.sources)

    @property
    def has_bump(self) -> bool:
        return bool(self.displacement) or self.uses("BUMP")

    @cached_property
    def depends_on_placement(self) -> bool:
        return any(map(depends_on_placement, self.sources))

    @property
    def depends_on_position(self) -> bool:
        """Bump changes with an object's scale, but not with where it stands."""
        others = (o for o in self.sources if o.place.kind not in ("Bump", "Displacement"))
        return any(map(depends_on_placement, others))

    @cached_property
    def output_is_skipped(self) -> bool:
        """Whether the exporter reads another Material Output than Cycles does, or none."""
        if self.output is None or (
            self.output.node.target == "ALL" and self.output.node.is_active_output
        ):
            return False
        tree = self.output.node.id_data
        if bpy.app.version >= (5, 0):
            other = tree.get_output_node("EEVEE")
        else:
            other = next((n for n in tree.nodes if getattr(n, "is_active_output", False)), None)
        theirs = other and source(Place(other, self.output.groups).input("Surface"))
        return theirs != source(self.output.input("Surface"))

    @cached_property
    def is_two_faced(self) -> bool:
        """Whether its back can be seen, and can differ from its front."""
        asks = any(output.socket.name == "Backfacing" for output in self.sources)
        return asks and not self.material.use_backface_culling

    @cached_property
    def obstacle(self) -> Place | None:
        """A node that keeps the material from being measured."""
        opaque = (leaf.place for leaf in self.leaves if not leaf.kind.startswith(_KNOWN_KINDS))
        foreign = (o.place for o in self.sources if o.place.kind in ("ShaderToRGB", "Script"))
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
        """The closures that have any weight, given the taps' values and the vertex normal."""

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
                closures.append(Closure(leaf.kind, inputs, weight, leaf.settings, index))
        return closures

    def _walk(
        self, port: Port, shares: tuple, way: tuple[Port, ...], *, is_volume: bool
    ) -> Iterator[Leaf]:
        output = source(port)
        if output is None:
            return
        place = output.place
        if output.socket.type != "SHADER":  # a colour wired straight to a shader input glows
            inputs: dict[str, Value] = {"Color": self._tap(port), "Strength": column(1)}
            yield Leaf(EMISSION, place, inputs, (), shares, way, is_volume)
        elif place.kind == "AddShader":
            for branch in place.inputs():
                yield from self._walk(branch, shares, (*way, branch), is_volume=is_volume)
        elif place.kind == "MixShader":
            factor = self._value(place.input(0))
            for is_second in (False, True):
                if isinstance(factor, int) or (factor > 0 if is_second else factor < 1):
                    inner = (*shares, (factor, is_second))
                    branch = place.input(1 + is_second)
                    yield from self._walk(branch, inner, (*way, branch), is_volume=is_volume)
        else:
            node = place.node
            kind = GLTF_PBR if is_gltf_pbr(node) else place.kind.replace("Background", EMISSION)
            settings = tuple((key, getattr(node, key)) for key in _SETTINGS if hasattr(node, key))
            yield Leaf(kind, place, self._inputs(place), settings, shares, way, is_volume)

    def _inputs(self, place: Place) -> dict[str, Value]:
        ports = {p.socket.name: p for p in place.inputs() if p.socket.type in _NUMERIC}
        unused: set[str] = set()
        for gate in _GATES.keys() & ports.keys():
            value = _constant(ports[gate])
            if value is not None and not value.any():
                unused.update(_GATES[gate])

        inputs: dict[str, Value] = {}
        for name, port in ports.items():
            if name in unused:
                inputs[name] = column(port.socket.default_value)
            elif name == "Tangent" and place.kind != "Group" and not source(port):
                inputs[name] = self._tap("Tangent")
            elif name in NORMAL_INPUTS and not source(port):
                inputs[name] = self._tap("Normal") if self.displacement else column((0, 0, 0))
            else:
                inputs[name] = self._value(port)
                if name in NORMAL_INPUTS and not self.displacement:
                    self._own_normal = self._tap("Normal")
        return inputs

    def _value(self, port: Port) -> Value:
        constant = _constant(port)
        return self._tap(port) if constant is None else constant

    def _tap(self, tap: Tap) -> int:
        if tap not in self.taps:
            self.taps.append(tap)
        return self.taps.index(tap)


def _output(tree: Any, groups: tuple[Any, ...] = ()) -> Place | None:
    """The Material Output that Cycles uses. It may lie inside a group."""
    if node := tree.get_output_node("CYCLES"):
        return Place(node, groups)
    inner = (n for n in tree.nodes if n.type == "GROUP" and n.node_tree and not n.mute)
    return next(filter(None, (_output(n.node_tree, (*groups, n)) for n in inner)), None)


def _constant(port: Port) -> np.ndarray | None:
    """The value of an input that nothing computes and no change of socket type converts."""
    ports = trail(port)
    last = ports[-1].socket
    if last.is_output or any(p.socket.type != last.type for p in ports):
        return None
    return column(last.default_value)


def _carried(direction: Vector, start: Vector, end: Vector) -> Vector:
    """`direction` under the shortest turn from Cycles' vertex normal to the exported one.

    Where those two differ, that is a matter of the mesh and not of the material.
    """
    middle = start + end
    mirrored = direction - middle * (
        2 * dot(middle, direction) / np.maximum(dot(middle, middle), 1e-6)
    )
    return mirrored + end * (2 * dot(start, direction))
