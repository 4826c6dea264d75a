"""Writes the model with its light map, under MOZ_lightmap, and without its lamps."""

from collections.abc import Callable, Hashable
from functools import cache
from pathlib import Path

import numpy as np
import pygltflib

from ...brdf.algebra import max3
from ...brdf.color import linear_to_srgb
from ...gltf.document import Document
from ...gltf.edit.editor import Editor, Json, copied, extension, primitives, put, set_extension
from ...gltf.edit.geometry import with_attributes
from ...gltf.edit.pointers import POINTER, drop_empty_clips, follow_materials
from ...gltf.edit.textures import Textures
from ...gltf.edit.variants import wearers
from ...gltf.edit.write import files_of
from ...gltf.extensions import LIGHT_MAP
from ...gltf.lights import LIGHTS
from ...imaging.formats import PNG, encode
from ..lightmap.painter import LightMap
from .model import Model

_BACK_UVS = "_LIGHTMAP_BACK"
"""The attribute that holds the UVs of a primitive's backs, if they have light of their own."""

_HEADROOM = 3
"""The colour channels hold up to so many times the mean light."""


class _SharingEditor(Editor):
    """Stores equal data once, so that the copies of a mesh differ only in their light's UVs."""

    def __init__(self, source: Document) -> None:
        super().__init__(source)
        self._known: dict[Hashable, int] = {}

    def add_indices(self, indices: np.ndarray) -> int:
        return self._once(indices, "indices", lambda: Editor.add_indices(self, indices))

    def add_attribute(self, values: np.ndarray, like: Json) -> int:
        return self._once(values, str(like), lambda: Editor.add_attribute(self, values, like))

    def _once(self, values: np.ndarray, kind: str, add: Callable[[], int]) -> int:
        if (key := (kind, values.shape, values.dtype, values.tobytes())) not in self._known:
            self._known[key] = add()
        return self._known[key]


def write_model(model: Model, light: LightMap | None, path: Path) -> None:
    editor = _SharingEditor(model.document)
    _drop_lamps(editor)
    if light:
        uv_set = _free_uv_set(editor.json)
        lit = _add_uvs(editor, model, light, uv_set)
        _add_to_materials(editor, lit, _add_texture(editor, light) | {"texCoord": uv_set})
    path.write_bytes(files_of(editor, path)[path])


def _drop_lamps(editor: Editor) -> None:
    """Their light is baked. Their nodes stay."""
    for owner in (editor.json, *editor.all("nodes")):
        set_extension(owner, LIGHTS, None)
    for animation in editor.all("animations"):
        animation["channels"] = [
            channel
            for channel in animation["channels"]
            if LIGHTS not in extension(channel["target"], POINTER).get("pointer", "")
        ]
    put(editor.json, "animations", [a for a in editor.all("animations") if a["channels"]], [])


def _free_uv_set(root: Json) -> int:
    """One that no primitive has, since a material reads the same set of all that wear it."""
    names = (name for primitive in primitives(root) for name in primitive["attributes"])
    return 1 + max((int(name[9:]) for name in names if name.startswith("TEXCOORD_")), default=0)


def _add_uvs(editor: Editor, model: Model, light: LightMap, uv_set: int) -> list[Json]:
    """Gives each lit node a mesh of its own. Returns the primitives that got UVs."""
    layout, starts, nodes = light.layout, model.surface.starts, editor.all("nodes")
    pieces = layout.charts.triangles[layout.pieces.rows]
    bounds, lit = np.searchsorted(pieces, starts), []
    meshes: dict[int, Json] = {}
    for index, part in enumerate(model.parts):
        if bounds[index] == bounds[index + 1]:
            continue
        own = slice(bounds[index], bounds[index + 1])
        triangles, count = pieces[own] - starts[index], len(part.primitive.triangles)
        uvs, division = layout.corners[:, own] / layout.side, None
        if len(triangles) > len(np.unique(triangles)):
            division = triangles, np.moveaxis(layout.pieces.weights[own], -1, 0)
        elif len(triangles) < count:  # The others have no area.
            uvs = uvs[:, np.searchsorted(triangles, np.arange(count)).clip(max=len(triangles) - 1)]
        front, back = np.moveaxis(uvs, -1, 1)
        corners = {f"TEXCOORD_{uv_set}": front} | (
            {_BACK_UVS: back} if np.any(front != back) else {}
        )
        mesh, number = address = part.primitive.address
        lit.append(with_attributes(editor, address, corners, division=division))
        if part.node not in meshes:
            meshes[part.node] = copied(model.document.json["meshes"][mesh])
        meshes[part.node]["primitives"][number] = lit[-1]

    taken = {node.get("mesh") for index, node in enumerate(nodes) if index not in meshes}
    for index, changed in meshes.items():
        if (slot := nodes[index]["mesh"]) in taken:
            nodes[index]["mesh"] = editor.add("meshes", changed)
        else:
            editor.all("meshes")[slot] = changed
            taken.add(slot)
    return lit


def _add_texture(editor: Editor, light: LightMap) -> Json:
    """Irradiance is the sRGB colour times the intensity, over the alpha.

    So a reader that knows nothing of the alpha gets the right light, clipped where it is brightest.
    """
    peaks = max3(light.irradiance)
    intensity = max(min(peaks.max(), _HEADROOM * light.typical), peaks.max() / 255, 1e-6)
    alpha = np.floor(255 * intensity / np.maximum(peaks, intensity)).clip(1, 255)
    color = linear_to_srgb(light.irradiance * alpha / (255 * intensity)).clip(0, 1)
    texels = np.dstack([*np.rint(255 * color), alpha]).astype(np.uint8)
    image = Textures(editor).add_image("Light Map", encode(texels, PNG), PNG.mime_type)
    # Mipmaps would mix the charts.
    sampler = editor.add("samplers", dict.fromkeys(("magFilter", "minFilter"), pygltflib.LINEAR))
    texture = editor.add("textures", {"source": image, "sampler": sampler})
    return {"index": texture, "intensity": float(intensity)}


def _add_to_materials(editor: Editor, lit: list[Json], info: Json) -> None:
    """A material that something without a light map also wears is copied."""
    own = set(map(id, lit))
    others = (primitive for primitive in primitives(editor.json) if id(primitive) not in own)
    shared = {wearer.get("material") for primitive in others for wearer in wearers(primitive)}
    successors = {}

    @cache
    def with_light(index: int | None) -> int:
        if index is None:
            index = editor.add("materials", {})
        elif index in shared:
            successors[index] = (
                index,
                editor.add("materials", copied(editor.all("materials")[index])),
            )
            index = successors[index][1]
        set_extension(editor.all("materials")[index], LIGHT_MAP, dict(info))
        return index

    for wearer in (wearer for primitive in lit for wearer in wearers(primitive)):
        wearer["material"] = with_light(wearer.get("material"))
    follow_materials(editor, successors)
    drop_empty_clips(editor)
