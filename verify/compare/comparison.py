"""The export loss of one material on one surface, and its share from each input."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...brdf.algebra import Vector
from ...brdf.parameters import Parameters
from ...probe.closure import EMISSION, TRANSPARENT, Closure, Reflector
from ...probe.translate import (
    FOREIGN_INPUTS,
    as_principled,
    reflectors,
    transparency,
    without_edge_tint,
)
from . import blame, lighting
from .faults import SURFACE, Fault, FaultKind
from .metric import Losses, Shortlist, appearance, difference
from .sides import Sides

VISIBLE = 1.0


@dataclass(frozen=True)
class Outcome:
    total: Losses
    faults: list[Fault]


def formula_losses(wanted: Parameters, held: Parameters) -> np.ndarray:
    """The loss at each point, by the formulas alone."""
    frame = lighting.Frame(wanted)
    looks = (appearance(lighting.by_formulas(frame.parameters(p))) for p in (wanted, held))
    return difference(*looks)


class Comparison:
    """Building one asks the stand-in for what it needs. `outcome` collects the answers."""

    def __init__(self, sides: Sides, stand_in: Reflector) -> None:
        self._sample, self._stand_in = sides.sample, stand_in
        wanted, held, closures = sides.wanted, sides.held, sides.closures
        main, foreign = sides.main, sides.foreign
        self._shortlist = Shortlist.of([*sides.gaps.values(), *sides.unpriced])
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
            return Outcome(total, [Fault(FaultKind.SHADER, SURFACE, self._strongest_leaf(), total)])

        faults = [
            Fault(FaultKind.FOREIGN, name, self._main.index, self._against_original(answer()))
            for name, answer in self._without.items()
        ]
        if any(fault.losses.worst > VISIBLE / 2 for fault in faults):
            total = self._total_by_cycles()
        else:
            total = self._against_formulas(self._held)
        if self._held.unlit:
            return Outcome(total, [Fault(FaultKind.SHADER, SURFACE, self._main.index, total)])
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
                kind, leaf = outside
                yield Fault(kind, SURFACE, leaf, losses)
                if kind != FaultKind.DISPLACEMENT or not is_linked(swap.inputs[0]):
                    continue
            values = getattr(wanted, swap.field), getattr(held, swap.field)
            for name in swap.inputs:
                yield Fault(FaultKind.VALUE, name, main.index, losses, swap.field, *values)

    def _outside_cause(self, field: str) -> tuple[FaultKind, int | None] | None:
        """The kind of fault, and the closure, if something beside the main node sets this field."""
        if field.endswith("normal") and self._sample.shader.displacement:
            return FaultKind.DISPLACEMENT, None
        kind = {"alpha": TRANSPARENT, "emissive_color": EMISSION}.get(field)
        other = next((closure for closure in self._closures if closure.kind == kind), None)
        if other is None:
            return None
        return FaultKind.TRANSPARENCY if kind == TRANSPARENT else FaultKind.EMISSION, other.index


def _without(main: Closure | None, name: str) -> list[Closure]:
    assert main is not None
    if name in FOREIGN_INPUTS:
        return [main.with_inputs({name: FOREIGN_INPUTS[name]})]
    return without_edge_tint(main)
