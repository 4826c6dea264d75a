"""From Blender's values and the file's to losses and faults."""
