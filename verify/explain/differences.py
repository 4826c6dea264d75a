"""Names the step at which one file's material lost something of another's."""

import numpy as np

from ...brdf.parameters import Parameters
from ..compare.paired import PairedSamples
from ..measure.files import Pair
from ..measure.proof import encoded
from . import compression
from .codes import Cause
from .diagnosis import shown


def cause_of(pair: Pair, field: str, paired: PairedSamples) -> Cause:
    """`field` is the one that differs, or none if the whole way of shading does."""
    if not field:
        return Cause("FILES_DIFFER", None, "it is shaded otherwise, as when only one is unlit.")
    under = pair.counterparts(paired.points)
    if field == "base_color" and _is_tinted_otherwise(
        pair.original_material.at(under), pair.material.at(paired.points)
    ):
        return Cause("FILES_DIFFER", None, "its volume tints the light differently.")
    texture, original = (m.textures.get(field) for m in (pair.material, pair.original_material))
    if original and not texture:
        return Cause("FILES_DIFFER", None, f"{compression.title_of(original)} is gone.")
    is_copied = texture and original and encoded(texture) == encoded(original)
    if texture and original:
        uvs, least = under.uv(original.tex_coord), 0.05 if is_copied else 1.0
        if cause := compression.rounding_cause(texture, None, paired.points, uvs, texels=least):
            return cause
    if texture and not is_copied and compression.differs_by_noise(paired, field):
        title = compression.title_of(original or texture)
        if original and (cause := compression.scaled_down(texture, None, title, original.size)):
            return cause
        if cause := compression.lossy(texture, None, title):
            return cause
    if field == "anisotropy_direction" and not pair.instance.primitive.has("TANGENT"):
        return Cause("FILES_DIFFER", None, "the mesh has no tangents to give it its direction.")
    wanted, held = (shown(getattr(p, field)) for p in (paired.wanted, paired.held))
    if wanted == held or texture:
        return Cause("FILES_DIFFER", None, "its values over the surface have changed.")
    return Cause("FILES_DIFFER", None, f"it was {wanted}, and is now {held}.")


def _is_tinted_otherwise(wanted: Parameters, held: Parameters) -> bool:
    return wanted.transmission.any() and np.allclose(wanted.base_color, held.base_color, atol=0.01)
