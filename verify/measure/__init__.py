"""Decides where on a surface to compare, and when a pass is proved or a failure measured."""
