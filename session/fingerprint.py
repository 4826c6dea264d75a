"""A number that changes when a material's look may have, but not when its nodes are only moved."""

from collections import Counter
from collections.abc import Hashable
from typing import Any

import bpy

from ..nodes.graph.describe import describe
from ..verify.options import IGNORE_PROPERTY

strokes: Counter[str] = Counter()
"""How often each image has been painted on, by `name_full`. Hashing pixels would be too slow."""

_IMAGE_SETTINGS = ("name_full", "filepath", "source", "alpha_mode", "is_dirty")


def fingerprint(material: bpy.types.Material) -> int:
    tree = material.node_tree
    return hash(
        (
            material.get(IGNORE_PROPERTY, ""),
            material.displacement_method,
            material.use_backface_culling,
            describe(tree, _block) if tree else None,
        )
    )


def _block(block: Any) -> Hashable:
    if isinstance(block, bpy.types.NodeTree):
        return describe(block, _block)
    if isinstance(block, bpy.types.Image):
        settings = tuple(getattr(block, name) for name in _IMAGE_SETTINGS)
        return settings, block.colorspace_settings.name, strokes[block.name_full]
    return block.name_full
