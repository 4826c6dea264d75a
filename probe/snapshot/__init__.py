"""Copies what Blender holds into plain data, before probing changes it."""
