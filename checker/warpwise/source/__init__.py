"""A kernel's source, constants and helpers as one value, to specialise or send to a worker."""
