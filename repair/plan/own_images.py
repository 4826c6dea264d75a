"""The user's own images, which a repair reuses byte for byte where it can."""

from collections.abc import Callable, Collection

from ...gltf import images
from ...gltf.codecs import plain
from ...gltf.document import Document
from ...gltf.properties import PROPERTIES
from ...probe.material.tree import ImageInfo
from ..edits import Image
from ..textures.files import TextureFile


class OwnImages:
    """Each has one `TextureFile`, whoever asks. `fields` are those that will read it."""

    def __init__(self, document: Document, read: Callable[[str], bytes | None]) -> None:
        """`read` gives the file of one of Blender's images, by its `name_full`."""
        self._document, self._read = document, read
        self._known: dict[int | str, TextureFile | None] = {}

    def exported(self, index: int, fields: Collection[str]) -> TextureFile:
        if not (texture := self._known.get(index)):
            name, data = images.name_of(self._document, index), self._data(index)
            codes = images.texels(self._document, index)
            texture = TextureFile(name, codes, _is_color(fields), own=data, index=index)
            self._known[index] = texture
        return texture

    def in_blender(self, image: ImageInfo, fields: Collection[str]) -> TextureFile | None:
        """None unless it is a PNG or a JPEG."""
        if image.name_full not in self._known:
            data = self._read(image.name_full) if image.file_format in ("PNG", "JPEG") else None
            self._known[image.name_full] = (data and self._of_file(image, data, fields)) or None
        return self._known[image.name_full]

    def _of_file(self, image: ImageInfo, data: bytes, fields: Collection[str]) -> TextureFile:
        count = self._document.count("images")
        if (index := next((i for i in range(count) if self._data(i) == data), None)) is not None:
            return self.exported(index, fields)
        mime_type = f"image/{image.file_format.lower()}"
        file = Image(image.name_full, data, mime_type, image.size, image.name_full)
        with self._document.decoding(f'the image "{image.name_full}"'):
            codes = plain.decode(data)
        return TextureFile(image.name_full, codes, _is_color(fields), own=data, file=file)

    def _data(self, index: int) -> bytes:
        return self._document.once(
            ("image bytes", index), lambda: bytes(images.encoded(self._document, index))
        )


def _is_color(fields: Collection[str]) -> bool:
    return any(PROPERTIES[field].is_color for field in fields)
