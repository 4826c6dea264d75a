"""One shader node with its inputs' values at some surface points."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from ...brdf.algebra import Scalar, Vector
from ...brdf.parameters import take
from ...gltf.properties import PROPERTIES

PRINCIPLED = "BsdfPrincipled"
GLTF_PBR = "glTF PBR"
GLOSSY = "BsdfAnisotropic"
EMISSION = "Emission"
TRANSPARENT = "BsdfTransparent"

NORMAL_INPUTS = ("Normal", "Coat Normal", "Clearcoat Normal")
DIRECTION_INPUTS = (*NORMAL_INPUTS, "Tangent")


@dataclass(frozen=True)
class Closure:
    """A material is the weighted sum of its closures."""

    kind: str
    """The node's type without "ShaderNode", or `GLTF_PBR`."""
    inputs: dict[str, np.ndarray]
    """By socket name, shaped like the fields of `Parameters`. Directions are in world space."""
    weight: Scalar
    settings: tuple[tuple[str, str], ...] = ()
    """The node's drop-down menus, such as its distribution."""
    index: int = 0
    """Which of the material's `ShaderGraph.leaves` it is."""
    has_film_on_metal: bool = True

    def map(self, function: Callable[[np.ndarray], np.ndarray]) -> "Closure":
        inputs = {name: function(value) for name, value in self.inputs.items()}
        return replace(self, inputs=inputs, weight=function(self.weight))

    def take(self, points: np.ndarray | slice) -> "Closure":
        return self.map(lambda value: take(value, points))

    def levelled(self) -> "Closure":
        """With every normal along +Z, and any anisotropy along +X."""
        turns = dict.fromkeys(("Anisotropic Rotation", "Anisotropy Rotation", "Rotation"), 0)
        normals = dict.fromkeys(NORMAL_INPUTS, (0, 0, 1))
        return self.with_inputs({**normals, **turns, "Tangent": (1, 0, 0)})

    def with_inputs(self, inputs: Mapping[str, object]) -> "Closure":
        """A copy with other values on those of `inputs` that this node has."""
        changed = {name: column(value) for name, value in inputs.items() if name in self.inputs}
        return replace(self, inputs=self.inputs | changed)


class Reflector(Protocol):
    """Knows the BRDF of closures, as `standin.StandIn` does by asking Cycles."""

    def reflect(
        self,
        closures: Sequence[Closure],
        normal: Vector,
        light: Vector,
        view: Vector,
        with_shadows: bool = False,
    ) -> Callable[[], Vector]: ...


def socket_for(field: str, kind: str) -> str | None:
    """The input of a glTF PBR group, or else of a Principled BSDF, that stands for a parameter."""
    row = PROPERTIES[field]
    return row.label if kind == GLTF_PBR else row.principled


def scatters(closure: Closure) -> bool:
    is_principled = closure.kind == PRINCIPLED and np.any(closure.inputs["Subsurface Weight"] > 0)
    return bool(is_principled) or closure.kind == "SubsurfaceScattering"


def column(value: object) -> np.ndarray:
    """A socket's number, vector or colour as a constant. An array stays as it is."""
    if isinstance(value, np.ndarray):
        return value
    array = np.array(value, np.float32)
    return array[:3, None] if array.ndim else array[None]
