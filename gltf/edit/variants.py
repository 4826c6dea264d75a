"""Copies a primitive's variants, with their materials and textures, from another file."""

from .. import images
from ..document import Document
from ..extensions import IMAGE_SOURCES
from .editor import Editor, Json, copied, extension, set_extension
from .materials import texture_infos
from .textures import Textures, mime_type_of

VARIANTS = "KHR_materials_variants"


def wearers(primitive: Json) -> list[Json]:
    """The objects in which a primitive names a material: itself, and its variants' mappings."""
    return [primitive, *extension(primitive, VARIANTS).get("mappings", ())]


class VariantCopier:
    """Whatever the file has already is used, and not copied."""

    def __init__(self, editor: Editor, donor: Document) -> None:
        self._editor, self._donor = editor, donor
        self._textures = Textures(editor)
        self._images = {
            bytes(images.encoded(editor.source, index)): index
            for index in range(editor.source.count("images"))
        }

    def copy(self, model: Json, primitive: Json) -> None:
        mappings = [
            {
                "material": self._material(mapping["material"]),
                "variants": [self._variant(index) for index in mapping["variants"]],
            }
            for mapping in wearers(model)[1:]
            if "material" in mapping
        ]
        set_extension(primitive, VARIANTS, {"mappings": mappings} if mappings else None)

    def _variant(self, index: int) -> int:
        body = self._editor.json.setdefault("extensions", {}).setdefault(VARIANTS, {})
        return _index_in(body, "variants", extension(self._donor.json, VARIANTS)["variants"][index])

    def _material(self, index: int) -> int:
        material = copied(self._donor.get("materials", index))
        for info in texture_infos(material):
            info["index"] = self._texture(info["index"])
        return _index_in(self._editor.json, "materials", material)

    def _texture(self, index: int) -> int:
        texture = copied(self._donor.get("textures", index))
        if "sampler" in texture:
            sampler = self._donor.get("samplers", texture["sampler"])
            texture["sampler"] = _index_in(self._editor.json, "samplers", sampler)
        for owner in (texture, *(extension(texture, name) for name in IMAGE_SOURCES)):
            if "source" in owner:
                owner["source"] = self._image(owner["source"])
        return _index_in(self._editor.json, "textures", texture)

    def _image(self, index: int) -> int:
        data = bytes(images.encoded(self._donor, index))
        if data not in self._images:
            name, image = images.name_of(self._donor, index), self._donor.get("images", index)
            self._images[data] = self._textures.add_image(name, data, mime_type_of(image))
        return self._images[data]


def _index_in(owner: Json, key: str, entry: Json) -> int:
    entries = owner.setdefault(key, [])
    if entry not in entries:
        entries.append(entry)
    return entries.index(entry)
