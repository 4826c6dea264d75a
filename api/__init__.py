"""One typed function for each command. None of them touches the caller's open scene."""

from ..errors import BrdfError
from .demo import demo
from .environment import bake_environment
from .fix import fix
from .lut import bake_lut
from .slice import bake_slice
from .surface import bake_surface
from .verify import verify

__all__ = [
    "BrdfError",
    "bake_environment",
    "bake_lut",
    "bake_slice",
    "bake_surface",
    "demo",
    "fix",
    "verify",
]
