"""Baked objects as a .glb: bare in their fresh layout, or showing their light unlit."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...brdf.algebra import max3, normalize
from ...gltf.document import Document
from ...gltf.edit import materials
from ...gltf.edit.editor import Editor, Json, put
from ...gltf.edit.textures import Textures
from ...gltf.edit.write import files_of
from ...gltf.encoding import texel_codes
from ...gltf.mikktspace import weld
from ...gltf.nodes import Y_UP_TO_Z_UP
from ...gltf.scene import Instance
from ...gltf.textures import Sampler, Transform
from ...imaging.formats import PNG, Format, encode
from .kinds import UNLIT
from .layout import UvLayout
from .maps import Maps
from .objects import BakedObject

_JPEG = Format("jpeg", 95)
_TO_Y_UP = Y_UP_TO_Z_UP[:3, :3].T
_REPORTED_CLIPPING = 0.25


class Model:
    """Each object is one node, at its own origin."""

    def __init__(self, path: Path) -> None:
        root = {"asset": {"version": "2.0", "generator": "glTF BRDF"}, "scene": 0}
        self.path, self._editor = path, Editor(Document(path, root, None))
        self._editor.add("scenes", {"nodes": []})
        self._textures = Textures(self._editor)

    def add_bare(self, name: str, layout: UvLayout) -> None:
        primitives = [self._primitive(mesh, layout, with_normals=True) for mesh in layout.meshes]
        self._add_node(name, layout, primitives)

    def add_unlit(self, obj: BakedObject, layout: UvLayout, maps: Maps, exposure: float) -> None:
        color, alpha = maps.images[UNLIT][:3] * np.float32(2**exposure), maps.images[UNLIT][3]
        if (clipped := np.mean(max3(color)[maps.asked] > 1)) > _REPORTED_CLIPPING:
            message = f'{clipped:.0%} of "{obj.name}" is brighter than white: lower the exposure'
            warnings.warn(message, stacklevel=2)
        codes = [*texel_codes(color, is_color=True), texel_codes(alpha, is_color=False)]
        modes = [_alpha_mode(codes[3][maps.painter == part]) for part in range(len(obj.parts))]
        texels = np.dstack(codes[:3] if set(modes) == {"OPAQUE"} else codes)
        image = self._textures.add_image(obj.name, *_smallest(texels))
        info = self._textures.info(image, 0, Transform(), Sampler())

        known: dict[tuple[str, bool], int] = {}
        primitives = []
        for part, mesh, mode in zip(obj.parts, layout.meshes, modes, strict=True):
            if (key := (mode, part.double_sided)) not in known:
                known[key] = self._editor.add("materials", _unlit(obj.name, info, *key))
            primitives.append(self._primitive(mesh, layout) | {"material": known[key]})
        self._add_node(obj.name, layout, primitives)

    def write(self) -> Path:
        self.path.write_bytes(files_of(self._editor, self.path)[self.path])
        return self.path

    def _add_node(self, name: str, layout: UvLayout, primitives: list[Json]) -> None:
        node = {
            "name": name,
            "mesh": self._editor.add("meshes", {"name": name, "primitives": primitives}),
        }
        put(node, "translation", (_TO_Y_UP @ _origin(layout)).ravel().tolist(), [0, 0, 0])
        self._editor.json["scenes"][0]["nodes"].append(self._editor.add("nodes", node))

    def _primitive(self, mesh: Instance, layout: UvLayout, *, with_normals: bool = False) -> Json:
        source, position = mesh.primitive, mesh.positions() - _origin(layout)
        columns = {
            "POSITION": _TO_Y_UP @ position,
            "TEXCOORD_0": source.attribute(f"TEXCOORD_{layout.uv_set}"),
        }
        if with_normals and source.has("NORMAL"):
            columns["NORMAL"] = normalize(
                _TO_Y_UP @ mesh.normal_matrix @ source.attribute("NORMAL")
            )
        # Turned so that fronts stay fronts.
        corners = source.triangles[mesh.areas() > 0, :: mesh.handedness].ravel()
        columns = {name: values[:, corners].astype(np.float32) for name, values in columns.items()}
        indices = weld(np.concatenate(list(columns.values())))
        first = np.unique(indices, return_index=True)[1]
        attributes = {
            name: self._editor.add_attribute(values.T[first], {"min": None})
            for name, values in columns.items()
        }
        return {"attributes": attributes, "indices": self._editor.add_indices(indices)}


def _origin(layout: UvLayout) -> np.ndarray:
    return layout.meshes[0].matrix[:3, 3:]


def _alpha_mode(codes: np.ndarray) -> str:
    """A cut-out's edge is soft on a few texels, and still needs no blending."""
    if np.all(codes == 255):
        return "OPAQUE"
    return "MASK" if codes.min() == 0 and np.mean((codes > 0) & (codes < 255)) < 0.1 else "BLEND"


def _smallest(texels: np.ndarray) -> tuple[bytes, str]:
    """A PNG, unless a fine JPEG is far smaller."""
    exact = encode(texels, PNG)
    if texels.shape[2] == 3 and 3 * len(lossy := encode(texels, _JPEG)) < len(exact):
        return lossy, _JPEG.mime_type
    return exact, PNG.mime_type


def _unlit(name: str, info: Json, alpha_mode: str, double_sided: bool) -> Json:
    material: Json = {"name": name}
    # The factors are what KHR_materials_unlit advises for viewers that lack it.
    factors: dict[str, float | Sequence[float]] = {
        "base_color": (1, 1, 1),
        "metallic": 0,
        "roughness": 0.9,
    }
    materials.set_values(material, factors, {"base_color": info})
    materials.set_alpha_mode(material, alpha_mode)
    materials.set_unlit(material, True)
    put(material, "doubleSided", double_sided, False)
    return material
