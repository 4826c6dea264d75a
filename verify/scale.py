"""How closely each surface is looked at."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ..gltf.document import Document
from ..gltf.scene import Instance, instances
from ..probe.material.shader import ShaderGraph
from ..probe.material.traits import depends_on_placement
from .compare.footprint import default_detail, extent
from .compare.search import SMALLEST
from .match.surfaces import Surface

_LAYERS = ("COLOR_0", *(f"TEXCOORD_{index}" for index in range(8)))  # Blender's most
_SEARCHED_COPIES = 4


@dataclass(frozen=True)
class Scale:
    """In metres."""

    detail: float
    """A pixel's width."""
    smallest: float | None
    """The width of the smallest thing that is sought. None where other copies stand for this."""

    @classmethod
    def of_object(cls, parts: Sequence[Instance], detail: float | None) -> "Scale":
        """`detail` is the user's."""
        usual = default_detail(parts)
        detail = detail or usual
        _, width, length = sorted(extent(parts))
        return cls(detail, SMALLEST * math.sqrt(width * length) * min(detail / usual, 1))


class Scales:
    def __init__(self, document: Document, y_up: bool, detail: float | None) -> None:
        """`detail` is the user's, for all objects."""
        self._document, self._y_up, self._detail = document, y_up, detail
        self._copies: Counter[object] = Counter()

    def of(self, surface: Surface, shader: ShaderGraph) -> Scale:
        instance = surface.instance
        parts = surface.found_on or self._object_of(instance)  # a node may be many, joined
        scale = Scale.of_object(parts, self._detail)
        return Scale(scale.detail, None) if self._is_spare(instance, shader) else scale

    def _object_of(self, instance: Instance) -> tuple[Instance, ...]:
        if len(self._document.get("meshes", instance.primitive.address[0])["primitives"]) == 1:
            return (instance,)
        return instance, *self._parts[instance.node].values()

    @cached_property
    def _parts(self) -> dict[int, dict[tuple[int, int], Instance]]:
        """Each node's primitives."""
        parts: dict[int, dict[tuple[int, int], Instance]] = defaultdict(dict)
        for instance in instances(self._document, y_up=self._y_up):
            parts[instance.node][instance.primitive.address] = instance
        return parts

    def _is_spare(self, instance: Instance, shader: ShaderGraph) -> bool:
        """Whether it is one more of many copies that differ only by chance, or by their bump."""
        placed = filter(depends_on_placement, shader.sources)
        if any(output.name != "Random" and output.node.kind != "Bump" for output in placed):
            return False
        primitive = instance.primitive
        # Meshes of one shape show other things if they are mapped or painted otherwise.
        layers = filter(primitive.has, _LAYERS) if shader.attributes else ()
        painting = hash(tuple(primitive.attribute(name).tobytes() for name in layers))
        key = shader, len(primitive.triangles), primitive.bounds.tobytes(), painting
        self._copies[key] += 1
        return self._copies[key] > _SEARCHED_COPIES
