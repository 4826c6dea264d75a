"""A document's images as integer texels, exactly as they are stored."""

import tempfile
import threading
from pathlib import Path
from weakref import WeakValueDictionary

import numpy as np
import pygltflib

from .document import Document

MAX_TEXELS = 16384 * 16384
CACHE_BYTES = 768 << 20

_FORMATS = ("png", "jpeg", "webp")


class _Cache:
    """Keeps the images used last, up to CACHE_BYTES, and finds any that a caller still holds."""

    def __init__(self) -> None:
        self.recent: dict[int, np.ndarray] = {}
        self.alive: WeakValueDictionary[int, np.ndarray] = WeakValueDictionary()
        self.bytes = 0
        self._lock = threading.Lock()

    def keep(self, index: int, texels: np.ndarray) -> None:
        with self._lock:
            if self.recent.pop(index, None) is None:
                self.bytes += texels.nbytes
            self.alive[index] = self.recent[index] = texels
            while self.bytes > CACHE_BYTES and len(self.recent) > 1:
                self.bytes -= self.recent.pop(next(iter(self.recent))).nbytes


def texels(document: Document, index: int) -> np.ndarray:
    """(height, width, channels) uint8 or uint16, top row first, with straight alpha."""
    cache = document.once("images", _Cache)
    found = cache.alive.get(index)
    if found is None:
        found = _decode(document, index)
    cache.keep(index, found)
    return found


def _decode(document: Document, index: int) -> np.ndarray:
    image = document.get("images", index, pygltflib.Image)
    label = f"images[{index}]" + (f" ({image.name[:80]!r})" if image.name else "")
    data: bytes | memoryview
    if image.uri is not None:
        data = document.resource(image.uri)
    elif image.bufferView is not None:
        data, _ = document.view(image.bufferView)
    else:
        raise document.error(f"{label} has no data")
    try:
        with tempfile.TemporaryDirectory(prefix="gltf-brdf-") as folder:
            path = Path(folder, "image.png")  # OpenImageIO reads only files, whatever their name
            path.write_bytes(data)
            return _read(document, label, path)
    except OSError as error:
        raise document.error(f"cannot unpack {label}: {error.strerror}") from error


def _read(document: Document, label: str, path: Path) -> np.ndarray:
    import OpenImageIO as oiio  # a fifth of a second that files without images need not pay

    config = oiio.ImageSpec()
    config.attribute("oiio:UnassociatedAlpha", 1)
    reader = oiio.ImageInput.open(str(path), config)
    if reader is None:
        oiio.geterror()  # or it is printed at exit
        raise document.error(f"{label} is damaged, too large, or not a PNG, JPEG or WebP image")
    try:
        spec = reader.spec()
        if reader.format_name() not in _FORMATS:
            raise document.error(f"{label} is not a PNG, JPEG or WebP image")
        if spec.width * spec.height > MAX_TEXELS:
            raise document.error(f"{label} is {spec.width} × {spec.height}; the limit is 16384²")
        found = reader.read_image(spec.format)
        if reader.geterror() or found is None:
            raise document.error(f"{label} is damaged")
        return found.reshape(spec.height, spec.width, spec.nchannels)
    finally:
        reader.close()
