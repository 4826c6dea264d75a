"""Blender's material and the file's as glTF parameters, written alike so that they compare."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...brdf.algebra import saturate
from ...brdf.parameters import Parameters
from ...gltf.materials import Material
from ...gltf.surface import Points
from ...probe.material.closure import GLTF_PBR, PRINCIPLED, Closure, column
from ...probe.material.shader import ShaderGraph
from ...probe.meaning.fit import assemble, is_masked, nearest_parameters
from ...probe.meaning.translate import FOREIGN_INPUTS, parameters_of, reflectors, transparency
from ...probe.query import Sample
from . import blame
from .allowance import closest_reading
from .leeway import with_leeway
from .relief import Relief


@dataclass(frozen=True)
class PairedSamples:
    """`wanted` is the original and `held` the file's material, at the same points."""

    points: Points
    material: Material
    wanted: Parameters
    held: Parameters
    indices: np.ndarray
    """Which these are, of the points that were asked for. The original is not at the others."""
    sample: Sample | None = None
    """What Cycles found, if the original is Blender's."""
    is_exact: bool = True
    """`wanted` is all that there is to say of the original, so the formulas alone can judge."""

    @classmethod
    def of(
        cls, sample: Sample, material: Material, relief: Relief | None = None
    ) -> "PairedSamples":
        """With `relief`, that stands in for the original's own."""
        closures = sample.closures()
        if main := main_closure(closures):
            own = [(main.weight, parameters_of(main, sample.points))]
            wanted = assemble(own, closures, sample.points.normal)
            is_exact = not foreign_inputs(main)
        else:
            wanted, is_exact = nearest_parameters(sample), is_plain_mask(sample.shader, closures)
        if relief:
            wanted = relief.in_place_of(wanted, sample.points.normal)
        goal = nearest_parameters(sample) if main and not is_exact else wanted
        held = closest_reading(material, sample, goal)
        if not (main and main.kind == GLTF_PBR):  # Cycles has its own: see occlusion.py
            wanted, held = (replace(p, occlusion=column(1)) for p in (wanted, held))
        if main and main.kind == PRINCIPLED and not relief:
            wanted = with_leeway(wanted, held, main)
        held = blame.without_consequences(wanted, held)
        return cls(sample.points, material, wanted, held, sample.indices, sample, is_exact)

    def take(self, chosen: np.ndarray) -> "PairedSamples":
        sample = self.sample and self.sample.take(chosen)
        return replace(
            self,
            points=sample.points if sample else self.points.take(chosen),
            wanted=self.wanted.take(chosen),
            held=self.held.take(chosen),
            indices=self.indices[chosen],
            sample=sample,
        )

    @cached_property
    def closures(self) -> list[Closure]:
        return self.sample.closures() if self.sample else []

    @cached_property
    def gaps(self) -> dict[str, np.ndarray]:
        return blame.gaps(self.wanted, self.held)

    @property
    def may_differ(self) -> np.ndarray:
        """False at the points where both send the very same light."""
        is_other_model = not self.is_exact or self.wanted.unlit != self.held.unlit
        return sum(self.gaps.values(), np.full(len(self.points), float(is_other_model))) != 0


def main_closure(closures: list[Closure]) -> Closure | None:
    """The one Principled BSDF or glTF PBR group, if all else is emission and alpha.

    Those two are exact in glTF's formulas, so such a material needs no other shading model.
    """
    bodies = reflectors(closures)
    if len(bodies) != 1 or bodies[0].kind not in (PRINCIPLED, GLTF_PBR):
        return None
    (main,) = bodies
    if len(closures) == 1 and np.all(main.weight == 1):
        return main
    return main if _fills(bodies, closures) else None


def is_plain_mask(shader: ShaderGraph, closures: list[Closure]) -> bool:
    """Whether a mask chooses among materials that glTF can each hold exactly.

    Where two of them meet, what one glTF material cannot show of both is model gap.
    """
    bodies = reflectors(closures)
    if not is_masked(shader) or any(body.kind not in (PRINCIPLED, GLTF_PBR) for body in bodies):
        return False
    return _fills(bodies, closures) and not any(map(foreign_inputs, bodies))


def _fills(bodies: list[Closure], closures: list[Closure]) -> bool:
    """Whether these and the transparency add up to the whole surface, and no more."""
    covered = sum(body.weight * saturate(body.inputs["Alpha"]) for body in bodies)
    return bool(np.abs(covered + transparency(closures) - 1).max() < 1e-3)


def foreign_inputs(main: Closure) -> dict[str, np.ndarray]:
    """How far each input that glTF lacks is from doing nothing, for those that do something."""
    if main.kind != PRINCIPLED:
        return {}
    inputs = main.inputs
    metallic = saturate(inputs["Metallic"])
    neutral = {**FOREIGN_INPUTS, "Specular Tint": (1, 1, 1)}
    weights = {"Diffuse Roughness": 1 - metallic, "Specular Tint": metallic}
    found = {}
    for name, value in neutral.items():
        weight = weights.get(name, saturate(inputs["Coat Weight"]))
        if weight.any() and (gap := blame.distance(inputs[name], column(value)) * weight).any():
            found[name] = gap
    return found
