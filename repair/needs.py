"""From what the check found in a material to the parameters that a repair must write."""

from dataclasses import dataclass, replace

import numpy as np

from ..brdf.algebra import Vector, vector
from ..brdf.parameters import Parameters
from ..gltf.properties import PROPERTIES
from ..probe.closure import EMISSION, GLTF_PBR, TRANSPARENT
from ..probe.fit import nearest_parameters
from ..probe.shader import Shader
from ..probe.target import Sample
from ..probe.translate import literal, reflectors
from ..verify.check import Checked
from ..verify.compare import blame, lighting
from ..verify.compare.comparison import VISIBLE, main_closure
from ..verify.compare.metric import appearance, difference
from ..verify.options import DEFAULT_TOLERANCE
from .plan import Names

WRITABLE = frozenset(
    field
    for field, row in PROPERTIES.items()
    if field in blame.COMPARED and not field.startswith(("iridescence", "diffuse_transmission"))
)
"""What the stock exporter can be made to write."""

ANISOTROPY = frozenset(("anisotropy", "anisotropy_direction"))

_NOT_THE_MATERIALS = ("LOSSY_COMPRESSION", "VERTEX_COLORS")

_SAMPLES_TRIED = 8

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
    retargets: bool = False
    """The exporter must be made to read the output that Cycles does."""
    thickness: float = 0.0
    strictness: int = 1
    """Divides the loss that a texture is allowed, after a forecast proved too hopeful."""

    def __bool__(self) -> bool:
        return bool(self.fields) or self.flat_normal or self.retargets or self.thickness > 0

    @property
    def is_exact(self) -> bool:
        return self.node is not None and not self.is_fitted


def need_of(checked: Checked, earlier: Need | None = None) -> Need:
    """`earlier` is the repair that `checked` is the check of. The new one includes it."""
    assert checked.shader is not None
    samples = [part.sample for part in checked.tally.measured]
    findings = [f for f in checked.result.findings if f.severity != "note"]
    findings = [finding for finding in findings if finding.code not in _NOT_THE_MATERIALS]
    codes, inputs = {f.code for f in findings}, {f.input for f in findings}
    faults = [fault for part in checked.tally.measured for fault in part.faults]
    if "OUTPUT_SKIPPED" in codes and earlier:  # now that it is read, its inputs can be at fault
        inputs |= {fault.input for fault in faults if fault.losses.worst > VISIBLE}
    kinds = {fault.kind for fault in faults if fault.input in inputs and fault.losses.worst > 0.1}

    earlier = earlier or Need(frozenset(), None)
    need = replace(
        earlier,
        flat_normal=earlier.flat_normal or "NO_TANGENT_SPACE" in codes,
        retargets="OUTPUT_SKIPPED" in codes,
        thickness=_thickness(samples) if "VOLUME" in codes else earlier.thickness,
    )
    mains = {main.index if (main := main_closure(s.closures())) else None for s in samples}
    index = mains.pop() if len(mains) == 1 else None
    if index is not None and "shader" not in kinds:
        broken = {f.input for f in findings if f.code in ("NO_UV_MAP", "OUT_OF_RANGE")}
        return _rewiring(need, checked.shader, index, samples, kinds, broken)
    if kinds == {"subsurface"} or not findings:
        return Need(frozenset(), None)
    tinted = any(map(_tint_fits_better, samples[:_SAMPLES_TRIED]))
    return replace(need, fields=WRITABLE - {"occlusion"}, node=None, tinted_specular=tinted)


def _rewiring(
    need: Need, shader: Shader, index: int, samples: list[Sample], kinds: set[str], broken: set[str]
) -> Need:
    """For a material with one main shader. `broken` names inputs that break a rule of glTF's."""
    main = shader.leaves[index]
    assert main.place is not None
    is_group, is_fitted = main.kind == GLTF_PBR, "foreign" in kinds
    fields = set(need.fields).union(*(_KINDS.get(kind, {kind}) for kind in kinds))
    if is_fitted:
        fields = fields.union(*map(_folded_into, samples))
    for field, row in PROPERTIES.items():
        if (row.label if is_group else row.principled) in broken:
            fields.add(field)

    beside = {leaf.kind for leaf in shader.leaves if not leaf.is_volume} & {EMISSION, TRANSPARENT}
    theirs = {"emissive_color" if kind == EMISSION else "alpha" for kind in beside}
    if stands_alone := bool(fields & theirs):
        fields |= theirs | {"emissive_color"}  # its own emission is no longer faded by a mix
    if fields & ANISOTROPY:
        fields |= ANISOTROPY
    if not is_group and fields & set(blame.REFLECTANCE):
        fields |= set(blame.REFLECTANCE)
    return replace(
        need,
        fields=WRITABLE & fields,
        node=main.place.names,
        is_group=is_group,
        stands_alone=stands_alone,
        is_fitted=is_fitted,
    )


def _thickness(samples: list[Sample]) -> float:
    """The middle side of the mesh's box, if its volume is one that the exporter can write."""
    if [closure.kind for closure in samples[0].closures(volume=True)] != ["VolumeAbsorption"]:
        return 0.0
    low, high = samples[0].points.instance.primitive.bounds
    return float(np.median(high - low))


def _folded_into(sample: Sample) -> set[str]:
    """The fields that take over from inputs which glTF lacks."""
    (main,) = reflectors(sample.closures())
    own, fitted = literal(main, sample.points), nearest_parameters(sample)
    return blame.gaps(own, fitted).keys() - {"alpha"}


def _tint_fits_better(sample: Sample) -> bool:
    """Plain metalness is what artists and all viewers know, so leaving it must gain something."""
    sample = sample.take(slice(None, None, 8))
    bodies = reflectors(sample.closures())
    plain, tinted = (nearest_parameters(sample, tinted_specular=t) for t in (False, True))
    if len(bodies) < 2 or plain.transmission.any():
        return False
    frame = lighting.Frame(plain)

    def radiance(p: Parameters) -> Vector:
        return lighting.by_formulas(
            frame.parameters(replace(p, alpha=np.ones(1), emissive_color=vector(0, 0, 0)))
        )

    truth = appearance(sum(c.weight * radiance(literal(c, sample.points)) for c in bodies))
    losses = [difference(truth, appearance(radiance(p))).max() for p in (plain, tinted)]
    return losses[0] > DEFAULT_TOLERANCE and losses[1] < 0.85 * losses[0]
