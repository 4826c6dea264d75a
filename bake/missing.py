"""Cycles paints a missing image magenta, which would bake without complaint."""

from typing import Any

from ..errors import BrdfError


def require_image(node: Any, owner: str) -> None:
    """Refuses a node whose image cannot be loaded. `owner` names its material or world."""
    image = getattr(node, "image", None)
    if image and not node.mute and not image.size[0]:
        raise BrdfError(f'{owner} needs the image "{image.name}", but {image.filepath} is missing')
