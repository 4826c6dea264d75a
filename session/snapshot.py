"""The state of each line of the sidebar at one moment. It is plain data, so a task can keep it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import bpy

from ..verify.options import VerifyOptions
from . import materials, settings, watch
from .fingerprint.rna import digest
from .properties import given

if TYPE_CHECKING:
    from .fingerprint.scene import SceneState


@dataclass(frozen=True)
class Snapshot:
    materials: dict[str, int]
    """By the key under which each is listed."""
    layout: int

    @classmethod
    def now(cls) -> Self:
        state = watch.quick_state({})
        families = materials.by_key().items()
        used = {key: of_family(family, state) for key, family in families if family[0].users}
        return cls(used, state.of_layout.value)


def of_family(family: list[Any], state: "SceneState") -> int:
    """The fingerprint of the materials that stand for one key, under the scene's settings."""
    chosen = given(settings.of(bpy.context.scene), VerifyOptions)
    changed = {name: one for name, one in chosen.items() if one != getattr(VerifyOptions, name)}
    return digest([state.of_material(material).value for material in family], changed)
