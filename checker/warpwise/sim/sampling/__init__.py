"""Runs a small part of a launch, which stands for the whole. It counts, and checks nothing."""
