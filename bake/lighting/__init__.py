"""Direct light from skies and lamps, with shadows."""
