"""Runs a kernel on the CPU and returns a `Run`: findings, counts and a trace. Knows no puzzles.

`translate` turns the kernel's syntax tree into a typed `Program`, with help from `library`.
`machine` runs that program for thousands of threads at once, a NumPy lane for each.
"""
