"""A repair as plain data, worked out in a background Blender and applied in any."""

from dataclasses import dataclass, field
from typing import Literal

BAKE_UV = "glTF Bake"
"""The name of the UV map that a repair adds where the mesh's own will not do."""

Names = tuple[str, ...]
"""The group nodes that lead to a node, then the node."""


@dataclass(frozen=True)
class Mapping:
    """The settings of a Mapping node of type Point."""

    location: tuple[float, ...]
    rotation: tuple[float, ...]
    scale: tuple[float, ...]


@dataclass(frozen=True)
class Placement:
    """How an image lies on a mesh."""

    uv_map: str = ""
    """Empty for the UV map that renders use."""
    mapping: Mapping | None = None
    extension: str = "EXTEND"
    interpolation: str = "Linear"


@dataclass(frozen=True, eq=False)
class Texture:
    name: str
    size: tuple[int, int]
    is_color: bool
    placement: Placement
    png: bytes = field(default=b"", repr=False)
    existing: str | None = None
    """The `name_full` of an image of the user's that already holds these pixels."""


@dataclass(frozen=True)
class Feed:
    """What one input of the repaired shader gets: `value`, times channels of a texture if any."""

    socket: str
    value: float | tuple[float, ...]
    texture: Texture | None = None
    channels: str = ""
    via: Literal["normal", "cutoff", "anisotropy"] | None = None
    """The nodes that the exporter expects between such a texture and its input."""


@dataclass(frozen=True)
class Layout:
    """New UVs for the faces of one object that have the material."""

    object: str
    uvs: bytes = field(repr=False)
    """float32 (u, v) for each corner of those faces, in the mesh's order."""
    freeze: bool
    """They belong to the evaluated geometry, which a plain mesh must therefore replace."""


@dataclass(frozen=True)
class Recipe:
    """One repaired copy of a material, and who gets it. Blocks are named by `name_full`."""

    original: str
    name: str
    node: Names | None
    """The shader to rewire. Without one, a new Principled BSDF becomes the surface."""
    stands_alone: bool
    """The shaders mixed with it are disconnected, since its feeds now do their work."""
    drops_displacement: bool
    feeds: tuple[Feed, ...]
    objects: tuple[str, ...]
    everywhere: bool
    """It also replaces the original outside these objects' slots, as in Geometry Nodes."""
    layouts: tuple[Layout, ...] = ()
    thickness: float = 0.0
    """Above 0, the thickness without which the exporter writes no volume."""
    tangent_uv_map: str | None = None
    """The UV map whose tangents are exported, if that is not simply each normal map's own."""

    @property
    def textures(self) -> list[Texture]:
        return list(dict.fromkeys(feed.texture for feed in self.feeds if feed.texture))


@dataclass(frozen=True)
class Plan:
    recipes: tuple[Recipe, ...] = ()
    restores: tuple[str, ...] = ()
    """Earlier repairs to take back first."""
    realizes: tuple[str, ...] = ()
    """Objects whose instances are to be made real. The recipes name the new children."""
    with_modifiers: bool = False
    """The export applies modifiers."""
