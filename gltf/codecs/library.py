"""What the decoders share: finding their library, and saying why data cannot be decoded."""

import importlib
from types import ModuleType

MAX_DECODED_BYTES = 1 << 30
"""Of one piece of geometry. A few bytes of it can claim any size."""

MAX_IMAGE_SIDE = 16384

_IN_PLATFORM_ZIPS = "install the add-on from the zip for your platform, or with pip"


class CodecError(Exception):
    """Its text completes a sentence about the data, such as "images[2] ..."."""


def library(module: str, content: str, remedy: str = _IN_PLATFORM_ZIPS) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise CodecError(
            f"is {content}, and its decoder ({module}) is missing: {remedy}"
        ) from error


def require_image_size(width: int, height: int) -> None:
    if width * height > MAX_IMAGE_SIDE**2:
        raise CodecError(f"is {width} × {height}; the limit is {MAX_IMAGE_SIDE}²")
