"""What a repair can be told, beside what its checks are."""

from dataclasses import dataclass
from typing import Annotated, Literal

from ..options import ByteSize, Choice, Count

TextureFormat = Literal["auto", "png", "webp"]


_FORMATS = {
    "auto": "PNG or JPEG, whichever is smaller and passes",
    "png": "Always PNG, which loses nothing",
    "webp": "WebP, which is the smallest but needs EXT_texture_webp",
}


@dataclass(frozen=True)
class FixOptions:
    size: Annotated[
        int | None,
        Count(
            "The width of textures baked over a surface",
            automatic="the smallest that passes",
            least=4,
            most=8192,
        ),
    ] = None
    max_size: Annotated[
        int | None,
        Count("A cap on the side of a repair's textures", automatic="none", least=4, most=16384),
    ] = None
    textures: Annotated[
        TextureFormat, Choice("The file format of a repair's textures", choices=_FORMATS)
    ] = "auto"
    budget: Annotated[
        int | None, ByteSize("A cap on the written file, such as 5MB or 500kB", automatic="none")
    ] = None
    """In bytes."""
