"""Walks and builds node trees."""
