"""Carries a plan out in the exported file. Nothing here needs Blender."""

from .deliver import edited, write

__all__ = ["edited", "write"]
