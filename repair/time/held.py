"""Keeps a repair away from what the file animates, where it cannot write those channels anew."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from ...gltf.properties import PROPERTIES
from ...verify.compare.blame import REFLECTANCE
from ...verify.explain.findings import CheckedMaterial
from ..plan.requirements import Requirements
from ..textures.packing import pack_of

_NEEDED_BY = {
    "emissive_color": ("emissive_strength",),
    "emissive_strength": ("emissive_color",),
    "transmission": ("thickness",),
    "diffuse_transmission": ("thickness",),
    "thickness": ("transmission", "diffuse_transmission"),
    "anisotropy": ("normal", "roughness"),  # They give it its tangent space and its widths.
    **dict.fromkeys(REFLECTANCE, REFLECTANCE),
}


def held_fields(checked: CheckedMaterial) -> frozenset[str]:
    """The fields that channels drive, with those that they need or that are written with them."""
    held: set[str] = set()
    more = {
        field for part in checked.measurement.measured for field in part.surface.material.driven
    }
    while more := more - held:
        held |= more
        more = {partner for field in more for partner in _partners(field)}
    return frozenset(held)


def _partners(field: str) -> Iterable[str]:
    owner = PROPERTIES[field].owner
    layer = (name for name, row in PROPERTIES.items() if row.owner == owner and "KHR_" in owner)
    return (*pack_of(field), *layer, *_NEEDED_BY.get(field, ()))


def sparing(required: Requirements, held: Collection[str]) -> Requirements:
    """A fit, and a fold for an engine, choose their values together. So they are all or nothing."""
    if not held:
        return required
    if required.is_fitted or (required.fold and not required.fold.fields.isdisjoint(held)):
        return Requirements(required.engine)
    return replace(
        required,
        fields=required.fields.difference(held),
        forced=required.forced.difference(held),
        held=frozenset(held),
        volume=required.volume and "thickness" not in held,
        alpha_mode=None if "alpha" in held else required.alpha_mode,
    )
