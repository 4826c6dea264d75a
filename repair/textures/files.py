"""One image of the repaired file, and its candidates: a size and a format each."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ...gltf.codecs import ktx2, plain
from ...imaging import formats
from ...imaging.formats import Format
from ...imaging.resizing import resized
from ..edits import Image
from .baker import Size

_MIPMAPS = 4 / 3
_BANDS, _BAND_HEIGHT = 8, 16
"""The rows that are encoded to tell what a large lossless file would weigh."""


@dataclass(eq=False)
class TextureFile:
    name: str
    codes: np.ndarray = field(repr=False)
    """(height, width, channels), as they were baked or as the user's file has them."""
    is_color: bool
    least_size: Size | None = None
    """The least that it shrinks to, but for a budget. None keeps the size that it has."""
    own: bytes = field(default=b"", repr=False)
    """The user's own file, if the codes are that."""
    index: int | None = None
    """That file's place among the images of the export."""
    file: Image | None = None
    """That file, if the export lacks it."""
    _candidates: dict[tuple[Size, Format | None], "Candidate"] = field(
        default_factory=dict, repr=False
    )

    @property
    def size(self) -> Size:
        return self.codes.shape[1], self.codes.shape[0]

    @property
    def has_alpha(self) -> bool:
        return self.codes.shape[2] in (2, 4)

    @property
    def master(self) -> "Candidate":
        return self.candidate(self.size)

    def candidate(self, size: Size, form: Format | None = None) -> "Candidate":
        """Always the same object, so that nothing is encoded twice."""
        return self._candidates.setdefault((size, form), Candidate(self, size, form))


@dataclass(frozen=True, eq=False)
class Candidate:
    """An image at one size, in one format or in none yet."""

    file: TextureFile
    size: Size
    format: Format | None

    @property
    def is_own(self) -> bool:
        """Whether it is the user's file, byte for byte."""
        return bool(self.file.own) and self is self.file.master

    @property
    def is_exact(self) -> bool:
        """Whether encoding has cost it nothing."""
        return self.format is None or self.format.is_exact

    @cached_property
    def codes(self) -> np.ndarray:
        """Before they are encoded."""
        file = self.file
        if self.format:
            return file.candidate(self.size).codes
        return resized(file.codes, self.size, file.is_color)

    @cached_property
    def data(self) -> bytes:
        if self.format is None:
            return self.file.own
        return formats.encode(self.codes, self.format, self.file.is_color)

    @cached_property
    def file_bytes(self) -> int:
        """Lossless compression is slow, so for a large image this is an estimate."""
        height, rows = self.size[1], _BANDS * _BAND_HEIGHT
        if self.format is None or self.format.quality or height < 4 * rows:
            return len(self.data)
        tops = np.linspace(0, height - _BAND_HEIGHT, _BANDS + 2)[1:-1].astype(int)
        bands = self.codes[np.add.outer(tops, np.arange(_BAND_HEIGHT)).ravel()]
        return len(formats.encode(bands, self.format)) * height // rows

    @property
    def gpu_bytes(self) -> float:
        each = self.format.gpu_texel_bytes if self.format else formats.PNG.gpu_texel_bytes
        return self.size[0] * self.size[1] * each * _MIPMAPS

    def texels(self) -> np.ndarray:
        """As a viewer will read them. They are not kept, since most candidates are turned down."""
        if self.format is None or self.format.is_exact:
            return self.file.codes if self.is_own else self.codes
        if not self.format.quality:
            return formats.rounded(self.codes, self.format.dropped_bits)
        return (ktx2 if self.format.is_ktx2 else plain).decode(self.data)


def capped(size: Size, most: int | None) -> Size:
    scale = min((most or max(size)) / max(size), 1)
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)
