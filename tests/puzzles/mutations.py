"""The usual mistakes, made wherever a solution has the construct that they spoil.

Each function takes a solution's source and yields (the spoilt source, text of the line to blame).
"""

import ast
import re

OUTPUT = re.compile(r"^ *(out|totals|others|count)\[.*?\] = (.*)$", re.MULTILINE)
ATOMIC_OUTPUT = re.compile(r"^ *cuda\.atomic\.add\((out|bins), \w+, (.*)\)$", re.MULTILINE)
IN_PLACE = re.compile(r"^ *(a)\[row, col\] \+= (1)$", re.MULTILINE)
BOUND = re.compile(r"size|shape|\b[MNK]\b")
INPUTS = ("a", "b", "column", "row", "weights")


def _outputs(source):
    return [match for pattern in (OUTPUT, ATOMIC_OUTPUT, IN_PLACE) for match in pattern.finditer(source)]


def _replaced(source, node, text):
    lines = source.splitlines(keepends=True)
    line = lines[node.lineno - 1]
    lines[node.lineno - 1] = line[: node.col_offset] + text + line[node.end_col_offset :]
    return "".join(lines)


def _nodes(source, kind):
    return [node for node in ast.walk(ast.parse(source)) if isinstance(node, kind)]


def _input_reads(source):
    reads = (node for node in _nodes(source, ast.Subscript) if isinstance(node.ctx, ast.Load))
    return [node for node in reads if getattr(node.value, "id", None) in INPUTS]


def _marked(source, line):
    lines = source.splitlines()
    lines[line - 1] += "  # here"
    return "\n".join(lines) + "\n", "# here"


def output_from_thread_index(source):
    for match in _outputs(source):
        yield source[: match.start(2)] + "cuda.threadIdx.x" + source[match.end(2) :], f"{match[1]}"


def adding_into_the_output(source):
    for match in OUTPUT.finditer(source):
        yield source.replace(match[0], match[0].replace("] = ", "] += ", 1) + "  # here"), "# here"


def input_ignored(source):
    for read in _input_reads(source)[:2]:
        yield _replaced(source, read, "1"), _outputs(source)[0][1]


def input_overwritten(source):
    helper = "\n@cuda.jit(device=True)\ndef take(array, index):\n    value = array[index]\n"
    helper += "    array[index] = 7777  # here\n    return value\n"
    for read in _input_reads(source)[:1]:
        yield _replaced(source, read, f"take({read.value.id}, {ast.unparse(read.slice)})") + helper, "# here"


def over_the_read_limit(source):
    for read in _input_reads(source)[:1]:
        yield _marked(_replaced(source, read, f"max({', '.join([ast.unparse(read)] * 20)})"), read.lineno)


def _guards(source):
    """Each comparison with an array's size, and the statement that it guards."""
    for owner in _nodes(source, ast.If | ast.IfExp):
        for test in ast.walk(owner.test):
            if isinstance(test, ast.Compare) and BOUND.search(ast.unparse(test.comparators[-1])):
                yield owner, test


def _blaming(source, spoilt, owner):
    """Any line under the guard may be the one that goes out of bounds.

    After an early return, any later line.
    """
    is_exit = isinstance(owner, ast.If) and isinstance(owner.body[0], ast.Return)
    for line in range(owner.lineno, (len(source.splitlines()) if is_exit else owner.end_lineno) + 1):
        spoilt, _ = _marked(spoilt, line)
    return spoilt, "# here"


def guard_missing(source):
    for owner, test in _guards(source):
        yield _blaming(source, _replaced(source, test, str(isinstance(test.ops[-1], ast.Lt))), owner)


def guard_off_by_one(source):
    for owner, test in _guards(source):
        text = ast.unparse(test)
        yield _blaming(
            source, _replaced(source, test, text.replace(" >= ", " > ").replace(" < ", " <= ")), owner
        )


def or_for_and(source):
    for owner in dict.fromkeys(owner for owner, _ in _guards(source) if isinstance(owner.test, ast.BoolOp)):
        yield _blaming(
            source, _replaced(source, owner.test, ast.unparse(owner.test).replace(" and ", " or ")), owner
        )


def _with_block_index(source, index):
    """As though the block's index along each axis were `index`."""
    place = {axis: f"({index.format(axis)} * cuda.blockDim.{axis} + cuda.threadIdx.{axis})" for axis in "xy"}
    spoilt = re.sub(r"cuda\.blockIdx\.(\w)", lambda match: index.format(match[1]), source)
    spoilt = spoilt.replace("cuda.grid(1)", place["x"]).replace("cuda.grid(2)", f"{place['x']}, {place['y']}")
    if spoilt != source:
        yield spoilt, _outputs(source)[0][1]


def local_index_for_global(source):
    return _with_block_index(source, "0")


def right_for_two_blocks_only(source):
    return _with_block_index(source, "min(cuda.blockIdx.{}, 1)")


def axes_swapped(source):
    if "cuda.grid(2)" in source:
        yield source.replace("col, row = cuda.grid(2)", "row, col = cuda.grid(2)"), "[row, col]"
    elif "Idx.y" in source:
        kind = "blockIdx" if "blockIdx.y" in source else "threadIdx"
        yield re.sub(rf"{kind}\.([xy])", lambda m: f"{kind}.{'y' if m[1] == 'x' else 'x'}", source), "out["


def shared_array_sized_by_an_argument(source):
    for call in _nodes(source, ast.Call):
        if ast.unparse(call.func) == "cuda.shared.array":
            yield _marked(_replaced(source, call.args[0], "a.size"), call.lineno)


def barriers(source, instead):
    for call in _nodes(source, ast.Call):
        if ast.unparse(call.func) == "cuda.syncthreads":
            yield _replaced(source, call, instead), call.lineno
