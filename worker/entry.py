"""The entry in `preferences.addons` through which the stock exporter finds the package's hooks.

Blender makes it for an extension. A package from pip has to make its own, and to make it again
whenever the preferences are reset.
"""

import bpy

PACKAGE = __name__.removesuffix(".worker.entry")

_resets = bpy.app.handlers.load_factory_preferences_post


@bpy.app.handlers.persistent
def _add_entry(*_: object) -> None:
    addons = bpy.context.preferences.addons
    if PACKAGE not in addons:
        addons.new().module = PACKAGE


def register() -> None:
    if PACKAGE not in bpy.context.preferences.addons and _add_entry not in _resets:
        _add_entry()
        _resets.append(_add_entry)


def unregister() -> None:
    if _add_entry in _resets:
        _resets.remove(_add_entry)
        addons = bpy.context.preferences.addons
        if PACKAGE in addons:
            addons.remove(addons[PACKAGE])
