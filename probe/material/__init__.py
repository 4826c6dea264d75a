"""A material's node tree as plain data: its closures, and what they depend on."""
