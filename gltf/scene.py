"""What a file draws: each primitive at each place where it stands."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
import pygltflib

from ..brdf.algebra import cross, dot
from . import accessors, schema
from .document import Document
from .extensions import INSTANCING
from .nodes import NEUTRAL, Y_UP_TO_Z_UP, Hierarchy, compose
from .primitive import Primitive
from .stored import StoredPrimitive

MAX_INSTANCES = 2_000_000


@dataclass(frozen=True, eq=False)
class Instance:
    names: tuple[str, ...]
    """The node's name, then those of its ancestors."""
    node: int
    matrix: np.ndarray
    """From the primitive's space to Blender's world axes."""
    primitive: Primitive
    gap: float = 0.0
    """If it was simplified: how far it may stand off its original. Infinite if too far to tell."""
    is_collapsed: bool = False
    """Its node has no size, and so `matrix` has been given one."""

    @property
    def name(self) -> str:
        """Optimisers move a node's name to its parent, or drop it."""
        return next(filter(None, self.names), f"Node_{self.node}")

    @cached_property
    def handedness(self) -> int:
        """-1 when the matrix mirrors, which makes clockwise triangles the front."""
        return -1 if np.linalg.det(self.matrix[:3, :3]) < 0 else 1

    @cached_property
    def normal_matrix(self) -> np.ndarray:
        """The inverse transpose times |determinant|, which a flattened object has too."""
        linear = self.matrix[:3, :3]
        return cross(linear[:, [1, 2, 0]], linear[:, [2, 0, 1]]) * self.handedness

    def areas(self) -> np.ndarray:
        """The area of each triangle in the world."""
        vectors = self.normal_matrix @ self.primitive.area_vectors
        return np.sqrt(dot(vectors, vectors))

    @cached_property
    def area(self) -> float:
        """Their sum, which needs no pass over them unless the matrix distorts."""
        gram = self.matrix[:3, :3].T @ self.matrix[:3, :3]
        squared_scale = gram.trace() / 3
        if np.abs(gram - squared_scale * np.eye(3)).max() <= 1e-5 * squared_scale:
            return float(squared_scale * self.primitive.area)
        return float(self.areas().sum())

    @cached_property
    def centre(self) -> np.ndarray:
        """(3,): the primitive's, in the world."""
        return self.matrix[:3, :3] @ self.primitive.centre + self.matrix[:3, 3]

    @cached_property
    def grid(self) -> float:
        """About the step, in the world, to which its positions were rounded. 0 if they were not."""
        step = self.primitive.step("POSITION")
        return step and step * float(np.linalg.norm(self.matrix[:3, :3], 2))

    def uncollapsed(self, axes: np.ndarray) -> "Instance":
        """At a scale of 1, if its own is 0 as at the start of an animation that makes it appear.

        `axes` turn the primitive's space into Blender's.
        """
        if self.area or not self.primitive.area:
            return self
        matrix = self.matrix.copy()
        matrix[:3, :3] = axes[:3, :3]
        return replace(self, matrix=matrix, is_collapsed=True)

    def positions(self) -> np.ndarray:
        """(3, vertices) float64, in the world."""
        return self.matrix[:3, :3] @ self.primitive.attribute("POSITION") + self.matrix[:3, 3:]

    def bounds(self) -> np.ndarray:
        """(2, 3): a box in the world that holds the primitive's own box."""
        ends = self.primitive.bounds[:, None] * self.matrix[:3, :3]
        return np.sort(ends, axis=0).sum(axis=2) + self.matrix[:3, 3]


def instances(
    document: Document, *, y_up: bool = True, morph: bool = True, all_scenes: bool = True
) -> list[Instance]:
    """One for each primitive of each node or GPU instance, in the order of the nodes.

    Skins are applied in the pose that the nodes hold, and default morph weights if `morph`.
    `y_up=False` says that the file's axes are already Blender's.
    """
    hierarchy = Hierarchy(document, y_up)
    axes = Y_UP_TO_Z_UP if y_up else np.eye(4)

    @cache
    def primitives(mesh: int, weights: tuple[float, ...], skin: int | None) -> list[Primitive]:
        source = document.get("meshes", mesh, pygltflib.Mesh)
        weights = (weights or tuple(source.weights)) if morph else ()
        joints = None if skin is None else axes.T @ _joint_matrices(document, hierarchy, skin)
        return [
            StoredPrimitive(
                document,
                part,
                (mesh, index),
                weights,
                joints if "JOINTS_0" in part.attributes else None,
            )
            for index, part in enumerate(source.primitives)
        ]

    found: list[Instance] = []
    flat = set(np.flatnonzero(np.linalg.det(hierarchy.matrices[:, :3, :3]) == 0).tolist())
    for index in hierarchy.shown(all_scenes):
        node, where = hierarchy.nodes[index], document.where("nodes", index)
        if node.mesh is None:
            continue
        weights = schema.member(document.json["nodes"][index], "weights", list[float], [], where)
        parts = primitives(node.mesh, tuple(weights), node.skin)
        places = hierarchy.matrices[index : index + 1]
        if copies := schema.extension(node.extensions, INSTANCING, where):
            attributes = schema.member(copies, "attributes", dict[str, int], {}, where)
            places = hierarchy.in_range(places @ _copy_matrices(document, attributes))
        _check_count(document, len(found) + len(places) * len(parts))
        for matrix in places:
            for part in parts:
                skinned = node.skin is not None and part.has("JOINTS_0")  # its joints place it
                one = Instance(hierarchy.names[index], index, axes if skinned else matrix, part)
                found.append(one.uncollapsed(axes) if index in flat else one)
    return found


def by_node(drawn: Iterable[Instance]) -> dict[int, tuple[Instance, ...]]:
    """The primitives of each node. The first of its GPU instances stands for the others."""
    nodes: dict[int, dict[Primitive, Instance]] = defaultdict(dict)
    for instance in drawn:
        nodes[instance.node].setdefault(instance.primitive, instance)
    return {node: tuple(parts.values()) for node, parts in nodes.items()}


def _check_count(document: Document, count: int) -> None:
    if count > MAX_INSTANCES:
        raise document.error(f"it draws more than {MAX_INSTANCES:,} primitives")


def _copy_matrices(document: Document, attributes: dict[str, int]) -> np.ndarray:
    """The transforms of EXT_mesh_gpu_instancing, relative to their node."""
    given = {
        key: accessors.floats(document, attributes[key.upper()], (len(default),))
        for key, default in NEUTRAL.items()
        if key.upper() in attributes
    }
    count, *others = {values.shape[1] for values in given.values()} or {1}
    if others:
        raise document.error("the attributes of its GPU instances differ in length")
    _check_count(document, count)
    columns = (given.get(key, np.array(default)[:, None]) for key, default in NEUTRAL.items())
    return compose(*(column * np.ones(count) for column in columns))


def _joint_matrices(document: Document, hierarchy: Hierarchy, index: int) -> np.ndarray:
    """(J, 4, 4) from the bind pose to the world."""
    skin = document.get("skins", index, pygltflib.Skin)
    if not skin.joints:
        raise document.error(f"skins[{index}] has no joints")
    matrices = hierarchy.matrices[[hierarchy.existing(joint) for joint in skin.joints]]
    if skin.inverseBindMatrices is None:
        return matrices
    unbind = accessors.floats(document, skin.inverseBindMatrices, (16,)).reshape(4, 4, -1).T
    if len(unbind) < len(matrices):
        raise document.error(f"skins[{index}] has fewer inverse bind matrices than joints")
    return hierarchy.in_range(matrices @ unbind[: len(matrices)])
