"""Runs Blender's own glTF exporter, and holds what is known of its habits."""
