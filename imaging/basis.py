"""Encodes KTX2 images with mipmaps, through alktx2, which is an optional extra."""

from types import ModuleType

import numpy as np

from ..errors import BrdfError
from .resizing import resized

BLOCK = 4
"""KHR_texture_basisu wants sides that are multiples of this."""

_EFFORT, _ZSTD_LEVEL = 2, 12


def encoder() -> ModuleType:
    try:
        import alktx2
    except ImportError as error:
        raise BrdfError(
            "KTX2 textures need the encoder alktx2, which has wheels for Linux and Windows: "
            'pip install "gltf-brdf[ktx2]"'
        ) from error
    return alktx2


def encode(texels: np.ndarray, codec: str, quality: int, is_color: bool) -> bytes:
    """`texels` are (height, width, channels) bytes, and `codec` is etc1s or uastc."""
    has_alpha = texels.shape[2] in (2, 4)
    if not has_alpha:
        texels = np.dstack([texels, np.full(texels.shape[:2], 255, np.uint8)])
    levels = [texels[..., [0, 0, 0, 1]] if texels.shape[2] == 2 else texels]
    while (sides := levels[-1].shape[1::-1]) != (1, 1):
        levels.append(resized(levels[-1], (max(sides[0] // 2, 1), max(sides[1] // 2, 1)), is_color))
    return encoder().encode_raw_mips_to_ktx2(
        [(level.tobytes(), *level.shape[1::-1]) for level in levels],
        codec=codec,
        quality=quality,
        effort=_EFFORT,
        srgb=is_color,
        linear=not is_color,
        zstd_supercompression_level=_ZSTD_LEVEL if codec == "uastc" else None,
    )
