"""Pixels to files. Arrays are (channels, height, width), top row first."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import OpenImageIO as oiio

from ..brdf.color import linear_to_srgb
from ..errors import BrdfError
from .formats import PNG, encode

_BAND_ROWS = 128
"""Rows interleaved at a time, so that a large map is never copied whole."""

_ROUNDING = 0.5 / 65535
"""What a 16-bit PNG rounds away in any case."""

_MOST_IN_A_HALF = 60000
"""With room for what lossy compression adds."""

_PNG = {"oiio:UnassociatedAlpha": 1, "png:compressionLevel": 2, "png:filter": 32}  # 32 is "up"


def write_image(
    path: Path, pixels: np.ndarray, notes: Mapping[str, str], *, srgb: bool = False
) -> list[Path]:
    """Writes linear data with 1, 3 or 4 channels as a float EXR, a .hdr or a 16-bit PNG.

    `notes` become the metadata "gltf_brdf.NAME". A PNG holds 0 to 1, so brighter colours are
    divided by their peak, which becomes the note "scale". As few programs show a PNG's metadata,
    NAME.png.json repeats it. `srgb` makes a PNG hold sRGB codes, after that division.
    Returns the files written.
    """
    if path.suffix.lower() == ".png":
        return _write_png(path, pixels, {**notes, "encoding": "sRGB"} if srgb else notes, srgb)
    attributes = {**_prefixed(notes), "compression": "none"}
    _write(path, pixels, "float", attributes, lambda band: band)
    return [path]


def write_compact_exr(path: Path, pixels: np.ndarray, *, is_lossy: bool) -> None:
    """Writes light as half floats, for the web. A lossy file is about as good as a fine JPEG."""
    compression = {"compression": "dwaa:45" if is_lossy else "zip"}
    _write(path, pixels, "half", compression, lambda band: np.minimum(band, _MOST_IN_A_HALF))


def png_bytes(pixels: np.ndarray) -> bytes:
    """An 8-bit PNG of encoded values: bytes, or floats from 0 to 1. Alpha is straight."""
    codes = pixels if pixels.dtype == np.uint8 else np.rint(pixels.clip(0, 1) * 255)
    return encode(np.dstack(list(codes)).astype(np.uint8), PNG)


def _write_png(path: Path, pixels: np.ndarray, notes: Mapping[str, str], srgb: bool) -> list[Path]:
    low, high = float(pixels.min()), float(pixels[:3].max())
    if not (low >= -_ROUNDING and high < np.inf):
        raise BrdfError(f"{path.name}: a PNG cannot hold values from {low:g} to {high:g}; use EXR")
    scale = high if high > 1 + _ROUNDING else 1.0
    divisors = np.array([scale, scale, scale, 1.0], np.float32)[: len(pixels)]
    attributes = {**_prefixed({**notes, "scale": f"{scale:.9g}"}), **_PNG}
    curve = linear_to_srgb if srgb else np.asarray
    _write(path, pixels, "uint16", attributes, lambda band: curve(band / divisors))
    beside = path.with_name(f"{path.name}.json")
    beside.write_text(json.dumps({**notes, "scale": scale}, indent=2) + "\n", encoding="utf-8")
    return [path, beside]


def _prefixed(notes: Mapping[str, str]) -> dict[str, str]:
    """EXR has its own meanings for plain names such as "channels" and "view"."""
    return {f"gltf_brdf.{name}": text for name, text in notes.items()}


def _write(
    path: Path,
    pixels: np.ndarray,
    sample_type: str,
    attributes: Mapping[str, object],
    convert: Callable[[np.ndarray], np.ndarray],
) -> None:
    channels, height, width = pixels.shape
    spec = oiio.ImageSpec(width, height, channels, sample_type)
    for name, value in attributes.items():
        spec.attribute(name, value)
    output = oiio.ImageOutput.create(path.suffix[1:].lower())

    def check(succeeded: bool) -> None:
        if not succeeded:
            raise BrdfError(f"cannot write {path.name}: {' '.join(output.geterror().split())}")

    check(output.open(str(path), spec))
    try:
        for top in range(0, height, _BAND_ROWS):
            band = np.stack(list(pixels[:, top : top + _BAND_ROWS]), axis=-1, dtype=np.float32)
            check(output.write_scanlines(top, top + len(band), 0, convert(band)))
    finally:
        closed = output.close()
    check(closed)
