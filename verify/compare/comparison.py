"""The loss in some footprints of one material, and its share from each input."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ...brdf.algebra import Vector
from ...brdf.parameters import Parameters
from ...gltf.properties import PROPERTIES
from ...probe.material.closure import EMISSION, TRANSPARENT, Closure, Reflector
from ...probe.material.shader import ShaderGraph
from ...probe.meaning.fit import lobe_of_closure
from ...probe.meaning.translate import (
    FOREIGN_INPUTS,
    as_principled,
    edge_tint_of,
    reflectors,
    transparency,
    without_edge_tint,
)
from . import blame
from .faults import SURFACE, Fault, FaultKind
from .footprint import Footprints
from .lighting import Lighting, joined
from .paired import PairedSamples, foreign_inputs, main_closure
from .pixels import STANDARD_ERRORS, Pixels

Statistic = Callable[[np.ndarray], float]
"""Makes one loss of those in the footprints."""


class Comparison:
    """Building one asks the stand-in for what it needs. `losses` and `faults` collect that.

    Where glTF's values cannot say all of the original, Cycles shades both sides under the lamp.
    """

    def __init__(
        self,
        paired: PairedSamples,
        footprints: Footprints,
        lighting: Lighting,
        stand_in: Reflector | None,
        standard_errors: float = STANDARD_ERRORS,
    ) -> None:
        self._paired, self._lighting, self._stand_in = paired, lighting, stand_in
        self._pixels = pixels = Pixels(
            footprints, paired.wanted, lighting, paired.points.normal, standard_errors
        )
        self._wanted, self._held = pixels.wanted, pixels.beside(paired.held)
        if not paired.is_exact:
            bodies, held = reflectors(self._closures), self._held
            like = max(bodies, key=lambda closure: closure.weight.mean(), default=None)
            self._original = self._ask(bodies)
            self._exported = self._ask([] if held.unlit else as_principled(held, like))

    @cached_property
    def losses(self) -> np.ndarray:
        """Of each footprint."""
        if self._paired.is_exact:
            return self._pixels.loss_of(self._held)
        held, lighting = self._held, self._lighting
        sky = lighting.under_sky(self._pixels.as_lit(held))
        exported = joined(sky, self._exported()) + lighting.unreflected(held, 1 - held.alpha[None])
        return self._pixels.losses(self._original_radiance, exported)

    def faults(self, statistic: Statistic) -> Callable[[], list[Fault]]:
        """Asks the stand-in too. Call the result for the faults."""
        sample, main = self._paired.sample, main_closure(self._closures)
        if self._wanted.unlit != self._held.unlit or (sample and not main):
            return lambda: [
                Fault(FaultKind.SHADER, SURFACE, self._strongest_leaf(), statistic(self.losses))
            ]
        if not (sample and main):
            return lambda: list(self._field_faults(statistic))
        foreign = {name: self._without(main, name) for name in foreign_inputs(main)}
        return lambda: [
            *(
                Fault(FaultKind.FOREIGN, name, main.index, statistic(losses()))
                for name, losses in foreign.items()
            ),
            *self._input_faults(main, sample.shader, statistic),
        ]

    @cached_property
    def _closures(self) -> list[Closure]:
        return [self._pixels.frame.closure(closure) for closure in self._paired.closures]

    def _ask(self, closures: Sequence[Closure]) -> Callable[[], Vector]:
        assert self._stand_in
        blurred = self._pixels.blur.soften_closures(closures)
        return self._lighting.under_lamp_by_cycles(
            blurred, len(self._paired.points), self._stand_in
        )

    def _radiance(self, closures: Sequence[Closure], under_lamp: Vector) -> Vector:
        """Of the original, if these were its closures. Under the sky each is shaded by itself."""
        lighting, sky = self._lighting, self._lighting.under_sky(replace(self._held, unlit=True))
        for closure in reflectors(closures):
            p = self._pixels.blur.soften(lobe_of_closure(closure, self._paired.points))
            sky = sky + closure.weight * lighting.under_sky(p, edge_tint=edge_tint_of(closure))
        rest = lighting.unreflected(self._wanted, transparency(self._closures))
        return joined(sky, under_lamp) + rest

    @cached_property
    def _original_radiance(self) -> Vector:
        return self._radiance(self._closures, self._original())

    def _without(self, main: Closure, name: str) -> Callable[[], np.ndarray]:
        """Asks for the losses from dropping an input that glTF has no place for."""
        if name in FOREIGN_INPUTS:
            plain = [main.with_inputs({name: FOREIGN_INPUTS[name]})]
        else:
            plain = without_edge_tint(main)
        answer = self._ask(plain)
        return lambda: self._pixels.losses(self._original_radiance, self._radiance(plain, answer()))

    def _strongest_leaf(self) -> int | None:
        closures = reflectors(self._closures) or self._closures
        strongest = max(closures, key=lambda closure: closure.weight.mean(), default=None)
        return strongest.index if strongest else None

    def _swapped(self, *fields: str) -> Parameters:
        """The original, if only these fields were as the file holds them."""
        values: dict[str, Any] = {field: getattr(self._held, field) for field in fields}
        return replace(self._wanted, **values)

    @cached_property
    def _reflectance_losses(self) -> np.ndarray:
        return self._pixels.loss_of(self._swapped(*blame.REFLECTANCE))

    def _field_faults(self, statistic: Statistic) -> Iterator[Fault]:
        """Between two files, whose inputs go by glTF's names."""
        fields = blame.gaps(self._wanted, self._held)
        each = self._pixels.losses_of([*map(self._swapped, fields)])
        for field, losses in zip(fields, each, strict=True):
            loss, name = statistic(losses), PROPERTIES[field].label
            values = getattr(self._wanted, field), getattr(self._held, field)
            yield Fault(FaultKind.VALUE, name, None, loss, field, *values)

    def _input_faults(
        self, main: Closure, shader: ShaderGraph, statistic: Statistic
    ) -> Iterator[Fault]:
        wanted, held, node = self._wanted, self._held, shader.leaves[main.index].node
        assert node is not None

        def is_linked(name: str) -> bool:
            return node.input(name).source is not None

        swaps = list(blame.swaps(wanted, held, main, is_linked))
        each = self._pixels.losses_of([swap.parameters for swap in swaps])
        for swap, losses in zip(swaps, each, strict=True):
            if swap.field in blame.REFLECTANCE:
                losses = np.minimum(losses, self._reflectance_losses)
            loss = statistic(losses)
            if outside := self._outside_cause(swap.field, shader):
                kind, leaf = outside
                yield Fault(kind, SURFACE, leaf, loss)
                if kind != FaultKind.DISPLACEMENT or not is_linked(swap.inputs[0]):
                    continue
            values = getattr(wanted, swap.field), getattr(held, swap.field)
            for name in swap.inputs:
                yield Fault(FaultKind.VALUE, name, main.index, loss, swap.field, *values)

    def _outside_cause(
        self, field: str, shader: ShaderGraph
    ) -> tuple[FaultKind, int | None] | None:
        """The kind of fault, and the closure, if something beside the main node sets this field."""
        if field.endswith("normal") and shader.displacement:
            return FaultKind.DISPLACEMENT, None
        kind = {"alpha": TRANSPARENT, "emissive_color": EMISSION}.get(field)
        other = next((closure for closure in self._closures if closure.kind == kind), None)
        if other is None:
            return None
        return FaultKind.TRANSPARENCY if kind == TRANSPARENT else FaultKind.EMISSION, other.index
