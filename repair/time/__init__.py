"""Turns what a material does in time into channels of KHR_animation_pointer."""
