"""What skies and lamps have in common: they light a point through a few narrow beams."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ...brdf.algebra import Scalar, Vector

_GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True)
class Beams:
    """K beams at each of N points. Any axis may have length 1, where nothing varies along it."""

    direction: Vector
    """(3, K, N), towards the light."""
    color: Vector
    """(3, K, N)"""
    strength: np.ndarray
    """(K, N), which multiplies the colour."""
    solid_angle: np.ndarray
    """(K, N): that of the part of the source that each stands for."""
    distance: np.ndarray
    """(K, N)"""

    def __len__(self) -> int:
        return self.direction.shape[1]

    def take(self, some: np.ndarray) -> "Beams":
        return Beams(*(v if v.shape[-2] == 1 else v[..., some, :] for v in vars(self).values()))


class Source(Protocol):
    @property
    def casts_shadows(self) -> bool: ...

    def sampled(self, position: Vector) -> Beams:
        """Beams that add up to the whole source, as irradiance. The first matters most."""

    def seen(self, position: Vector, direction: Vector, sharpness: np.ndarray) -> Beams | None:
        """Its radiance in (3, K, N) directions, less the share that `sampled` answers for.

        None if it is too small to be hit.
        """


def sampled_share(sharpness: Scalar, solid_angle: np.ndarray) -> np.ndarray:
    """A beam can stand for a part of a source only where the lobe is smooth across that part."""
    return 1 / (1 + sharpness * (solid_angle * solid_angle))


def lattice(count: int) -> np.ndarray:
    """(2, count, 1) points that cover the unit square evenly, in a Fibonacci lattice."""
    steps = np.arange(count)
    return np.array([(steps + 0.5) / count, (0.5 + steps * _GOLDEN) % 1], np.float32)[..., None]


def disc(count: int) -> np.ndarray:
    """The same for the unit disc, from its centre outwards."""
    area, turn = lattice(count)
    return np.sqrt(area) * np.stack([np.cos(2 * np.pi * turn), np.sin(2 * np.pi * turn)])
