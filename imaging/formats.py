"""Encodes the images that glTF embeds, from (height, width, channels) bytes, top row first."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import OpenImageIO as oiio

from ..errors import BrdfError
from . import basis

_GPU_TEXEL_BYTES = {"etc1s": 0.5, "uastc": 1.0}


@dataclass(frozen=True)
class Format:
    name: Literal["png", "jpeg", "webp", "etc1s", "uastc"]
    quality: int | None = None
    """From 1 to 100, or None for no loss."""
    dropped_bits: int = 0
    """Low bits that are rounded away first, which lossless compression then need not store."""

    @property
    def mime_type(self) -> str:
        return "image/ktx2" if self.is_ktx2 else f"image/{self.name}"

    @property
    def is_ktx2(self) -> bool:
        return self.name in _GPU_TEXEL_BYTES

    @property
    def is_exact(self) -> bool:
        return not (self.quality or self.dropped_bits)

    @property
    def gpu_texel_bytes(self) -> float:
        return _GPU_TEXEL_BYTES.get(self.name, 4)


PNG = Format("png")


def rounded(texels: np.ndarray, dropped_bits: int) -> np.ndarray:
    steps = 255 >> dropped_bits
    return np.rint(np.rint(np.arange(256) * steps / 255) * 255 / steps).astype(np.uint8)[texels]


def encode(texels: np.ndarray, form: Format, is_color: bool = False) -> bytes:
    """Only KTX2 records whether the texels are sRGB."""
    if form.is_ktx2:
        return basis.encode(texels, form.name, form.quality or 100, is_color)
    if form.dropped_bits:
        texels = rounded(texels, form.dropped_bits)
    height, width, channels = texels.shape
    if form.name == "webp" and channels < 3:  # it has no grey
        texels, channels = texels[..., [0, 0, 0, 1][: channels + 2]], channels + 2
    spec = oiio.ImageSpec(width, height, channels, "uint8")
    spec.attribute("oiio:UnassociatedAlpha", 1)
    if form.name == "png":
        spec.attribute("png:filter", 248)  # the best for each row
    elif form.name == "jpeg":
        spec.attribute("compression", f"jpeg:{form.quality}")
        spec.attribute("jpeg:subsampling", "4:4:4")  # its channels may be unrelated
        spec.attribute("jpeg:progressive", 1)  # which also fits the Huffman tables to the image
    else:
        spec.attribute("compression", f"webp:{form.quality}" if form.quality else "lossless:50")
        spec.attribute("webp:method", 4)
    with tempfile.TemporaryDirectory() as folder:  # OpenImageIO's Python API only writes files
        path = Path(folder, f"image.{form.name}")
        output = oiio.ImageOutput.create(form.name)
        pixels = np.ascontiguousarray(texels)
        if not (output.open(str(path), spec) and output.write_image(pixels) and output.close()):
            raise BrdfError(f"cannot encode a texture: {' '.join(output.geterror().split())}")
        return path.read_bytes()
