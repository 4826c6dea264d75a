"""Turns findings into materials that export faithfully."""
