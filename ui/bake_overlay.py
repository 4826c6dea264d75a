"""Shows the last surface bake on its objects. It is only drawn, so nothing is left behind."""

from pathlib import Path
from typing import Any
from zipfile import ZipFile

import bpy

from ..session.settings import redraw
from .overlay import in_front

maps: dict[str, list[Path]] = {}
"""The files of `bake.surface.preview` that hold each map."""
shown: str | None = None

_handler: Any = None
_drawn: list[tuple[Any, Any]] = []
"""The batch and the texture of each object."""


def offer(folder: Path) -> None:
    forget()
    for path in sorted(folder.glob("*.npz")):
        with ZipFile(path) as archive:
            for name in (Path(member).stem for member in archive.namelist()):
                if name not in ("corners", "uvs"):
                    maps.setdefault(name, []).append(path)


def toggle(name: str) -> None:
    _show(None if name == shown else name)


@bpy.app.handlers.persistent
def forget(*_: Any) -> None:
    maps.clear()
    _show(None)


@bpy.app.handlers.persistent
def _hide_when_moved(scene: Any, depsgraph: Any) -> None:
    """The bake is drawn where its objects stood."""
    changed = (one.is_updated_transform or one.is_updated_geometry for one in depsgraph.updates)
    if shown and any(changed):
        _show(None)


def _show(name: str | None) -> None:
    global shown
    shown = name
    _drawn.clear()
    redraw(viewports=True)


def _draw() -> None:
    if shown is None:
        return
    import gpu

    shader = gpu.shader.from_builtin("IMAGE")
    if not _drawn:
        _drawn.extend(_upload(shader, path, shown) for path in maps[shown])
    gpu.state.blend_set("ALPHA")
    with in_front(writes_depth=True):
        for batch, texture in _drawn:
            shader.uniform_sampler("image", texture)
            batch.draw(shader)
    gpu.state.blend_set("NONE")


def _upload(shader: Any, path: Path, name: str) -> tuple[Any, Any]:
    import gpu
    import numpy as np
    from gpu_extras.batch import batch_for_shader

    with np.load(path) as saved:
        content = {"pos": saved["corners"].reshape(-1, 3), "texCoord": saved["uvs"].reshape(-1, 2)}
        codes = saved[name]
    data = gpu.types.Buffer("FLOAT", codes.size, codes.ravel() / np.float32(255))
    # The shader takes sRGB since Blender 5, and linear values before.
    kind: Any = "RGBA8" if bpy.app.version >= (5, 0) else "SRGB8_A8"
    texture = gpu.types.GPUTexture(codes.shape[:2], format=kind, data=data)
    return batch_for_shader(shader, "TRIS", content), texture


def register() -> None:
    global _handler
    _handler = bpy.types.SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_VIEW")
    bpy.app.handlers.load_pre.append(forget)
    bpy.app.handlers.depsgraph_update_post.append(_hide_when_moved)
    bpy.app.handlers.frame_change_post.append(_hide_when_moved)


def unregister() -> None:
    bpy.types.SpaceView3D.draw_handler_remove(_handler, "WINDOW")
    bpy.app.handlers.load_pre.remove(forget)
    bpy.app.handlers.depsgraph_update_post.remove(_hide_when_moved)
    bpy.app.handlers.frame_change_post.remove(_hide_when_moved)
    forget()
