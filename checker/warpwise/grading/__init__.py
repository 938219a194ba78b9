"""Grades a class, each submission in a process of its own. It guards against accidents, not malice."""
