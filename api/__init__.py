"""One typed function for each command. None of them touches the caller's open scene."""

from ..errors import BrdfError
from .fix import fix
from .verify import verify

__all__ = ["BrdfError", "fix", "verify"]
