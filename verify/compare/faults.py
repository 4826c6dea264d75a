"""What a comparison finds. Findings are written from faults, and the repair reads them."""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

SURFACE = "Surface"
"""Stands for an input when the fault lies outside one Principled BSDF."""


class FaultKind(Enum):
    VALUE = auto()
    """The file holds other values for one of glTF's parameters."""
    FOREIGN = auto()
    """An input that glTF has no place for."""
    SHADER = auto()
    """Shaders that are not one Principled BSDF or glTF PBR group, or a file that is unlit."""
    EMISSION = auto()
    """An Emission shader beside the main one."""
    TRANSPARENCY = auto()
    """A Transparent BSDF beside the main one."""
    DISPLACEMENT = auto()
    OCCLUSION = auto()
    """An occlusion map that is far darker than the geometry explains."""
    SUBSURFACE = auto()
    VOLUME = auto()
    THICKNESS = auto()
    """Glass that bends light otherwise than the file's volume, or its thin wall, does."""


@dataclass(frozen=True, eq=False)
class Fault:
    kind: FaultKind
    input: str
    """The shader node's socket, or `SURFACE`."""
    leaf: int | None
    """The closure at fault, as an index into `ShaderGraph.leaves`."""
    loss: float
    """What it would cost if nothing else were wrong."""
    field: str = ""
    """For a `VALUE`, the field of `Parameters` that differs."""
    wanted: np.ndarray | None = None
    held: np.ndarray | None = None
    """That field's values in Blender and in the file."""

    @property
    def is_bodily(self) -> bool:
        """It is one of the body as a whole, and not of some footprints."""
        kinds = FaultKind.OCCLUSION, FaultKind.SUBSURFACE, FaultKind.VOLUME, FaultKind.THICKNESS
        return self.kind in kinds
