"""One image of the repaired file, and the sizes and formats that it may take."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import OpenImageIO as oiio

from ...brdf.color import srgb_to_linear
from ...gltf.codecs import plain
from ...gltf.encoding import texel_codes
from ...imaging import formats
from ...imaging.formats import PNG, Format
from ..edits import Image
from ..options import TextureFormat
from .baker import Size

_LOSSY = {"jpeg": (80, 88, 95, 98), "webp": (70, 80, 90, 97)}
_THRIFTY = (40, 60)
"""Qualities that show their blocks from close by, for a tight budget only."""

_TINY = 128 * 128
"""Up to this many texels, a format that loses nothing may well be the smallest."""


@dataclass(frozen=True, eq=False)
class Version:
    """An image at one size, in one format or in none yet."""

    source: np.ndarray = field(repr=False)
    """(height, width, channels) before it is encoded."""
    format: Format | None = None

    @property
    def size(self) -> Size:
        return self.source.shape[1], self.source.shape[0]

    @cached_property
    def data(self) -> bytes:
        assert self.format
        return formats.encode(self.source, self.format)


@dataclass(eq=False)
class TextureFile:
    name: str
    master: Version
    is_color: bool
    least_size: Size | None = None
    """The least that it shrinks to, but for a budget. None keeps the size that it has."""
    own: bytes = field(default=b"", repr=False)
    """The user's own file, if `master` stands for one."""
    index: int | None = None
    """That file's place among the images of the export."""
    file: Image | None = None
    """That file, if the export lacks it."""
    chosen: Version = field(init=False)

    def __post_init__(self) -> None:
        self.chosen = self.master
        self._decoded = self.master, self.master.source

    def texels(self) -> np.ndarray:
        """Of the chosen version, as a viewer will read them."""
        if self._decoded[0] is not self.chosen:
            is_exact = self.chosen.format in (None, PNG)
            texels = self.chosen.source if is_exact else plain.decode(self.chosen.data)
            self._decoded = self.chosen, texels
        return self._decoded[1]

    def bytes_of(self, version: Version) -> int:
        return len(version.data) if version.format else len(self.own)

    def formats(self, asked: TextureFormat, thrifty: bool = False) -> list[Format]:
        """From the one that loses most to the one that loses nothing."""
        if asked == "webp":
            lossy = [Format("webp", quality) for quality in _THRIFTY * thrifty + _LOSSY["webp"]]
            return [*lossy, *(Format("webp", dropped_bits=bits) for bits in (3, 2, 1, 0))]
        if asked == "png" or self.master.source.shape[2] in (2, 4):
            return [PNG]
        return [*(Format("jpeg", quality) for quality in _THRIFTY * thrifty + _LOSSY["jpeg"]), PNG]

    def improve(self, asked: TextureFormat) -> bool:
        """Goes back to the full size, and up in quality. False if it has lost nothing."""
        forms, chosen = self.formats(asked), self.chosen
        size = self.master.size if self.least_size else chosen.size
        if chosen.format is None or (chosen.format, chosen.size) == (forms[-1], size):
            return False
        place = forms.index(chosen.format) if chosen.format in forms else 0
        self.chosen = Version(self.resized(size), forms[min(place + 2, len(forms) - 1)])
        if self.own and len(self.chosen.data) > len(self.own) and size == self.master.size:
            self.chosen = self.master
        return True

    def resized(self, size: Size) -> np.ndarray:
        """Light is averaged, and not its codes."""
        source = self.master.source
        if size == self.master.size and source.dtype == np.uint8:
            return source
        largest, planes = np.iinfo(source.dtype).max, []
        linear = np.arange(largest + 1, dtype=np.float32) / largest
        for index in range(source.shape[2]):
            is_srgb = self.is_color and index < (3 if source.shape[2] > 2 else 1)
            table = srgb_to_linear(linear) if is_srgb else linear
            planes.append(texel_codes(_shrunk(table.take(source[..., index]), size), is_srgb))
        return np.dstack(planes)


def _shrunk(plane: np.ndarray, size: Size) -> np.ndarray:
    """By a box filter. Halving is far faster, and nearly always enough."""
    width, height = size
    while plane.shape[0] % (2 * height) == 0:
        plane = (plane[::2] + plane[1::2]) / 2
    while plane.shape[1] % (2 * width) == 0:
        plane = (plane[:, ::2] + plane[:, 1::2]) / 2
    if plane.shape == (height, width):
        return plane
    image, region = oiio.ImageBuf(plane[..., None]), oiio.ROI(0, width, 0, height)
    image = oiio.ImageBufAlgo.resize(image, filtername="box", roi=region)
    return image.get_pixels("float").reshape(height, width)


def halves(size: Size, least: Size = (1, 1)) -> Iterator[Size]:
    """The size with either side halved, the longer first."""
    width, height = size
    both = [(width // 2, height), (width, height // 2)]
    for smaller in both if width >= height else both[::-1]:
        if all(
            new == old or new >= low for new, old, low in zip(smaller, size, least, strict=True)
        ):
            yield smaller


def capped(size: Size, most: int | None) -> Size:
    scale = min((most or max(size)) / max(size), 1)
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)


def choose_smallest(
    texture: TextureFile, asked: TextureFormat, most: int | None, will_do: Callable[[], bool]
) -> None:
    """Leaves `texture.chosen` at the fewest bytes of which `will_do` approves."""

    def passes(version: Version) -> bool:
        texture.chosen = version
        return will_do()

    sources = [texture.resized(capped(texture.master.size, most))]
    while texture.least_size:
        size = Version(sources[0]).size
        smaller = (texture.resized(half) for half in halves(size, texture.least_size))
        if (source := next((s for s in smaller if passes(Version(s))), None)) is None:
            break
        sources.insert(0, source)

    keeps_own = texture.own and sources[-1].shape == texture.master.source.shape
    best = texture.master if keeps_own else None
    for source in sources[:3]:  # a larger image may take a lower quality
        before = best
        best = _cheapest_format(texture, source, texture.formats(asked), best, passes)
        if best is before or (best and best.format == texture.formats(asked)[0]):
            break
    assert best
    texture.chosen = best


def _cheapest_format(
    texture: TextureFile,
    source: np.ndarray,
    forms: Sequence[Format],
    best: Version | None,
    passes: Callable[[Version], bool],
) -> Version | None:
    """The last of `forms` loses nothing, and so needs no test."""
    is_tiny = source.shape[0] * source.shape[1] <= _TINY
    for is_lossy in (True, False):
        for form in (form for form in forms if bool(form.quality) == is_lossy):
            version = Version(source, form)
            if best and len(version.data) >= texture.bytes_of(best):
                break
            if form == forms[-1] or passes(version):
                best = version
                if is_lossy and not is_tiny and (form.quality or 0) < 90:
                    return best
                break
    return best
