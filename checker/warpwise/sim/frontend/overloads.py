"""Calls of what a program has defined with numba's `@overload`, `@overload_method` or `@overload_attribute`.

The overload is a plain function that is given the arguments' numba types, and returns the function to call.
"""

import inspect
from collections import namedtuple
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from warpwise.diagnostics.site import SourceError
from warpwise.sim.frontend import closures
from warpwise.sim.frontend.builder import Builder
from warpwise.sim.frontend.kinds import is_group, is_text
from warpwise.sim.frontend.records import is_record
from warpwise.sim.frontend.unification import Variables
from warpwise.sim.numeric import F16, is_bfloat16
from warpwise.sim.values import Array, Group, Scalar, Static, Value, describe, is_none
from warpwise.source.function import Function, capture_plain
from warpwise.source.jitted import member_overloads

METHOD = "overloaded method"  # the kind of a group that holds the templates, and then the owner


def call(
    builder: Builder, templates: Sequence[Any], arguments: Sequence[Value], keywords: Variables, label: str
) -> Value:
    """The first overload that takes these types. Each is tried with constants as literals, and without."""
    complaint = ""
    for template in templates:
        for literal in (True, False) if template.prefer_literal else (False, True):
            types = tuple(numba_type(builder, each, literal) for each in arguments)
            named = {name: numba_type(builder, each, literal) for name, each in keywords.items()}
            key = template, types, tuple(named.items())
            if key not in builder.implementations:
                try:
                    python = template._overload_func(*types, **named)
                except Exception as error:  # raising is one way for an overload to decline
                    complaint = f"Its overload says: {error}"
                    continue
                if python is None:
                    continue
                builder.implementations[key] = _implementation(builder, template, python, label)
            return builder.inline(builder.implementations[key], arguments, keywords)
    given = " and ".join(map(describe, (*arguments, *keywords.values()))) or "nothing"
    builder.refuse(f"`{label}` cannot be called with {given}", complaint)


def member(builder: Builder, owner: Value, name: str) -> Value | None:
    """`owner.name`, if an overload defines that."""
    if not isinstance(owner, Scalar | Array) and not is_group(owner, "tuple"):
        return None
    templates = [each for each in member_overloads(name) if _is_of(numba_type(builder, owner), each.key)]
    if not templates:
        return None
    if templates[0].is_method:
        return Group((Static(tuple(templates)), owner), METHOD)
    return call(builder, templates, (owner,), {}, name)


def _is_of(given: Any, wanted: Any) -> bool:
    return isinstance(given, wanted) if isinstance(wanted, type) else given == wanted


def _implementation(builder: Builder, template: Any, python: Any, label: str) -> Function:
    if not inspect.isfunction(python):
        builder.unsupported(f"an overload of `{label}` that returns anything but a function")
    if getattr(template, "_strict", True) and _parameters(python) != _parameters(template._overload_func):
        summary = f"the overload of `{label}` and the function that it returns differ in their parameters"
        builder.refuse(summary, "They need the same names and the same defaults.")
    try:
        function = capture_plain(python)
    except SourceError:
        builder.unsupported(f"an overload of `{label}` whose source cannot be read")
    return replace(function, pasted_in=template._inline.is_always_inline)


def _parameters(function: Any) -> list[Any]:
    parameters = inspect.signature(function).parameters.values()
    return [each.replace(annotation=inspect.Parameter.empty) for each in parameters]


def numba_type(builder: Builder, value: Value, literal: bool = False) -> Any:
    from numba import types

    if isinstance(value, Scalar):
        if literal and value.fixed and value.dtype.kind in "ib" and not value.enum:
            return types.literal(value.known.item())
        number = _element_type(value.dtype)
        if value.enum:
            number = (types.IntEnumMember if issubclass(value.enum, int) else types.EnumMember)(
                value.enum, number
            )
        return types.Optional(number) if value.optional else number
    if isinstance(value, Array):
        element = _element_type(value.dtype)
        return element if is_record(value) else types.Array(element, len(value.shape), value.layout)
    if is_group(value, "tuple"):
        items = [numba_type(builder, item, literal) for item in value.items]
        return types.BaseTuple.from_types(items, namedtuple("Named", value.fields) if value.fields else None)
    if is_none(value):
        return types.none
    if is_text(value):
        return types.literal(value.value) if literal else types.unicode_type
    if isinstance(value, Static) and isinstance(value.value, np.dtype):
        return types.NumberClass(_element_type(value.value))
    if is_group(value, closures.FUNCTION) or (
        isinstance(value, Static) and isinstance(value.value, Function)
    ):
        return types.Opaque("function")
    builder.unsupported(f"handing {describe(value)} to an overload")


def _element_type(dtype: np.dtype) -> Any:
    from numba import cuda, from_dtype, types

    if is_bfloat16(dtype):
        return cuda.types.bfloat16
    return types.float16 if dtype == F16 else from_dtype(dtype)
