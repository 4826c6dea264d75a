"""A material and its nodes as plain data. Groups, reroutes and muted nodes are resolved."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    import numpy as np


class Address(NamedTuple):
    """Of a property that is animated."""

    tree: int
    """The `session_uid` of its node tree."""
    path: str


def object_paths_of(attribute: str) -> set[str]:
    """The properties that an Attribute node may mean by a name: a custom one, or Blender's own."""
    escaped = attribute.replace("\\", "\\\\").replace('"', '\\"')
    return {f'["{escaped}"]', attribute} - {"location", "rotation_euler", "scale"}


@dataclass(frozen=True)
class ImageInfo:
    name_full: str
    size: tuple[int, int]
    color_space: str
    encoding: str
    """What that space does: one of `nodes.color_spaces.Encoding`."""
    alpha_mode: str
    has_alpha: bool
    file_format: str
    source: str
    """Blender's word: FILE, GENERATED, TILED, SEQUENCE or MOVIE."""

    @property
    def is_film(self) -> bool:
        return self.source in ("SEQUENCE", "MOVIE")

    def is_decoded_as_in_gltf(self, is_color: bool) -> bool:
        """glTF reads colours as sRGB, and all else as plain numbers."""
        return self.encoding in (("srgb",) if is_color else ("data", "linear"))


@dataclass(eq=False)
class Node:
    """One use of a node. A group that is used twice has each of its nodes twice."""

    kind: str
    """Its `bl_idname` without "ShaderNode", or `GLTF_PBR`."""
    path: tuple[str, ...]
    """The names of the group nodes that lead to it, then its own."""
    label: str = ""
    settings: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """Its menus, switches and fields. A data-block is given by its `name_full`."""
    image: ImageInfo | None = field(default=None, repr=False)
    linked_outputs: tuple[str, ...] = field(default=(), repr=False)
    inputs: tuple["Input", ...] = field(default=(), repr=False)
    """Those that are in use with its settings."""
    problem: str | None = None
    """Why Cycles cannot evaluate it, as a phrase about the node: 'has no image'."""
    addresses: tuple[Address, ...] = ()
    """Those of its own value and settings that are animated."""

    @property
    def is_animated(self) -> bool:
        return bool(self.addresses) or any(socket.address for socket in self.inputs)

    @property
    def object_paths(self) -> set[str]:
        """The properties of an object or of the scene that it reads."""
        if self.kind == "Attribute" and self.settings["attribute_type"] != "GEOMETRY":
            return object_paths_of(self.settings["attribute_name"])
        is_colored = self.kind == "ObjectInfo" and {"Color", "Alpha"} & {*self.linked_outputs}
        return {"color"} if is_colored else {"pass_index"} if self.kind == "ObjectInfo" else set()

    @property
    def is_image(self) -> bool:
        return self.kind in ("TexImage", "TexEnvironment")

    @property
    def multiplies(self) -> bool:
        return "MULTIPLY" in (self.settings.get("blend_type"), self.settings.get("operation"))

    @property
    def title(self) -> str:
        return f'"{self.label or self.path[-1]}"'

    def input(self, key: str | int) -> "Input":
        """By name, or by Blender's index."""
        for socket in self.inputs:
            if key in (socket.name, socket.index):
                return socket
        raise KeyError(key)


@dataclass(frozen=True)
class Output:
    node: Node
    name: str
    type: str


@dataclass(eq=False)
class Input:
    node: Node
    name: str
    index: int
    type: str
    default: Any = None
    """What is typed into this very socket."""
    constant: Any = None
    """Its value, unless a node computes it or a change of socket type converts it."""
    source: Output | None = field(default=None, repr=False)
    """The output that computes it."""
    address: Address | None = None
    """Of its constant, if that is animated."""

    @property
    def has_default_coordinates(self) -> bool:
        """Whether it is a texture's bare Vector, which Cycles feeds by itself."""
        return self.name == "Vector" and self.node.kind.startswith("Tex") and not self.source


@dataclass(frozen=True, eq=False)
class MaterialInfo:
    name: str
    name_full: str
    nodes: tuple[Node, ...] = field(default=(), repr=False)
    """All that reach the Material Output, each after those that feed it."""
    frame: int = 1
    """The frame at which its values were read."""
    use_nodes: bool = True
    diffuse_color: tuple[float, ...] = (0.8, 0.8, 0.8, 1.0)
    """The colour of Solid view."""
    use_backface_culling: bool = False
    displacement_method: str = "BUMP"
    output_is_skipped: bool = False
    """The exporter reads another Material Output than Cycles does, or none."""
    has_film_on_metal: bool = True
    """Before Blender 5, a thin film lies on the dielectric alone."""
    first_principled: Node | None = field(default=None, repr=False)
    """Before Blender 5, the exporter reads this one, even if a Mix Shader switches it off."""
    problem: str | None = None
    """Why it is only a placeholder, as a phrase about the material."""
    properties: Mapping[str, str] = field(default_factory=dict)
    """Its custom properties that are text."""
    to_rec709: "np.ndarray | None" = None
    """From the working space, in which all its colours are, to glTF's, if those differ."""

    @property
    def output(self) -> Node | None:
        """The Material Output that Cycles uses."""
        return self.nodes[-1] if self.nodes else None


def upstream(*inputs: Input, past_images: bool = True) -> Iterator[Output]:
    """Every output on which these inputs depend, nearest first.

    Behind an image node lies only what places the image, which `past_images` can leave out.
    """
    queue, seen = list(inputs), set()
    for socket in queue:
        output = socket.source
        if output and output not in seen:
            seen.add(output)
            yield output
            if past_images or output.node.kind != "TexImage":
                queue += output.node.inputs


def upstream_nodes(*inputs: Input, past_images: bool = True) -> list[Node]:
    outputs = upstream(*inputs, past_images=past_images)
    return list(dict.fromkeys(output.node for output in outputs))
