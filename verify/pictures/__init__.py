"""The pictures and loss maps of a check."""
