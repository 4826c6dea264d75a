"""A file's KHR_lights_punctual, each at its place."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..brdf.algebra import Vector, dot
from . import schema
from .document import Document
from .nodes import Hierarchy

LIGHTS = "KHR_lights_punctual"


@dataclass(frozen=True)
class Light:
    name: str
    """Its node's."""
    matrix: np.ndarray
    intensity: np.ndarray
    """(3,), with its colour: in lux if it is distant, and otherwise in candela."""
    is_distant: bool
    cone: tuple[float, float] | None
    """The cosines at which a spot light is dark and at which it is full."""
    range: float

    def illuminance(self, position: Vector) -> np.ndarray:
        """Head-on at each point, in its strongest channel, as if it had no cone and no range."""
        offset = position - self.matrix[:3, 3:]
        distance2 = np.ones(1) if self.is_distant else np.maximum(dot(offset, offset), 1e-6)
        return self.intensity.max() / distance2


def lights_of(document: Document) -> list[Light]:
    """Those of the default scene."""
    where, found = f"{document.path.name}: {LIGHTS}", []
    if not (declared := schema.extension(document.member("extensions", dict, {}), LIGHTS, where)):
        return []
    kinds, hierarchy = schema.member(declared, "lights", list[dict], [], where), Hierarchy(document)
    for index in hierarchy.shown(all_scenes=False):
        node = hierarchy.nodes[index]
        placed = schema.extension(node.extensions, LIGHTS, where)
        if (light := schema.member(placed, "light", int, None, where)) is not None:
            if light >= len(kinds):
                raise document.error(f"lights[{light}] is used but does not exist")
            name = node.name or f"Node_{index}"
            found.append(_light(name, kinds[light], hierarchy.matrices[index], where))
    return found


def _light(name: str, body: dict[str, Any], matrix: np.ndarray, where: str) -> Light:
    kind = schema.member(body, "type", str, "", where)
    color = schema.sized(schema.member(body, "color", list[float], None, where), (1.0,) * 3, where)
    spot = schema.member(body, "spot", dict, {}, where)
    outer = schema.member(spot, "outerConeAngle", float, math.pi / 4, where)
    inner = schema.member(spot, "innerConeAngle", float, 0.0, where)
    return Light(
        name,
        matrix,
        np.multiply(color, schema.member(body, "intensity", float, 1.0, where)),
        kind == "directional",
        (math.cos(outer), math.cos(inner)) if kind == "spot" else None,
        schema.member(body, "range", float, math.inf, where),
    )
