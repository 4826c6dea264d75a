"""Draws the sidebar, and what it shows in the viewport."""
