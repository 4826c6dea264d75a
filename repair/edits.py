"""A repair as plain data in glTF's terms. It can be carried out in the file or in the scene."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from ..gltf.textures import Sampler, Transform
from ..verify.defects import AlphaMode


@dataclass(frozen=True, eq=False)
class Image:
    """An encoded image. Edits that share one object share one image."""

    name: str
    data: bytes = field(repr=False)
    mime_type: str
    size: tuple[int, int]
    source: str | None = None
    """The `name_full` of the user's own image, if these are its very pixels."""


@dataclass(frozen=True)
class TextureInfo:
    image: Image | int
    """A new image, or the index of one that the file has."""
    tex_coord: int = 0
    transform: Transform = field(default_factory=Transform)
    sampler: Sampler = field(default_factory=Sampler)


@dataclass(frozen=True)
class Value:
    """One row of `gltf.properties`: its factor, times its channels of a texture if it has one."""

    factor: float | tuple[float, ...]
    """For a normal map its scale, and for occlusion its strength."""
    texture: TextureInfo | None = None


@dataclass(frozen=True, eq=False)
class Keys:
    """Of one value, with straight lines between them. One that stands still has none."""

    seconds: np.ndarray
    values: np.ndarray
    """(components, keys)"""
    resting: np.ndarray
    """(components,): what the material holds for a viewer that plays nothing."""


@dataclass(frozen=True, eq=False)
class Animation:
    """Takes the place of the channels on those fields of a material that are written."""

    clip: int | None
    """The one that it joins. All that have none share a new one."""
    channels: Mapping[str, Keys]
    """By their paths within the material."""
    emissive_strength: float | None = None


@dataclass(frozen=True, eq=False)
class MaterialEdit:
    """A material of the file with some values changed. What is not named stays as exported."""

    original: str
    """The `name_full` of the Blender material that it must look like."""
    name: str
    base: int | None
    """The index of the exported material that it starts from."""
    values: Mapping[str, Value] = field(default_factory=dict)
    """By field. Fields that share a texture in glTF are given together, with the same texture."""
    is_fitted: bool = False
    """The values stand for the whole surface, and not for inputs of one Principled BSDF."""
    alpha_mode: AlphaMode | None = None
    double_sided: bool | None = None
    unlit: bool | None = None
    animation: Animation | None = None


@dataclass(frozen=True, eq=False)
class Division:
    """Smaller triangles that take the place of a primitive's own."""

    triangles: np.ndarray
    """(T,): the triangle in which each lies."""
    weights: np.ndarray
    """(3, T, 3): the barycentric weights there of each of its corners."""


@dataclass(frozen=True, eq=False)
class MeshEdit:
    """Changes to the attributes of one primitive. Surfaces that share one go on sharing a mesh."""

    corners: Mapping[str, np.ndarray] = field(default_factory=dict)
    """(components, T, 3) float32 by glTF's name: TEXCOORD_n, COLOR_0 or TANGENT."""
    removed: tuple[str, ...] = ()
    division: Division | None = None
    """If given, `corners` belong to its triangles."""


@dataclass(frozen=True, eq=False)
class SurfaceEdit:
    """Changes to one primitive of one node."""

    node: int
    address: tuple[int, int]
    """The index of the mesh, and of the primitive within it."""
    objects: tuple[str, ...]
    """The `name_full` of each Blender object whose geometry it may be."""
    materials: Mapping[int | None, MaterialEdit] = field(default_factory=dict)
    """What takes the place of each of its materials, its own or a variant's, by their index."""
    mesh: MeshEdit | None = None


@dataclass(frozen=True)
class Plan:
    surfaces: tuple[SurfaceEdit, ...] = ()
    images: Mapping[int, Image] = field(default_factory=dict)
    """Images of the file that are encoded anew, by their index."""
