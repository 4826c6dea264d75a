"""Carries a plan out in the scene, only ever adding to it, and knows the way back.

The worker works out `additions` from the plan (`carry`) and proves them (`job`). Any Blender can
then put them in (`applying`), and later take them out (`restoring`).
"""

from .marks import is_repaired, original_of

__all__ = ["is_repaired", "original_of"]
