"""The export loss of one material on one surface, and its share from each input."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...brdf.algebra import Vector, saturate
from ...brdf.parameters import Parameters
from ...probe.closure import EMISSION, GLTF_PBR, PRINCIPLED, TRANSPARENT, Closure, Reflector, column
from ...probe.fit import assemble, nearest_parameters
from ...probe.query import Sample
from ...probe.translate import (
    FOREIGN_INPUTS,
    as_principled,
    least_specular,
    literal,
    reflectors,
    transparency,
    without_edge_tint,
)
from . import blame, lighting
from .allowance import Textured, closest_reading, distance
from .blame import SURFACE
from .metric import Losses, Shortlist, appearance, difference

VISIBLE = 1.0


@dataclass(frozen=True)
class Fault:
    input: str
    kind: str
    """The field of `Parameters` that differs, or "foreign", "shader", "emission", "transparency",
    "displacement", "subsurface" or "volume"."""
    leaf: int | None
    """The closure at fault, as an index into `ShaderGraph.leaves`."""
    losses: Losses
    wanted: np.ndarray | None = None
    held: np.ndarray | None = None
    """The field's values in Blender and in the file."""


@dataclass(frozen=True)
class Outcome:
    total: Losses
    faults: list[Fault]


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
    covered = main.weight * saturate(main.inputs["Alpha"]) + transparency(closures)
    return main if np.abs(covered - 1).max() < 1e-3 else None


def formula_losses(wanted: Parameters, held: Parameters) -> np.ndarray:
    """The loss at each point, by the formulas alone."""
    frame = lighting.Frame(wanted)
    looks = (appearance(lighting.by_formulas(frame.parameters(p))) for p in (wanted, held))
    return difference(*looks)


class Comparison:
    """Building one asks the stand-in for what it needs. `outcome` collects the answers."""

    def __init__(self, sample: Sample, material: Textured, stand_in: Reflector) -> None:
        self._sample, self._stand_in = sample, stand_in
        closures = sample.closures()
        main = main_closure(closures)
        if main:
            own = [(main.weight, literal(main, sample.points))]
            wanted = assemble(own, closures, sample.points.normal)
        else:
            wanted = nearest_parameters(sample)
        foreign = foreign_suspicions(main) if main else {}
        goal = nearest_parameters(sample) if foreign else wanted
        held = closest_reading(material, sample, goal)
        if not (main and main.kind == GLTF_PBR):
            wanted = replace(wanted, occlusion=held.occlusion)  # Cycles has its own
        if main and main.kind == PRINCIPLED and np.any(held.specular != wanted.specular):
            specular = np.maximum(held.specular, least_specular(main))
            color = wanted.specular_color / np.maximum(specular, 1e-3)
            wanted = replace(wanted, specular=specular, specular_color=color)
        held = blame.without_consequences(wanted, held)
        self.wanted, self.held = wanted, held

        suspicions = [*blame.gaps(wanted, held).values(), *foreign.values()]
        if not main or held.unlit:
            suspicions += [column(1), *(closure.weight for closure in closures)]
        self._shortlist = Shortlist.of(suspicions)
        chosen = self._shortlist.indices
        if not len(chosen):
            return

        wanted = wanted.take(chosen)
        frame = lighting.Frame(wanted)
        self._wanted, self._held = frame.parameters(wanted), frame.parameters(held.take(chosen))
        self._closures = [frame.closure(closure.take(chosen)) for closure in closures]
        self._main = next((c for c in self._closures if main and c.index == main.index), None)
        self._without = {name: self._ask(_without(self._main, name)) for name in foreign}
        if foreign or not main:
            body = reflectors(self._closures)
            like = max(body, key=lambda closure: closure.weight.mean(), default=None)
            self._original = self._ask(body)
            self._exported = self._ask([] if held.unlit else as_principled(self._held, like))

    def outcome(self) -> Outcome:
        if not len(self._shortlist.indices):
            return Outcome(Losses.at(self._shortlist, np.zeros(0)), [])
        if not self._main:
            total = self._total_by_cycles()
            return Outcome(total, [Fault(SURFACE, "shader", self._strongest_leaf(), total)])

        faults = [
            Fault(name, "foreign", self._main.index, self._against_original(answer()))
            for name, answer in self._without.items()
        ]
        if any(fault.losses.worst > VISIBLE / 2 for fault in faults):
            total = self._total_by_cycles()
        else:
            total = self._against_formulas(self._held)
        if self._held.unlit:
            return Outcome(total, [Fault(SURFACE, "shader", self._main.index, total)])
        return Outcome(total, [*faults, *self._input_faults(self._main)])

    def _ask(self, closures: list[Closure]) -> Callable[[], Vector]:
        return lighting.by_cycles(closures, len(self._shortlist.indices), self._stand_in)

    @cached_property
    def _formula_look(self) -> Vector:
        return appearance(lighting.by_formulas(self._wanted))

    def _against_formulas(self, other: Parameters) -> Losses:
        look = appearance(lighting.by_formulas(other))
        return Losses.at(self._shortlist, difference(self._formula_look, look))

    @cached_property
    def _unreflected(self) -> Vector:
        """What the original emits and lets through."""
        through = transparency(self._closures)[:, None] * lighting.BACKDROP
        return lighting.unlit_part(self._wanted) + through

    @cached_property
    def _cycles_look(self) -> Vector:
        return appearance(self._original() + self._unreflected)

    def _against_original(self, reflected: Vector) -> Losses:
        look = appearance(reflected + self._unreflected)
        return Losses.at(self._shortlist, difference(self._cycles_look, look))

    def _total_by_cycles(self) -> Losses:
        held = self._held
        radiance = (
            self._exported() + lighting.unlit_part(held) + lighting.BACKDROP * (1 - held.alpha)
        )
        return Losses.at(self._shortlist, difference(self._cycles_look, appearance(radiance)))

    def _strongest_leaf(self) -> int | None:
        closures = reflectors(self._closures) or self._closures
        strongest = max(closures, key=lambda closure: closure.weight.mean(), default=None)
        return strongest.index if strongest else None

    def _input_faults(self, main: Closure) -> Iterator[Fault]:
        wanted, held = self._wanted, self._held
        node = self._sample.shader.leaves[main.index].node
        assert node is not None

        def is_linked(name: str) -> bool:
            return node.input(name).source is not None

        for swap in blame.swaps(wanted, held, main, is_linked):
            losses = self._against_formulas(swap.parameters)
            if swap.field in blame.REFLECTANCE:
                together = replace(wanted, **{f: getattr(held, f) for f in blame.REFLECTANCE})
                losses = losses.capped(self._against_formulas(together))
            if outside := self._outside_cause(swap.field):
                yield Fault(SURFACE, *outside, losses)
                if outside[0] != "displacement" or not is_linked(swap.inputs[0]):
                    continue
            values = getattr(wanted, swap.field), getattr(held, swap.field)
            yield from (
                Fault(name, swap.field, main.index, losses, *values) for name in swap.inputs
            )

    def _outside_cause(self, field: str) -> tuple[str, int | None] | None:
        """The kind of fault, and the closure, if something beside the main node sets this field."""
        if field.endswith("normal") and self._sample.shader.displacement:
            return "displacement", None
        kind = {"alpha": TRANSPARENT, "emissive_color": EMISSION}.get(field)
        other = next((closure for closure in self._closures if closure.kind == kind), None)
        if other is None:
            return None
        return "transparency" if kind == TRANSPARENT else "emission", other.index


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
        if weight.any() and (gap := distance(inputs[name], column(value)) * weight).any():
            found[name] = gap
    return found


def _without(main: Closure | None, name: str) -> list[Closure]:
    assert main is not None
    if name in FOREIGN_INPUTS:
        return [main.with_inputs({name: FOREIGN_INPUTS[name]})]
    return without_edge_tint(main)
