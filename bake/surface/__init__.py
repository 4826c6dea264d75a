"""Maps of the BRDF in each object's UV layout."""
