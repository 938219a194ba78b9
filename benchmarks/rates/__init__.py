"""Micro-benchmarks: kernels that each keep one part of the card busy, and so measure it."""
