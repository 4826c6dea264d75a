"""Everything that changes a material from frame to frame, as plain numbers."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..material.shader import ShaderGraph
from ..material.traits import follows_motion
from ..material.tree import Address, Input, Node
from .inventory import Inventory


class ObjectValue(NamedTuple):
    """A property that a shader reads of an object, or with no name of the scene."""

    name: str | None
    path: str


@dataclass(frozen=True)
class Timeline:
    frames: range
    """Those of the scene."""
    fps: float
    values: Mapping[Address | ObjectValue, np.ndarray] = field(default_factory=dict)
    """(components, frames) of each property that is not the same in all frames."""
    action_starts: Mapping[str, float] = field(default_factory=dict)
    timed_geometry: frozenset[str] = frozenset()
    """The objects whose modifiers may make other attributes in each frame."""

    def keyed(self, shader: ShaderGraph, frame: int) -> dict[Input, np.ndarray]:
        """The animated constants of a material's shader nodes, as columns."""
        known = (s for s in shader.animated_constants if s.address in self.values)
        index = self.frames.index(frame)
        return {socket: self.values[socket.address][:, index] for socket in known if socket.address}

    def signals(
        self, shaders: Iterable[ShaderGraph], holders: Collection[str], inventory: Inventory
    ) -> dict[Node | Input, np.ndarray]:
        """(K, frames) for each node and constant that changes in time, on these objects."""
        found: dict[Node | Input, np.ndarray] = {}
        for shader in shaders:
            factors = (socket.node for leaf in shader.leaves for socket in leaf.factors)
            for node in dict.fromkeys((*shader.nodes, *factors)):
                read = (
                    ObjectValue(n, path) for n in (*holders, None) for path in node.object_paths
                )
                keys: list[Address | ObjectValue] = [*node.addresses, *read]
                rows = [self.values[key] for key in keys if key in self.values]
                if self._moves(node, holders, inventory):
                    rows.append(np.array([self.frames], np.float32))
                if rows:
                    found[node] = np.vstack(rows)
                sockets = (socket for socket in node.inputs if socket.address in self.values)
                found |= {s: self.values[s.address] for s in sockets if s.address}
        return found

    def moves(self, shader: ShaderGraph, holders: Collection[str], inventory: Inventory) -> bool:
        """Whether it follows the objects, which must then be posed at each of its frames."""
        return any(self._moves(node, holders, inventory) for node in shader.nodes)

    def _moves(self, node: Node, holders: Collection[str], inventory: Inventory) -> bool:
        objects, kind = inventory.objects, node.settings.get("attribute_type", node.kind)
        if kind == "VIEW_LAYER":
            return node.settings["attribute_name"].startswith("frame_")
        if kind in ("GEOMETRY", "VertexColor"):
            return not self.timed_geometry.isdisjoint(holders)
        movers = (*holders, node.settings.get("object"))
        return follows_motion(node) and any(objects[name].is_moved for name in movers if name)
