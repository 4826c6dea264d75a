"""What a material depends on, and its closures once Cycles has given their inputs."""

import itertools
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from ...brdf.algebra import Scalar, Vector, dot, normalize, saturate
from .closure import EMISSION, GLTF_PBR, NORMAL_INPUTS, PRINCIPLED, Closure, column
from .leaves import Decomposition, Leaf, Operand, TestNormal, TestUVs
from .traits import attribute_behind, depends_on_placement, depends_on_view
from .tree import Input, MaterialInfo, Node, Output, upstream

_KNOWN_KINDS = ("Bsdf", "Volume", "Holdout", "SubsurfaceScattering", EMISSION, GLTF_PBR)


class ShaderGraph:
    """What one material is made of, and what must be measured to know it."""

    def __init__(self, material: MaterialInfo) -> None:
        self.material = material
        parts = Decomposition(material)
        self.taps, self.leaves, self.output = parts.taps, parts.leaves, material.output
        self.displacement, self._own_normal = parts.displacement, parts.own_normal

        maps = (o.node.settings for o in self.sources if o.node.kind == "NormalMap")
        uv_map = next((m["uv_map"] for m in maps if m["space"] == "TANGENT"), None)
        self.test_normal = None if uv_map is None else parts.tap(TestNormal(uv_map))
        self.test_uvs = None if uv_map is None else parts.tap(TestUVs(uv_map))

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
    def animated_constants(self) -> list[Input]:
        """Of its shader nodes. Their values are known without a render."""
        sockets = (
            s for leaf in self.leaves if leaf.node for s in (*leaf.node.inputs, *leaf.factors)
        )
        return [socket for socket in sockets if socket.address and socket.constant is not None]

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

    @property
    def moves_vertices(self) -> bool:
        """Whether its displacement is true, and not only bump."""
        return bool(self.displacement) and self.material.displacement_method != "BUMP"

    @cached_property
    def has_interior(self) -> bool:
        """Whether light goes below the surface, so that an object's size and shape matter."""
        weights = ("Subsurface Weight", "Transmission Weight", "Transmission")
        return any(
            leaf.is_volume
            or leaf.kind in ("SubsurfaceScattering", "BsdfGlass", "BsdfRefraction")
            or any(
                isinstance(v := leaf.inputs.get(name, 0.0), int) or np.any(v) for name in weights
            )
            for leaf in self.leaves
        )

    @cached_property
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
        self,
        tapped: Sequence[np.ndarray],
        normal: Vector,
        keyed: Mapping[Input, np.ndarray] = {},
        *,
        volume: bool = False,
    ) -> list[Closure]:
        """The closures that have any weight, given the taps' values and the vertex normal.

        `keyed` holds animated constants at another frame. Here colours leave Blender's working
        space for glTF's.
        """

        def get(value: Operand) -> np.ndarray:
            return tapped[value] if isinstance(value, int) else value

        def get_normal(value: Operand) -> Vector:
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
            for (factor, is_second), socket in zip(leaf.shares, leaf.factors, strict=True):
                share = saturate(column(keyed[socket].item()) if socket in keyed else get(factor))
                weight = weight * (share if is_second else 1 - share)
            if leaf.is_volume == volume and np.any(weight):
                inputs = {name: get(value) for name, value in leaf.inputs.items()}
                inputs |= {
                    socket.name: column(value.squeeze().tolist())
                    for socket, value in keyed.items()
                    if socket.node is leaf.node and socket.name in inputs
                }
                inputs |= {n: get_normal(leaf.inputs[n]) for n in NORMAL_INPUTS if n in inputs}
                if (matrix := self.material.to_rec709) is not None:
                    colors = (name for name in inputs if name.endswith(("Color", "Tint")))
                    inputs |= {name: _converted(inputs[name], matrix) for name in colors}
                film = self.material.has_film_on_metal
                closures.append(Closure(leaf.kind, inputs, weight, leaf.settings, index, film))
        return closures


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
