"""What the viewport needs to show a bake on its objects, as files that a worker can leave."""

import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ...gltf.encoding import texel_codes
from .kinds import MAPS
from .layout import UvLayout
from .objects import world_corners

_ALL_TEXELS = 8192**2
"""What the previews of all objects may take together, for each map."""


def save_preview(
    path: Path, layout: UvLayout, images: Mapping[str, np.ndarray], objects: int, exposure: float
) -> None:
    """Triangles in the world, their UVs, and each map as the sRGB bytes to put on the screen."""
    corners = np.concatenate([world_corners(mesh) for mesh in layout.meshes], dtype=np.float32)
    arrays = {"corners": corners[layout.triangles], "uvs": layout.uvs.astype(np.float32)}
    for name, image in images.items():
        step = math.ceil(image.shape[1] / min(math.sqrt(_ALL_TEXELS / objects), 2048))
        shown = image[:, ::step, ::step]
        row = MAPS[name].parameter if name in MAPS else None
        color = np.broadcast_to(shown[:3] * (1 if row else 2**exposure), (3, *shown.shape[1:]))
        alpha = shown[3] if len(shown) == 4 else np.ones_like(shown[0])
        codes = texel_codes(color, is_color=not row or row.is_color)
        arrays[name] = np.dstack([*codes, texel_codes(alpha, is_color=False)])
    np.savez(path, **arrays)
