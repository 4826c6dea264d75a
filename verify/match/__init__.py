"""Pairs the surfaces of a file with the objects and materials behind them."""
