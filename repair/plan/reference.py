"""What Blender shows on a surface, probed once, against which any number of candidates are priced.

The places are chosen from Blender's side alone, so a price needs no render. It is only a forecast:
the repaired file is then measured as any other.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ...brdf.parameters import Parameters
from ...gltf.properties import PROPERTIES
from ...gltf.surface import Points, scatter
from ...probe.meaning.fit import nearest_parameters
from ...probe.query import Sample
from ...verify.compare import blame, footprint
from ...verify.compare.allowance import forgiven
from ...verify.compare.footprint import Footprints
from ...verify.compare.lighting import COARSE
from ...verify.compare.metric import largest, small_loss
from ...verify.compare.pixels import formula_losses
from ...verify.measure.lattice import lattice
from ...verify.measure.rounds import Steps, run_together, sample_at
from ...verify.measure.scene import Measured
from ...verify.measure.survey import NEIGHBOURS

if TYPE_CHECKING:
    from ...probe.prober import Prober

_EVEN_PLACES, _POINTS = 128, 48
_ROUGH_POINTS, _FINALISTS = 6, 4
_LEVELS, _RARE = 5, 0.02  # a value is rare if so few points share its level in every channel
_STRIKING = 4
_SEED = 1
"""A check uses seed 0, so this leaves its points unseen."""


@dataclass(frozen=True)
class Reference:
    sample: Sample
    """At the points of each footprint in turn."""
    footprints: Footprints
    is_even: np.ndarray
    """Of each footprint: it is one of those that are spread evenly, and not on a small thing."""

    @property
    def points(self) -> Points:
        return self.sample.points

    def loss_between(self, wanted: Parameters, held: Parameters) -> float:
        """As a check would find it by glTF's formulas. Both sides are given at `points`."""
        held = blame.without_consequences(wanted, forgiven(held, wanted, self.points))
        if not blame.gaps(wanted, held):
            return 0.0
        count, size = self.footprints.weights.shape
        some = np.arange(0, count * size, size // _ROUGH_POINTS)
        rough = Footprints.whole(count, _ROUGH_POINTS)
        ranks = formula_losses(wanted.take(some), held.take(some), rough, COARSE)
        even, small = (largest(ranks * kind, _FINALISTS) for kind in (self.is_even, ~self.is_even))
        chosen = np.union1d(even, small[: _FINALISTS * (not self.is_even.all())])
        footprints, points = self.footprints.take(chosen)
        losses = formula_losses(wanted.take(points), held.take(points), footprints)
        return max(float(losses[self.is_even[chosen]].max(initial=0)), small_loss(losses))


def references(parts: Sequence[Measured], prober: "Prober") -> list[Reference]:
    """One for each part."""
    return run_together([_probe(part) for part in parts], prober)


def _probe(part: Measured) -> Steps[Reference]:
    scale, instance = part.scale, part.query.points.instance
    like = part.query, part.pose, part.sample.shader
    centres = scatter(instance, _EVEN_PLACES, _SEED)
    points = lattice(instance, scale.smallest, _SEED)
    if part.sample.shader.taps and (close := (yield from sample_at(points, *like))):
        striking = np.unique([*_striking(nearest_parameters(close), close.points)]).astype(np.intp)
        spots = points.take(close.indices[striking])  # which may lie on the very edge of a thing
        centres = centres.joined(footprint.spread(spots, scale.smallest, NEIGHBOURS))
    del points
    spread = footprint.spread(centres, scale.detail, _POINTS)
    if sample := (yield from sample_at(spread, *like, _POINTS)):
        footprints, kept, found = Footprints.found(len(centres), _POINTS, sample.indices)
        if len(kept):
            return Reference(sample.take(found), footprints, kept < _EVEN_PLACES)
    # Faces that are narrower than a pixel have no footprints, and so each point stands for one.
    each = np.arange(min(len(part.sample.points), _EVEN_PLACES)).repeat(_POINTS)
    footprints = Footprints.whole(len(each) // _POINTS, _POINTS)
    return Reference(part.sample.take(each), footprints, np.ones(len(footprints), bool))


def _striking(p: Parameters, points: Points) -> Iterator[int]:
    """Of closely spaced points, those with rare values and those at the strongest edges."""
    for field in blame.COMPARED:
        value = np.atleast_2d(blame.perceived(field, getattr(p, field)))
        if PROPERTIES[field].is_normal:  # the relief, without the shape that it lies on
            value = blame.distance(value, points.normal)[None]
        above = value - value.min(axis=1, keepdims=True)
        if field == "anisotropy_direction" or above.max() < 1e-3:
            continue
        levels = (above * ((_LEVELS - 0.5) / above.max())).astype(np.intp)
        cells = _LEVELS ** np.arange(len(value)) @ levels
        counts = np.bincount(cells)
        rare = np.flatnonzero((counts > 0) & (counts < _RARE * len(points)))
        # Far from the mean lie the things themselves, and not the blends along their edges.
        oddness = blame.distance(value, value.mean(axis=1, keepdims=True))
        examples = np.array([(oddness * (cells == cell)).argmax() for cell in rare], np.intp)
        yield from examples[largest(oddness[examples], _STRIKING)]
        yield from largest(blame.distance(value[:, 1:], value[:, :-1]), _STRIKING)
