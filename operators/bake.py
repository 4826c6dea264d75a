"""The four bakes. Each runs its function of the API, and loads what that wrote as images."""

# Blender declares properties as annotations, and options as sets.
# mypy: disable-error-code="valid-type"
# ruff: noqa: RUF012

from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
from bpy.props import EnumProperty, FloatProperty, FloatVectorProperty, IntProperty, StringProperty

from .. import api
from ..api.preview import bake_with_preview
from ..bake.surface.options import MAPS
from ..errors import BrdfError
from ..session import background, settings
from ..session.background import Task
from ..ui import baked_images, editors
from ..worker import Job
from .job import JobOperator
from .verify import absolute, chosen_material, selected_names


def _output(default: str, description: str, subtype: Any) -> Any:
    return StringProperty(
        name="Output",
        description=f'{description}. "//" is the folder of the .blend file',
        default=default,
        subtype=subtype,
        options={"PATH_SUPPORTS_BLEND_RELATIVE"},
    )


def _size(default: int, description: str) -> Any:
    return IntProperty(
        name="Size", description=description, default=default, soft_min=16, soft_max=4096
    )


def _format() -> Any:
    items = (("exr", "EXR", "32-bit float"), ("png", "PNG", "16-bit, scaled down to fit"))
    return EnumProperty(name="Format", description="The images' file format", items=items)


class _Bake(JobOperator):
    bl_options = {"UNDO"}

    function: Callable[..., list[Path]]
    """The API's function."""
    fields: tuple[str, ...]

    @classmethod
    def fields_for(cls, properties: Any) -> tuple[str, ...]:
        """The properties that the sidebar shows."""
        return cls.fields

    def launch(self, context: Any, options: dict[str, Any]) -> Task:
        """Starts `bake_with_preview` with these options and the bake's own."""
        raise NotImplementedError

    def start(self, context: Any) -> Task:
        path = self.properties.output
        if not path:
            raise BrdfError("choose an output first")
        self._session = Path(bpy.app.tempdir, "gltf-brdf")  # Blender empties it on quitting.
        homeless = path.startswith("//") and not bpy.data.filepath
        output = self._session / path[2:] if homeless else absolute(path)
        options = {"bake": self.function, "output": output, "previews": self._session}
        return self.launch(context, options | {"size": self.properties.size})

    def finish(self, context: Any, result: tuple[list[Path], list[Path]]) -> None:
        files, viewable = result
        images = [baked_images.load(f, pack=f.is_relative_to(self._session)) for f in viewable]
        if images and not bpy.app.background:
            editors.show_image(context, images[0])
        if files[0].is_relative_to(self._session):
            self.report(
                {"INFO"}, "Baked into packed images. Save the .blend to get files beside it"
            )
        else:
            more = f" and {len(files) - 1} more" if len(files) > 1 else ""
            self.report({"INFO"}, f"Wrote {files[0]}{more}")


def _direction(name: str, towards: str, default: tuple[float, float, float]) -> Any:
    description = f"The direction from the surface to the {towards}, in world axes"
    return FloatVectorProperty(name=name, description=description, default=default, subtype="XYZ")


class GLTF_BRDF_OT_bake_surface(_Bake):
    """Paint the reflections that a glTF viewer computes into textures for each object"""

    bl_idname = "gltf_brdf.bake_surface"
    bl_label = "Bake Surface"
    function = staticmethod(api.bake_surface)

    scope: EnumProperty(
        name="Objects",
        description="Which objects to bake",
        items=(("SCENE", "Scene", "Every object"), ("SELECTION", "Selection", "The selected ones")),
    )
    mode: EnumProperty(
        name="Mode",
        description="Where the light comes from, and where it is seen from",
        items=(
            ("reflectance", "Reflectance", "The share of light reflected, over all directions"),
            ("directions", "Directions", "The BRDF for one light direction and one view direction"),
            ("scene", "Scene Lights", "The scene's lamps as its camera sees them, without shadows"),
        ),
    )
    light: _direction("Light", "light", (0.5, -0.5, 0.7))
    view: _direction("View", "eye", (0, -0.7, 0.7))
    maps: EnumProperty(
        name="Maps",
        description="The maps to write. Shift-click for several",
        items=[
            (name, name.replace("_", " ").title().replace("Brdf", "BRDF"), kind.holds)
            for name, kind in MAPS.items()
        ],
        default={"specular", "clearcoat"},
        options={"ENUM_FLAG"},
    )
    size: _size(1024, "The maps' width and height")
    margin: IntProperty(
        name="Margin", description="How many pixels each UV island grows by", default=16, min=0
    )
    format: _format()
    formulas: settings.formulas_property(options={"SKIP_SAVE"})
    output: _output("//bakes/", "The folder to write to", "DIR_PATH")

    @classmethod
    def fields_for(cls, properties: Any) -> tuple[str, ...]:
        directions = ("light", "view") if properties.mode == "directions" else ()
        return ("scope", "mode", *directions, "maps", "size", "format", "output")

    def launch(self, context: Any, options: dict[str, Any]) -> Task:
        options |= _values(self, context, "margin", "format", "formulas")
        options["maps"] = [name for name in MAPS if name in self.maps]
        if self.scope == "SELECTION":
            options["objects"] = selected_names(context)
        if self.options.is_invoke:  # The sidebar shows the directions in one mode only.
            given: tuple[str, ...] = (
                ("mode", "light", "view") if self.mode == "directions" else ("mode",)
            )
        else:  # A script gets the API's defaults for what it leaves out.
            given = tuple(filter(self.properties.is_property_set, ("mode", "light", "view")))
        given += ("light",) * (self.mode == "directions")
        options |= {name: getattr(self, name)[:] for name in given}
        return background.on_open_file(bake_with_preview, **options)


class GLTF_BRDF_OT_bake_slice(_Bake):
    """Picture how the active material reflects light, in glTF and in Cycles"""

    bl_idname = "gltf_brdf.bake_slice"
    bl_label = "Bake Slice"
    function = staticmethod(api.bake_slice)
    fields = ("angle", "size", "format", "output")

    material: StringProperty(
        name="Material", description="Its name. Empty takes the active one", options={"SKIP_SAVE"}
    )
    angle: FloatProperty(
        name="Angle",
        description="Degrees between the surface's normal and the eye",
        default=45,
        min=0,
        max=89,
        precision=0,
        step=100,
    )
    size: _size(256, "The width of the slices and the sphere")
    format: _format()
    formulas: settings.formulas_property(options={"SKIP_SAVE"})
    output: _output("//bakes/", "The folder to write to", "DIR_PATH")

    def launch(self, context: Any, options: dict[str, Any]) -> Task:
        names = [chosen_material(context, self.material).name_full]
        options |= _values(self, context, "angle", "format", "formulas")
        return background.on_open_file(bake_with_preview, materials=names, **options)


class GLTF_BRDF_OT_bake_lut(_Bake):
    """Make the table that a game engine or web viewer needs for image-based lighting"""

    bl_idname = "gltf_brdf.bake_lut"
    bl_label = "Bake Lookup Table"
    function = staticmethod(api.bake_lut)
    fields = ("kind", "layout_for", "size", "output")

    kind: EnumProperty(
        name="Kind",
        description="What the table holds",
        items=(
            ("ggx", "GGX", "The split-sum scale and bias of the specular lobe"),
            ("clearcoat", "Clearcoat", "The coat's reflectance, and how much it dims the base"),
            ("energy", "Energy", "Directional and average albedo, for multiple scattering"),
            ("sheen", "Sheen", "The albedo of the sheen lobe"),
        ),
    )
    layout_for: EnumProperty(  # `Operator.layout` is taken.
        name="Layout",
        description="Whose axes to use",
        items=(
            ("khronos", "Khronos", "For the glTF Sample Viewer"),
            ("three", "three.js", "For three.js"),
            ("filament", "Filament", "For Filament"),
        ),
    )
    size: _size(256, "The table's width and height")
    formulas: settings.formulas_property(options={"SKIP_SAVE"})
    output: _output("//bakes/lut.exr", "A .exr, .png or .ktx2 file", "FILE_PATH")

    def launch(self, context: Any, options: dict[str, Any]) -> Task:
        options |= _values(self, context, "kind", "formulas")
        return background.start(Job(bake_with_preview, layout=self.layout_for, **options))


class GLTF_BRDF_OT_bake_environment(_Bake):
    """Blur the world, or a panorama, into the cube maps that light a glTF scene"""

    bl_idname = "gltf_brdf.bake_environment"
    bl_label = "Bake Environment"
    function = staticmethod(api.bake_environment)
    fields = ("source", "size", "levels", "output")

    source: StringProperty(
        name="Panorama",
        description="A .hdr or .exr file. Empty takes the scene's world",
        subtype="FILE_PATH",
        options={"PATH_SUPPORTS_BLEND_RELATIVE"},
    )
    size: _size(256, "The width of a cube face")
    levels: IntProperty(
        name="Levels",
        description="How many steps from smooth to rough. 0 goes down to faces of 16 pixels",
        min=0,
        soft_max=12,
    )
    output: _output("//bakes/environment.ktx2", "A .ktx2 or .exr file", "FILE_PATH")

    def launch(self, context: Any, options: dict[str, Any]) -> Task:
        options["levels"] = self.levels or None
        if self.source:
            return background.start(Job(bake_with_preview, absolute(self.source), **options))
        return background.on_open_file(bake_with_preview, **options)


def _values(operator: Any, context: Any, *names: str) -> dict[str, Any]:
    """Properties that the API takes under the same names. Formulas default to the scene's."""
    values = {name: getattr(operator, name) for name in names}
    if not operator.properties.is_property_set("formulas"):
        values["formulas"] = settings.of(context.scene).formulas
    return values


classes = (
    GLTF_BRDF_OT_bake_surface,
    GLTF_BRDF_OT_bake_slice,
    GLTF_BRDF_OT_bake_lut,
    GLTF_BRDF_OT_bake_environment,
)
