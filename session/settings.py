"""The add-on's properties: `Scene.gltf_brdf`, saved in the file, and the sidebar's own state."""

# Blender declares properties as annotations.
# mypy: disable-error-code="valid-type"

from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    IntProperty,
    PointerProperty,
)

from ..api.arguments import checked
from ..repair.options import FixOptions
from ..verify.options import VerifyOptions
from . import watch
from .properties import given, with_options

CHECK_SETTINGS = ("target", "tolerance", "detail", "formulas")
FIX_SETTINGS = ("max_size", "textures", "budget")
SCOPES = (
    ("SCENE", "Scene", "Every material that the export uses"),
    ("SELECTION", "Selection", "The materials of the selected objects"),
    ("MATERIAL", "Active Material", "The active object's active material"),
)
EXPORT_MODES = (
    ("OFF", "Off", "Export without checking"),
    ("WARN", "Warn", "Export, and warn about materials that will look different"),
    ("BLOCK", "Block", "Write no file if a material will look different"),
    ("FIX", "Fix", "Export repaired materials, and leave the scene as it is"),
)
TEXTURE_SIZES = (
    ("0", "Automatic", "The smallest size that meets the tolerance"),
    *((str(1 << n), str(1 << n), f"{1 << n} × {1 << n} pixels") for n in range(7, 14)),
)


def redraw(*, viewports: bool = False) -> None:
    """Redraws the sidebars, and the slow viewports only if asked or under a heat map."""
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            if area.type in ("VIEW_3D", "NODE_EDITOR"):
                for region in area.regions:
                    if region.type == "UI" or viewports or sidebar().show_heat_map:
                        region.tag_redraw()


@with_options(VerifyOptions, *CHECK_SETTINGS, update=watch.note_edit)
@with_options(FixOptions, *FIX_SETTINGS)
class SceneSettings(bpy.types.PropertyGroup):
    export_mode: EnumProperty(
        name="On Export",
        description="What a glTF export does about materials that will look different",
        items=EXPORT_MODES,
        default="WARN",
        options=set(),
    )
    texture_size: EnumProperty(
        name="Fix Size",
        description="The size of the textures that Fix bakes",
        items=TEXTURE_SIZES,
        options=set(),
    )

    def verify_options(self, **others: Any) -> VerifyOptions:
        """The scene's options, under any `others`."""
        return checked(VerifyOptions, given(self, VerifyOptions) | others)

    def fix_options(self, **others: Any) -> FixOptions:
        size = {"size": int(self.texture_size) or None}
        return checked(FixOptions, given(self, FixOptions) | size | others)


class ResultRow(bpy.types.PropertyGroup):
    """A line of the list. Its name is the key of a result in `session.results`."""


class SidebarState(bpy.types.PropertyGroup):
    scope: EnumProperty(name="Check", description="Which materials Verify checks", items=SCOPES)
    rows: CollectionProperty(type=ResultRow)
    active_row: IntProperty(
        name="Material",
        description="Click a material to see its findings",
        update=lambda self, context: redraw(),
    )
    show_heat_map: BoolProperty(
        name="Heat Map",
        description="Show in the 3D viewport where on the model this material's loss lies",
    )
    live: BoolProperty(
        name="Live",
        description="Check the active material again by itself, shortly after each edit",
        update=lambda self, context: watch.note_edit(),
    )
    defaults: PointerProperty(type=SceneSettings)


classes = (SceneSettings, ResultRow, SidebarState)


def of(scene: Any) -> SceneSettings:
    """The scene's settings, for reading. Merely reading `scene.gltf_brdf` would add data to it."""
    return scene.gltf_brdf if scene.is_property_set("gltf_brdf") else sidebar().defaults


def sidebar() -> SidebarState:
    return bpy.context.window_manager.gltf_brdf


def register() -> None:
    bpy.types.Scene.gltf_brdf = PointerProperty(type=SceneSettings)
    bpy.types.WindowManager.gltf_brdf = PointerProperty(type=SidebarState)


def unregister() -> None:
    del bpy.types.WindowManager.gltf_brdf
    del bpy.types.Scene.gltf_brdf
