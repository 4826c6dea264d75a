"""The operator that swaps Principled BSDFs for glTF PBR nodes and back."""

from typing import Any

import bpy


def _active_material(context: Any) -> Any:
    return context.object and context.object.active_material


class GLTF_BRDF_OT_convert(bpy.types.Operator):
    """Swap Principled BSDFs for glTF PBR nodes, or back, keeping their links and textures"""

    bl_idname = "gltf_brdf.convert"
    bl_label = "Convert Shaders"
    bl_options = {"REGISTER", "UNDO"}  # noqa: RUF012

    to: bpy.props.EnumProperty(  # type: ignore[valid-type]
        name="To",
        description="The shader to end up with",
        items=[
            ("GLTF", "glTF PBR", "Shade as a glTF viewer does, and export without loss"),
            ("PRINCIPLED", "Principled BSDF", "Go back to Blender's own shader"),
        ],
    )
    scope: bpy.props.EnumProperty(  # type: ignore[valid-type]
        name="Materials",
        description="Which materials to convert",
        items=[
            ("SELECTED", "Selected Objects", "Every material of the selected objects"),
            ("ACTIVE", "Active Material", "Only the active material of the active object"),
        ],
    )
    keep_grazing: bpy.props.BoolProperty(  # type: ignore[valid-type]
        name="Keep Grazing Reflections",
        description="Put Specular IOR Level into Specular Color, which keeps the look. "
        "Leave it off to get the values of an imported glTF file back",
    )
    copy_values: bpy.props.BoolProperty(  # type: ignore[valid-type]
        name="Copy Values",
        description="Keep the numbers of anisotropy, sheen and glass, and not their look. "
        "Turn it on to get the values of an imported glTF file back",
    )

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Select an object that has a material")
        selected = context.selected_objects
        return bool(_active_material(context)) or any(obj.material_slots for obj in selected)

    def execute(self, context: Any) -> Any:
        from ..nodes.convert import convert

        objects = context.selected_objects if self.scope == "SELECTED" else ()
        materials = [slot.material for obj in objects for slot in obj.material_slots]
        materials = materials or [_active_material(context)]
        results = convert(
            filter(None, materials), self.to == "GLTF", self.keep_grazing, self.copy_values
        )

        notes = [f"{result.material}: {note}" for result in results for note in result.notes]
        for note in notes:
            self.report({"WARNING"}, note)
        converted = sum(result.nodes > 0 for result in results)
        if not converted:
            wanted = "Principled BSDF" if self.to == "GLTF" else "glTF PBR node"
            self.report({"WARNING"}, f"Found no {wanted} to convert")
            return {"CANCELLED"}
        summary = f"Converted {converted} material{'s' * (converted > 1)}"
        if notes:
            self.report({"WARNING"}, f"{summary}, with differences: click here to list them")
        else:
            self.report({"INFO"}, summary)
        return {"FINISHED"}


classes = (GLTF_BRDF_OT_convert,)
