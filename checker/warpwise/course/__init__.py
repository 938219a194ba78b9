"""Puzzles, their cases and rules, verdicts, finding answers, and building the book."""
