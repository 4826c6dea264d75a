"""Bounds a bake by what its nodes cost. No clock is read, so a repair comes out alike anywhere."""

import math
from collections.abc import Iterable

from ...probe.material.tree import Node, Output
from .inputs import has_bump

_RAY = 2.0
_OCTAVE = {"TexNoise": 0.05, "TexWave": 0.05, "TexVoronoi": 0.5}
_SAMPLED = {"AmbientOcclusion": 20.0, "Bevel": 20.0}
"""These three are microseconds of one core, measured in Cycles 5.2."""
_MOST_DETAIL = 15

_BAKE, _EDGES = 150e6, 20e6
"""The microseconds for all texels of an atlas, whose charts fill two thirds, and for its edges."""


def affordable_width(outputs: Iterable[Output]) -> int:
    return 2 ** int(math.log2(_BAKE / microseconds(outputs)) / 2)


def affordable_edge_samples(outputs: Iterable[Output]) -> int:
    return int(_EDGES / microseconds(outputs))


def microseconds(outputs: Iterable[Output]) -> float:
    """For one sample. A bump shades its height at three places."""
    outputs = list(outputs)
    nodes = {output.node for output in outputs}
    return _RAY + sum(map(_cost, nodes)) * (3 if has_bump(outputs) else 1)


def _cost(node: Node) -> float:
    if node.kind not in _OCTAVE:
        return _SAMPLED.get(node.kind, 0.0)
    detail = node.input("Detail").constant
    return _OCTAVE[node.kind] * (1 + min(_MOST_DETAIL if detail is None else detail, _MOST_DETAIL))
