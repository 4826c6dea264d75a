"""What the add-on does inside Blender's own glTF exporter."""
