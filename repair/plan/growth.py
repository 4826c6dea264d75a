"""Whether a finer bake would pay, told from what halving this one costs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...imaging.formats import PNG, Format
from ...imaging.resizing import halved
from .effort import microseconds
from .inputs import feeding
from .maps import Map
from .price import BYTE, GPU_BYTE
from .problem import LARGEST, Problem

_ROOM = 0.85
"""Of the goal, for the blur of texels. The rest is left for compression."""
_BEST_GAIN = 0.35
"""What is left of a loss after one doubling, at best."""
_HOPED_GAIN = 0.5
_BYTES_GROWTH = 3
_WAIT = 0.06e-6
"""The cost of a microsecond. A plain bake of 2048² comes to a loss of a half."""
_USUAL = Format("jpeg", 90)


@dataclass(frozen=True)
class Prospects:
    """What is known beside the maps."""

    most: float
    """The doublings that are allowed."""
    unresolved: float = 0
    """The doublings until a texel is as fine as a pixel. Detail may yet show up until then."""
    crowding: float = 1.0
    """The material's loss over that of these maps."""
    incumbent: float = math.inf
    """The loss of other maps that would do in their place."""


def doublings(problem: Problem, maps: Sequence[Map], prospects: Prospects) -> int:
    """How many times to double the maps' size. With 0, more texels would not be worth it."""
    forecast, objective = problem.forecast, problem.objective
    candidates = [some.texture for some in maps if some.texture]
    if prospects.most < 1 or not candidates:
        return 0
    coarser = [
        replace(m, texture=m.texture and m.texture.file.candidate(halved(m.texture.size)))
        for m in maps
    ]
    loss, close = forecast.loss(maps), forecast.close_loss(maps)
    close_gain = close / max(forecast.close_loss(coarser), 1e-6)
    # The worst places are few, and so their gain may be hidden by luck.
    gains = min(loss / max(forecast.loss(coarser), 1e-6), close_gain), close_gain
    file_bytes = sum(
        v.file.candidate(v.size, PNG if v.file.has_alpha else _USUAL).file_bytes for v in candidates
    )
    gpu_bytes = sum(candidate.gpu_bytes for candidate in candidates)
    width = max(max(candidate.size) for candidate in candidates)
    # Slow nodes are no reason to leave a failure, which has only `most` for its bound.
    fields = (field for some in maps for field in some.fields) if loss <= objective.goal else ()
    wait = _WAIT * microseconds(feeding(problem.shader, fields))

    def cost(steps: int, loss: float, close: float) -> float:
        distortion = objective.distortion(close) + objective.penalty(
            loss * prospects.crowding / _ROOM
        )
        distortion += wait * (width << steps) ** 2 if steps else 0
        return distortion + BYTE * (
            file_bytes * _BYTES_GROWTH**steps + GPU_BYTE * gpu_bytes * 4**steps
        )

    floor = min(forecast.loss([]), loss)  # no texture removes that
    costs = [cost(0, min(loss, prospects.incumbent), close)]
    for step in range(1, int(prospects.most) + 1):
        hoped = _HOPED_GAIN if step <= prospects.unresolved else 1
        on_loss, on_close = (min(max(gain, _BEST_GAIN), hoped) for gain in gains)
        loss, close = max(loss * on_loss, floor), close * on_close
        if width << step > LARGEST and loss > objective.limit:
            break
        costs.append(cost(step, loss, close))
    # A forecast is only trusted for one step past what a pixel resolves.
    return min(costs.index(min(costs)), max(int(prospects.unresolved), 1))
