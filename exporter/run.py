"""Runs Blender's own glTF exporter."""

import glob
import warnings
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import bpy

from ..blendfile import staying_in_scene
from ..errors import BrdfError
from ..probe.images import problem
from . import variants
from .culprit import crashing_material
from .missing_groups import missing_groups_unlinked
from .settings import DRACO, MESHOPT, for_checking
from .sources import images_within_reach

_COMPRESSORS = (DRACO, "Draco", b"KHR_draco"), (MESHOPT, "meshopt", b"_meshopt_compression")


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

    def run(changes: Mapping[str, Any]) -> Any:
        with staying_in_scene(), missing_groups_unlinked():  # it visits every scene
            return bpy.ops.export_scene.gltf(**{**options, **forced, **changes})

    try:
        outcome = run({})
    except (TypeError, ValueError) as error:
        raise BrdfError(f"bad export option: {error}") from error
    except RuntimeError as error:
        lines = [
            line for line in str(error).splitlines() if line and not line.startswith("Location")
        ]
        hint = next(
            (f"; a material {p}" for i in bpy.data.images if i.users and (p := problem(i))), ""
        )
        where = f' on the material "{name}"' if (name := crashing_material(run)) else ""
        raise BrdfError(f"Blender's glTF exporter failed{where}: {lines[-1]}{hint}") from error
    if outcome != {"FINISHED"}:
        raise BrdfError("Blender's glTF exporter cancelled the export")
    if not path.exists():  # it adds its own suffix to one in upper case
        next(path.parent.glob(f"{glob.escape(path.stem)}*{path.suffix.lower()}")).rename(path)
    for option, name, mark in _COMPRESSORS:
        if options.get(option) and mark not in path.read_bytes():
            warnings.warn(f"this Blender wrote no {name}: it may lack the library", stacklevel=1)


def export_for_checking(folder: Path, options: Mapping[str, Any]) -> Path:
    """Exports the same materials and surfaces as `options` would, compression included."""
    keeps_images = (
        options.get("export_keep_originals") and options.get("export_format") == "GLTF_SEPARATE"
    )
    path = folder / ("export.gltf" if keeps_images else "export.glb")
    with images_within_reach(folder) if keeps_images else nullcontext():
        export(path, for_checking(options) | {"export_keep_originals": bool(keeps_images)})
    return path


def export_for_editing(folder: Path, options: Mapping[str, Any], suffix: str = ".glb") -> Path:
    """Exports all that `options` ask for as one file, from which one with `suffix` is written."""
    embeds = suffix.lower() == ".gltf" and options.get("export_format") == "GLTF_EMBEDDED"
    path = folder / ("export.gltf" if embeds else "export.glb")
    # gltfpack's path is a preference, which a background Blender lacks.
    export(path, {**options, "export_keep_originals": False, "export_use_gltfpack": False})
    return path
