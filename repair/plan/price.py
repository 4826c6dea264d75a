"""What a loss and a byte cost, in one unit: the mean loss of a material that is seen close up."""

from dataclasses import dataclass

from ..textures.files import Candidate

BYTE = 1 / 600_000
"""A loss of 1, which can just be seen, is worth 600 kB."""
GPU_BYTE = 1 / 64
"""In bytes of the file. A 2048² texture takes 22 MB of a GPU's memory, and so counts as 350 kB."""

GOAL = 0.75
"""Of the tolerance. The final check looks at other points, and so finds a little more or less."""

_FAILURE = 6.0
_SURE_FAILURE = 1.5
"""In steps of the way from the goal to the tolerance. Beyond it, only the loss itself counts."""

_IN_VIEW = 6
"""So many materials can have a viewer's whole attention. More have to share it."""


def attention(materials: int) -> float:
    return min(_IN_VIEW / max(materials, 1), 1)


def rate(candidate: Candidate) -> float:
    """In bytes of the file."""
    return candidate.file_bytes + GPU_BYTE * candidate.gpu_bytes


@dataclass(frozen=True)
class Objective:
    """Of one material."""

    goal: float
    """The loss that all of its textures may cause together."""
    attention: float = 1.0
    """What its look from close by counts for."""

    @property
    def limit(self) -> float:
        """The loss at which it is likely to fail."""
        return self.goal / GOAL

    def distortion(self, close_loss: float) -> float:
        return self.attention * close_loss

    def penalty(self, loss: float) -> float:
        """Nothing up to the goal, and then steeply more."""
        excess = max(loss - self.goal, 0.0)
        return excess + _FAILURE * min(excess / (self.limit - self.goal), _SURE_FAILURE) ** 2
