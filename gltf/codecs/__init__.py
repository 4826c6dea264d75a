"""Decoders of compressed geometry and images: one module for each, on a library imported on use."""
