"""The export loss of one material on one surface, and its share from each input."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...brdf.algebra import Vector
from ...brdf.parameters import Parameters
from ...gltf.surface import Points
from ...probe.material.closure import EMISSION, TRANSPARENT, Closure, Reflector
from ...probe.meaning.translate import (
    FOREIGN_INPUTS,
    as_principled,
    reflectors,
    transparency,
    without_edge_tint,
)
from . import blame, lighting
from .faults import SURFACE, Fault, FaultKind
from .footprint import Footprints
from .metric import VISIBLE, Losses, Shortlist, appearance, difference
from .pixels import Pixels
from .sides import Sides

_SUSPECT_POINTS, _OTHER_POINTS = 6, 32
_SUSPECT_FOOTPRINTS, _OTHER_FOOTPRINTS = 5, 8


@dataclass(frozen=True)
class Outcome:
    total: Losses
    faults: list[Fault]
    places: Points | None = None
    """Where the losses of a comparison's `total` lie."""

    def with_fault(self, fault: Fault) -> "Outcome":
        total = max(self.total, fault.losses, key=lambda losses: losses.worst)
        return Outcome(total, [*self.faults, fault])


def formula_losses(wanted: Parameters, held: Parameters) -> np.ndarray:
    """The loss at each point on its own, by glTF's formulas."""
    frame = lighting.Frame(wanted)
    looks = (appearance(lighting.by_formulas(frame.parameters(p))) for p in (wanted, held))
    return difference(*looks)


def suspect_footprints(
    footprints: Footprints,
    shares: np.ndarray,
    wanted: Parameters,
    held: Parameters,
    unpriced: Sequence[np.ndarray] = (),
) -> Shortlist:
    """Those whose means differ most, and those whose points do."""
    of_means = blame.gaps(wanted.map(footprints.mean), held.map(footprints.mean)).values()
    at_points = [*blame.gaps(wanted, held).values(), *unpriced]
    suspicions = [*of_means, *map(footprints.mean, at_points)]
    return Shortlist.of(suspicions, _SUSPECT_FOOTPRINTS, _OTHER_FOOTPRINTS, shares)


class Comparison:
    """Building one asks the stand-in for what it needs. `total` and `outcome` collect the answers.

    Without `footprints` and their `shares` of the surface, it compares evenly spread points.
    """

    def __init__(
        self,
        sides: Sides,
        stand_in: Reflector,
        footprints: Footprints | None = None,
        shares: np.ndarray | None = None,
    ) -> None:
        self._sample, self._stand_in = sides.sample, stand_in
        wanted, held, closures = sides.wanted, sides.held, sides.closures
        main, foreign = sides.main, sides.foreign
        if footprints is None or shares is None:
            suspicions = [*sides.gaps.values(), *sides.unpriced]
            shortlist = Shortlist.of(suspicions, _SUSPECT_POINTS, _OTHER_POINTS)
            footprints = Footprints.whole(len(sides.sample.points), points=1)
        else:
            shortlist = suspect_footprints(footprints, shares, wanted, held, sides.unpriced)
        self._shares = shortlist.shares
        footprints, chosen = footprints.take(shortlist.indices)
        self._chosen, self._middles = chosen, chosen[:: footprints.size]
        if not len(chosen):
            return

        self._pixels = pixels = Pixels(footprints, wanted.take(chosen))
        self._wanted, self._held = pixels.wanted, pixels.beside(held.take(chosen))
        self._closures = [pixels.frame.closure(closure.take(chosen)) for closure in closures]
        self._main = next((c for c in self._closures if main and c.index == main.index), None)
        self._without = {name: self._ask(_without(self._main, name)) for name in foreign}
        self._is_exact = sides.is_exact and not foreign
        if not self._is_exact:
            body = reflectors(self._closures)
            like = max(body, key=lambda closure: closure.weight.mean(), default=None)
            self._original = self._ask(body)
            self._exported = self._ask([] if held.unlit else as_principled(self._held, like))

    @cached_property
    def total(self) -> Losses:
        if not len(self._chosen):
            return Losses(np.zeros(0), self._shares)
        is_faint = all(fault.losses.worst <= VISIBLE / 2 for fault in self._foreign_faults)
        if self._is_exact or (self._main and is_faint):
            return self._against_formulas([self._held])[0]
        held = self._held
        through = lighting.BACKDROP * (1 - held.alpha)
        return self._losses(self._by_cycles, self._exported() + lighting.unlit_part(held) + through)

    def outcome(self) -> Outcome:
        total = self.total
        if not len(self._chosen):
            return Outcome(total, [])
        if self._main and not self._held.unlit:
            faults = [*self._foreign_faults, *self._input_faults(self._main)]
        else:
            faults = [Fault(FaultKind.SHADER, SURFACE, self._strongest_leaf(), total)]
        return Outcome(total, faults, self._sample.points.take(self._middles))

    def _ask(self, closures: list[Closure]) -> Callable[[], Vector]:
        return lighting.by_cycles(closures, len(self._chosen), self._stand_in, self._pixels.lamp)

    def _losses(self, wanted: Vector, held: Vector) -> Losses:
        return Losses(self._pixels.losses(wanted, held), self._shares)

    def _against_formulas(self, others: Sequence[Parameters]) -> list[Losses]:
        return [Losses(values, self._shares) for values in self._pixels.formula_losses(others)]

    @cached_property
    def _unreflected(self) -> Vector:
        """What the original emits and lets through."""
        through = transparency(self._closures)[:, None] * lighting.BACKDROP
        return lighting.unlit_part(self._wanted) + through

    @cached_property
    def _by_cycles(self) -> Vector:
        return self._original() + self._unreflected

    @cached_property
    def _foreign_faults(self) -> list[Fault]:
        return [
            Fault(
                FaultKind.FOREIGN,
                name,
                self._strongest_leaf(),
                self._losses(self._by_cycles, answer() + self._unreflected),
            )
            for name, answer in self._without.items()
        ]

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

        swaps = list(blame.swaps(wanted, held, main, is_linked))
        prices = self._against_formulas([swap.parameters for swap in swaps])
        for swap, losses in zip(swaps, prices, strict=True):
            if swap.field in blame.REFLECTANCE:
                together = replace(wanted, **{f: getattr(held, f) for f in blame.REFLECTANCE})
                losses = losses.capped(*self._against_formulas([together]))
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
