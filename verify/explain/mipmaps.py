"""Warns of a cut-out that thins away with distance, as its mipmaps fall below the cutoff."""

import math
from collections.abc import Sequence

import numpy as np
import pygltflib

from ...gltf.textures import plane_of
from ...imaging.mipmaps import kept_coverage
from ..measure.scene import Measured
from ..result import Finding
from .codes import finding

DISTANT_PIXELS = 64
"""How many pixels across an object is, when it is far away but still worth a look."""

THINNED = 0.5
"""A cut-out that keeps less of its coverage than this has plainly changed."""


def thinning_findings(measured: Sequence[Measured]) -> list[Finding]:
    distinct = {(one.surface.material, one.surface.instance.primitive): one for one in measured}
    kept = min(map(_kept_coverage, distinct.values()), default=1.0)
    if kept >= THINNED:
        return []
    message = f"its mipmaps keep {kept:.0%} of the cut-out at {DISTANT_PIXELS} pixels across."
    return [finding("CUTOUT_THINS", "warning", message, "Alpha")]


def _kept_coverage(one: Measured) -> float:
    material, instance = one.surface.material, one.surface.instance
    texture = material.textures.get("alpha")
    if material.alpha_mode != pygltflib.MASK or texture is None:
        return 1.0
    alpha = plane_of(texture.texels(), "A")
    texels = texture.repeats(instance.primitive.uv_area(texture.tex_coord)) * alpha.size
    pixel = one.scale.width / DISTANT_PIXELS
    cutoff = material.alpha_cutoff / max(np.max(material.factor("alpha")), 1e-9)
    across = pixel * math.sqrt(texels / instance.area)
    return kept_coverage(alpha / np.float32(np.iinfo(alpha.dtype).max), cutoff, across)
