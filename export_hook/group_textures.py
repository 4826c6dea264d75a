"""Mends the few textures of a glTF PBR material that the stock exporter gets wrong."""

from typing import Any

import bpy
import numpy as np
from io_scene_gltf2.io.com.gltf2_io import Image, Texture
from io_scene_gltf2.io.exp.binary_data import BinaryData

from ..brdf.color import luminance, srgb_to_linear
from ..gltf.properties import PROPERTIES
from ..nodes import idioms
from ..nodes.color_spaces import encoding_of
from .group_shader import GroupShader, extension_of, set_factor

_CHANNELS = ("Red", "Green", "Blue", "Alpha")

# The exporter copies a transmission image whole, and takes alpha for a grey image in the others.
_MISREAD = {
    "transmission": ("Green", "Blue", "Alpha"),
    "specular": ("Color",),
    "sheen_roughness": ("Color",),
}


def new_texture(name: str, pixels: np.ndarray, sampler: Any = None) -> Any:
    """A PNG texture of data with shape (channels, rows, columns), top row first."""
    from ..imaging.images import png_bytes  # OpenImageIO is slow to import, and seldom needed

    image = Image(BinaryData(png_bytes(pixels)), None, None, "image/png", name, None)
    return Texture(None, None, None, sampler, image)


def write_normal_scales(material: Any, shader: GroupShader) -> None:
    """The exporter reads a Normal Map's strength only if nothing is linked to it."""
    coat = PROPERTIES["clearcoat_normal"]
    slots = {
        "normal": material.normal_texture,
        coat.field: extension_of(material, coat).get(coat.texture),
    }
    for field, slot in slots.items():
        if slot and (scale := idioms.normal_scale(shader.feed(field))) is not None:
            slot.scale = None if scale == 1 else scale


def write_alpha(material: Any, shader: GroupShader) -> None:
    """Blender 4.5 takes a group input named Alpha for an image's alpha, whatever is linked."""
    slot = material.pbr_metallic_roughness.base_color_texture
    source = idioms.image_channel(idioms.alpha_clip(shader.feed("alpha"))[0])
    if slot and source and source[1] != "Alpha" and bpy.app.version < (5, 0):
        fields = filter(shader.has_image, ("base_color", "alpha"))
        slot.index = shader.texture(*map(shader.port, fields))


def write_channels(material: Any, shader: GroupShader) -> None:
    """Moves a scalar's image into glTF's channel where the exporter would read another."""
    for field, misread in _MISREAD.items():
        row = PROPERTIES[field]
        slot = extension_of(material, row).get(row.texture)
        source = idioms.image_channel(shader.feed(field))
        if slot and source and source[1] in misread:
            values = texels(*source, tuple(source[0].size)[::-1]).clip(0, 1)
            pixels = np.ones((4, *values.shape), np.float32)
            pixels["RGBA".index(row.channels)] = values
            slot.index = new_texture(row.label, pixels, slot.index.sampler)


def write_anisotropy(material: Any, shader: GroupShader) -> None:
    """The exporter takes any images here for two grey maps, with the rotation in turns."""
    row = PROPERTIES["anisotropy_direction"]
    rotation, turning = idioms.offset(shader.feed(row.field))
    set_factor(material, row, rotation if shader.factor("anisotropy") else row.default)
    slot = extension_of(material, row).get(row.texture)
    if slot is None:
        return
    if turning and (packed := idioms.direction_texture(turning)):
        slot.index = shader.texture(packed)
        return

    strength_map = idioms.image_channel(shader.feed("anisotropy"))
    angle_map = idioms.image_channel(turning) if turning else None
    if sizes := [source[0].size[:] for source in (strength_map, angle_map) if source]:
        width, height = np.max(sizes, axis=0)
        ones = np.ones((height, width), np.float32)
        strength = texels(*strength_map, ones.shape) if strength_map else ones
        angle = (
            turning.factor[0] * texels(*angle_map, ones.shape)
            if turning and angle_map
            else 0 * ones
        )
        pixels = np.stack([(np.cos(angle) + 1) / 2, (np.sin(angle) + 1) / 2, strength])
        slot.index = new_texture("Anisotropy", pixels.clip(0, 1), slot.index.sampler)


def texels(image: Any, channel: str, shape: tuple[int, ...]) -> np.ndarray:
    """One output of an image as Cycles reads it, top row first, enlarged to `shape`."""
    width, height = image.size
    if not width:  # its file is missing, as the exporter has said
        return np.zeros(shape, np.float32)
    flat = np.empty(len(image.pixels), np.float32)
    image.pixels.foreach_get(flat)
    planes = flat.reshape(height, width, -1)[::-1].transpose(2, 0, 1)
    if not image.is_float and encoding_of(image) == "srgb":
        planes[:3] = srgb_to_linear(planes[:3])
    values = luminance(planes) if channel == "Color" else planes[_CHANNELS.index(channel)]
    rows, columns = (
        np.arange(new) * old // new for new, old in zip(shape, values.shape, strict=True)
    )
    return values[rows[:, None], columns]
