"""Stands in for the driver and the card, so that a whole numba-cuda program runs on the simulator."""
