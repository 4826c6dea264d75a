"""A glTF file, read by the specification: geometry, and material parameters at surface points."""
