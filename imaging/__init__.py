"""Pixels and UVs: the rasteriser, atlases, image files, plots and colour scales."""
