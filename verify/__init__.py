"""Compares what Cycles shades with against what the exported file holds."""
