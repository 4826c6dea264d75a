"""What a plan may do beside materials, which depends on where it is to be carried out."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...gltf.scene import Instance

Polygons = Callable[[Instance, tuple[str, ...]], np.ndarray | None]
"""Numbers an instance's triangles by their polygon in the named objects, where that is known."""


@dataclass(frozen=True)
class Permissions:
    polygons: Polygons | None = None
    """No seam of a new atlas crosses these."""
    takes_first_uv_set: bool = True
    """New UVs replace the first set where no texture uses that."""
    divides_faces: bool = True
    animates: bool = True


IN_A_FILE = Permissions()
