"""Asks Cycles what a material does at given points."""
