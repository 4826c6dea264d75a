"""The sidebar's subpanel for a bake."""

from typing import Any

from ..operators.bake import GLTF_BRDF_OT_bake_slice, GLTF_BRDF_OT_bake_surface
from ..operators.look import GLTF_BRDF_OT_bake_look
from ..session import foreground
from ..session.properties import title
from . import bake_overlay
from .text import paragraph


def draw_bake(operator: Any, context: Any, layout: Any) -> None:
    paragraph(context, layout, operator.__doc__ + ".", dim=True)
    active = context.view_layer.objects.active
    if operator is GLTF_BRDF_OT_bake_slice and active and active.active_material:
        layout.label(text=active.active_material.name, icon="MATERIAL", translate=False)
    # A button starts its operator with the values last used, which these fields edit.
    properties = context.window_manager.operator_properties_last(operator.bl_idname)
    for name in operator.fields_for(properties):
        if isinstance(chosen := getattr(properties, name), set):
            layout.prop_menu_enum(properties, name, text=f"{title(name)}: {len(chosen)} chosen")
        else:
            layout.prop(properties, name)
    if run := foreground.run:
        layout.progress(factor=run.step.share, text=run.step.text)
        layout.operator("gltf_brdf.cancel", text="Cancel (Esc)")
    else:
        layout.operator(operator.bl_idname, icon="RENDER_STILL")
    if operator is GLTF_BRDF_OT_bake_look:
        layout.operator("gltf_brdf.open_look", icon="URL").output = properties.output
    if operator is GLTF_BRDF_OT_bake_surface:
        _draw_previews(layout.column(align=True))


def _draw_previews(layout: Any) -> None:
    for name in bake_overlay.maps:
        is_shown = name == bake_overlay.shown
        text, icon = f"Show {title(name)}", "HIDE_OFF" if is_shown else "HIDE_ON"
        layout.operator("gltf_brdf.show_bake", text=text, icon=icon, depress=is_shown).map = name
