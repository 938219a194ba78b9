"""Puzzle 58 embedding_backward

Row `p` of `grad` is the gradient at position `p` of a text, where the int32 `tokens[p]` picked a
row of the table. Add each to that row of `table_grad`, which may hold earlier gradients already:
`np.add.at(table_grad, tokens, grad)`. Tokens repeat. There may be fewer blocks than positions, and
a block may have fewer threads than a row has elements, or more.

- The accesses to `grad` and `table_grad` are coalesced: they move at most 1.5 times as many sectors
  as they fill.
- Each element of `grad` is read at most once.
- The work is shared evenly: no thread reads more of `grad` than 2 times its share (elements ÷
  threads, rounded up), plus 8 for rounding up to whole groups.

Check it with: warpwise check 58
"""

from numba import cuda


@cuda.jit
def embedding_backward_kernel(table_grad, grad, tokens):
    positions, features = grad.shape
    # Your code here (about 4 lines).
