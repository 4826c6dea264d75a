"""Bakes textures, and chooses their sizes and formats."""
