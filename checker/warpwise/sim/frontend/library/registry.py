"""The library's tables: how a handler gets into them, how a call finds it, and checks that handlers share."""

import ast
import contextlib
import functools
import inspect
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from warpwise.sim.frontend import names
from warpwise.sim.frontend.builder import Builder
from warpwise.sim.frontend.context import spell
from warpwise.sim.frontend.kinds import is_text
from warpwise.sim.numeric import NUMBERS, Signature, resolve
from warpwise.sim.values import NONE, Array, Name, Scalar, Static, Value, Vector, apply, cast, describe
from warpwise.source.function import capture_plain, is_jitted

Handler = Callable[..., Any]
"""Lowers one call, and returns its value if it has one. The builder comes before the kernel's arguments."""

FUNCTIONS: dict[str, Handler] = {}
VALUES: dict[str, Callable[[Builder], Value]] = {}  # what is read without a call, such as `cuda.threadIdx.x`

_ALLOCATES = "A kernel cannot allocate memory. Use `cuda.local.array` or `cuda.shared.array`."
_OPERATORS = "Use Python's own operators, on one element at a time."
_IN_MATH = "For one number, use `math.{name}`."
_OWN_FUNCTION = "Write it as a device function."
_LOOP = "Write a `for` loop."
_REFUSED = {
    ("np.array", "np.cumsum", "np.median", "list", "dict", "set", "sorted"): _ALLOCATES,
    ("np.dot", "np.matmul", "np.convolve"): "A thread works on one element at a time.",
    ("np.add", "np.subtract", "np.multiply", "np.floor_divide", "np.mod", "np.remainder"): _OPERATORS,
    ("np.abs", "np.absolute", "np.negative", "np.power", "np.pow", "np.square", "np.reciprocal"): _OPERATORS,
    ("np.exp", "np.exp2", "np.expm1", "np.log1p", "np.sqrt", "np.floor", "np.ceil", "np.trunc"): _IN_MATH,
    ("np.fabs", "np.fmod", "np.copysign", "np.isinf", "np.isfinite", "np.nextafter"): _IN_MATH,
    ("np.round", "np.around", "np.rint"): "For one number, use `round`.",
    ("np.clip",): "Write `min(max(x, low), high)`.",
    ("np.where", "np.sign"): "Write `x if condition else y`.",
    ("np.allclose", "np.interp", "any", "all"): _LOOP,
    ("map", "filter", "math.fsum", "math.prod", "math.dist"): _LOOP,
    ("reversed",): "Count down with `range(last, -1, -1)`.",
    ("math.cbrt", "np.cbrt"): "Use `cuda.cbrt`.",
    ("np.float_power", "np.positive", "operator.abs", "operator.inv", "operator.index"): _OPERATORS,
    ("np.ldexp", "np.frexp", "np.modf"): _IN_MATH,
    ("np.heaviside", "np.signbit", "np.logaddexp", "np.logaddexp2", "np.lcm", "hash"): _OWN_FUNCTION,
    ("np.datetime64", "np.timedelta64"): "Make it outside the kernel.",
    ("math.gcd", "math.isclose", "math.factorial"): _OWN_FUNCTION,
    ("math.lcm", "math.isqrt", "math.comb", "np.gcd", "np.isclose"): _OWN_FUNCTION,
    ("cuda.synchronize",): "That is for the host. Inside a kernel, `cuda.syncthreads()` waits for the block.",
}
"""Functions that numba-cuda lacks, and what to write instead. An entry in `FUNCTIONS` overrides one here."""

_signature = functools.cache(inspect.signature)


def function(*paths: str) -> Callable[[Handler], Handler]:
    """A decorator that makes a handler lower the calls of these functions."""

    def enter(handler: Handler) -> Handler:
        FUNCTIONS.update(dict.fromkeys(paths, handler))
        return handler

    return enter


def family(pattern: str, members: Iterable[str]) -> Callable[[Handler], Handler]:
    """Like `function`, for each member's name put into `pattern`. The handler is given that name first."""

    def enter(handler: Handler) -> Handler:
        FUNCTIONS.update({pattern.format(name): functools.partial(handler, name) for name in members})
        return handler

    return enter


def elementwise(path: str, compute: Callable[..., Vector], signatures: tuple[Signature, ...]) -> None:
    """Add a function of numbers alone, which `compute` works out for all threads at once."""

    @function(path)
    def handler(builder: Builder, *arguments: Value) -> Value:
        operands, result = convert(builder, path, signatures, *arguments)
        number = apply(lambda *values: compute(*values).astype(result), result, *operands)
        number.library = path
        return number


def call(builder: Builder, path: str, arguments: tuple, keywords: dict, label: str, *owner: Value) -> Value:
    """Lower a call of the function at `path`. If that is a method, it has an `owner`."""
    handler = FUNCTIONS.get(path) or _unlisted(builder, path)
    implicit = [builder, *owner]
    try:
        _signature(handler).bind(*implicit, *arguments, **keywords)
    except TypeError as error:
        usage = ", ".join(list(_signature(handler).parameters)[len(implicit) :])
        builder.refuse(f"`{label}` is called wrongly: {error}", f"It is written `{label}({usage})`.")
    return handler(*implicit, *arguments, **keywords) or NONE


def _unlisted(builder: Builder, path: str) -> Handler:
    namespace, _, name = path.rpartition(".")
    for paths, advice in _REFUSED.items():
        may_work = builder.has_heap and advice in (_ALLOCATES, _LOOP)
        if path in paths and not may_work:
            builder.refuse(f"`{path}` does not work inside a kernel", advice.format(name=name))
    with contextlib.suppress(AttributeError, KeyError):  # another spelling: cuda.float4 is cuda.float32x4
        return FUNCTIONS[f"{namespace}.{names.look_up(path).__name__}"]
    builder.unsupported(f"`{path}`")


def member(builder: Builder, path: str) -> Value:
    """What a dotted name such as `cuda.threadIdx.x` or `math.pi` stands for."""
    if path in VALUES:
        return VALUES[path](builder)
    # The real module is asked last, since under NUMBA_ENABLE_CUDASIM it lacks most of its names.
    if path in names.LIBRARIES or path in _known_paths():
        return Name(path)
    try:
        thing = names.look_up(path)
    except AttributeError:
        owner, _, name = path.rpartition(".")
        known = (each.rpartition(".") for each in _known_paths())
        siblings = [sibling for namespace, _, sibling in known if namespace == owner]
        builder.refuse(f"`{path}` does not exist", names.suggestion(name, siblings, f"{owner}."))
    if callable(thing) and names.as_dtype(thing) is None and not is_jitted(thing):
        return Name(path)
    return names.from_python(builder, thing, path)


@functools.cache
def _known_paths() -> frozenset[str]:
    """Each name that the simulator knows, and each namespace that holds one."""
    paths = [*FUNCTIONS, *VALUES]
    return frozenset(paths + [path.rpartition(".")[0] for path in paths])


def inline(builder: Builder, loop: Callable[..., Any], *arguments: Value) -> Value:
    """Lower a call of one of the `array_loops`."""
    return builder.inline(capture_plain(loop), arguments, {})


def convert(builder: Builder, path: str, signatures: tuple, *arguments: Value) -> tuple[list[Scalar], Any]:
    """The arguments as the overload that numba picks wants them, and the type of its result."""
    operands = [builder.number(argument, f"an argument of `{path}`") for argument in arguments]
    signature = resolve(signatures, tuple(operand.dtype for operand in operands))
    if signature is None:
        given = " and ".join(map(describe, arguments)) or "nothing"
        builder.refuse(f"`{path}` cannot be called with {given}")
    return list(map(cast, operands, signature)), signature[-1]


def first_label(builder: Builder) -> str:
    """How the source spells a call's first argument."""
    node = builder.node
    return spell(node.args[0]) if isinstance(node, ast.Call) and node.args else "the array"


def array_argument(builder: Builder, value: Value) -> tuple[Array, str]:
    """A call's first argument, which has to be an array, and how the source spells it."""
    label = first_label(builder)
    if not isinstance(value, Array):
        advice = "Pass the array and the index separately." if isinstance(value, Scalar) else ""
        builder.refuse(f"`{label}` must be an array, but it is {describe(value)}", advice)
    return value, label


def dtype_argument(builder: Builder, value: Value) -> np.dtype:
    if isinstance(value, Static) and isinstance(value.value, np.dtype):
        return value.value
    if is_text(value):
        with contextlib.suppress(TypeError, ValueError):
            if np.dtype(value.value) in NUMBERS:
                return np.dtype(value.value)
    advice = "Write `float32` or `int32`, from numba."
    builder.refuse(f"an element type is needed here, not {describe(value)}", advice)
