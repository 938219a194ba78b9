"""A counted loop that LLVM can unroll.

It cannot always see through numba's `range`, which has no pragmas either.
"""

from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba.cuda import cgutils, extending, types
from numba.cuda.core import imputils


class Counter(types.SimpleIteratorType):
    def __init__(self) -> None:
        super().__init__("unrolled", types.int64)


COUNTER = Counter()


@extending.register_model(Counter)
class _Model(extending.core_models.StructModel):
    def __init__(self, manager: Any, counter: Counter) -> None:
        members = [
            ("next", types.EphemeralPointer(types.int64)),
            ("stop", types.int64),
            ("step", types.int64),
        ]
        super().__init__(manager, counter, members)


@extending.lower_builtin("iternext", Counter)
@imputils.iternext_impl(imputils.RefType.UNTRACKED)
def _advance(context: Any, builder: Any, signature: Any, values: Any, result: Any) -> None:
    counter = context.make_helper(builder, COUNTER, values[0])
    value, rising = builder.load(counter.next), builder.icmp_signed(">", counter.step, counter.step.type(0))
    below, above = (builder.icmp_signed(order, value, counter.stop) for order in "<>")
    result.set_valid(builder.select(rising, below, above))
    result.yield_(value)
    builder.store(builder.add(value, counter.step), counter.next)


def start_loop(context: Any, builder: Any, bounds: Sequence[Any]) -> Any:
    """The builder's next jump enters the loop, so each later jump to the same place gets the pragma."""
    zero, one = (context.get_constant(types.int64, number) for number in (0, 1))
    start, stop, step = [*[zero] * (len(bounds) == 1), *bounds, one][:3]
    counter = context.make_helper(builder, COUNTER)
    counter.next, counter.stop, counter.step = cgutils.alloca_once_value(builder, start), stop, step

    module, terminate, header = builder.module, builder._set_terminator, list[Any]()
    pragma = ir.MDValue(module, [], str(len(module.metadata)))
    pragma.operands = pragma, module.add_metadata(["llvm.loop.unroll.full"])

    def marking(jump: Any) -> Any:
        if not header:
            header.extend(jump.operands[-1:])
        elif any(target is header[0] for target in jump.operands):
            jump.set_metadata("llvm.loop", pragma)
        return terminate(jump)

    builder._set_terminator = marking
    return counter._getvalue()
