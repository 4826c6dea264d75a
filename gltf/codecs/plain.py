"""PNG, JPEG and WebP images, through OpenImageIO."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from .library import CodecError, require_image_size


def size(data: bytes) -> tuple[int, int]:
    """Width and height."""
    with _opened(data) as reader:
        return reader.spec().width, reader.spec().height


def decode(data: bytes) -> np.ndarray:
    """(height, width, channels) uint8 or uint16."""
    with _opened(data) as reader:
        spec = reader.spec()
        require_image_size(spec.width, spec.height)
        found = reader.read_image(spec.format)
        if reader.geterror() or found is None:
            raise CodecError("is damaged")
        return found.reshape(spec.height, spec.width, spec.nchannels)


@contextmanager
def _opened(data: bytes) -> Iterator[Any]:
    import OpenImageIO as oiio  # a fifth of a second that files without images need not pay

    config = oiio.ImageSpec()
    config.attribute("oiio:UnassociatedAlpha", 1)
    try:
        with tempfile.TemporaryDirectory(prefix="gltf-brdf-") as folder:
            path = Path(folder, "image.png")  # OpenImageIO reads only files, whatever their name
            path.write_bytes(data)
            reader = oiio.ImageInput.open(str(path), config)
            if reader is None:
                oiio.geterror()  # or it is printed at exit
                raise CodecError("is damaged or too large")
            try:
                yield reader
            finally:
                reader.close()
    except OSError as error:
        raise CodecError(f"cannot be unpacked: {error.strerror}") from error
