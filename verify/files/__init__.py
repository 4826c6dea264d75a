"""Checks glTF files without a .blend, alone or one against another. Nothing here needs Blender."""
