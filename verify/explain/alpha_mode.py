"""Whether a material's alpha mode is the one that engines draw best."""

from collections.abc import Iterator

import numpy as np

from ...engines.cutouts import DISTANT_PIXELS, coverage_from_afar, needs_mask, overlaps_itself
from ...gltf.materials import Material
from ...gltf.primitive import Primitive
from ...gltf.textures import plane_of
from ..defects import AlphaMode, Defect, DefectKind
from ..result import Severity

_THINNED = 0.5
"""A cut-out that keeps less of its coverage than this has plainly changed."""


def alpha_mode_defects(material: Material, primitives: tuple[Primitive, ...]) -> Iterator[Defect]:
    """Judged by every texel, since points could miss one small soft edge."""

    def defect(
        kind: DefectKind, message: str, severity: Severity, better: AlphaMode | None
    ) -> Defect:
        return Defect(kind, material, primitives, message, severity, "alpha", alpha_mode=better)

    def kept() -> float:
        return min(coverage_from_afar(material, primitive) for primitive in primitives)

    if "alpha" in material.driven:  # what it is now says nothing
        return
    if material.alpha_mode == "MASK" and (share := kept()) < _THINNED:
        message = f"its mipmaps keep {share:.0%} of the cut-out at {DISTANT_PIXELS} pixels across."
        better: AlphaMode | None = None if any(map(overlaps_itself, primitives)) else "BLEND"
        yield defect(DefectKind.CUTOUT_THINS, message, "warning", better)
    colors = (p.attribute("COLOR_0")[3:] for p in primitives if p.has("COLOR_0"))
    is_faded = material.factor("alpha") != 1 or any((alpha < 1).any() for alpha in colors)
    if material.alpha_mode != "BLEND" or is_faded:
        return
    texture = material.textures.get("alpha")
    alpha = plane_of(texture.texels(), "A") if texture else np.full(1, 255, np.uint8)
    is_full = alpha == np.iinfo(alpha.dtype).max
    trouble = "exported as BLEND, so far faces can show through near ones."
    if is_full.all():
        yield defect(
            DefectKind.NEEDLESS_BLEND, f"it is 1 everywhere but {trouble}", "warning", "OPAQUE"
        )
    elif any(needs_mask(material, primitive) for primitive in primitives):
        message = f"it cuts out faces that overlap, and is {trouble}"
        yield defect(DefectKind.UNSORTED_BLEND, message, "error", "MASK")
    elif (is_full | (alpha == 0)).all() and kept() >= _THINNED:
        message = f"it is only ever 0 or 1 but {trouble}"
        yield defect(DefectKind.NEEDLESS_BLEND, message, "warning", "MASK")
