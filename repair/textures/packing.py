"""Puts baked fields into the channels of one image, as glTF lays them out."""

from collections.abc import Mapping

import numpy as np

from ...gltf.encoding import texel_codes
from ...gltf.properties import PROPERTIES

Pack = tuple[str, ...]
"""The fields that share one texture."""

_GENTLE, _FLATTEST = 0.4, 0.01
"""Slopes. Steeper ones would gain hardly a bit, and flatter ones would only store noise."""


def pack_of(field: str) -> Pack:
    texture = PROPERTIES[field].texture
    if texture is None:
        return (field,)
    return tuple(other for other, row in PROPERTIES.items() if row.texture == texture)


def channel_count(field: str) -> int:
    return len(PROPERTIES[field].channels) or 1


def packed(
    planes: Mapping[str, np.ndarray], idle: frozenset[str], scales_normals: bool
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """(height, width, channels) bytes, and for each field the factor to read them with.

    `planes` holds the (channels, height, width) values of the fields of one pack that vary. The
    pack's other fields read as 1, but for those in `idle`, whose factors are 0.
    """
    codes, factors = {}, {}
    for field, values in planes.items():
        row = PROPERTIES[field]
        factors[field] = factor = _factor(field, values)
        if row.is_normal and scales_normals:
            values, factors[field] = _steepened(values)
        for channel, plane, scale in zip(row.channels, values, factor, strict=True):
            codes[channel] = texel_codes(plane / scale if scale else plane, row.is_color)
        if row.is_color and (grey := _grey(values, factor)) is not None:
            factors[field] = values.max(axis=(1, 2)).clip(0, factor)
            codes |= dict.fromkeys("RGB", grey)

    first = next(iter(codes.values()))
    white = np.full_like(first, 255)
    for field in set(pack_of(next(iter(planes)))) - planes.keys() - idle:
        codes |= dict.fromkeys(PROPERTIES[field].channels.strip("A"), white)
    if "A" not in codes and all(plane is first for plane in codes.values()):
        return first[..., None], factors
    return np.dstack([codes.get(c, white) for c in ("RGBA" if "A" in codes else "RGB")]), factors


def _factor(field: str, values: np.ndarray) -> np.ndarray:
    """What may pass 1 is divided by its peak."""
    is_open = PROPERTIES[field].maximum > 1 and field != "anisotropy_direction"
    peak = values.max() if is_open or field == "emissive_color" else 1
    return np.full(len(values), peak, np.float32)


def _steepened(texels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Gentle slopes stored over all 8 bits, and the `scale` that brings them back.

    A mirror shows each step of 8 bits as a contour. With z at 1, Blender's Strength reads the
    texels exactly as glTF's `scale` does.
    """
    slopes = (texels[:2] - 0.5) / np.maximum(texels[2] - 0.5, 1e-3)
    steepest = max(float(np.abs(slopes).max()), _FLATTEST)
    if steepest > _GENTLE:
        return texels, np.ones(3, np.float32)
    scale = float(f"{1.05 * steepest:.2g}")
    steep = np.concatenate([slopes / (2 * scale) + 0.5, np.ones_like(texels[2:])])
    return steep, np.full(3, scale, np.float32)


def _grey(color: np.ndarray, limit: np.ndarray) -> np.ndarray | None:
    """The codes of one channel, if the colour is that times a constant. Tints can then share it."""
    peaks = color.max(axis=(1, 2))
    if not 0 < peaks.max() <= limit.max():
        return None
    grey = color[peaks.argmax()] / peaks.max()
    for plane, peak in zip(color, peaks, strict=True):
        if np.abs(np.sqrt(grey * peak) - np.sqrt(plane)).max() > 1 / 255:
            return None
    return texel_codes(grey, is_color=True)
