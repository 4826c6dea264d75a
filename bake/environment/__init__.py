"""Prefiltered environments for image-based lighting."""
