"""What Blender's shaders mean in glTF's parameters."""
