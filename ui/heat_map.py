"""Paints the chosen material's loss over the model. It is only drawn, so nothing is left behind."""

from typing import TYPE_CHECKING, Any

import bpy

from ..imaging.scales import LOSS
from ..session import results, settings
from ..verify.result import LossMap, MaterialResult
from .overlay import in_front

if TYPE_CHECKING:
    import numpy as np

LEGEND = "Blue passes, yellow fails, red is worst."

_CORNERS = 6
_MAX_DISCS = 40_000

_handler: Any = None
_drawn: tuple[MaterialResult, Any] | None = None


def discs(maps: tuple[LossMap, ...], tolerance: float) -> tuple["np.ndarray", ...]:
    """Corners, colours and triangles of a small disc on the surface at each measured point."""
    import numpy as np

    tables = [np.frombuffer(one.points, np.float32).reshape(-1, 7) for one in maps]
    radius = np.repeat([one.spacing for one in maps], [len(table) for table in tables])
    points = np.concatenate(tables)
    # The worst are drawn last, on top, and are the ones kept when there are too many.
    order = np.argsort(points[:, 6], kind="stable")[-_MAX_DISCS:]
    centre, normal, loss = points[order, :3], points[order, 3:6], points[order, 6]
    radius = radius[order, None, None]

    across = np.cross(normal, np.eye(3)[np.abs(normal).argmin(axis=1)])
    across /= np.maximum(np.linalg.norm(across, axis=1, keepdims=True), 1e-20)
    angle = np.linspace(0, 2 * np.pi, _CORNERS, endpoint=False)[:, None]
    rim = np.cos(angle) * across[:, None] + np.sin(angle) * np.cross(normal, across)[:, None]
    corners = centre[:, None] + radius * rim

    rgb = [np.interp(loss / tolerance, list(LOSS), one) for one in np.transpose([*LOSS.values()])]
    colours = np.repeat(np.stack([*rgb, np.ones_like(loss)], axis=1), _CORNERS, axis=0)
    fan = np.array([(0, i, i + 1) for i in range(1, _CORNERS - 1)])
    triangles = _CORNERS * np.arange(len(loss))[:, None, None] + fan
    return (
        corners.reshape(-1, 3).astype(np.float32),
        colours.astype(np.float32),
        triangles.reshape(-1, 3).astype(np.int32),
    )


def _draw() -> None:
    global _drawn
    entry = settings.sidebar().show_heat_map and results.active()
    if not entry or entry.stale or not entry.drawn.loss_maps:
        _drawn = None
        return
    import gpu
    from gpu_extras.batch import batch_for_shader

    shader = gpu.shader.from_builtin("SMOOTH_COLOR")
    if not _drawn or _drawn[0] is not entry.drawn:
        corners, colours, triangles = discs(entry.drawn.loss_maps, entry.check.options.tolerance)
        content = {"pos": corners, "color": colours}
        _drawn = entry.drawn, batch_for_shader(shader, "TRIS", content, indices=triangles)
    with in_front():
        _drawn[1].draw(shader)


def register() -> None:
    global _handler
    _handler = bpy.types.SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_VIEW")


def unregister() -> None:
    global _drawn
    bpy.types.SpaceView3D.draw_handler_remove(_handler, "WINDOW")
    _drawn = None
