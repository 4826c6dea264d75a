"""The "glTF BRDF" tab, in the 3D viewport and the shader editor alike."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import bpy

from ..operators import bake, look
from ..session import foreground, live, results, settings
from .bake_view import draw_bake
from .result_view import GLTF_BRDF_UL_results, draw_results
from .settings_view import draw_settings
from .text import paragraph, sentence

Draw = Callable[[Any, Any], None]


def _draw_verify(context: Any, layout: Any) -> None:
    state = settings.sidebar()
    column = layout.column(align=True)
    main = column.row(align=True)
    main.scale_y = 1.5
    if foreground.run:
        main.progress(factor=foreground.run.step.share, text=foreground.run.step.text)
        column.operator("gltf_brdf.cancel", text="Cancel (Esc)")
    else:
        main.operator("gltf_brdf.verify", icon="VIEWZOOM").scope = state.scope
        row = column.split(factor=0.65, align=True)
        row.prop(state, "scope", text="")
        row.prop(state, "live", toggle=True, icon="SORTTIME" if live.is_busy() else "NONE")
    if state.live and live.problem:
        paragraph(context, layout, sentence(live.problem))
    if results.entries or results.on_file.findings:
        draw_results(context, layout)
    else:
        hint = "Verify finds the materials that will look different in glTF. It changes nothing."
        paragraph(context, layout, hint, dim=True)


def _draw_nodes(context: Any, layout: Any) -> None:
    hint = "The glTF PBR node shades as a glTF viewer does, and exports without loss."
    paragraph(context, layout, hint, dim=True)
    column = layout.column(align=True)
    column.operator("gltf_brdf.convert", text="Convert to glTF PBR").to = "GLTF"
    column.operator("gltf_brdf.convert", text="Convert to Principled").to = "PRINCIPLED"


def _draw_settings(context: Any, layout: Any) -> None:
    layout.prop(context.scene.gltf_brdf, "export_mode")
    draw_settings(context, layout, check=True, fix=True)


def _panel(space: str, name: str, label: str, draw: Draw, parent: Any = None) -> type:
    def draw_panel(self: Any, context: Any) -> None:
        self.layout.use_property_split = parent is not None
        self.layout.use_property_decorate = False
        draw(context, self.layout)

    def poll(cls: type, context: Any) -> bool:
        return space == "VIEW_3D" or context.space_data.tree_type == "ShaderNodeTree"

    members: dict[str, Any] = {
        "bl_space_type": space,
        "bl_region_type": "UI",
        "bl_category": "glTF BRDF",
        "bl_label": label,
        "bl_parent_id": parent.__name__ if parent else "",
        "bl_options": {"DEFAULT_CLOSED"} if parent else set(),
        "draw": draw_panel,
        "poll": classmethod(poll),
    }
    return type(f"GLTF_BRDF_PT_{name}_{space.lower()}", (bpy.types.Panel,), members)


def _panels(space: str) -> Iterator[type]:
    main = _panel(space, "verify", "glTF BRDF", _draw_verify)
    yield main
    for operator in (look.GLTF_BRDF_OT_bake_look, *bake.BAKES):
        name = operator.bl_idname.removeprefix("gltf_brdf.")
        yield _panel(space, name, operator.bl_label, partial(draw_bake, operator), main)
    yield _panel(space, "nodes", "Convert Nodes", _draw_nodes, main)
    yield _panel(space, "settings", "Settings", _draw_settings, main)


classes = (GLTF_BRDF_UL_results, *_panels("VIEW_3D"), *_panels("NODE_EDITOR"))
