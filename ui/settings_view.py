"""The scene's settings, in the sidebar and the export dialog alike."""

from typing import Any

from ..errors import BrdfError
from ..session.settings import CHECK_SETTINGS, FIX_SETTINGS
from .text import paragraph, sentence


def draw_settings(context: Any, layout: Any, *, check: bool, fix: bool) -> None:
    settings = context.scene.gltf_brdf
    for is_shown, names in ((check, CHECK_SETTINGS), (fix, ("texture_size", *FIX_SETTINGS))):
        column = layout.column()
        for name in names if is_shown else ():
            hint = {"placeholder": "None, or 5MB"} if name == "budget" else {}
            column.prop(settings, name, **hint)
    try:
        if fix:
            settings.fix_options()
    except BrdfError as error:
        alert = layout.column()
        alert.alert = True
        paragraph(context, alert, sentence(error))
