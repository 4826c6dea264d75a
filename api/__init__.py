"""One typed function for each command. None of them touches the caller's open scene."""

from ..errors import BrdfError
from .demo import demo
from .environment import bake_environment
from .fix import fix
from .look import bake_look, open_look
from .lut import bake_lut
from .slice import bake_slice
from .surface import bake_surface
from .verify import verify

__all__ = [
    "BrdfError",
    "bake_environment",
    "bake_look",
    "bake_lut",
    "bake_slice",
    "bake_surface",
    "demo",
    "fix",
    "open_look",
    "verify",
]
