"""Notebook controls for the stepper, the layout playground and a host function's launches."""
