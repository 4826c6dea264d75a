"""Encodes KTX2 images with mipmaps, through alktx2, which is an optional extra."""

from types import ModuleType

import numpy as np

from ..errors import BrdfError
from .resizing import halved, resized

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
    from ..gltf.textures import plane_of  # a tenth of a second that a table's bake need not pay

    levels = [np.dstack([plane_of(texels, channel).astype(np.uint8) for channel in "RGBA"])]
    height, width, _ = texels.shape
    size = width, height
    while size != (1, 1):
        size = halved(size)
        levels.append(resized(levels[-1], size, is_color))
    return encoder().encode_raw_mips_to_ktx2(
        [(level.tobytes(), *level.shape[1::-1]) for level in levels],
        codec=codec,
        quality=quality,
        effort=_EFFORT,
        srgb=is_color,
        linear=not is_color,
        zstd_supercompression_level=_ZSTD_LEVEL if codec == "uastc" else None,
    )
