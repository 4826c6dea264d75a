"""Sets Cycles up to shade chosen rays, and reads what it returns."""
