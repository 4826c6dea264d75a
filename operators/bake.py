"""The four bakes. Each runs its function of the API, and loads what that wrote as images."""

# Blender declares properties as annotations, and options as sets.
# mypy: disable-error-code="valid-type"
# ruff: noqa: RUF012

from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty

from .. import api
from ..api.preview import Baked, bake_surface_with_preview, bake_with_preview
from ..bake.options import (
    STUDIO,
    WORLD,
    EnvironmentOptions,
    SliceOptions,
    SurfaceOptions,
    TableOptions,
)
from ..bake.surface.kinds import LIT_MODES
from ..errors import BrdfError
from ..options import declared
from ..session import background, settings
from ..session.background import Task
from ..session.properties import given, property_for, with_options
from ..ui import bake_overlay, baked_images, editors
from ..worker import Job
from .job import JobOperator
from .verify import absolute, chosen_material, selected_names

_UNSAVED = frozenset({"SKIP_SAVE"})


def output_property(default: str, description: str, subtype: Any) -> Any:
    return StringProperty(
        name="Output",
        description=f'{description}. "//" is the folder of the .blend file',
        default=default,
        subtype=subtype,
        options={"PATH_SUPPORTS_BLEND_RELATIVE"},
    )


def _session_folder() -> Path:
    return Path(bpy.app.tempdir, "gltf-brdf")  # Blender empties it on quitting.


def output_path(path: str) -> Path:
    """A file that has never been saved has no folder of its own, so it gets a temporary one."""
    if not path:
        raise BrdfError("choose an output first")
    homeless = path.startswith("//") and not bpy.data.filepath
    return _session_folder() / path[2:] if homeless else absolute(path)


class _Bake(JobOperator):
    bl_options = {"UNDO"}

    declaration: type
    fields: tuple[str, ...]

    @classmethod
    def fields_for(cls, properties: Any) -> tuple[str, ...]:
        """The properties that the sidebar shows."""
        return cls.fields

    def launch(self, context: Any, options: dict[str, Any]) -> Task:
        raise NotImplementedError

    def start(self, context: Any) -> Task:
        output = output_path(self.properties.output)
        options = given(self.properties, self.declaration)
        if "formulas" in declared(self.declaration):
            options.setdefault("formulas", settings.of(context.scene).formulas)
        if options.get("environment") not in (None, WORLD, STUDIO):
            options["environment"] = str(absolute(options["environment"]))
        return self.launch(context, options | {"output": output, "previews": _session_folder()})

    def finish(self, context: Any, result: Baked) -> None:
        (first, *rest), viewable = result
        is_homeless = first.is_relative_to(_session_folder())
        images = [baked_images.load(f, pack=f.is_relative_to(_session_folder())) for f in viewable]
        if images and not bpy.app.background:
            editors.show_image(context, images[0])
        if is_homeless and images:
            message = "Baked into packed images. Save the .blend to get files beside it"
        else:
            message = f"Wrote {first}" + f" and {len(rest)} more" * bool(rest)
        self.report({"INFO"}, message)


_MAPS = declared(SurfaceOptions)["maps"]
_RARE_MAPS = (
    *("emissive_strength", "ior", "iridescence_ior", "attenuation_distance", "attenuation_color"),
    *("diffuse_transmission", "diffuse_transmission_color"),
)
"""A set of choices in Blender has room for 31."""


def _maps(is_rare: bool, **changes: Any) -> Any:
    choices = {n: text for n, text in _MAPS.choices.items() if (n in _RARE_MAPS) == is_rare}  # type: ignore[attr-defined]
    return property_for(replace(_MAPS, choices=choices, **changes))  # type: ignore[call-arg]


@with_options(SurfaceOptions, "formulas", flags=_UNSAVED)
@with_options(SurfaceOptions, *("mode", "environment", "light", "view", "size", "margin"))
@with_options(SurfaceOptions, "uv", "format", "exposure")
class GLTF_BRDF_OT_bake_surface(_Bake):
    """Paint each object's light or material values into textures, or make an unlit .glb"""

    bl_idname = "gltf_brdf.bake_surface"
    bl_label = "Bake Surface"
    declaration = SurfaceOptions

    scope: EnumProperty(
        name="Objects",
        description="Which objects to bake",
        items=(("SCENE", "Scene", "Every object"), ("SELECTION", "Selection", "The selected ones")),
    )
    use_view: BoolProperty(
        name="Fixed View", description="Look from one direction, and not along each normal"
    )
    maps: _maps(False)
    more_maps: _maps(True, label="More Maps", default=())
    layout_for: property_for(declared(SurfaceOptions)["layout"])  # `Operator.layout` is taken.
    output: output_property("//bakes/", "The folder to write to", "DIR_PATH")

    @classmethod
    def fields_for(cls, properties: Any) -> tuple[str, ...]:
        mode, view = properties.mode, ("use_view", *("view",) * properties.use_view)
        lighting = {"scene": (), "directions": ("light", "view")}.get(mode, view)
        lighting = (*("environment",) * (mode in LIT_MODES), *lighting)
        what = ("exposure",) if properties.format == "glb" else ("maps", "more_maps")
        return ("scope", "mode", *lighting, "format", *what, "size", "output")

    def launch(self, context: Any, options: dict[str, Any]) -> Task:
        options |= {"maps": [n for n in _MAPS.choices if n in self.maps | self.more_maps]}  # type: ignore[attr-defined]
        if self.options.is_invoke:  # What the sidebar hides is left over from another mode.
            shown = self.fields_for(self)
            options |= {"mode": self.mode, "light": self.light[:], "view": self.view[:]}
            options |= {n: None for n in ("environment", "light", "view", "maps") if n not in shown}
        elif self.mode == "directions":
            options["light"] = self.light[:]
        if self.scope == "SELECTION":
            options["objects"] = selected_names(context)
        bake_overlay.forget()
        options |= {"layout": self.layout_for, "previews": _session_folder() / "surface"}
        return background.on_open_file(bake_surface_with_preview, **options)

    def finish(self, context: Any, result: Baked) -> None:
        super().finish(context, result)
        bake_overlay.offer(_session_folder() / "surface")


class GLTF_BRDF_OT_show_bake(bpy.types.Operator):
    """Draw this map of the last surface bake over its objects, or hide it. Nothing is changed"""

    bl_idname = "gltf_brdf.show_bake"
    bl_label = "Show Bake"

    map: StringProperty(name="Map", description="Its name. Empty takes the first")

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Bake a surface first")
        return bool(bake_overlay.maps)

    def execute(self, context: Any) -> Any:
        name = self.map or next(iter(bake_overlay.maps))
        if name not in bake_overlay.maps:
            self.report({"ERROR"}, f'The last bake has no map "{name}"')
            return {"CANCELLED"}
        bake_overlay.toggle(name)
        return {"FINISHED"}


@with_options(SliceOptions, "formulas", flags=_UNSAVED)
@with_options(SliceOptions, "environment", "angle", "size", "format", "exposure")
class GLTF_BRDF_OT_bake_slice(_Bake):
    """Picture how the active material reflects light in glTF and in Cycles, and make its matcap"""

    bl_idname = "gltf_brdf.bake_slice"
    bl_label = "Bake Slice"
    declaration = SliceOptions
    fields = ("environment", "angle", "size", "format", "output")

    material: StringProperty(
        name="Material", description="Its name. Empty takes the active one", options={"SKIP_SAVE"}
    )
    output: output_property("//bakes/", "The folder to write to", "DIR_PATH")

    def launch(self, context: Any, options: dict[str, Any]) -> Task:
        options["materials"] = [chosen_material(context, self.material).name_full]
        return background.on_open_file(bake_with_preview, bake=api.bake_slice, **options)


@with_options(TableOptions, "formulas", flags=_UNSAVED)
@with_options(TableOptions, "kind", "size", "ior")
class GLTF_BRDF_OT_bake_lut(_Bake):
    """Make the table that a game engine or web viewer needs for image-based lighting"""

    bl_idname = "gltf_brdf.bake_lut"
    bl_label = "Bake Lookup Table"
    declaration = TableOptions
    fields = ("kind", "layout_for", "size", "output")

    layout_for: property_for(declared(TableOptions)["layout"])
    output: output_property("//bakes/lut.exr", "A .exr, .png or .ktx2 file", "FILE_PATH")

    def launch(self, context: Any, options: dict[str, Any]) -> Task:
        options |= {"bake": api.bake_lut, "layout": self.layout_for}
        return background.start(Job(bake_with_preview, **options))


@with_options(EnvironmentOptions, "size", "levels")
class GLTF_BRDF_OT_bake_environment(_Bake):
    """Blur the world, or a panorama, into the cube map that lights a scene in an engine"""

    bl_idname = "gltf_brdf.bake_environment"
    bl_label = "Bake Environment"
    declaration = EnvironmentOptions
    fields = ("source", "layout_for", "size", "levels", "output")

    source: StringProperty(
        name="Panorama",
        description="A .hdr or .exr file. Empty takes the scene's world",
        subtype="FILE_PATH",
        options={"PATH_SUPPORTS_BLEND_RELATIVE"},
    )
    layout_for: property_for(declared(EnvironmentOptions)["layout"])
    output: output_property(
        "//bakes/environment.ktx2", "A .ktx2, a .exr, Babylon's .env, or a .hdr", "FILE_PATH"
    )

    def launch(self, context: Any, options: dict[str, Any]) -> Task:
        options |= {"bake": api.bake_environment, "layout": self.layout_for}
        if self.source:
            source = Path(STUDIO) if self.source == STUDIO else absolute(self.source)
            return background.start(Job(bake_with_preview, source, **options))
        return background.on_open_file(bake_with_preview, **options)


BAKES = (
    GLTF_BRDF_OT_bake_surface,
    GLTF_BRDF_OT_bake_slice,
    GLTF_BRDF_OT_bake_lut,
    GLTF_BRDF_OT_bake_environment,
)
classes = (*BAKES, GLTF_BRDF_OT_show_bake)
