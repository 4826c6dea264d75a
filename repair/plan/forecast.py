"""The loss that a material will have in the repaired file, told without writing that."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary, ref

import numpy as np

from ...brdf.parameters import Parameters
from ...probe.meaning.translate import plain_emission
from ...verify.compare.relief import Relief, is_mere_noise, lean_of
from ..textures.packing import pack_of
from .maps import KeptMap, Map
from .parts import Part
from .reference import Reference, Scorer
from .relief import fitted_by_formulas, is_finer_than, smoothed
from .requirements import Requirements

_PARTS_TESTED = 8
_FITTED = 32
"""The footprints to whose light relief is fitted."""
_BROAD_MISFIT = 0.04


def parts_to_test(parts: Collection[Part]) -> list[Part]:
    """The worst of them, and an even sample of the rest."""
    worst = sorted(parts, key=lambda part: -part.measured.loss)
    some, rest = worst[: _PARTS_TESTED // 2], worst[_PARTS_TESTED // 2 :]
    return some + rest[:: -(-len(rest) // (_PARTS_TESTED // 2)) or 1]


class Forecast:
    """Fields that are not asked about are taken to be right."""

    def __init__(self, required: Requirements, references: Mapping[Part, Reference]) -> None:
        self._references, plain = references, replace(required, relief=None)
        self.wanted = {part: plain.best(r.sample, part.stock) for part, r in references.items()}
        self._right = self._flattened(required.relief) if required.relief else self.wanted
        goal = self._right if required.relief and required.relief.lean else self.wanted
        self._scorers = {part: Scorer(r, goal[part]) for part, r in references.items()}
        self._from_close = {part: Scorer(r, self._right[part]) for part, r in references.items()}
        self.is_cutout = all(
            np.minimum(p.alpha, 1 - p.alpha).max() < 0.01 for p in self.wanted.values()
        )
        """Whether alpha is only ever 0 or 1."""
        self._read = WeakKeyDictionary[Map | KeptMap, dict[Part, dict[str, np.ndarray]]]()
        self._losses: dict[frozenset[ref[Map | KeptMap]], float] = {}

    def varies(self, field: str) -> bool:
        """These points include small things that a survey misses."""
        spreads = (np.ptp(getattr(p, field), axis=-1).max() for p in self.wanted.values())
        return bool(max(spreads) > 0.01)

    def is_on(self, field: str) -> bool:
        return any(getattr(p, field).any() for p in self.wanted.values())

    def loss(self, maps: Sequence[Map | KeptMap]) -> float:
        if (key := frozenset(map(ref, maps))) not in self._losses:
            self._losses[key] = self._worst({part: self._held(maps, part) for part in self.wanted})
        return self._losses[key]

    def close_loss(self, maps: Sequence[Map | KeptMap]) -> float:
        """The mean over the surfaces, seen so closely that no texels share a pixel."""
        return self._close({part: self._held(maps, part) for part in self.wanted})

    def beats_no_normals(self, normal_map: Map) -> bool:
        flat = {part: {"normal": r.points.normal} for part, r in self._references.items()}
        return self.close_loss([normal_map]) < 0.9 * self._close(flat)

    def loss_as_exported(self, fields: Collection[str]) -> float:
        held = {}
        for part, reference in self._references.items():
            p = plain_emission(part.measured.surface.material.at(reference.points))
            held[part] = _some(p, fields)
        return self._worst(held)

    def loss_as_constant(self, field: str) -> float:
        means = {
            part: getattr(p, field).mean(axis=-1, keepdims=True) for part, p in self.wanted.items()
        }
        return self._worst({part: {field: mean} for part, mean in means.items()})

    def loss_without(self, normal: str) -> float:
        return self._worst(
            {part: {normal: r.points.normal} for part, r in self._references.items()}
        )

    def lacks_only_broad_color(self, some: Map) -> bool:
        """Whether within each footprint the base colour is the map's times some constant."""
        for part, reference in self._references.items():
            footprints, wanted = reference.footprints, self.wanted[part].base_color
            held = np.broadcast_to(
                self._values(some, part)["base_color"], (3, len(reference.points))
            )
            gain = footprints.mean(wanted) / footprints.mean(held).clip(1e-6)
            misfit = np.sqrt(held * gain.repeat(footprints.size, axis=1)) - np.sqrt(wanted)
            if footprints.mean(np.abs(misfit)).max() > _BROAD_MISFIT:
                return False
        return True

    def loss_with(self, relief: Relief) -> float:
        return self._worst({p: right.arrays() for p, right in self._flattened(relief).items()})

    def relief(self, goal: float, texel: float, fixed: Collection[str]) -> Relief | None:
        """What is to stand in for relief that is finer than a pixel, if anything must.

        It must either pass, or be too fine for texels that are `texel` metres wide.
        """

        part, reference = next(iter(self._references.items()))
        footprints, points = reference.footprints.take(np.flatnonzero(reference.is_even)[:_FITTED])
        rough = self.wanted[part].take(points)
        if (
            np.median(smoothed(rough, footprints)[1]) < 1e-4
            or self.loss_with(Relief(0.0)) <= goal / 2
        ):
            return None
        is_flat = is_mere_noise(
            lean_of(rough.normal, reference.points.normal[:, points]), footprints
        )
        smooth = self._flattened(Relief(0.0, is_flat=is_flat))[part].take(points)
        relief = replace(fitted_by_formulas(rough, smooth, fixed), is_flat=is_flat)
        if self.loss_with(flat := replace(relief, is_flat=True)) <= goal:
            return flat
        is_lost = all(
            is_finer_than(texel / p.measured.scale.detail, self.wanted[p], r.footprints)
            for p, r in self._references.items()
        )
        return relief if is_lost or self.loss_with(relief) <= goal else None

    def _flattened(self, relief: Relief) -> dict[Part, Parameters]:
        def smooth(p: Parameters, reference: Reference) -> Parameters:
            if relief.is_flat:
                return replace(p, normal=reference.points.normal)
            return smoothed(p, reference.footprints)[0]

        return {part: relief(smooth(self.wanted[part], r)) for part, r in self._references.items()}

    def _close(self, held: Mapping[Part, Mapping[str, Any]]) -> float:
        losses = [
            self._from_close[part].close_loss(replace(right, **held[part]))
            for part, right in self._right.items()
        ]
        return float(np.average(losses, weights=[part.instance.area for part in self._right]))

    def _worst(self, held: Mapping[Part, Mapping[str, Any]]) -> float:
        return max(
            scorer.loss(replace(self._right[part], **held[part]))
            for part, scorer in self._scorers.items()
        )

    def _held(self, maps: Sequence[Map | KeptMap], part: Part) -> dict[str, Any]:
        return {field: value for some in maps for field, value in self._values(some, part).items()}

    def _values(self, some: Map | KeptMap, part: Part) -> dict[str, np.ndarray]:
        known = self._read.setdefault(some, {})
        if part not in known:
            fields = pack_of(some.fields[0]) if isinstance(some, Map) else some.fields
            known[part] = values = _some(some.at(part, self._references[part].points), fields)
            if "alpha" in values and self.is_cutout and isinstance(some, Map):
                values["alpha"] = values["alpha"].round()
        return known[part]


def _some(p: Parameters, fields: Collection[str]) -> dict[str, np.ndarray]:
    return {field: getattr(p, field) for field in fields}
