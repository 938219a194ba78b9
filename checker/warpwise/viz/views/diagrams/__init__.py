"""Diagrams of the machine. Each module is one, under its own name, and has a function `draw`."""
