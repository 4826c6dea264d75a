"""The add-on's panel in the glTF export dialog and on collection exporters."""

from typing import Any

import io_scene_gltf2

from ..session.settings import EXPORT_MODES
from ..ui.settings_view import draw_settings
from ..ui.text import paragraph

_TITLE = "glTF BRDF"


def _draw(context: Any, layout: Any) -> None:
    header, body = layout.panel("GLTF_BRDF_export", default_closed=False)
    header.label(text=f"Check Materials ({_TITLE})")
    if body:
        settings = context.scene.gltf_brdf
        body.use_property_split = False
        body.row().prop(settings, "export_mode", expand=True)
        meaning = next(text for mode, _, text in EXPORT_MODES if mode == settings.export_mode)
        paragraph(context, body, meaning + ".")
        body.use_property_split = True
        mode = settings.export_mode
        draw_settings(context, body, check=mode != "OFF", fix=mode == "FIX")


def register() -> None:
    io_scene_gltf2.exporter_extension_layout_draw[_TITLE] = _draw


def unregister() -> None:
    del io_scene_gltf2.exporter_extension_layout_draw[_TITLE]
