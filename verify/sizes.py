"""What a file weighs: as a download, and as textures in GPU memory."""

import math
from collections import defaultdict
from dataclasses import dataclass, field

from ..gltf import images, materials
from ..gltf.codecs import ktx2
from ..gltf.document import Document
from ..gltf.primitive import Primitive
from ..gltf.scene import instances
from .result import Sizes, TextureSize

_WITH_MIPMAPS = 4 / 3


@dataclass
class _Use:
    """The surfaces that show one image."""

    area: float = 0.0
    uv_area: float = 0.0
    materials: set[str] = field(default_factory=set)


def sizes_of(document: Document) -> Sizes:
    areas: dict[Primitive, list[float]] = defaultdict(list)
    for instance in instances(document):
        areas[instance.primitive].append(instance.area)

    uses: dict[int, _Use] = defaultdict(_Use)
    for primitive, copies in areas.items():
        for index in (primitive.material, *primitive.variants):
            material = materials.read(document, index)
            for texture in set(material.textures.values()):
                use = uses[texture.image]
                use.area += sum(copies)
                use.uv_area += texture.repeats(primitive.uv_area(texture.tex_coord)) * len(copies)
                use.materials.add(material.name)

    textures = [_texture_size(document, index, use) for index, use in sorted(uses.items())]
    return Sizes(
        _total_bytes(document),
        sum(len(primitive.triangles) * len(copies) for primitive, copies in areas.items()),
        tuple(sorted(textures, key=lambda texture: -texture.bytes)),
    )


def _texture_size(document: Document, index: int, use: _Use) -> TextureSize:
    data, kind = images.encoded(document, index), images.format_of(document, index)
    width, height = images.size(document, index)
    texel_bytes = ktx2.gpu_texel_bytes(bytes(data)) if kind == "KTX2" else 4
    return TextureSize(
        images.name_of(document, index),
        kind,
        width,
        height,
        len(data),
        round(width * height * texel_bytes * _WITH_MIPMAPS),
        math.sqrt(use.uv_area * width * height / use.area) if use.area else None,
        tuple(sorted(use.materials)),
    )


def _total_bytes(document: Document) -> int:
    files = {document.path, *document.side_files().values()}
    return sum(path.stat().st_size for path in files if path.is_file())
