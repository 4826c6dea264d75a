"""Shares a number of bytes among textures, where they remove the most loss."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from ..options import TextureFormat
from .files import TextureFile, Version, halves

_POWER = 3
"""Losses count by this power, so that no material is given up for a slight gain on the others."""


@dataclass(frozen=True)
class _Step:
    version: Version
    bytes: int
    cost: float


class Budget:
    """`losses` gives, for each texture, the losses that its chosen version causes by itself."""

    def __init__(
        self, losses: Mapping[TextureFile, Callable[[], list[float]]], asked: TextureFormat
    ) -> None:
        self._losses, self._asked = losses, asked
        self._taken = {texture: [self._priced(texture, texture.chosen)] for texture in losses}
        """The steps down from each texture's first version to its chosen one."""
        self._next: dict[TextureFile, _Step | None] = {}

    def save(self, excess: int) -> bool:
        """Makes the textures smaller by this many bytes. False if even the smallest save less."""
        while excess > 0:
            for texture in self._taken.keys() - self._next.keys():
                self._next[texture] = self._best_step(texture)
            steps = [(texture, step) for texture in self._taken if (step := self._next[texture])]
            if not steps:
                break
            texture, step = min(steps, key=lambda pair: self._price(*pair))
            excess -= self._taken[texture][-1].bytes - step.bytes
            self._taken[texture].append(step)
            del self._next[texture]
        self._spend(-excess)
        for texture, taken in self._taken.items():
            texture.chosen = taken[-1].version
        return excess <= 0

    def _spend(self, spare: int) -> None:
        """The last step may have saved more than was needed, which buys earlier ones back."""
        while undoable := [
            (steps[-1].cost - steps[-2].cost, steps[-2].bytes - steps[-1].bytes, texture)
            for texture, steps in self._taken.items()
            if len(steps) > 1 and steps[-2].bytes - steps[-1].bytes <= spare
        ]:
            _, extra, texture = max(undoable, key=lambda entry: entry[0])
            spare -= extra
            self._next[texture] = self._taken[texture].pop()

    def _price(self, texture: TextureFile, step: _Step) -> float:
        """The loss for each byte that is saved."""
        now = self._taken[texture][-1]
        return (step.cost - now.cost) / (now.bytes - step.bytes)

    def _best_step(self, texture: TextureFile) -> _Step | None:
        now = self._taken[texture][-1]
        forms = texture.formats(self._asked, thrifty=True)
        place = forms.index(now.version.format) if now.version.format else len(forms)
        source = texture.resized(now.version.size)
        versions = [Version(source, form) for form in forms[:place]]
        for half in map(texture.resized, halves(now.version.size)):
            near = forms[max(place - 1, 0) : place + 2]
            versions += [Version(half, form) for form in dict.fromkeys([*near, forms[-1]])]
        steps = [self._priced(texture, v) for v in versions if len(v.data) < now.bytes]
        return min(steps, key=lambda step: self._price(texture, step), default=None)

    def _priced(self, texture: TextureFile, version: Version) -> _Step:
        before, texture.chosen = texture.chosen, version
        cost = sum(loss**_POWER for loss in self._losses[texture]())
        texture.chosen = before
        return _Step(version, texture.bytes_of(version), cost)
