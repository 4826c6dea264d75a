"""Blender's material and the file's as glTF parameters, written alike so that they compare."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from ...brdf.algebra import saturate
from ...brdf.parameters import Parameters
from ...gltf.materials import Material
from ...probe.material.closure import GLTF_PBR, PRINCIPLED, Closure, column
from ...probe.material.shader import ShaderGraph
from ...probe.meaning.fit import assemble, is_masked, nearest_parameters
from ...probe.meaning.translate import FOREIGN_INPUTS, parameters_of, reflectors, transparency
from ...probe.query import Sample
from . import blame
from .allowance import closest_reading
from .leeway import with_leeway


class Sides:
    """`wanted` is Blender's side and `held` the file's, at the points of a sample."""

    def __init__(self, sample: Sample, material: Material) -> None:
        self.sample, self.points, self.material = sample, sample.points, material
        self.closures = closures = sample.closures()
        self.main = main = main_closure(closures)
        if main:
            own = [(main.weight, parameters_of(main, sample.points))]
            wanted = assemble(own, closures, sample.points.normal)
        else:
            wanted = nearest_parameters(sample)
        self.is_exact = bool(main) or is_plain_mask(sample.shader, closures)
        """Whether `wanted` is all that glTF can say of it, so that the formulas can judge."""
        self.foreign = foreign_suspicions(main) if main else {}
        goal = nearest_parameters(sample) if self.foreign else wanted
        held = closest_reading(material, sample, goal)
        if not (main and main.kind == GLTF_PBR):
            wanted = replace(wanted, occlusion=held.occlusion)  # Cycles has its own
        if main and main.kind == PRINCIPLED:
            wanted = with_leeway(wanted, held, main)
        self.wanted: Parameters = wanted
        self.held: Parameters = blame.without_consequences(wanted, held)

    @cached_property
    def gaps(self) -> dict[str, np.ndarray]:
        return blame.gaps(self.wanted, self.held)

    @cached_property
    def unpriced(self) -> list[np.ndarray]:
        """How much there is at each point of each thing that the parameters do not show."""
        found = list(self.foreign.values())
        if not self.is_exact or self.held.unlit:
            found += [column(1), *(closure.weight for closure in self.closures)]
        return found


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
    return _fills(bodies, closures) and not any(map(foreign_suspicions, bodies))


def _fills(bodies: list[Closure], closures: list[Closure]) -> bool:
    """Whether these and the transparency add up to the whole surface, and no more."""
    covered = sum(body.weight * saturate(body.inputs["Alpha"]) for body in bodies)
    return bool(np.abs(covered + transparency(closures) - 1).max() < 1e-3)


def foreign_suspicions(main: Closure) -> dict[str, np.ndarray]:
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
