"""Passes over the finished blocks: dead-code elimination, jump threading, and notes for the scheduler."""

from collections import defaultdict
from collections.abc import Iterable

from warpwise.sim import ir

# What an operation is worth in simulator time, where a plain one is worth 1.
_ACCESS_COST = 8
_INSTRUCTION_COST = 32
_MEMORY_OPERAND_COST = 64


def run_passes(blocks: list[ir.Block]) -> list[ir.Block]:
    _eliminate_dead_code(blocks)
    blocks = _thread_jumps(blocks)
    for number, block in enumerate(blocks):
        block.number = number
        block.writes = frozenset(name for op in block.ops for name in op.results)
        block.cost = 1 + sum(map(_cost, (*block.ops, block.end)))
        if isinstance(block.end, ir.Wait):
            block.live_out |= block.end.reads  # threads may be suspended before they use these
        if isinstance(block.end, ir.Repeat):  # blocks are in source order, so a loop's are consecutive
            header = block.end.targets[0]
            _analyse_loop(block.end.loop, blocks[header.number : number + 1])
    accesses = (op for block in blocks for op in block.ops if isinstance(op, ir.Access))
    for place, access in enumerate(accesses):
        access.place = place
    return blocks


def live_registers(blocks: list[ir.Block], afterwards: Iterable[str] = ()) -> dict[ir.Block, set[str]]:
    """Those that are live at the start of each block, iterated to a fixed point. It sets `live_out` too.

    `afterwards` are live in any other block to which these lead.
    """
    live_in = defaultdict(set(afterwards).copy, {block: set[str]() for block in blocks})
    visited = set()
    changed = True
    while changed:
        changed = False
        for block in reversed(blocks):
            live_out = frozenset().union(*(live_in[target] for target in block.end.targets))
            if block in visited and live_out == block.live_out:
                continue
            visited.add(block)
            block.live_out = live_out
            live = _live_in(block)
            changed |= live != live_in[block]
            live_in[block] = live
    return live_in


def _eliminate_dead_code(blocks: list[ir.Block]) -> None:
    """Drop the assignments to registers that are not live."""
    live_registers(blocks)
    for block in blocks:
        _live_in(block, prune=True)
        block.ops = [op for op in block.ops if op.results or not isinstance(op, ir.Assign | ir.Poison)]


def _live_in(block: ir.Block, prune: bool = False) -> set[str]:
    """The registers that are live at the block's start. With `prune`, it drops dead results on the way."""
    live = set(block.live_out)
    for op in (block.end, *reversed(block.ops)):
        if isinstance(op, ir.Assign | ir.Poison):  # what feeds only a dead result is dead too
            moves = {name: value for name, value in zip(op.results, op.operands, strict=True) if name in live}
            if prune:
                op.results, op.operands = tuple(moves), tuple(moves.values())
            live.difference_update(moves)
            live.update(*(value.reads for value in moves.values()))
        else:
            if prune and isinstance(op, ir.Access) and op.kind == "atomic" and live.isdisjoint(op.results):
                op.results = ()
            live.difference_update(op.results)
            live.update(op.reads)
    return live


def _thread_jumps(blocks: list[ir.Block]) -> list[ir.Block]:
    """Bypass each block that does nothing but jump. Returns the others, and the entry block."""
    started = set(blocks)
    for block in blocks:
        block.end.targets = tuple(map(_destination, block.end.targets))
        if isinstance(block.end, ir.Wait):
            joins = (_destination(join) for join in block.end.joins if join in started)
            block.end.joins = tuple(join for join in joins if not _only_exits(join))
            if isinstance(block.end, ir.Collective) and block.end.orders_memory:
                block.end.joins = _first_to_work(block.end.joins)
    return [block for block in blocks if block is blocks[0] or _destination(block) is block]


def _destination(block: ir.Block) -> ir.Block:
    while not block.ops and isinstance(block.end, ir.Jump):
        block = block.end.targets[0]
    return block


def _only_exits(block: ir.Block) -> bool:
    """Whether a thread here has as good as left."""
    while _is_idle(block):
        if not isinstance(block.end, ir.Jump):
            return isinstance(block.end, ir.Exit)
        block = block.end.targets[0]
    return False


def _first_to_work(joins: tuple[ir.Block, ...]) -> tuple[ir.Block, ...]:
    """The blocks from these on at which a thread first does more than branch or exit.

    `syncwarp` exchanges nothing, so it does not miss a lane that only fails an `if` on its way out.
    """
    reached, working = list(joins), []
    for block in reached:
        if _is_idle(block) and isinstance(block.end, ir.Jump | ir.Branch | ir.Exit):
            reached += [each for each in map(_destination, block.end.targets) if each not in reached]
        else:
            working.append(block)
    return tuple(working)


def _is_idle(block: ir.Block) -> bool:
    """Assignments do not count as work: a `Bind` keeps dead ones alive."""
    return all(isinstance(op, ir.Assign | ir.Poison | ir.Bind) or ir.is_advice(op) for op in block.ops)


def _cost(op: ir.Op) -> int:
    if isinstance(op, ir.Issue):
        return _INSTRUCTION_COST + _MEMORY_OPERAND_COST * len(op.places)
    return _ACCESS_COST if isinstance(op, ir.Access | ir.Wait) else 1


def _analyse_loop(loop: ir.Loop, body: list[ir.Block]) -> None:
    """Find the registers that steer it. If their values repeat, the scheduler knows that it is stuck."""
    ops = [op for block in body for op in (*block.ops, block.end)]
    accesses = [op for op in ops if isinstance(op, ir.Access)]
    for access in accesses:
        access.loops |= {loop}
    loop.polls = any(access.kind == "atomic" and access.results for access in accesses)
    if loop.counted:
        return
    written = {name for op in ops for name in op.results}
    carried = written & body[-1].live_out

    # The branches inside do not matter if the only way out is a test of what the loop never assigns.
    ends = [block.end for block in body]
    exits = [end for end in ends if isinstance(end, ir.Exit) or not set(end.targets).issubset(body)]
    invariant = all(end is body[0].end and written.isdisjoint(end.reads) for end in exits)
    steering = set() if invariant else backward_slice(ops, ir.Branch)
    sources = [
        op for op in ops if not (isinstance(op, ir.Assign | ir.Poison) or steering.isdisjoint(op.results))
    ]
    loads = [op for op in sources if isinstance(op, ir.Access) and op.kind == "load"]
    if len(loads) == len(sources):
        loop.course = tuple(sorted(steering & carried))
        loop.consults = frozenset().union(*(load.array.origins for load in loads))

    # A loop that prints or meets other threads makes progress even when its registers repeat.
    if any(isinstance(op, ir.Wait | ir.Print) and not isinstance(op, ir.Fence) for op in ops):
        return
    deciding = backward_slice(ops, ir.Branch, ir.Subscript)
    loop.state = tuple(sorted(deciding & carried))
    for access in accesses:
        access.may_spin = True


def backward_slice(ops: list[ir.Op], *roots: type[ir.Op]) -> set[str]:
    """The registers read by operations of the kinds in `roots`, and those that they are computed from."""
    found = {name for op in ops if isinstance(op, roots) for name in op.reads}
    size = 0
    while len(found) > size:
        size = len(found)
        for op in ops:
            if isinstance(op, ir.Assign):
                for name, value in zip(op.results, op.operands, strict=True):
                    if name in found:
                        found |= value.reads
            elif not found.isdisjoint(op.results):
                found |= op.reads
    return found
