"""The KTX 2.0 container, for uncompressed RGBA half-float textures and cube maps."""

import struct
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

HALF_MAX = 65504.0

_IDENTIFIER = b"\xabKTX 20\xbb\r\n\x1a\n"
_R16G16B16A16_SFLOAT = 97
_TEXEL_BYTES = 8
_HEADER = struct.Struct("<12s9I4I2Q")
_LEVEL = struct.Struct("<3Q")


class ClampWarning(UserWarning):
    """Values were too bright for the file's format."""


def write_ktx2(path: Path, levels: Sequence[np.ndarray], notes: Mapping[str, str]) -> None:
    """Writes levels of shape (3, faces, height, width), largest first, with an alpha of 1.

    `notes` become the keys "gltf_brdf.NAME". Clamping adds a note and raises a `ClampWarning`.
    """
    peak = max(float(level.max()) for level in levels)
    if peak > HALF_MAX:
        clamped = f"values up to {peak:.6g} are clamped to {HALF_MAX:g}, the largest half float"
        warnings.warn(f"{path.name}: {clamped}; EXR keeps them", ClampWarning, stacklevel=2)
        notes = {**notes, "clamped": clamped}
    keys = {f"gltf_brdf.{name}": text for name, text in notes.items()}
    pairs = _key_value_data(keys | {"KTXorientation": "rd", "KTXwriter": "glTF BRDF"})
    descriptor = _format_descriptor()

    descriptor_at = _HEADER.size + _LEVEL.size * len(levels)
    pairs_at = descriptor_at + len(descriptor)
    _, faces, height, width = levels[0].shape
    header = _HEADER.pack(
        _IDENTIFIER,
        *(_R16G16B16A16_SFLOAT, 2),  # the format, and the bytes in one channel
        *(width, height, 0, 0, faces, len(levels)),  # no depth and no array layers
        0,  # no supercompression
        *(descriptor_at, len(descriptor), pairs_at, len(pairs), 0, 0),
    )
    padding = bytes(-(pairs_at + len(pairs)) % _TEXEL_BYTES)

    # The index starts with the largest level, and the data with the smallest.
    data_at = pairs_at + len(pairs) + len(padding)
    lengths = [level[0].size * _TEXEL_BYTES for level in levels]
    index = [
        _LEVEL.pack(data_at + sum(lengths[i + 1 :]), length, length)
        for i, length in enumerate(lengths)
    ]
    with path.open("wb") as file:
        file.writelines([header, *index, descriptor, pairs, padding])
        for level in reversed(levels):
            file.writelines(_texels(level[:, face]).data for face in range(faces))


def _texels(face: np.ndarray) -> np.ndarray:
    texels = np.ones((*face.shape[1:], 4), "<f2")
    for channel, plane in enumerate(face):
        texels[..., channel] = np.minimum(plane, HALF_MAX)
    return texels


def _format_descriptor() -> bytes:
    """The basic block of the Khronos Data Format Specification 1.3, after its total size."""
    signed_float, red, green, blue, alpha = 0xC0, 0, 1, 2, 15
    samples = b"".join(
        struct.pack("<HBB4xff", 16 * i, 16 - 1, signed_float | channel, -1.0, 1.0)
        for i, channel in enumerate((red, green, blue, alpha))
    )
    version, size = 2, 24 + len(samples)
    rgbsda, bt709, linear = 1, 1, 1
    block = struct.pack("<4xHH3Bx4xB7x", version, size, rgbsda, bt709, linear, _TEXEL_BYTES)
    return struct.pack("<I", 4 + size) + block + samples


def _key_value_data(keys: Mapping[str, str]) -> bytes:
    pairs = (f"{key}\0{text}\0".encode(errors="replace") for key, text in sorted(keys.items()))
    return b"".join(struct.pack("<I", len(pair)) + pair + bytes(-len(pair) % 4) for pair in pairs)
