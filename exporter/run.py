"""Runs Blender's own glTF exporter."""

import glob
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import bpy

from ..blendfile import staying_in_scene
from ..errors import BrdfError
from ..probe.images import problem
from . import variants
from .missing_groups import missing_groups_unlinked

_SAVED_SETTINGS = "glTF2ExportSettings"  # written by the dialog's Remember Export Settings

DRACO, MESHOPT = "export_draco_mesh_compression_enable", "export_meshopt_compression_enable"

# None of these changes a material. gltfpack only writes a second file, beside the export.
_OFF_FOR_CHECKING = ("export_animations", "export_cameras", "export_lights", "export_use_gltfpack")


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


def texture_folder(options: Mapping[str, Any]) -> str | None:
    """The folder for a .gltf's images, if the settings name one."""
    return options.get("export_texture_dir") or None


def export(path: Path, options: Mapping[str, Any]) -> None:
    """Writes the open file to a .glb, or to a .gltf with its buffers and images beside it."""
    is_binary = path.suffix.lower() == ".glb"
    embeds = options.get("export_format") == "GLTF_EMBEDDED"
    if embeds:  # the format is offered only where a preference allows it
        bpy.context.preferences.addons["io_scene_gltf2"].preferences.allow_embedded_format = True
    if variants.any_in_file():
        variants.turn_on()
    forced = {
        "filepath": str(path),
        "export_format": "GLB" if is_binary else "GLTF_EMBEDDED" if embeds else "GLTF_SEPARATE",
        "will_save_settings": False,
        "export_loglevel": -1,  # any other value crashes the exporter of 5.2
    }
    try:
        with staying_in_scene(), missing_groups_unlinked():  # it visits every scene
            outcome = bpy.ops.export_scene.gltf(**{**options, **forced})
    except (TypeError, ValueError) as error:
        raise BrdfError(f"bad export option: {error}") from error
    except RuntimeError as error:
        lines = [
            line for line in str(error).splitlines() if line and not line.startswith("Location")
        ]
        hint = next(
            (f"; a material {p}" for i in bpy.data.images if i.users and (p := problem(i))), ""
        )
        raise BrdfError(f"Blender's glTF exporter failed: {lines[-1]}{hint}") from error
    if outcome != {"FINISHED"}:
        raise BrdfError("Blender's glTF exporter cancelled the export")
    if not path.exists():  # it adds its own suffix to one in upper case
        next(path.parent.glob(f"{glob.escape(path.stem)}*{path.suffix.lower()}")).rename(path)
    if options.get(DRACO) and b"KHR_draco" not in path.read_bytes():
        warnings.warn("this Blender wrote no Draco: it may lack the library", stacklevel=1)


def off_for_checking() -> dict[str, bool]:
    return dict.fromkeys(_exporter_properties().keys() & _OFF_FOR_CHECKING, False)


def export_for_checking(folder: Path, options: Mapping[str, Any]) -> Path:
    """Exports the same materials and surfaces as `options` would, compression included."""
    keeps_images = (
        options.get("export_keep_originals") and options.get("export_format") == "GLTF_SEPARATE"
    )
    path = folder / ("export.gltf" if keeps_images else "export.glb")
    export(path, {**options, **off_for_checking(), "export_keep_originals": bool(keeps_images)})
    return path


def export_for_editing(folder: Path, options: Mapping[str, Any], suffix: str = ".glb") -> Path:
    """Exports all that `options` ask for as one file, from which one with `suffix` is written."""
    embeds = suffix.lower() == ".gltf" and options.get("export_format") == "GLTF_EMBEDDED"
    path = folder / ("export.gltf" if embeds else "export.glb")
    # gltfpack's path is a preference, which a background Blender lacks.
    export(path, {**options, "export_keep_originals": False, "export_use_gltfpack": False})
    return path
