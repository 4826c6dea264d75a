"""glTF BRDF: check, repair and bake materials against glTF's own formulas.

Importing this package imports neither bpy nor numpy.
"""

import sys
from typing import Any

from . import nodes as nodes


def _prefer_blenders_libraries() -> None:
    """The bpy module's OpenImageIO and pip's have a DLL of one name, and Windows loads only one."""
    if bpy := sys.modules.get("bpy"):
        bpy.utils.expose_bundled_modules()


_prefer_blenders_libraries()


def register() -> None:
    from . import addon

    _prefer_blenders_libraries()
    addon.register()


def unregister() -> None:
    from . import addon

    addon.unregister()


def _group_export() -> Any:
    from .export_hook.groups import GroupExport

    return GroupExport()


def _validation() -> Any:
    import bpy

    # A worker has the exporter's hooks but no settings, so a check never triggers another.
    if not hasattr(bpy.types.Scene, "gltf_brdf"):
        return object()
    from .export_hook.validation import Validation

    return Validation()


def _private_properties() -> Any:
    from .export_hook.extras import PrivateProperties

    return PrivateProperties()


def _loose_geometry() -> Any:
    from .export_hook.loose import LooseGeometry

    return LooseGeometry()


# The stock exporter looks for this name on every enabled add-on.
glTF2ExportUserExtensions = [_validation, _group_export, _private_properties, _loose_geometry]
