"""What a repair can be told, beside what its checks are."""

from dataclasses import dataclass
from typing import Literal

TextureFormat = Literal["auto", "png", "webp"]


@dataclass(frozen=True)
class FixOptions:
    size: int | None = None
    """The width of textures baked over a surface. By default, the smallest that passes."""
    max_size: int | None = None
    """A cap on the side of every texture that the repair writes."""
    textures: TextureFormat = "auto"
    """Automatic is PNG or JPEG, whichever is smaller and passes."""
    budget: int | None = None
    """A cap on the written file, in bytes."""
