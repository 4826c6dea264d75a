"""What a repair adds to a scene, as plain data. Data-blocks are named by `name_full`."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from ...errors import BrdfError
from ..edits import Value


class NotCarriedError(Exception):
    """Its message completes "It is repaired at export, because"."""


def changed_meanwhile(name: str) -> BrdfError:
    """For additions that no longer fit the scene."""
    return BrdfError(f'"{name}" changed while it was being fixed: press Fix again')


@dataclass(frozen=True, eq=False)
class MaterialCopy:
    original: str
    values: Mapping[str, Value]
    """By field. Each texture holds its image, and not an index."""
    replaces_shader: bool
    """The values are all of the surface. Otherwise they go into the original's own shader node."""
    uv_maps: Mapping[int, str]
    """The name for each `tex_coord`, which is empty for the map that renders use."""
    color_attribute: str | None
    """What multiplies the base colour."""
    alpha_cutoff: float | None
    double_sided: bool
    unlit: bool


@dataclass(frozen=True, eq=False)
class Layer:
    """Values for some corners of a UV map or a colour attribute."""

    mesh: str
    topology: int
    """A hash of the faces that `corners` are numbered by."""
    name: str
    corners: np.ndarray
    values: np.ndarray
    """(corners, 2) UVs or (corners, 4) colours, as Blender holds them."""


@dataclass(frozen=True, eq=False)
class Assignment:
    """A copy takes its original's place in one slot, and among that slot's variants."""

    object: str
    slot: int
    material: MaterialCopy
    layers: tuple[Layer, ...] = ()


@dataclass(frozen=True)
class Additions:
    assignments: tuple[Assignment, ...] = ()
    superseded: tuple[str, ...] = ()
    """Earlier repairs that nobody has edited, which go once the new ones are in place."""
    at_export: Mapping[str, bool] = field(default_factory=dict)
    """Whether each of these materials is from now on repaired at export."""
