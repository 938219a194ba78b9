"""Draws a `Run` as a matplotlib figure."""
