"""The node hierarchy, with every node's place in Blender's world axes."""

from typing import Any

import numpy as np
import pygltflib

from . import schema, visibility
from .document import Document

MAX_DEPTH = 1000

Y_UP_TO_Z_UP = np.array([[1, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]], np.float64)

NEUTRAL = {"translation": (0.0,) * 3, "rotation": (0.0, 0.0, 0.0, 1.0), "scale": (1.0,) * 3}
_IDENTITY = tuple(np.eye(4).ravel().tolist())


def compose(translation: np.ndarray, rotation: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """(N, 4, 4) matrices from (3, N) translations, (4, N) quaternions and (3, N) scales."""
    x, y, z, w = rotation * np.sqrt(2 / np.maximum((rotation * rotation).sum(axis=0), 1e-30))
    turn = [
        [1 - y * y - z * z, x * y - z * w, x * z + y * w],
        [x * y + z * w, 1 - x * x - z * z, y * z - x * w],
        [x * z - y * w, y * z + x * w, 1 - x * x - y * y],
    ]
    matrices = np.tile(np.eye(4), (len(x), 1, 1))
    matrices[:, :3, :3] = np.moveaxis(np.array(turn) * scale, -1, 0)
    matrices[:, :3, 3] = translation.T
    return matrices


class Hierarchy:
    """`y_up=False` says that the file's axes are already Blender's."""

    def __init__(self, document: Document, y_up: bool = True) -> None:
        self._document = document
        self.nodes: list[Any] = [
            document.get("nodes", index, pygltflib.Node) for index in range(document.count("nodes"))
        ]
        self._roots = self._find_roots()
        self.names: dict[int, tuple[str, ...]] = {}
        """Each node's name, then those of its ancestors."""
        self.matrices = self._local_matrices()
        """(N, 4, 4) from each node to the world."""
        self._descend(Y_UP_TO_Z_UP if y_up else np.eye(4))

    def shown(self, all_scenes: bool) -> list[int]:
        """The nodes of every scene, or of the default one. With no scenes, every node.

        Those that are hidden for good are left out.
        """
        document = self._document
        scenes = range(document.count("scenes"))
        chosen = scenes if all_scenes or not scenes else [document.member("scene", int, 0)]
        waiting = [n for i in chosen for n in document.get("scenes", i, pygltflib.Scene).nodes]
        if not scenes:
            waiting = list(self._roots)
        found, hidden = set(), visibility.never_shown(document)
        while waiting:
            index = self.existing(waiting.pop())
            if index not in found and index not in hidden:
                found.add(index)
                waiting += self.nodes[index].children
        return sorted(found)

    def existing(self, index: int) -> int:
        if index >= len(self.nodes):
            raise self._document.error(f"nodes[{index}] is used but does not exist")
        return index

    def _find_roots(self) -> list[int]:
        children = set()
        for child in (child for node in self.nodes for child in node.children):
            if child in children:
                raise self._document.error(f"nodes[{child}] has two parents")
            children.add(self.existing(child))
        return [index for index in range(len(self.nodes)) if index not in children]

    def _local_matrices(self) -> np.ndarray:
        def column(key: str, default: tuple[float, ...]) -> np.ndarray:
            where = f"{self._document.path.name}: a node's {key}"
            rows = [schema.sized(getattr(node, key), default, where) for node in self.nodes]
            return np.array(rows, np.float64).reshape(-1, len(default)).T

        matrices = compose(*(column(key, default) for key, default in NEUTRAL.items()))
        explicit = np.array([node.matrix is not None for node in self.nodes], bool)
        if explicit.any():
            matrices[explicit] = column("matrix", _IDENTITY).reshape(4, 4, -1).T[explicit]
        return matrices

    def _descend(self, axes: np.ndarray) -> None:
        """Turns local matrices into world matrices, a generation at a time."""
        level, parents = self._roots, axes
        self.names.update((index, (self.nodes[index].name or "",)) for index in level)
        for _ in range(MAX_DEPTH):
            self.matrices[level] = self.in_range(parents @ self.matrices[level])
            links = [(parent, child) for parent in level for child in self.nodes[parent].children]
            if not links:
                break
            for parent, child in links:
                self.names[child] = (self.nodes[child].name or "", *self.names[parent])
            level = [child for _, child in links]
            parents = self.matrices[[parent for parent, _ in links]]
        else:
            raise self._document.error(f"its nodes are nested more than {MAX_DEPTH} deep")
        if len(self.names) < len(self.nodes):
            raise self._document.error("its nodes form a cycle")

    def in_range(self, matrices: np.ndarray) -> np.ndarray:
        if not np.all(np.abs(matrices) < 1e18):
            raise self._document.error("a node's transform is absurdly large")
        return matrices


def lineage(document: Document, node: int) -> list[int]:
    """A node and its ancestors, and the joints of its skin: all that can move its mesh."""
    nodes = document.json["nodes"]
    parents = document.once(
        ("parents",), lambda: {c: n for n, own in enumerate(nodes) for c in own.get("children", ())}
    )
    found = [node]
    while found[-1] in parents:
        found.append(parents[found[-1]])
    skin = nodes[node].get("skin")
    return found if skin is None else found + document.json["skins"][skin]["joints"]
