"""The images of EXT_texture_avif, through Pillow, which is optional."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from .library import CodecError, library, require_image_size


def size(data: bytes) -> tuple[int, int]:
    """Width and height."""
    with _opened(data) as image:
        return image.size


def decode(data: bytes) -> np.ndarray:
    """(height, width, 4) uint8."""
    with _opened(data) as image:
        require_image_size(*image.size)
        return np.asarray(image.convert("RGBA"))


@contextmanager
def _opened(data: bytes) -> Iterator[Any]:
    plugin = library("PIL.AvifImagePlugin", "an AVIF image", 'pip install "gltf-brdf[avif]"')
    try:
        yield plugin.AvifImageFile(io.BytesIO(data))
    except (OSError, RuntimeError, SyntaxError, ValueError) as error:
        raise CodecError("is a damaged AVIF image") from error
