"""What one file's material has lost of another's on one surface, and to which step."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...brdf.algebra import mix
from ...brdf.parameters import Parameters
from ...gltf import images
from ...gltf.properties import PROPERTIES
from ...gltf.scene import Instance
from ...gltf.surface import scatter
from ...gltf.textures import Texture
from ..compare import footprint, search
from ..compare.comparison import suspect_footprints
from ..compare.faults import SURFACE
from ..compare.footprint import Footprints
from ..compare.metric import PLAIN, VISIBLE, Losses
from ..compare.pixels import footprint_losses
from ..compare.places import Places, doubtful_places, small_places
from ..explain import compression
from ..explain.codes import Cause
from ..explain.diagnosis import shown
from ..match.surfaces import POINTS
from ..scale import Scale
from .pairing import FileSides, Pair

_VOLUME = "attenuation_color"
"""Stands for all of a volume's fields, which make one tint between them."""


@dataclass(frozen=True)
class Difference:
    total: Losses
    by_field: dict[str, Losses]
    even: FileSides
    """At evenly spread points."""


def difference(pair: Pair, scale: Scale) -> Difference:
    """At points; then over footprints where those are in doubt; then in small places."""
    even = FileSides(pair, scatter(pair.instance, POINTS))
    found = [_priced(pair, even, Footprints.whole(POINTS, 1), np.full(POINTS, 1 / POINTS))]
    if found[0][0].worst > VISIBLE / 3 and (places := doubtful_places(even, found[0][0].worst)):
        found = [_over_footprints(pair, places, scale.detail)]
    if scale.smallest and found[0][0].worst < PLAIN and (even.gaps or not _has_same_images(pair)):
        close = FileSides(pair, search.lattice(pair.instance, scale.smallest, seed=0))
        if len((places := small_places(close, scale.detail)).shares):
            found.append(_over_footprints(pair, places, scale.detail))
    return Difference(*max(found, key=lambda losses: losses[0].worst), even)


def _has_same_images(pair: Pair) -> bool:
    mine, theirs = (
        {field: _bytes_of(texture) for field, texture in material.textures.items()}
        for material in (pair.material, pair.original_material)
    )
    return mine == theirs


def _bytes_of(texture: Texture) -> bytes | memoryview:
    return images.encoded(texture.document, texture.image)


def _over_footprints(pair: Pair, places: Places, detail: float) -> tuple[Losses, dict[str, Losses]]:
    sides = FileSides(pair, footprint.spread(places.centres, detail))
    return _priced(pair, sides, Footprints.whole(len(places.shares)), places.shares)


def _priced(
    pair: Pair, sides: FileSides, footprints: Footprints, shares: np.ndarray
) -> tuple[Losses, dict[str, Losses]]:
    """The whole loss, and that of each field if it alone were wrong."""
    wanted, held = _tinted(sides.wanted, pair.original), _tinted(sides.held, pair.instance)
    shortlist = suspect_footprints(footprints, shares, wanted, held, sides.unpriced)
    footprints, chosen = footprints.take(shortlist.indices)
    if not len(chosen):
        return Losses(np.zeros(0), shortlist.shares), {}

    def losses(first: Parameters, second: Parameters) -> Losses:
        losses = footprint_losses(footprints, first.take(chosen), second.take(chosen))
        return Losses(losses, shortlist.shares)

    total = losses(wanted, held)
    if sides.unpriced or not (sides.gaps or np.any(wanted.transmission)):
        return total, {"": total}
    swaps = {f: replace(sides.wanted, **{f: getattr(sides.held, f)}) for f in sides.gaps}
    by_field = {f: losses(wanted, _tinted(swap, pair.original)) for f, swap in swaps.items()}
    if np.any(wanted.transmission):
        volume = {f: getattr(sides.held, f) for f, r in PROPERTIES.items() if "volume" in r.owner}
        by_field[_VOLUME] = losses(wanted, _tinted(replace(sides.wanted, **volume), pair.instance))
    return total, by_field


def _tinted(p: Parameters, instance: Instance) -> Parameters:
    """With the tint of its volume in its base colour. Thickness is in the mesh's own units."""
    if not (np.any(p.thickness) and np.any(p.transmission)):
        return p
    depth = p.thickness * np.abs(np.linalg.det(instance.matrix[:3, :3])) ** (1 / 3)
    tint = np.maximum(p.attenuation_color, 0) ** (depth / np.maximum(p.attenuation_distance, 1e-9))
    return replace(p, base_color=p.base_color * mix(1.0, tint, p.transmission * (1 - p.metallic)))


def causes(pair: Pair, found: Difference) -> Iterator[tuple[str, Cause, Losses]]:
    """Each input that differs, why, and its loss."""
    for field, losses in found.by_field.items():
        name = PROPERTIES[field].label if field else SURFACE
        yield name, _cause(pair, field, found.even), losses


def _cause(pair: Pair, field: str, sides: FileSides) -> Cause:
    if not field:
        return Cause("FILES_DIFFER", None, "it is shaded otherwise, as when only one is unlit.")
    if field == _VOLUME:
        return Cause("FILES_DIFFER", None, "its volume tints the light differently.")
    texture, original = (m.textures.get(field) for m in (pair.material, pair.original_material))
    if original and not texture:
        return Cause("FILES_DIFFER", None, f"{compression.title_of(original)} is gone.")
    is_copied = texture and original and _bytes_of(texture) == _bytes_of(original)
    if texture and original:
        uvs, least = sides.under.uv(original.tex_coord), 0.05 if is_copied else 1.0
        if cause := compression.rounding_cause(texture, None, sides.points, uvs, texels=least):
            return cause
    if texture and not is_copied and compression.differs_by_noise(sides, field):
        title = compression.title_of(original or texture)
        if original and (cause := compression.scaled_down(texture, None, title, original.size)):
            return cause
        if cause := compression.lossy(texture, None, title):
            return cause
    if field == "anisotropy_direction" and not pair.instance.primitive.has("TANGENT"):
        return Cause("FILES_DIFFER", None, "the mesh has no tangents to give it its direction.")
    wanted, held = (shown(getattr(p, field)) for p in (sides.wanted, sides.held))
    if wanted == held or texture:
        return Cause("FILES_DIFFER", None, "its values over the surface have changed.")
    return Cause("FILES_DIFFER", None, f"it was {wanted}, and is now {held}.")
