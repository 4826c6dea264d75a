"""Surface maps, slices, lookup tables and environments."""
