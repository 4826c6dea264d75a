"""Runs Blender's own glTF exporter."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import bpy

from .errors import BrdfError

_SAVED_SETTINGS = "glTF2ExportSettings"  # written by the dialog's Remember Export Settings

# None of these changes a material. They make a file that is quick to write and that we can read.
_FOR_CHECKING = {
    "export_animations": False,
    "export_cameras": False,
    "export_draco_mesh_compression_enable": False,
    "export_lights": False,
    "export_meshopt_compression_enable": False,
    "export_use_gltfpack": False,
}


def _exporter_properties() -> dict[str, Any]:
    return {p.identifier: p for p in bpy.ops.export_scene.gltf.get_rna_type().properties}


def saved_options(scene: Any) -> dict[str, Any]:
    """The export settings stored in a scene, less any that this Blender's exporter lacks."""
    known = _exporter_properties()
    saved = scene.get(_SAVED_SETTINGS, {})
    return {
        name: bool(value) if known[name].type == "BOOLEAN" else value
        for name, value in saved.items()
        if name in known and _is_current(known[name], value)
    }


def _is_current(prop: Any, value: Any) -> bool:
    """Whether a stored choice is still on offer. Menus that are built on demand list nothing."""
    return prop.type != "ENUM" or not prop.enum_items or value in prop.enum_items.keys()  # noqa: SIM118


def options_for(scene: Any, overrides: Mapping[str, Any]) -> dict[str, Any]:
    if unknown := sorted(overrides.keys() - _exporter_properties().keys()):
        raise BrdfError(f"the glTF exporter has no option {', '.join(unknown)}")
    return saved_options(scene) | dict(overrides)


def export(path: Path, options: Mapping[str, Any]) -> None:
    """Writes the open file to a .glb, or to a .gltf with its buffers and images beside it."""
    is_binary = path.suffix.lower() == ".glb"
    forced = {
        "filepath": str(path),
        "export_format": "GLB" if is_binary else "GLTF_SEPARATE",
        "will_save_settings": False,
        "export_loglevel": -1,  # any other value crashes the exporter of 5.2
    }
    scene = bpy.context.scene
    try:
        outcome = bpy.ops.export_scene.gltf(**{**options, **forced})
    except (TypeError, ValueError) as error:
        raise BrdfError(f"bad export option: {error}") from error
    except RuntimeError as error:
        lines = [
            line for line in str(error).splitlines() if line and not line.startswith("Location")
        ]
        raise BrdfError(f"Blender's glTF exporter failed: {lines[-1]}") from error
    if outcome != {"FINISHED"}:
        raise BrdfError("Blender's glTF exporter cancelled the export")
    if bpy.context.scene != scene:  # it visits every scene
        bpy.context.window.scene = scene


def export_for_checking(folder: Path, options: Mapping[str, Any]) -> Path:
    """Exports the same materials and surfaces as `options` would, into a scratch folder."""
    known = _exporter_properties()
    plain = {name: value for name, value in _FOR_CHECKING.items() if name in known}
    keeps_images = (
        options.get("export_keep_originals") and options.get("export_format") == "GLTF_SEPARATE"
    )
    path = folder / ("export.gltf" if keeps_images else "export.glb")
    export(path, {**options, **plain, "export_keep_originals": bool(keeps_images)})
    return path
