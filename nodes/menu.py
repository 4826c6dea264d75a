"""Add > glTF in the shader editor, and the upgrade of groups that are loaded or appended."""

from typing import Any

import bpy

from . import DISTRIBUTION, GROUPS, SPECULAR_BRDF, ensure_group, identity


def _edits_material(context: Any) -> bool:
    space = context.space_data
    return getattr(space, "tree_type", "") == "ShaderNodeTree" and space.shader_type == "OBJECT"


class GLTF_BRDF_OT_add_node(bpy.types.Operator):
    """Add one of the glTF node groups"""

    bl_idname = "gltf_brdf.add_node"
    bl_label = "Add glTF Node"
    bl_options = {"REGISTER", "UNDO", "INTERNAL"}  # noqa: RUF012

    group: bpy.props.EnumProperty(  # type: ignore[valid-type]
        name="Group", items=[(name, name, text) for name, text in GROUPS.items()]
    )

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return GROUPS[properties.group]

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Open an editable material in the shader editor")
        tree = _edits_material(context) and context.space_data.edit_tree
        return bool(tree and tree.is_editable)

    def execute(self, context: Any) -> Any:
        tree, group = context.space_data.edit_tree, ensure_group(self.group)
        if group.contains_tree(tree):
            self.report({"ERROR"}, "A group cannot be added inside itself")
            return {"CANCELLED"}
        from .graph.build import add_node  # numpy is not loaded until it is needed

        node = add_node(tree, "Group", node_tree=group, width=group.default_group_node_width)
        node.location = context.space_data.cursor_location
        for other in tree.nodes:
            other.select = other == node
        tree.nodes.active = node
        return {"FINISHED"}

    def invoke(self, context: Any, event: Any) -> Any:
        if context.region.type == "WINDOW":
            context.space_data.cursor_location_from_region(
                event.mouse_region_x, event.mouse_region_y
            )
        result = self.execute(context)
        if "FINISHED" in result:
            bpy.ops.node.translate_attach_remove_on_cancel("INVOKE_DEFAULT")
        return result


class GLTF_BRDF_MT_add(bpy.types.Menu):
    bl_label = "glTF"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        for name in GROUPS:
            if name in (SPECULAR_BRDF, DISTRIBUTION):
                layout.separator()
            layout.operator(GLTF_BRDF_OT_add_node.bl_idname, text=name).group = name


def _draw_entry(menu: Any, context: Any) -> None:
    if _edits_material(context):
        menu.layout.separator()
        menu.layout.menu(GLTF_BRDF_MT_add.__name__)


def _upgrade() -> None:
    if any(map(identity.group_name, bpy.data.node_groups)):
        from .library import upgrade

        upgrade()


@bpy.app.handlers.persistent
def _after_load(*_: Any) -> None:
    _upgrade()


@bpy.app.handlers.persistent
def _after_append(*_: Any) -> None:
    # Blender still holds the new data-blocks here, so none may be removed until it is done.
    bpy.app.timers.register(_upgrade)


def register() -> None:
    bpy.utils.register_class(GLTF_BRDF_OT_add_node)
    bpy.utils.register_class(GLTF_BRDF_MT_add)
    bpy.types.NODE_MT_add.append(_draw_entry)
    bpy.app.handlers.blend_import_post.append(_after_append)
    bpy.app.handlers.load_post.append(_after_load)


def unregister() -> None:
    bpy.app.handlers.load_post.remove(_after_load)
    bpy.app.handlers.blend_import_post.remove(_after_append)
    bpy.types.NODE_MT_add.remove(_draw_entry)
    bpy.utils.unregister_class(GLTF_BRDF_MT_add)
    bpy.utils.unregister_class(GLTF_BRDF_OT_add_node)
