"""The loss that a material will have in the repaired file, told without writing that."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ...brdf.parameters import Parameters
from ...probe.meaning.translate import plain_emission
from ..textures.packing import pack_of
from .maps import KeptMap, Map
from .needs import Need
from .parts import Part
from .reference import Reference
from .relief import SHARES, is_finer_than, roughened, smoothed

_PARTS_TESTED = 12
_BROAD_MISFIT = 0.04


def parts_to_test(parts: Collection[Part]) -> list[Part]:
    """The worst of them, and an even sample of the rest."""
    worst = sorted(parts, key=lambda part: -part.measured.loss)
    some, rest = worst[: _PARTS_TESTED // 2], worst[_PARTS_TESTED // 2 :]
    return some + rest[:: -(-len(rest) // (_PARTS_TESTED // 2)) or 1]


class Forecast:
    """Fields that are not asked about are taken to be right."""

    def __init__(self, need: Need, references: Mapping[Part, Reference]) -> None:
        self._references, plain = references, replace(need, relief=0.0)
        self.wanted = {part: plain.best(r.sample, part.stock) for part, r in references.items()}
        self._right = self._roughened(need.relief) if need.relief else self.wanted
        self.is_cutout = all(
            np.minimum(p.alpha, 1 - p.alpha).max() < 0.01 for p in self.wanted.values()
        )
        """Whether alpha is only ever 0 or 1."""
        self._read: dict[tuple[str, Part], tuple[Any, dict[str, np.ndarray]]] = {}

    def varies(self, field: str) -> bool:
        """These points include small things that a survey misses."""
        spreads = (np.ptp(getattr(p, field), axis=-1).max() for p in self.wanted.values())
        return bool(max(spreads) > 0.01)

    def is_on(self, field: str) -> bool:
        return any(getattr(p, field).any() for p in self.wanted.values())

    def loss(self, maps: Iterable[Map | KeptMap]) -> float:
        maps = list(maps)
        return self._worst(
            {
                part: {k: v for m in maps for k, v in self._values(m, part).items()}
                for part in self.wanted
            }
        )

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

    def relief(self, goal: float, texel: float) -> float:
        """What to add to α² in place of relief that is finer than a pixel, if that is needed.

        It must either pass, or be too fine for texels that are `texel` metres wide.
        """
        variances = [smoothed(self.wanted[p], r.footprints)[1] for p, r in self._references.items()]
        usual = float(np.median(np.concatenate(variances)))

        def loss(variance: float) -> float:
            return self._worst(
                {p: right.arrays() for p, right in self._roughened(variance).items()}
            )

        if usual < 1e-4 or loss(0.0) <= goal / 2:
            return 0.0
        least, variance = min((loss(share * usual), share * usual) for share in SHARES)
        is_lost = all(
            r.footprints.size > 1
            and is_finer_than(texel / p.measured.scale.detail, self.wanted[p], r.footprints)
            for p, r in self._references.items()
        )
        return variance if least <= goal or is_lost else 0.0

    def _roughened(self, variance: float) -> dict[Part, Parameters]:
        return {
            part: roughened(smoothed(self.wanted[part], reference.footprints)[0], variance)
            for part, reference in self._references.items()
        }

    def _worst(self, held: Mapping[Part, Mapping[str, Any]]) -> float:
        return max(
            self._references[part].loss_between(wanted, replace(self._right[part], **held[part]))
            for part, wanted in self.wanted.items()
        )

    def _values(self, some: Map | KeptMap, part: Part) -> dict[str, np.ndarray]:
        """One map changes at a time, so the last reading of each is kept."""
        key, state = (some.fields[0], part), (some, some.texture and some.texture.chosen)
        if key not in self._read or self._read[key][0] != state:
            fields = pack_of(some.fields[0]) if isinstance(some, Map) else some.fields
            values = _some(some.at(part, self._references[part].points), fields)
            if "alpha" in values and self.is_cutout and isinstance(some, Map):
                values["alpha"] = values["alpha"].round()
            self._read[key] = state, values
        return self._read[key][1]


def _some(p: Parameters, fields: Collection[str]) -> dict[str, np.ndarray]:
    return {field: getattr(p, field) for field in fields}
