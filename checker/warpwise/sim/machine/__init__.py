"""Runs a `Program` for thousands of threads at once, and watches what they do."""
