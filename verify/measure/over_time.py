"""The measurement of animated materials: that of their worst frame.

Some frames are scanned at points. The worst of them, and those in which a curve is at an extreme,
are then measured as a still material is.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ...gltf.materials import Material
from ...gltf.surface import scatter
from ...probe.material.shader import ShaderGraph
from ...probe.query import Query
from ...probe.scene.pose import Pose
from ..compare.lighting import COARSE
from ..compare.metric import VISIBLE, broad_loss
from ..compare.paired import PairedSamples
from ..compare.pixels import formula_losses
from ..match.surfaces import Surface
from . import frames
from .playback import Playback
from .rounds import Steps, run_together, sample_at
from .scene import pose_for
from .survey import EVEN_PLACES

if TYPE_CHECKING:
    from ...probe.prober import Prober

SCANNED, EXTREMES = 16, 4
"""The most frames of one material that are scanned, and that are measured for their curves."""

_SURFACES_SCANNED = 8


class Animation:
    """The surfaces of one material that changes in time, in Blender or in the file."""

    def __init__(
        self,
        surfaces: Sequence[Surface],
        signals: np.ndarray,
        at: Callable[[Surface, int], Surface],
    ) -> None:
        self._surfaces, self._at = surfaces, at
        self._extremes = frames.extremes(signals, EXTREMES)
        self._scanned = frames.spread(signals, self._extremes, SCANNED)

    def at(self, index: int) -> list[Surface]:
        return [self._at(surface, index) for surface in self._surfaces]

    def scans(self, pose: Pose, prober: "Prober") -> list[Steps[float]]:
        step = -(-len(self._surfaces) // _SURFACES_SCANNED)
        some = [surface for surface in self._surfaces[::step] if surface.area]
        return [_scan([self._at(s, index) for s in some], pose, prober) for index in self._scanned]

    def suspects(self, losses: Sequence[float]) -> list[int]:
        """The frames to measure, from the losses of `scans`."""
        worst = [self._scanned[int(np.argmax(losses))]] if max(losses) > VISIBLE / 4 else []
        return list(dict.fromkeys([*worst, *self._extremes]))


def split_by_time(
    surfaces: Sequence[Surface],
    prober: "Prober",
    playback: Playback | None,
    load: Callable[[Material], Material],
    is_held: Callable[[ShaderGraph], bool],
) -> tuple[list[Surface], list[Animation]]:
    """The still surfaces, and the others. Without a `playback` the file's materials stand still.

    A material that `is_held` is taken at the artist's frame alone.
    """
    timeline, by_material = prober.timeline, defaultdict(list)
    for surface in surfaces:
        by_material[surface.shaders].append(surface)

    def at(surface: Surface, index: int) -> Surface:
        frame, material = timeline.frames[index], surface.material
        if playback and playback.values(material.index):
            material = load(playback.material(material.index, frame))
        return replace(surface, material=material, frame=frame)

    still, animations = [], []
    for shaders, own in by_material.items():
        holders = {name for surface in own for name in surface.owner.holders}
        changing = timeline.signals(shaders, holders, prober.inventory)
        own = [replace(s, changing=frozenset(changing)) for s in own] if changing else own
        indices = {surface.material.index for surface in own if shaders}
        played = [rows for i in indices if playback for rows in playback.values(i).values()]
        if (changing or played) and not any(map(is_held, shaders)):
            signals = np.vstack([*changing.values(), *played])
            animations.append(Animation(own, signals, at))
        else:
            still += own
    return still, animations


def suspect_frames(
    animations: Sequence[Animation], pose: Pose, prober: "Prober"
) -> list[list[list[Surface]]]:
    """For each material, its surfaces at each frame that is to be measured."""
    scans = [animation.scans(pose, prober) for animation in animations]
    losses = iter(run_together([scan for own in scans for scan in own], prober))
    pairs = zip(animations, scans, strict=True)
    return [[*map(one.at, one.suspects([next(losses) for _ in own]))] for one, own in pairs]


def _scan(surfaces: Sequence[Surface], pose: Pose, prober: "Prober") -> Steps[float]:
    worst = 0.0
    for surface in surfaces:
        points, wears = scatter(surface.instance, EVEN_PLACES), surface.is_variant
        query = Query(points, surface.owner, surface.shaders, wears=wears)
        for shader in surface.shaders:
            posed = pose_for(surface, pose, prober)
            if sample := (yield from sample_at(points, query, posed, shader)):
                paired = PairedSamples.of(sample, surface.material)
                losses = formula_losses(paired.wanted, paired.held, lighting=COARSE)
                worst = max(worst, broad_loss(np.resize(losses, len(points)), len(points)))
    return worst
