"""A small compiler, from a kernel's syntax tree to the IR of `sim/ir.py`, with numba's types and library.

It infers types and *lowers* the tree to basic blocks in one walk, which it repeats until the types reach a
fixed point. Read `sim/ir.py` and `sim/values.py` first, and then, from the top down:

1. `kernel`, which lowers whole functions, then `statements` and `expressions`.
2. What those are made of: `names`, `operators`, `sequences`, `exceptions`, and the functions in `library`,
   some of which are `array_loops`. `matching` turns `match` into `if`. Arrays are read and written
   through `elements`, which rests on `indexing`, `records` and `strings`. The less usual calls are in
   `closures`, `signatures`, `overloads` and `recursion`.
3. `builder`, through which all of those emit the IR, and its `context`, which reports compile errors.
   `unification` and `liveness` give a variable its type where paths join. `scopes` says whose a
   variable is, and `kinds` tells values apart.
4. `passes`, which run over the finished blocks.
"""
