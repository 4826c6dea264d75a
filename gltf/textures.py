"""A material's texture slot: its transform, wrapping, filtering and colour decoding."""

import math
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

import numpy as np
import pygltflib

from ..brdf.algebra import mix
from ..brdf.color import srgb_to_linear
from . import images, schema
from .document import Document
from .surface import Points

_LAYOUTS = {1: (0, 0, 0, None), 2: (0, 0, 0, 1), 3: (0, 1, 2, None), 4: (0, 1, 2, 3)}
"""Where R, G, B and A lie in an image of so many channels."""

_NO_UV_SET = 999
"""A set that no mesh has, and which therefore reads (0, 0)."""


@dataclass(frozen=True)
class Transform:
    """KHR_texture_transform: scale, then rotate, then offset."""

    offset: tuple[float, ...] = (0.0, 0.0)
    rotation: float = 0.0
    scale: tuple[float, ...] = (1.0, 1.0)

    @property
    def linear(self) -> np.ndarray:
        cos, sin = math.cos(self.rotation), math.sin(self.rotation)
        return np.array([[cos, sin], [-sin, cos]]) * self.scale


@dataclass(frozen=True)
class Sampler:
    wrap: tuple[int, int] = (pygltflib.REPEAT, pygltflib.REPEAT)
    nearest: bool = False


@dataclass(frozen=True)
class Cells:
    """The texels under each point: one, or the four corners of a cell and the place within it."""

    texels: tuple[np.ndarray, ...]
    within: tuple[np.ndarray, ...] = ()

    def filter(self, values: list[np.ndarray]) -> np.ndarray:
        if not self.within:
            return values[0]
        right, down = self.within
        return mix(mix(values[0], values[1], right), mix(values[2], values[3], right), down)


@dataclass(frozen=True)
class Texture:
    document: Document
    image: int
    tex_coord: int
    transform: Transform
    sampler: Sampler
    stated_tex_coord: int | None = field(default=None, compare=False, kw_only=True)
    """The slot's own `texCoord`, if the file gives one. Its transform may override it."""

    def texels(self) -> np.ndarray:
        """The image. Holding on to it keeps it from being decoded again."""
        return images.texels(self.document, self.image)

    @cached_property
    def is_lossy(self) -> bool:
        return images.is_lossy(self.document, self.image)

    @cached_property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        height, width, _ = self.texels().shape
        return width, height

    def repeats(self, uv_area: float) -> float:
        """How many times the image lies under so much of UV space."""
        return uv_area * abs(np.linalg.det(self.transform.linear))

    def under(self, uv: np.ndarray) -> Cells:
        size = np.array(self.size)
        to_texels = self.transform.linear * size[:, None]
        origin = size * self.transform.offset
        if not self.sampler.nearest:
            origin -= 0.5  # texel centres

        u, v = uv.astype(np.float64)
        cells, within = [], []
        for (along_u, along_v), start in zip(to_texels, origin, strict=True):
            place = np.clip(u * along_u + v * along_v + start, -1e15, 1e15)
            cell = np.floor(place)
            cells.append(cell.astype(np.int64))
            within.append((place - cell).astype(np.float32))

        steps = (0,) if self.sampler.nearest else (0, 1)
        columns, rows = (
            [_wrap(cell + step, length, mode) for step in steps]
            for cell, length, mode in zip(cells, self.size, self.sampler.wrap, strict=True)
        )
        starts = [row * self.size[0] for row in rows]
        texels = tuple(start + column for start in starts for column in columns)
        return Cells(texels, () if self.sampler.nearest else tuple(within))


class Sampling:
    """Reads textures at one set of points. Textures that are laid out alike share the search."""

    def __init__(self, points: Points, as_cycles: bool) -> None:
        self._points, self.as_cycles = points, as_cycles
        self._cells: dict[Any, Cells] = {}

    def read(self, texture: Texture, channels: str, srgb: bool = False) -> np.ndarray:
        """(len(channels), N) linear float32. `channels` is some of "RGBA"."""
        key = (texture.tex_coord, texture.transform, texture.sampler, texture.size)
        if key not in self._cells:
            uv = self._points.uv(texture.tex_coord)
            self._cells[key] = texture.under(uv)
        cells, image = self._cells[key], texture.texels()

        depth, largest = image.shape[2], np.iinfo(image.dtype).max
        taps = [image.reshape(-1, depth).take(texels, axis=0) for texels in cells.texels]
        decode_first = srgb and not self.as_cycles
        values = np.ones((len(channels), len(self._points)), np.float32)
        for value, channel in zip(values, channels, strict=True):
            if (stored := _LAYOUTS[depth]["RGBA".index(channel)]) is None:
                continue
            codes = [tap[:, stored] for tap in taps]
            if decode_first:
                value[:] = cells.filter([_srgb_table(largest).take(code) for code in codes])
            else:
                value[:] = cells.filter([code.astype(np.float32) for code in codes]) / largest
        return srgb_to_linear(values) if srgb and not decode_first else values


def plane_of(texels: np.ndarray, channel: str) -> np.ndarray:
    """One of "RGBA". An image without alpha is opaque."""
    stored = _LAYOUTS[texels.shape[2]]["RGBA".index(channel)]
    if stored is None:
        return np.broadcast_to(np.iinfo(texels.dtype).max, texels.shape[:2])
    return texels[..., stored]


@cache
def _srgb_table(largest: int) -> np.ndarray:
    return srgb_to_linear(np.arange(largest + 1) / largest).astype(np.float32)


def _wrap(cells: np.ndarray, length: int, mode: int) -> np.ndarray:
    if mode == pygltflib.CLAMP_TO_EDGE:
        return np.clip(cells, 0, length - 1)
    period = length if mode == pygltflib.REPEAT else 2 * length
    cells = cells - cells // period * period  # several times as fast as numpy's %
    return cells if mode == pygltflib.REPEAT else np.minimum(cells, period - 1 - cells)


def read_slot(document: Document, slot: dict[str, Any], where: str) -> Texture:
    if isinstance(slot, dict) and slot.get("texCoord") == -1:  # Blender's word for "no UV map"
        slot = {**slot, "texCoord": _NO_UV_SET}
    info = schema.decode(pygltflib.TextureInfo, slot, where)
    moved = schema.extension(info.extensions, "KHR_texture_transform", where)

    def pair(key: str, default: tuple[float, ...]) -> tuple[float, ...]:
        numbers = schema.member(moved, key, list[float], None, where)
        return schema.sized(numbers, default, f"{where}.{key}")

    transform = Transform(
        pair("offset", Transform.offset),
        schema.member(moved, "rotation", float, 0.0, where),
        pair("scale", Transform.scale),
    )
    tex_coord = schema.member(moved, "texCoord", int, info.texCoord, where)

    texture = document.get("textures", info.index, pygltflib.Texture)
    image = images.source(document, info.index)
    sampler, stated = _sampler(document, texture.sampler), slot.get("texCoord")
    return Texture(document, image, tex_coord, transform, sampler, stated_tex_coord=stated)


def _sampler(document: Document, index: int | None) -> Sampler:
    if index is None:
        return Sampler()
    sampler = document.get("samplers", index, pygltflib.Sampler)
    if not {sampler.wrapS, sampler.wrapT} <= set(pygltflib.WRAPPING_MODES):
        raise document.error(f"samplers[{index}] has an unknown wrap mode")
    return Sampler((sampler.wrapS, sampler.wrapT), sampler.magFilter == pygltflib.NEAREST)
