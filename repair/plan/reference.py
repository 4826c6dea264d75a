"""What Blender shows on a surface, probed once, against which any number of candidates are priced.

The places are chosen from Blender's side alone, so a price needs no render. It is only a forecast:
the repaired file is then measured as any other.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...brdf.parameters import Parameters
from ...gltf.properties import PROPERTIES
from ...gltf.surface import Points, scatter
from ...probe.meaning.fit import nearest_parameters
from ...probe.meaning.translate import plain_emission
from ...probe.query import Sample
from ...verify.compare import blame, footprint
from ...verify.compare.allowance import forgiven
from ...verify.compare.footprint import Footprints
from ...verify.compare.lighting import COARSE
from ...verify.compare.metric import WORST_SHARE, broad_loss, largest, small_loss
from ...verify.compare.pixels import Pixels, formula_losses
from ...verify.measure.lattice import lattice
from ...verify.measure.rounds import Steps, sample_at
from ...verify.measure.scene import Measured
from ...verify.measure.survey import NEIGHBOURS

_POINTS, _ROUGH_POINTS = 48, 6
_FINALISTS = 2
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


class Scorer:
    """Measures candidates against one material, whose own light is worked out once."""

    def __init__(self, reference: Reference, wanted: Parameters) -> None:
        """`wanted`, like every candidate, is given at the reference's points."""
        self._reference, self._wanted = reference, wanted
        self._some = np.arange(0, len(reference.points), _POINTS // _ROUGH_POINTS)
        self._even = self._some[reference.is_even.repeat(_ROUGH_POINTS)]

    def loss(self, held: Parameters) -> float:
        """As a check would find it by glTF's formulas."""
        reference, wanted, is_even = self._reference, self._wanted, self._reference.is_even
        held = blame.without_consequences(wanted, forgiven(held, wanted, reference.points))
        if not blame.gaps(wanted, held):
            return 0.0
        ranks, places = (
            self._rough.loss_of(self._rough.beside(held.take(self._some))),
            is_even.sum(),
        )
        even = largest(ranks * is_even, max(round(WORST_SHARE * places), _FINALISTS))
        chosen = even if is_even.all() else np.union1d(even, largest(ranks * ~is_even, _FINALISTS))
        footprints, points = reference.footprints.take(chosen)
        normals = reference.points.normal[:, points]
        losses = formula_losses(wanted.take(points), held.take(points), footprints, surface=normals)
        return max(broad_loss(losses * is_even[chosen], places), small_loss(losses))

    def close_loss(self, held: Parameters) -> float:
        """The mean loss for someone who comes so close that each point fills a pixel."""
        held = plain_emission(blame.without_consequences(self._wanted, held).take(self._even))
        return float(self._close.loss_of(self._close.beside(held)).mean())

    @cached_property
    def _rough(self) -> Pixels:
        footprints = Footprints.whole(len(self._reference.footprints), _ROUGH_POINTS)
        normals = self._reference.points.normal[:, self._some]
        return Pixels(footprints, self._wanted.take(self._some), COARSE, normals)

    @cached_property
    def _close(self) -> Pixels:
        return Pixels(Footprints.whole(len(self._even), 1), self._wanted.take(self._even), COARSE)


def probe_reference(part: Measured, places: int, with_small_things: bool) -> Steps[Reference]:
    scale, instance = part.scale, part.query.points.instance
    like = part.query, part.pose, part.sample.shader
    centres = scatter(instance, places, _SEED)
    points = footprint.spread(centres, scale.detail, _POINTS)
    if with_small_things and part.sample.shader.taps:
        close = lattice(instance, scale.smallest, _SEED)
        if sample := (yield from sample_at(close, *like)):
            striking = np.unique([*_striking(nearest_parameters(sample), sample.points)])
            spots = close.take(sample.indices[striking.astype(np.intp)])
            # They may lie on the very edge of a thing.
            spots = footprint.spread(spots, scale.smallest, NEIGHBOURS)
            points = points.joined(footprint.spread(spots, scale.for_small_things.detail, _POINTS))
        del close
    if sample := (yield from sample_at(points, *like, _POINTS)):
        footprints, kept, found = Footprints.found(len(points) // _POINTS, _POINTS, sample.indices)
        if (kept < places).any():
            return Reference(sample.take(found), footprints, kept < places)
    # Faces that are narrower than a pixel have no footprints, and so each point stands for one.
    each = np.arange(min(len(part.sample.points), places)).repeat(_POINTS)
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
