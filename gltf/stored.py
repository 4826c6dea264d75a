"""A primitive as a file stores it, with its morph targets and skin applied."""

from functools import cached_property
from typing import Any

import numpy as np
import pygltflib

from ..brdf.algebra import cross, normalize
from ..errors import BrdfError
from . import accessors, rounding, schema
from .codecs import draco
from .document import Document
from .primitive import Primitive

_VARIANTS = "KHR_materials_variants"
_WIDTHS = {
    "POSITION": (3,),
    "NORMAL": (3,),
    "TANGENT": (4,),
    "TEXCOORD": (2,),
    "COLOR": (3, 4),
    "JOINTS": (4,),
    "WEIGHTS": (4,),
}


class StoredPrimitive(Primitive):
    """Everything is decoded on first use and then kept. `joints` holds (J, 4, 4) skin matrices."""

    def __init__(
        self,
        document: Document,
        source: Any,
        address: tuple[int, int],
        morph_weights: tuple[float, ...] = (),
        joints: np.ndarray | None = None,
    ) -> None:
        super().__init__({})
        self.address = address
        where = document.where("meshes", address[0])
        self._document, self._source, self._where = document, source, where
        self._targets = [
            pair for pair in zip(morph_weights, source.targets, strict=False) if pair[0]
        ]
        self._joints = joints
        self._steps: dict[str, float] = {}

        self.material = source.material
        self.by_variant = _by_variant(document, source.extensions, where)
        for material in {self.material, *self.variants} - {None}:
            document.get("materials", material)

    def has(self, name: str) -> bool:
        return name in self._source.attributes

    def attribute(self, name: str) -> np.ndarray:
        if name not in self._attributes:
            self._attributes[name] = self._skinned(name, self._morphed(name))
        return self._attributes[name]

    def step(self, name: str) -> float:
        if name not in self._steps:
            self._steps[name] = self._step(name)
        return self._steps[name]

    @cached_property
    def triangles(self) -> np.ndarray:
        """Strips and fans are expanded. Points and lines have none."""
        mode = self._source.mode
        if mode not in pygltflib.MESH_PRIMITIVE_MODES:
            raise self._error(f"has the unknown mode {mode}")
        if mode < pygltflib.TRIANGLES or not self.has("POSITION"):
            return np.empty((0, 3), np.intp)
        if self._draco:
            triangles = self._draco[0].astype(np.intp)
            if triangles.size and triangles.max() >= self._vertex_count:
                raise self._error("has Draco triangles that use vertices which it lacks")
            return triangles
        if self._source.indices is None:
            order = np.arange(self._vertex_count)
        else:
            order = accessors.indices(self._document, self._source.indices, self._vertex_count)
        if mode == pygltflib.TRIANGLES:
            return order[: len(order) // 3 * 3].reshape(-1, 3)
        i = np.arange(max(len(order) - 2, 0))
        if mode == pygltflib.TRIANGLE_STRIP:
            return order[np.stack([i, i + 1 + i % 2, i + 2 - i % 2], axis=1)]
        return order[np.stack([i + 1, i + 2, 0 * i], axis=1)]

    def _error(self, problem: str) -> BrdfError:
        return BrdfError(f"{self._where} {problem}")

    @cached_property
    def _draco(self) -> tuple[np.ndarray, dict[str, np.ndarray]] | None:
        return draco_geometry(self._document, self._source.extensions, self._where)

    @cached_property
    def _vertex_count(self) -> int:
        return self._stored(self._source.attributes, "POSITION", (3,)).shape[1]

    def _stored(self, attributes: dict[str, int], name: str, widths: Any) -> np.ndarray:
        if name not in attributes:
            raise self._error(f"has no {name}")
        index = attributes[name]
        if attributes is self._source.attributes and self._draco and name in self._draco[1]:
            return accessors.floats(self._document, index, widths, self._draco[1][name])
        return self._document.once(
            ("floats", index, widths), lambda: accessors.floats(self._document, index, widths)
        )

    def _per_vertex(self, attributes: dict[str, int], name: str, widths: Any) -> np.ndarray:
        values = self._stored(attributes, name, widths)
        if values.shape[1] != self._vertex_count:
            raise self._error(f"has {values.shape[1]} of {name} for {self._vertex_count} vertices")
        return values

    def _accessor(self, name: str) -> Any:
        return self._document.get("accessors", self._source.attributes[name], pygltflib.Accessor)

    def _step(self, name: str) -> float:
        stored = self._per_vertex(self._source.attributes, name, _widths(name))
        if not stored.size or not (span := _span(stored)):
            return 0.0
        accessor = self._accessor(name)
        if accessor.componentType != pygltflib.FLOAT:
            step = rounding.grid_step(stored, 2.0) if accessor.normalized else 1.0
        elif self._draco:
            step = rounding.grid_step(stored, span)
        else:
            step = self._document.float_step(accessor.bufferView) or rounding.float_step(stored)
        return step * _span(self.attribute(name)) / span  # a skin may hold the grid's scale

    def _morphed(self, name: str) -> np.ndarray:
        values = self._per_vertex(self._source.attributes, name, _widths(name))
        if name == "NORMAL" and self._accessor(name).componentType != pygltflib.FLOAT:
            values = normalize(values)  # as every viewer's vertex shader does
        for weight, target in self._targets:
            if name in target:
                offsets = self._per_vertex(target, name, range(len(values) + 1))
                values = values.astype(np.float64)
                values[: len(offsets)] += weight * offsets.astype(np.float64)
        return values

    def _skinned(self, name: str, values: np.ndarray) -> np.ndarray:
        if self._joints is not None and name in ("POSITION", "NORMAL", "TANGENT"):
            x, y, z, offset = self._skin_columns
            if name == "NORMAL":
                x, y, z = cross(y, z), cross(z, x), cross(x, y)
            moved = x * values[0] + y * values[1] + z * values[2]
            moved = moved + offset if name == "POSITION" else normalize(moved)
            values = np.concatenate([moved, values[3:]])
        if values.dtype != np.float32 and not np.all(np.abs(values) <= schema.LARGEST):
            raise self._error(f"has a {name} that its morph targets or skin move out of range")
        return values.astype(np.float32, copy=False)

    @cached_property
    def _skin_columns(self) -> np.ndarray:
        """(4, 3, vertices): the columns of each vertex's blend of joint matrices."""
        assert self._joints is not None
        columns = self._joints[:, :3].T
        blend, total = np.zeros((4, 3, self._vertex_count)), np.zeros(self._vertex_count)
        for name in (name for name in self._source.attributes if name.startswith("JOINTS_")):
            weights = self.attribute(name.replace("JOINTS", "WEIGHTS"))
            joints = np.where(weights != 0, self.attribute(name), 0)
            if np.any((joints < 0) | (joints >= columns.shape[-1])):
                raise self._error("uses a joint that its skin does not have")
            for joint, weight in zip(joints.astype(np.intp), weights, strict=True):
                if weight.any():
                    blend += columns.take(joint, axis=2) * weight
                    total += weight
        return blend / np.maximum(total, 1e-6)  # quantised weights do not quite add up to 1


def _by_variant(
    document: Document, extensions: dict[str, Any] | None, where: str
) -> dict[str, int]:
    own = schema.extension(extensions, _VARIANTS, where)
    listed = schema.extension(document.member("extensions", dict, {}), _VARIANTS, where)
    names = dict(enumerate(schema.member(listed, "variants", list[dict], [], where))) if own else {}
    return {
        f"{names.get(variant, {}).get('name', variant)}": material
        for mapping in schema.member(own, "mappings", list[dict], [], where)
        if (material := schema.member(mapping, "material", int, None, where)) is not None
        for variant in schema.member(mapping, "variants", list[int], [], where)
    }


def _widths(name: str) -> Any:
    return _WIDTHS.get(name.partition("_")[0], range(17))


def _span(values: np.ndarray) -> float:
    return float(np.ptp(values.astype(np.float64), axis=1).max())


def draco_geometry(
    document: Document, extensions: dict[str, Any] | None, where: str
) -> tuple[np.ndarray, dict[str, np.ndarray]] | None:
    """What `draco.decode` finds for a primitive with these extensions, if it is compressed."""
    packed = schema.extension(extensions, draco.EXTENSION, where)
    view = schema.member(packed, "bufferView", int, None, where)
    if view is None:
        return None
    ids = schema.member(packed, "attributes", dict[str, int], {}, where)
    with document.decoding(f"bufferViews[{view}]"):
        return document.once(
            ("draco", view, *ids.items()), lambda: draco.decode(bytes(document.view(view)[0]), ids)
        )
