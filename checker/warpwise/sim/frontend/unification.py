"""Type unification: the one type, and the registers, that a variable has where paths join."""

from dataclasses import replace

from warpwise.sim import numeric, values
from warpwise.sim.values import Array, Group, Name, Scalar, Static, Value, describe, is_none, parts

Variables = dict[str, Value]


class Conflict(Static):
    """Describes two types with nothing in common. It is an error only if the variable is used afterwards."""


def register_for(path: str, scalar: Scalar) -> Scalar:
    """The register that holds this part of a variable while it has this type, such as `total:f4`."""
    dtype = scalar.dtype
    code = dtype.name if dtype.kind == "V" else dtype.str[1:]  # two kinds of fp8 share the code V1
    return values.register(f"{path}:{code}", dtype, scalar.optional, scalar.enum)


def unify_variables(prefix: str, edges: list[Variables]) -> Variables:
    """The variables after a join, from those on each edge that leads to it."""
    unified: Variables = {}
    for name in dict.fromkeys(name for variables in edges for name in variables):
        given = [variables[name] for variables in edges if name in variables]
        on_every_edge = len(given) == len(edges)
        if on_every_edge and all(each is given[0] for each in given):
            unified[name] = given[0]
            continue
        numbers = [each for each in given if isinstance(each, Scalar)]
        if numbers and any(map(is_none, given)):
            optional = register_for(prefix + name, replace(numbers[0], optional=True))
            given = [optional if is_none(each) else each for each in given]
        arrays = [each for each in given if isinstance(each, Array)]
        if arrays and any(map(is_none, given)):  # an array is None where its `which` is
            which = register_for(f"{prefix}{name}.0", replace(arrays[0].which, optional=True))
            given = [replace(arrays[0], which=which) if is_none(each) else each for each in given]
        value, *others = given
        if not on_every_edge and isinstance(value, Scalar):
            value = register_for(prefix + name, value)  # only a register can be poison for some threads
        for other in others:
            value = _unify(prefix + name, value, other)
        unified[name] = value
    return unified


def _unify(path: str, first: Value, second: Value) -> Value:
    if identical(first, second) or isinstance(first, Conflict):
        return first
    if isinstance(second, Conflict):
        return second
    match first, second:
        case Scalar(), Scalar() if _have_common_type(first, second):
            dtype = numeric.unify(first.dtype, second.dtype)
            optional = first.optional or second.optional
            enum = first.enum if first.enum is second.enum else None
            return register_for(path, replace(first, dtype=dtype, optional=optional, enum=enum))
        case (Array() | Group(), Array() | Group()) if _structure(first) == _structure(second):
            pairs = zip(parts(first), parts(second), strict=True)
            unified = [_unify(f"{path}.{k}", *pair) for k, pair in enumerate(pairs)]
            if isinstance(first, Array) and isinstance(second, Array):
                reinterpreted = first.reinterpreted or second.reinterpreted
                layout = first.layout if first.layout == second.layout else "A"
                origins = first.origins | second.origins
                first = replace(first, origins=origins, reinterpreted=reinterpreted, layout=layout)
            conflicts = [part for part in unified if isinstance(part, Conflict)]
            return conflicts[0] if conflicts else values.with_parts(first, unified)
    return Conflict((describe(first), describe(second)))


def _have_common_type(first: Scalar, second: Scalar) -> bool:
    if first.enum is not second.enum:  # only an IntEnum and an integer do
        enums = [each.enum for each in (first, second) if each.enum]
        if len(enums) == 2 or not issubclass(enums[0], int):
            return False
    return numeric.can_unify(first.dtype, second.dtype)


def identical(first: Value, second: Value) -> bool:
    """Whether nothing needs to be copied or converted to get from one to the other."""
    if first is second:
        return True
    match first, second:
        case Scalar(), Scalar() if first.enum is not second.enum:
            return False
        case Scalar(), Scalar():
            if first.known is not None and second.known is not None:
                # By their bytes, so that NaN equals itself and -0.0 differs from 0.0.
                return first.dtype == second.dtype and first.known.tobytes() == second.known.tobytes()
            same_register = first.register is not None and first.register == second.register
            return same_register and first.optional == second.optional
        case Array(), Array() if first.origins != second.origins:
            return False
        case Array(), Array() if (first.reinterpreted, first.layout) != (second.reinterpreted, second.layout):
            return False
        case (Array() | Group(), Array() | Group()) if _structure(first) == _structure(second):
            return all(map(identical, parts(first), parts(second)))
        case Static(), Static():
            return type(first.value) is type(second.value) and first.value == second.value
    return isinstance(first, Name) and first == second


def _structure(value: Array | Group) -> tuple[object, ...]:
    """All that two values must share to be unified part by part."""
    if isinstance(value, Array):
        return "array", value.dtype, len(value.shape)
    return value.kind, value.fields, value.form, len(value.items)
