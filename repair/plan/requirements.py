"""From the faults of a material to the parameters that a repair must write."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ...brdf.algebra import vector
from ...brdf.microfacet import f0_of
from ...brdf.parameters import DIRECTIONS, Parameters
from ...engines.engine import Engine
from ...engines.loader import specified
from ...gltf.materials import Material
from ...gltf.properties import PROPERTIES
from ...probe.material.closure import column
from ...probe.material.traits import is_distance
from ...probe.meaning.fit import nearest_parameters
from ...probe.meaning.translate import reflectors
from ...probe.query import Sample
from ...verify.compare import blame
from ...verify.compare.blame import inputs_of
from ...verify.compare.faults import FaultKind
from ...verify.compare.relief import Relief
from ...verify.defects import AlphaMode, Defect, DefectKind
from ...verify.explain.findings import CheckedMaterial
from ...verify.measure.scene import Measured
from ..fold import Folding, folding
from ..textures.packing import pack_of
from .inputs import feeding
from .pattern import Pattern
from .relief import changed_by

_WORTH_MENDING = 0.1
"""Beside a visible loss, smaller ones are mended too, since they add up."""

_HOPELESS = 4.0
"""A loss that leaves no room for any texture at the usual tolerance."""

_SURFACE = frozenset(blame.COMPARED)
_FIELDS = {
    FaultKind.TRANSPARENCY: {"alpha"},
    FaultKind.EMISSION: {"emissive_color"},
    FaultKind.DISPLACEMENT: {"normal", "clearcoat_normal"},
    FaultKind.FOREIGN: _SURFACE - {"occlusion"},
    FaultKind.SHADER: _SURFACE - {"occlusion"},
}
_INCURABLE = {DefectKind.VIEW_DEPENDENT, DefectKind.DISTANCE_DEPENDENT, DefectKind.BACKFACING}
_BREACHES = (DefectKind.OUT_OF_RANGE, DefectKind.COLORS_OUT_OF_RANGE, DefectKind.NO_UV_MAP)


@dataclass(frozen=True)
class Requirements:
    engine: Engine
    fields: frozenset[str] = frozenset()
    """Those that may be wrong. The ones that turn out to be right are left as they are."""
    forced: frozenset[str] = frozenset()
    """Those of the fields that break a rule of glTF's, however they look."""
    held: frozenset[str] = frozenset()
    """Those that the file's animation drives or needs, which are not to be written."""
    is_fitted: bool = False
    """The material is not one Principled BSDF or glTF PBR group."""
    leaves_loss: bool = False
    """It has a fault that no values can remove, so it fails however fine its textures are."""
    is_unlit: bool = False
    ior: float = 1.5
    """What stands in for an IOR that varies, which no texture can hold."""
    relief: Relief | None = None
    volume: bool = False
    tangent_space: bool = False
    tangents: bool = False
    """The target would bend a normal map for want of stored tangents."""
    alpha_mode: AlphaMode | None = None
    double_sided: bool | None = None
    fold: Folding | None = None
    peaks: Mapping[str, np.ndarray] = field(default_factory=dict)
    """For fields that are animated: how many times stronger they get than they are here."""
    is_fading: bool = False
    pattern: Pattern | None = None
    """What stands for alpha, if that dissolves."""

    def __bool__(self) -> bool:
        return bool(self.fields) or self.has_settings

    @property
    def has_settings(self) -> bool:
        """Whether it needs anything beside values on its surface."""
        is_set = self.alpha_mode is not None or self.double_sided is not None
        return is_set or self.volume or self.tangent_space or self.tangents

    def with_relief(self, relief: Relief) -> "Requirements":
        more = changed_by(relief)
        return replace(self, relief=relief, fields=self.fields | more, forced=self.forced | more)

    def best(self, sample: Sample, stock: Material) -> Parameters:
        """The values that the file should hold at a sample's points."""
        p = nearest_parameters(sample)
        if self.is_unlit:
            p = replace(p, base_color=p.emissive_color, emissive_color=vector(0, 0, 0), unlit=True)
        values: dict[str, Any] = {"base_color": p.base_color.clip(0, 1)}
        if "occlusion" in stock.textures and p.occlusion.size == 1:
            values["occlusion"] = stock.at(sample.points).occlusion  # Cycles knows nothing of it
        if p.ior.size > 1:
            color = p.specular_color * (f0_of(p.ior) / f0_of(self.ior))
            values |= {"ior": column(self.ior), "specular_color": color}
        p = replace(p, **values)
        values = {
            name: getattr(p, name) * column(peak.squeeze().tolist())
            for name, peak in self.peaks.items()
        }
        if self.pattern:
            values["alpha"] = self.pattern.alpha(sample).clip(0, 1)
        p = replace(p, **values)
        p = self.relief(p) if self.relief else p
        return self.fold(p) if self.fold else p


def requirements_of(checked: CheckedMaterial, engine: Engine) -> Requirements:
    """Nothing, unless the user has been warned of something that a repair can mend."""
    measured, shader = checked.measurement.measured, checked.shader
    findings = checked.result.findings
    if checked.broken or not (shader and measured) or any(m.surface.is_piece for m in measured):
        return Requirements(engine)
    # The look from one middling angle is no cure, but it is far nearer than what is exported.
    is_angled = any(defect.kind is DefectKind.VIEW_DEPENDENT for defect in checked.defects)
    if not any(f.severity != "note" and (f.fixable or is_angled) for f in findings):
        return Requirements(engine)

    ignored = {f.input for f in findings if f.severity == "note" and f.loss > 1}
    ignored -= {f.input for f in findings if f.severity != "note"}
    faults = [fault for part in measured for fault in part.faults if fault.input not in ignored]
    faults = [fault for fault in faults if fault.loss > _WORTH_MENDING]
    kinds = {fault.kind for fault in faults} | {defect.kind for defect in checked.defects}
    is_fitted = bool(kinds & {FaultKind.SHADER, DefectKind.EXCLUDED_EXTENSION})

    forced = {_field_of(defect) for defect in checked.defects if defect.kind in _BREACHES}
    fields = forced.union(*(_FIELDS.get(fault.kind, {fault.field}) for fault in faults))
    if is_fitted:
        fields |= _FIELDS[FaultKind.SHADER]
    if checked.result.is_cut_short:  # so any input that varies may hide a further fault
        fields |= {f for f in _SURFACE if inputs_of(f).isdisjoint(ignored) and feeding(shader, [f])}
    if fields and engine.uv_sets:
        fields.update(*(part.surface.material.textures for part in measured))
    # How far away the camera will be is anybody's guess.
    distant = {f for f in _SURFACE if any(map(is_distance, feeding(shader, pack_of(f))))}

    first = measured[0]
    p = nearest_parameters(first.sample)
    ior = float(np.median(p.ior))
    is_unlit = first.surface.material.at(first.sample.points).unlit
    required = Requirements(
        engine,
        fields=frozenset() if is_fitted and distant else with_dependants(fields) - distant,
        forced=frozenset(forced),
        is_fitted=is_fitted and not distant,
        leaves_loss=bool(kinds & _INCURABLE),
        is_unlit=is_unlit
        and not reflectors(first.sample.closures())
        and p.emissive_color.max() <= 1,
        ior=ior if ior > 1.1 and (p.transmission.any() or np.ptp(p.ior) < 1e-3) else 1.5,
        volume=bool(
            kinds & {FaultKind.VOLUME, FaultKind.THICKNESS} or (is_fitted and p.transmission.any())
        ),
        tangent_space=DefectKind.NO_TANGENT_SPACE in kinds,
        alpha_mode=next((d.alpha_mode for d in checked.defects if d.alpha_mode), None),
        double_sided=next(
            (d.double_sided for d in checked.defects if d.double_sided is not None), None
        ),
    )
    return _for_target(required, measured)


def _for_target(required: Requirements, measured: Sequence[Measured]) -> Requirements:
    """Adds what it takes for the engine to show the values that are written."""
    engine, worst = required.engine, max(measured, key=lambda part: part.loss)
    if not engine.loader or required.is_unlit:
        return required
    fold = folding(required.best(worst.sample, specified(worst.surface.material)), engine)
    fields = required.fields | with_dependants(fold.fields)
    if fold.fields and engine.uv_sets:
        fields = fields.union(*(part.surface.material.textures for part in measured))
    is_mapped = any(part.surface.material.textures.keys() & DIRECTIONS for part in measured)
    return replace(
        required,
        fields=fields,
        forced=required.forced | fold.fields,
        leaves_loss=required.leaves_loss or fold.loss > _HOPELESS,
        volume=required.volume and "thickness" not in fold.lost,
        tangents=engine.needs_tangents and is_mapped,
        fold=fold,
    )


def _field_of(defect: Defect) -> str:
    return {"": "base_color", "emissive_strength": "emissive_color"}.get(defect.field, defect.field)


def with_dependants(faulty: Collection[str]) -> frozenset[str]:
    """A layer that the file lacks hides the faults of its own inputs."""
    fields = {f for f, row in PROPERTIES.items() if f in faulty or row.gate in faulty}
    if fields & set(blame.REFLECTANCE):
        fields.update(blame.REFLECTANCE)
    if "normal" in fields:  # the stretch of highlights lies in the normal map's tangent space
        fields.add("anisotropy")
    if "anisotropy" in fields:  # and the two share one lobe's widths
        fields.add("roughness")
    return _SURFACE & {partner for name in fields for partner in pack_of(name)}
