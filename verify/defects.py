"""What is wrong with a material beside its values. The repair reads these, as it reads faults."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal

from ..gltf.materials import Material
from ..gltf.primitive import Primitive
from .result import Severity

AlphaMode = Literal["OPAQUE", "MASK", "BLEND"]


class DefectKind(Enum):
    """Each is named as the code of its finding."""

    OUT_OF_RANGE = auto()
    """A factor."""
    COLORS_OUT_OF_RANGE = auto()
    """COLOR_0."""
    NO_UV_MAP = auto()
    NO_TANGENT_SPACE = auto()
    EXCLUDED_EXTENSION = auto()
    IDLE_EXTENSION = auto()
    NEEDLESS_BLEND = auto()
    UNSORTED_BLEND = auto()
    CUTOUT_THINS = auto()
    SIDEDNESS = auto()
    VERTEX_COLORS = auto()
    """A COLOR_0 that the material does not use in Blender."""
    WRONG_UVS = auto()
    VIEW_DEPENDENT = auto()
    """On the direction of view."""
    DISTANCE_DEPENDENT = auto()
    """On the distance from the camera, or the length of a ray."""
    BACKFACING = auto()
    """Front and back differ."""


@dataclass(frozen=True)
class Defect:
    kind: DefectKind
    material: Material
    """As the file specifies it."""
    primitives: tuple[Primitive, ...]
    message: str
    severity: Severity = "error"
    field: str = ""
    """The field of `Parameters` that it concerns, if it is one."""
    alpha_mode: AlphaMode | None = None
    double_sided: bool | None = None
    """With `alpha_mode`: what the material should have instead."""
