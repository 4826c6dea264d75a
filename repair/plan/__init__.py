"""From faults to glTF values, textures and mesh attributes. No bpy is needed here."""
