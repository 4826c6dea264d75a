"""A glTF PBR node as the stock exporter sees it, and the material that it is written to."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from io_scene_gltf2.blender.exp.material import search_node_tree as stock
from io_scene_gltf2.blender.exp.material.texture_info import gather_texture_info
from io_scene_gltf2.io.com.gltf2_io_extensions import Extension

from ..gltf.properties import PROPERTIES, Property
from ..nodes.color_spaces import in_rec709
from ..nodes.graph.feeds import Feed, Port, read
from ..nodes.identity import is_gltf_pbr
from ..nodes.inputs import input_of


@dataclass(frozen=True)
class GroupShader:
    """The glTF PBR node that a material is exported from."""

    tree: Any
    path: tuple[Any, ...]
    """The group nodes from the material's tree inwards. The last is the shader."""
    settings: dict

    @classmethod
    def around(cls, tree: Any, kind: type, socket: str, settings: dict) -> "GroupShader | None":
        """The glTF PBR node that holds the exporter's choice among the nodes of one kind."""
        path = tuple((stock.get_node_socket(tree, kind, socket).group_path or ())[1:])
        return cls(tree, path, settings) if path and is_gltf_pbr(path[-1]) else None

    @property
    def exports_images(self) -> bool:
        return self.settings["gltf_image_format"] != "NONE"

    def port(self, field: str) -> Port:
        return Port(input_of(self.path[-1], field), self.path[:-1])

    def feed(self, field: str) -> Feed:
        return read(self.port(field))

    def texture(self, *ports: Port) -> Any:
        """The texture that the exporter makes of the images behind some inputs."""
        sockets = tuple(map(self.stock_socket, ports))
        return gather_texture_info(sockets[0], sockets, self.settings)[0].index

    def stock_socket(self, port: Port) -> Any:
        return stock.NodeSocket(port.socket, [self.tree, *port.groups])

    def has_image(self, field: str) -> bool:
        socket = self.stock_socket(self.port(field))
        return stock.has_image_node_from_socket(socket, self.settings)

    def factor(self, field: str) -> Any:
        """An input's factor. If glTF can hold nothing of what is linked, the socket's own value."""
        row, feed = PROPERTIES[field], self.feed(field)
        held = field == "base_color" or (row.texture and self.has_image(field))
        lost = feed.varying and not held
        value = np.resize(self.port(field).socket.default_value if lost else feed.factor, 3)
        if field == "ior" and value[0] == 0:
            return 0.0  # glTF's specular-glossiness mode
        value = in_rec709(value) if row.is_color and np.ptp(value) else value
        # A bright emissive colour is not clipped: its excess goes into the strength.
        value = np.clip(value, row.minimum, None if field == "emissive_color" else row.maximum)
        return value.tolist() if row.is_color else float(value[0])


def extension_of(material: Any, row: Property) -> dict:
    """The JSON of the extension that holds a property. The exporter drops empty ones."""
    return material.extensions.setdefault(row.owner, Extension(row.owner, {}, False)).extension


def set_factor(material: Any, row: Property, value: Any) -> None:
    extension = extension_of(material, row)
    if np.array_equal(value, row.default):
        extension.pop(row.factor, None)
    else:
        extension[row.factor] = value
