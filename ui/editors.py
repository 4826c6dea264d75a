"""Brings a node or an image into view, opening an editor for it if need be."""

from collections.abc import Callable
from functools import partial
from typing import Any

import bpy

from ..session import materials

_REDRAW_SECONDS = 0.1
_SHADER_EDITOR = "ShaderNodeTree"


def show_image(context: Any, image: bpy.types.Image) -> None:
    area = _editor(context.screen, "IMAGE_EDITOR") or _open_editor(context, "IMAGE_EDITOR")
    if area:
        area.spaces.active.image = image
        _after_redraw(partial(_frame, "IMAGE_EDITOR", bpy.ops.image.view_all, fit_view=True))


def show_node(context: Any, material: bpy.types.Material, path: tuple[str, ...]) -> bool:
    """Selects the node at the end of `path` and frames it. False if the node is gone."""
    nodes = _follow(material, path)
    for node in nodes:
        tree: Any = node.id_data
        for other in tree.nodes:
            other.select = other == node
        tree.nodes.active = node
    if nodes and not bpy.app.background:
        if not _editor(context.screen, _SHADER_EDITOR):
            _open_editor(context, _SHADER_EDITOR)
        _after_redraw(partial(_enter, material.name_full, path))
    return bool(nodes)


def _after_redraw(action: Callable[[], None]) -> None:
    """An editor learns its size and contents only by being drawn, which follows the first timer."""
    second = partial(bpy.app.timers.register, action, first_interval=_REDRAW_SECONDS)
    bpy.app.timers.register(second, first_interval=_REDRAW_SECONDS)


def _follow(material: Any, path: tuple[str, ...]) -> list[Any]:
    """The nodes along `path`, or none if one of them is gone."""
    tree, nodes = material and material.node_tree, []
    for name in path:
        if not tree or name not in tree.nodes:
            return []
        nodes.append(tree.nodes[name])
        tree = getattr(nodes[-1], "node_tree", None)
    return nodes


def _editor(screen: Any, kind: str) -> Any:
    return next((area for area in screen.areas if area.ui_type == kind), None)


def _open_editor(context: Any, kind: str) -> Any:
    """Takes the left part of the largest area, so that its sidebar stays where it is."""
    before = set(context.screen.areas)
    largest = max(before, key=lambda area: area.width * area.height)
    with context.temp_override(area=largest):
        bpy.ops.screen.area_split(direction="VERTICAL", factor=0.45)
    for area in set(context.screen.areas) - before:
        area.ui_type = kind
        area.spaces.active.show_region_ui = False
    return _editor(context.screen, kind)


def _enter(material_name: str, path: tuple[str, ...]) -> None:
    material = materials.named(material_name)
    nodes = _follow(material, path)
    for window in bpy.context.window_manager.windows:
        if nodes and (area := _editor(window.screen, _SHADER_EDITOR)):
            space = area.spaces.active
            space.shader_type = "OBJECT"
            space.pin = False
            space.path.start(nodes[0].id_data)
            for group in nodes[:-1]:
                space.path.append(group.node_tree, node=group)
            area.tag_redraw()
            _after_redraw(partial(_frame, _SHADER_EDITOR, bpy.ops.node.view_selected))


def _frame(kind: str, view: Any, **options: Any) -> None:
    for window in bpy.context.window_manager.windows:
        if area := _editor(window.screen, kind):
            region = next(region for region in area.regions if region.type == "WINDOW")
            with bpy.context.temp_override(window=window, area=area, region=region):
                if view.poll():
                    view(**options)
