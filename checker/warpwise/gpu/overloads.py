"""Keeps a dispatcher's table of compiled signatures in step, while nothing is compiled for a real card."""

import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np
from numba.core import sigutils, types
from numba.core.typing import signature
from numba.cuda import dispatcher as numba_dispatcher

from warpwise.ptx.tma import TensorMap
from warpwise.sim import numeric

Dispatcher = numba_dispatcher.CUDADispatcher
_compile, _compile_device = Dispatcher.compile, Dispatcher.compile_device  # before any is replaced


class StandIn:
    """Takes the place of compiled code in `dispatcher.overloads`."""

    objectmode = False
    entry_point = None

    def __init__(self, dispatcher: Any, argument_types: Sequence[Any], return_type: Any = types.void) -> None:
        self._dispatcher = weakref.ref(dispatcher)
        self.argument_types = tuple(argument_types)
        self.signature = signature(return_type, *argument_types)

    def compiled(self) -> Any:
        """numba's own kernel, which can show its code. That takes the toolchain, but no card."""
        dispatcher: Any = self._dispatcher()
        return numba_dispatcher._Kernel(dispatcher.py_func, self.argument_types, **dispatcher.targetoptions)


def argument_types_of(declared: Any) -> tuple[Any, ...]:
    return tuple(sigutils.normalize_signature(declared)[0])


def type_of(dispatcher: Any, argument: Any) -> Any:
    if isinstance(argument, TensorMap):
        return types.uint8[::1]  # its 128 bytes
    return dispatcher.typeof_pyval(argument)


def dtype_of(numba_type: Any) -> np.dtype | None:
    """For a number's type or a record's."""
    return numba_type.dtype if isinstance(numba_type, types.Record) else numeric.named_by(numba_type)


def is_declared(dispatcher: Any) -> bool:
    """Whether it is limited to the signatures that it has."""
    return not dispatcher._can_compile


def declared_types(dispatcher: Any, given: tuple[Any, ...]) -> tuple[Any, ...]:
    """The signature that a launch picks. If there is only one, numba does not look at the arguments."""
    if dispatcher.specialized:
        return next(iter(dispatcher.overloads))
    signatures = dispatcher.nopython_signatures
    best = dispatcher.typingctx.resolve_overload(
        dispatcher.py_func, signatures, given, {}, allow_ambiguous=False
    )
    if best is None:
        raise TypeError(f"No matching definition for argument type(s) {', '.join(map(str, given))}")
    return tuple(best.args)


def declare(dispatcher: Any, stand_in: StandIn) -> None:
    """Enter a signature. It is compiled after all if real code comes to call it, or a real card to run it."""
    dispatcher.overloads.setdefault(stand_in.argument_types, stand_in)
    for name in ("get_call_template", "call"):
        setattr(dispatcher, name, _after_compiling(weakref.ref(dispatcher), name))


def withdraw(dispatcher: Any, stand_in: StandIn) -> None:
    if dispatcher.overloads.get(stand_in.argument_types) is stand_in:
        del dispatcher.overloads[stand_in.argument_types]


def _after_compiling(reference: weakref.ref[Any], name: str) -> Any:
    def method(*arguments: Any) -> Any:
        _compile_stand_ins(reference())
        return getattr(reference(), name)(*arguments)

    return method


def _compile_stand_ins(dispatcher: Any) -> None:
    del dispatcher.get_call_template, dispatcher.call
    stand_ins = [each for each in dispatcher.overloads.values() if isinstance(each, StandIn)]
    for stand_in in stand_ins:
        withdraw(dispatcher, stand_in)
    if not is_declared(dispatcher):
        return
    specialized = dispatcher._specialized
    dispatcher._can_compile, dispatcher._specialized = True, False
    try:
        for stand_in in stand_ins:
            if dispatcher.targetoptions.get("device"):
                _compile_device(dispatcher, stand_in.argument_types, stand_in.signature.return_type)
            else:
                _compile(dispatcher, stand_in.argument_types)
    finally:
        dispatcher._can_compile, dispatcher._specialized = False, specialized
