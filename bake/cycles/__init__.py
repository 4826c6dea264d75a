"""Asks Cycles for the light of the open scene. It changes that scene, so it runs in the worker."""
