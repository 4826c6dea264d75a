"""The chosen material's two pictures, as icons. They are not images of the file."""

import bpy
import bpy.utils.previews

from ..session import results, settings
from ..verify.result import Pictures

_icons: bpy.utils.previews.ImagePreviewCollection | None = None
_shown: Pictures | None = None


def icons(pictures: Pictures) -> tuple[int, int]:
    """The icon ids of Blender's picture and glTF's. Safe in `draw`: new ones follow next time."""
    if pictures is not _shown and not bpy.app.timers.is_registered(load):
        bpy.app.timers.register(load)
    return (_icons["blender"].icon_id, _icons["gltf"].icon_id) if _icons else (0, 0)


def load() -> None:
    global _icons, _shown
    entry = results.active()
    _release()
    if not (entry and (pictures := entry.drawn.pictures)):
        return
    _icons, _shown = bpy.utils.previews.new(), pictures
    for name, png in (("blender", pictures.blender), ("gltf", pictures.gltf)):
        _fill(_icons.new(name), png)
    settings.redraw()


def _fill(icon: bpy.types.ImagePreview, png: bytes) -> None:
    from ..gltf.codecs.plain import decode

    pixels = decode(png).astype("float32") / 255
    height, width, channels = pixels.shape
    rgba = pixels[::-1].take(range(4), axis=2, mode="clip")
    rgba[..., channels:] = 1
    icon.image_size = width, height
    icon.image_pixels_float.foreach_set(rgba.ravel())


def _release() -> None:
    global _icons, _shown
    if _icons is not None:
        bpy.utils.previews.remove(_icons)
    _icons = _shown = None


def unregister() -> None:
    if bpy.app.timers.is_registered(load):
        bpy.app.timers.unregister(load)
    _release()
