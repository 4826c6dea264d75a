"""What the exported model draws, and how each part of it is to be lit."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...brdf.algebra import max3
from ...brdf.parameters import Parameters
from ...errors import BrdfError
from ...gltf import accessors, materials
from ...gltf.document import Document
from ...gltf.scene import Instance, instances
from ...gltf.surface import scatter
from ..lightmap.surface import Surface

_POINTS = 64
"""How many tell what kind of material a part has."""

_GLOSS = 0.15
"""About the share of its picture that a polished surface which is not metal owes to reflections."""


@dataclass(frozen=True)
class Model:
    """Its arrays have one value for each part."""

    document: Document
    parts: list[Instance]

    @classmethod
    def of(cls, document: Document) -> "Model":
        parts = [part for part in instances(document, all_scenes=False) if part.area > 0]
        if not parts:
            raise BrdfError("the scene exports no surface to show")
        return cls(document, parts)

    @cached_property
    def surface(self) -> Surface:
        return Surface(self.parts)

    @cached_property
    def nodes(self) -> np.ndarray:
        return np.array([part.node for part in self.parts])

    @cached_property
    def is_moving(self) -> np.ndarray:
        return np.isin(self.nodes, list(_moving_nodes(self.document)))

    @cached_property
    def is_double_sided(self) -> np.ndarray:
        return np.array([self._material(part).double_sided for part in self.parts])

    @cached_property
    def is_clear(self) -> np.ndarray:
        """Whether one can see through some of it."""
        return np.array([np.any((p.alpha < 0.9) | (p.transmission > 0.1)) for p in self._values])

    @cached_property
    def is_glowing(self) -> np.ndarray:
        return np.array([np.any(max3(p.emissive_color) > 0) for p in self._values])

    @cached_property
    def roughness(self) -> np.ndarray:
        """That of its smoothest layer."""
        coats = [np.where(p.clearcoat > 0, p.clearcoat_roughness, 1) for p in self._values]
        return np.array(
            [np.minimum(p.roughness, c).mean() for p, c in zip(self._values, coats, strict=True)]
        )

    @cached_property
    def reflectivity(self) -> np.ndarray:
        """About the share of its picture that comes from a panorama."""
        metal = [np.maximum(p.metallic, p.transmission).mean() for p in self._values]
        return np.maximum(np.maximum(metal, self.is_moving), _GLOSS * (1.3 - self.roughness) ** 2)

    @cached_property
    def _values(self) -> list[Parameters]:
        firsts = {part.primitive: part for part in reversed(self.parts)}
        values = {key: self._material(p).at(scatter(p, _POINTS)) for key, p in firsts.items()}
        return [values[part.primitive] for part in self.parts]

    def _material(self, part: Instance) -> materials.Material:
        return materials.read(self.document, part.primitive.material)


def _moving_nodes(document: Document) -> set[int]:
    """Those that an animation moves or bends, by themselves, an ancestor or a joint."""
    nodes, skins = document.json["nodes"], document.json.get("skins", [])
    changed = set(_changing_targets(document))
    moved = set()
    waiting = [node for node, path in changed if path != "weights"]
    while waiting:
        moved.add(node := waiting.pop())
        waiting += set(nodes[node].get("children", ())) - moved
    bent = (n for n, node in enumerate(nodes) if "skin" in node)
    return (
        moved
        | {node for node, _ in changed}
        | {n for n in bent if moved.intersection(skins[nodes[n]["skin"]]["joints"])}
    )


def _changing_targets(document: Document) -> Iterator[tuple[int, str]]:
    """The nodes and paths that take more than one value. The exporter writes still ones too."""
    keys: dict[tuple[int, str], list[np.ndarray]] = {}
    for animation in document.json.get("animations", ()):
        for channel in animation["channels"]:
            if "node" in (target := channel["target"]):
                sampler = animation["samplers"][channel["sampler"]]
                count = document.get("accessors", sampler["input"])["count"]
                values = accessors.floats(document, sampler["output"]).T.reshape(count, -1)
                if sampler.get("interpolation") == "CUBICSPLINE":  # Tangents lie on either side.
                    values = np.split(values, 3, axis=1)[1]
                keys.setdefault((target["node"], target["path"]), []).append(values)
    return (key for key, rows in keys.items() if np.ptp(np.vstack(rows), axis=0).max() > 1e-5)
