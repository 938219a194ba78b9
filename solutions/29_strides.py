"""
Every offset is a sum of coordinates times strides. A nested mode only adds a step before that: split its
coordinate with `%` and `//`, into the place in a tile and the number of the tile.

The usual mistake is to give column-major the stride `columns`. A step to the right skips a whole column, and
a column has `rows` elements.
"""

from numba import cuda


@cuda.jit
def strides_kernel(by_rows, by_columns, by_tiles, memory, rows, columns):
    col, row = cuda.grid(2)
    if row < rows and col < columns:
        # gap
        by_rows[row, col] = memory[row * columns + col]
        by_columns[row, col] = memory[row + col * rows]
        down = row % 2 * 4 + row // 2 * 2 * columns
        across = col % 4 + col // 4 * 8
        by_tiles[row, col] = memory[down + across]
        # end gap
