"""What a repair can be told, beside what its checks are."""

from dataclasses import dataclass
from typing import Annotated, Literal

from ..options import ByteSize, Choice, Count

TextureFormat = Literal["auto", "png", "webp", "ktx2"]


_FORMATS = {
    "auto": "PNG or JPEG, whichever looks better for its bytes",
    "png": "Always PNG, which loses nothing",
    "webp": "WebP, which is the smallest but needs EXT_texture_webp",
    "ktx2": "KTX2 with mipmaps, which stays small on the GPU but needs KHR_texture_basisu",
}


@dataclass(frozen=True)
class FixOptions:
    size: Annotated[
        int | None,
        Count(
            "The width of textures baked over a surface",
            automatic="as large as is worth its bytes",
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
