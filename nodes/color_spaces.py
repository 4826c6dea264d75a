"""Blender's colour spaces, known by what they do. Their names change with the OCIO config."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

import bpy
import numpy as np
from mathutils import Color

from ..brdf.color import srgb_to_linear

Encoding = Literal["data", "srgb", "linear", "other"]
"""How an image's numbers are read: as they are, as sRGB, as linear Rec.709, or some other way."""

_SWATCHES = np.array([(200, 60, 20), (30, 140, 240)], np.uint8)
# A Radiance file, because Blender converts only float images as it loads them. Its exponent of
# 128 stands for 1/256.
_SWATCH_FILE = b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 2\n" + bytes(
    np.insert(_SWATCHES, 3, 128, axis=1)
)

_encodings: dict[str, Encoding] = {}


def to_rec709() -> np.ndarray | None:
    """The 3×3 matrix from the open file's working space to glTF's, or None if they are one."""
    columns = [Color(axis).from_scene_linear_to_rec709_linear() for axis in np.eye(3)]
    matrix = np.array(columns, np.float32).T
    return None if np.allclose(matrix, np.eye(3), atol=1e-3) else matrix


def in_rec709(color: Any) -> np.ndarray:
    """Working-space colours, (3, ...), in glTF's primaries."""
    matrix = to_rec709()
    return np.asarray(color) if matrix is None else np.tensordot(matrix, color, 1)


def in_working_space(color: Any) -> np.ndarray:
    """glTF's colours, (3, ...), as a socket or a colour attribute must hold them."""
    matrix = to_rec709()
    return np.asarray(color) if matrix is None else np.tensordot(np.linalg.inv(matrix), color, 1)


def working_space() -> str:
    """The name of the space in which Blender holds float pixels."""
    with _scratch_image(float_buffer=True) as image:
        return image.colorspace_settings.name


def space_of(image: Any) -> str:
    """The name of an image's colour space, which may be empty until Blender has loaded it."""
    if not image.colorspace_settings.name:
        image.size[:]
    return image.colorspace_settings.name


def encoding_of(image: Any) -> Encoding:
    name = space_of(image)
    return "data" if image.colorspace_settings.is_data else _encoding(name) if name else "other"


def set_encoding(image: Any, encoding: Encoding) -> None:
    """Makes Blender read an image as "data", "srgb" or "linear", where its config knows how."""
    settings = image.colorspace_settings
    if encoding == "data":
        settings.is_data = True
        return
    with _scratch_image(float_buffer=encoding == "linear") as default:
        by_role = default.colorspace_settings.name
    names = [by_role, *settings.bl_rna.properties["name"].enum_items.keys()]
    settings.name = next((name for name in names if _encoding(name) == encoding), by_role)


def _encoding(name: str) -> Encoding:
    """Found by letting Blender decode two colours."""
    if name not in _encodings:
        with _scratch_image() as image:
            image.pack(data=_SWATCH_FILE, data_len=len(_SWATCH_FILE))
            image.source, image.colorspace_settings.name = "FILE", name
            decoded = in_rec709(np.reshape(image.pixels[:], (2, 4)).T[:3])
            is_data = image.colorspace_settings.is_data
        stored = _SWATCHES.T / 256
        known: dict[Encoding, np.ndarray] = {"srgb": srgb_to_linear(stored), "linear": stored}
        alike = (key for key, color in known.items() if np.allclose(decoded, color, atol=3e-3))
        _encodings[name] = "data" if is_data else next(alike, "other")
    return _encodings[name]


@contextmanager
def _scratch_image(*, float_buffer: bool = False) -> Iterator[Any]:
    """A new image, to which Blender gives the config's default colour space for its depth."""
    image = bpy.data.images.new("Colour space", 1, 1, float_buffer=float_buffer)
    try:
        yield image
    finally:
        bpy.data.images.remove(image)
