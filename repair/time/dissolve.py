"""Finds the still pattern behind an alpha that dissolves, and the cutoff at each frame."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...probe.material.shader import ShaderGraph
from ...probe.material.traits import varies_over_surface
from ...probe.material.tree import Input, Node, upstream
from ...probe.query import Sample
from ..plan.inputs import feeding
from ..plan.pattern import Pattern
from .curves import at_every_frame, trend

_MISFIT = 0.03
"""The share of a surface that a cutoff may get wrong in any frame."""
_MARGIN = 0.1
"""Of the pattern's range, for what the points have missed at both ends."""
_GONE = 1.01
"""A cutoff that no alpha reaches."""

Frame = tuple[Sample, np.ndarray]
"""A sample, and the alpha at its points."""


@dataclass(frozen=True)
class Cut:
    """One frame: the cutoffs that do best lie between these."""

    low: float
    high: float
    misfit: float


def patterns_behind(shader: ShaderGraph, changing: frozenset[Node | Input]) -> list[Input]:
    """The inputs by which something still, that varies over the surface, meets what changes."""

    def changes(*sockets: Input) -> bool:
        nodes = (output.node for output in upstream(*sockets))
        return not changing.isdisjoint((*sockets, *(x for n in nodes for x in (n, *n.inputs))))

    nodes = dict.fromkeys(output.node for output in feeding(shader, ["alpha"]))
    return [
        socket
        for node in nodes
        if node in changing or changes(*node.inputs)
        for socket in node.inputs
        if socket.type in ("VALUE", "RGBA") and not changes(socket)
        if any(map(varies_over_surface, upstream(socket)))
    ]


def find_pattern(sockets: Sequence[Input], frames: Sequence[Frame]) -> Pattern | None:
    """None unless alpha is one of these inputs against a threshold that moves."""
    if not any(0.05 < np.mean(alpha > 0.5) < 0.95 for _, alpha in frames):
        return None
    misfits = {}
    for socket in sockets:
        values = np.concatenate([Pattern(socket, 0, 1).alpha(sample) for sample, _ in frames])
        margin = _MARGIN * np.ptp(values) + 1e-6
        ends = float(values.min() - margin), float(values.max() + margin)
        for pattern in (Pattern(socket, *ends), Pattern(socket, *ends[::-1])):
            misfits[pattern] = max(_cut(pattern, frame).misfit for frame in frames)
    best = min(misfits, key=misfits.__getitem__, default=None)
    return best if best and misfits[best] < _MISFIT else None


def cutoffs(
    pattern: Pattern, frames: Sequence[Frame], signals: np.ndarray, known: list[int]
) -> np.ndarray:
    """(1, frames). Points tell little of the first and last specks, but a straight course does."""
    low, high = np.array([(cut.low, cut.high) for cut in (_cut(pattern, f) for f in frames)]).T
    middles, is_sure = (low + high) / 2, high - low < _MARGIN / 4
    if is_sure.sum() > 2:
        sure = [index for index, kept in zip(known, is_sure, strict=True) if kept]
        straight = trend(signals, sure, middles[None, is_sure]).clip(0, _GONE)
        if np.abs(straight[0, known] - straight[0, known].clip(low, high)).max() < 2 / 255:
            return straight
    middles = np.select([low == 0, high == _GONE], [0, _GONE], middles)
    return at_every_frame(signals, known, middles[None]).clip(0, _GONE)


def _cut(pattern: Pattern, frame: Frame) -> Cut:
    values = pattern.alpha(frame[0])
    alpha = np.broadcast_to(frame[1], values.shape)
    bounds, gone = np.r_[0, np.sort(values), _GONE], np.count_nonzero(alpha < 0.5)
    low, high = float(bounds[gone]), float(bounds[gone + 1])
    return Cut(low, high, float(np.abs(alpha - (values >= high)).mean()))
