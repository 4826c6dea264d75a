"""From what the check found in a material to the parameters that a repair must write."""

from dataclasses import dataclass, replace

import numpy as np

from ..gltf.properties import PROPERTIES
from ..probe.closure import EMISSION, GLTF_PBR, TRANSPARENT
from ..probe.fit import nearest_parameters
from ..probe.surface import Sample
from ..probe.translate import literal, reflectors
from ..verify import blame
from ..verify.check import Checked
from ..verify.compare import main_closure
from .plan import Names

WRITABLE = frozenset(
    field
    for field, row in PROPERTIES.items()
    if field in blame.COMPARED and not field.startswith(("iridescence", "diffuse_transmission"))
)
"""What the stock exporter can be made to write."""

ANISOTROPY = frozenset(("anisotropy", "anisotropy_direction"))

_KINDS = {
    "transparency": {"alpha"},
    "emission": {"emissive_color"},
    "displacement": {"normal", "clearcoat_normal"},
}


@dataclass(frozen=True)
class Need:
    fields: frozenset[str]
    node: Names | None
    """The Principled BSDF or glTF PBR group to rewire, or None if a new shader is needed."""
    is_group: bool = False
    stands_alone: bool = False
    flat_normal: bool = False
    """A base normal map is wanted only for the tangent space that comes with it."""
    tinted_specular: bool = False
    is_fitted: bool = False
    """Some fields take over from inputs that glTF lacks."""
    strictness: int = 1
    """Divides the loss that a texture is allowed, after a forecast proved too hopeful."""

    @property
    def is_exact(self) -> bool:
        return self.node is not None and not self.is_fitted


def need_of(checked: Checked, earlier: Need | None = None) -> Need:
    """`earlier` is the repair that `checked` is the check of. The new one includes it."""
    assert checked.shader is not None
    parts, leaves = checked.tally.measured, checked.shader.leaves
    findings = [
        f for f in checked.result.findings if f.severity != "note" and f.code != "LOSSY_COMPRESSION"
    ]
    inputs = {finding.input for finding in findings}
    faults = [fault for part in parts for fault in part.faults if fault.input in inputs]
    mains = {main.index if (main := main_closure(p.sample.closures())) else None for p in parts}
    index = mains.pop() if len(mains) == 1 else None
    if index is None or any(fault.kind == "shader" for fault in faults):
        if not inputs - {blame.SURFACE} and all(f.kind in ("volume", "subsurface") for f in faults):
            return Need(frozenset(), None)
        tinted = any(_mixes_metal_and_diffuse(part.sample) for part in parts)
        return Need(WRITABLE - {"occlusion"}, None, tinted_specular=tinted)

    main = leaves[index]
    assert main.place is not None
    is_group = main.kind == GLTF_PBR
    fields = set(earlier.fields if earlier else ())
    for fault in faults:
        if fault.losses.worst > 0.1:
            fields |= _KINDS.get(fault.kind, {fault.kind})
    if is_fitted := "foreign" in fields:
        fields |= {field for part in parts for field in _folded_into(part.sample)}
    broken = {f.input for f in findings if f.code in ("NO_UV_MAP", "OUT_OF_RANGE")}
    fields |= {
        f for f, row in PROPERTIES.items() if (row.label if is_group else row.principled) in broken
    }

    beside = {leaf.kind for leaf in leaves if not leaf.is_volume} & {EMISSION, TRANSPARENT}
    theirs = {"emissive_color" if kind == EMISSION else "alpha" for kind in beside}
    stands_alone = bool(fields & theirs)
    if stands_alone:
        fields |= theirs | {"emissive_color"}  # its own emission is no longer faded by a mix
    if fields & ANISOTROPY:
        fields |= ANISOTROPY
    if not is_group and fields & set(blame.REFLECTANCE):
        fields |= set(blame.REFLECTANCE)
    flat = any(f.code == "NO_TANGENT_SPACE" for f in findings) or bool(
        earlier and earlier.flat_normal
    )
    need = Need(
        WRITABLE & fields, main.place.names, is_group, stands_alone, flat, is_fitted=is_fitted
    )
    return replace(need, strictness=earlier.strictness) if earlier else need


def _folded_into(sample: Sample) -> set[str]:
    """The fields that take over from inputs which glTF lacks."""
    (main,) = reflectors(sample.closures())
    own, fitted = literal(main, sample.points), nearest_parameters(sample)
    return blame.gaps(own, fitted).keys() - {"alpha"}


def _mixes_metal_and_diffuse(sample: Sample) -> bool:
    """Whether much of the surface is both at once, and not one or the other by a mask."""
    p = nearest_parameters(sample)
    is_both = np.minimum(p.metallic, 1 - p.metallic) > 0.03
    return (
        len(reflectors(sample.closures())) > 1 and is_both.mean() > 0.1 and not p.transmission.any()
    )
