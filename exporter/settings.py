"""The exporter's settings: those saved in a scene, and those that a user lays over them."""

from collections.abc import Mapping
from typing import Any

import bpy

from ..errors import BrdfError

_SAVED_SETTINGS = "glTF2ExportSettings"  # written by the dialog's Remember Export Settings
_FORMATS = ("GLB", "GLTF_SEPARATE", "GLTF_EMBEDDED")  # Their menu is built on demand.

# None of these changes a material. gltfpack only writes a second file, beside the export.
_OFF_FOR_CHECKING = ("export_cameras", "export_use_gltfpack")
DRACO = "export_draco_mesh_compression_enable"
MESHOPT = "export_meshopt_compression_enable"
_COMPRESSORS = (DRACO, MESHOPT)


def options_for(scene: Any, overrides: Mapping[str, Any]) -> dict[str, Any]:
    """The scene's settings, less any that this Blender's exporter lacks, under the overrides."""
    known = _exporter_properties()
    if unknown := sorted(overrides.keys() - known.keys()):
        raise BrdfError(f"the glTF exporter has no option {', '.join(unknown)}")
    for name, value in overrides.items():
        if wanted := _fault(known[name], value):
            raise BrdfError(f"the export option {name} must be {wanted}, not {value!r}")
    if (collection := overrides.get("collection")) and collection not in bpy.data.collections:
        raise BrdfError(f'the file has no collection named "{collection}"')
    saved = {
        name: bool(value) if known[name].type == "BOOLEAN" else value
        for name, value in scene.get(_SAVED_SETTINGS, {}).items()
        if name in known and not _fault(known[name], value)
    }
    return saved | dict(overrides)


def for_checking(options: Mapping[str, Any]) -> dict[str, Any]:
    """The same settings, without what only takes time."""
    off = dict.fromkeys(_OFF_FOR_CHECKING, False)
    if not options.get("export_pointer_animation"):  # That changes how materials are read.
        off["export_animations"] = False
    return {**options, **off}


def uncompressed(options: Mapping[str, Any]) -> dict[str, Any]:
    """The same settings, with which triangles stay in the order of the mesh's own."""
    return {**options, **{name: False for name in _COMPRESSORS if name in options}}


def texture_folder(options: Mapping[str, Any]) -> str | None:
    """The folder for a .gltf's images, if the settings name one."""
    return options.get("export_texture_dir") or None


def _exporter_properties() -> dict[str, Any]:
    properties = bpy.ops.export_scene.gltf.get_rna_type().properties
    return {p.identifier: p for p in properties if p.identifier not in ("rna_type", "filepath")}


def _fault(prop: Any, value: Any) -> str | None:
    """What the value should have been, if it is not. Blender would clamp it, or never look."""
    match prop.type:
        case "BOOLEAN":
            return None if value in (True, False) else "true or false"
        case "ENUM":
            choices = prop.enum_items.keys() or _FORMATS
            return None if value in choices else f"one of {', '.join(choices)}"
        case "STRING":
            return None if isinstance(value, str) else "text, in quotes if it looks like a number"
    kinds, noun = ((int,), "a whole number") if prop.type == "INT" else ((int, float), "a number")
    if type(value) in kinds and prop.hard_min <= value <= prop.hard_max:
        return None
    return f"{noun} from {prop.hard_min:g} to {prop.hard_max:g}"
