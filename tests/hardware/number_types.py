"""Expressions of every type of number, over the names in `operands.py`. numba-cuda refuses some."""

import itertools

TYPES = {
    "flag": "boolean",
    **{f"{sign[0]}{bits}": f"{sign}{bits}" for sign in ("int", "uint") for bits in (8, 16, 32, 64)},
    **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
    "bf": "bfloat16",
    **{f"c{bits}": f"complex{bits}" for bits in (64, 128)},
}
INTEGERS = {"short": "i16", "ushort": "u16", "int": "i32", "uint": "u32", "ll": "i64", "ull": "u64"}
MODES = ("rn", "rz", "rd", "ru")
COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
TIMES = ("month", "day", "instant", "months", "days", "hours")


def each(patterns, *choices):
    """Every pattern with every combination of the choices. A string holds several, parted by `;`."""
    parts = [part.split(";") if isinstance(part, str) else part for part in (patterns, *choices)]
    return [
        pattern.strip().format(*(each.strip() for each in rest))
        for pattern, *rest in itertools.product(*parts)
    ]


def casts():
    # A known gap: where a float does not fit 8 bits, the compiler may or may not drop the top ones.
    gaps = {"uint8(f32)", "uint8(f64)", "boolean(f16)"}
    sources = "flag; i8; u16; i32; i64; u64; f16; f32; f64; bf; c64"
    yield from (cast for cast in each("{}({})", list(TYPES.values()), sources) if cast not in gaps)
    yield from each("{}({})", "int; float; complex", "flag; i8; u64; f16; f32; f64; bf; c64")
    yield from each("bool({})", "i8; f32; bf; c64")
    yield from each("complex({0}, {0}b); complex({}, f32c)", "i8; f32; f64; bf")
    yield from each("bfloat16({})", "3; 789; 1.006")


def operators():
    signs = "+; -; *; /; //; %; <; ==; !="
    yield from each("{0} {1} {0}b", "i64; u64; f16; f32; f64; bf", signs)
    yield from each("{0} {1} {2}; {2} {1} {0}", "f16; bf", "+; /; <", "flag; i16; i64; f32; f64; 2; 0.5")
    yield from each("bf + f16; bf * c64; bf & bfb; ~bf; -bf; +bf; not bf; u64 // small; i64 % u64")
    yield from each("{} ** {}", "i8; i64; f32; f64; bf; z128", "small; 2; -1")
    yield from each("i64 ** u64; f64 ** u64; z128 ** z128b; 0j ** z128; 1j ** 1j; z64 / z64b; z128 * z128b")
    yield from each("{} is {}", "flag; i32; small; f64", "True; 1; smallb; 0.5")
    yield from each("({} if flag else {})", "bf; f16", "bfb; i8; f32; 0")


def built_ins():
    yield from each("round({}); round({}, digits); round({}, 2); abs({})", "i32; i64; f16; f32; f64; bf")
    yield from each("divmod({0}, {0}b)[0]; divmod({0}, {0}b)[1]", "i64; u8; f32; bf")
    forms = "{0}({1}, {1}b); {0}({1}, {1}b, {1}c); {0}(({1}, {1}b)); {0}({1}, 0); {0}({1}, f64c)"
    yield from each(forms, "min; max", "i32; f16; f32; f64; bf")
    yield from each("cuda.fma({0}, {0}b, {0}c)", "f32; f64; bf")
    yield from each("operator.truth(flag); hash(i64); operator.abs(f32)")


def enums():
    members = "Colour.RED; Colour.GREEN; Shape.ROUND; Size.SMALL; Level.LOW; 1; small"
    yield from each("{} {} {}", "Colour.RED; Size.SMALL", "is; ==; +; <", members)
    yield from each("({0} if flag else {1}) is {0}", "Size.SMALL", "Size.LARGE; small")
    yield from each(
        "(Colour.RED if flag else Colour.GREEN) is Colour.RED; Size.SMALL.value is Level.LOW.value"
    )


def maths():
    names = "ceil; cos; exp; exp2; fabs; floor; isnan; log; log10; log2; sin; sqrt; tan; tanh; trunc"
    yield from each("math.{}({})", names, "f16; bf")
    yield from each("math.hypot(bf, bfb); math.modf(bf)[0]; math.modf(f16)[1]; math.frexp(bf)[1]")
    names = (
        "exp; log; log10; sqrt; phase; sin; cos; tan; sinh; cosh; tanh; asin; acos; atan; asinh; acosh; atanh"
    )
    yield from each("cmath.{}({})", names, "z64; z128")
    yield from each("cmath.{}(c64)", "isnan; isinf; isfinite")
    yield from each("cmath.log({0}, {0}b); cmath.polar({})[0]", "z64; z128")
    yield from each("cmath.rect({0}, {0}b)", "f32; f64")
    yield from each("np.sinc({}); np.angle({}); np.angle({}, True)", "small; f64; z128")
    yield from each("np.iscomplexobj({}); np.isrealobj({})", "f32; c64")
    yield from each("np.sin(bf); np.isnan(bf); np.signbit(f32); np.heaviside(f32, f32b)")


def half_precision(module, x, prefix):
    """The functions that float16 and bfloat16 share. In `fp16` most of their names start with `__`."""
    functions = "sqrt; rsqrt; rcp; log; log2; log10; exp; exp2; exp10; sin; cos; tanh; tanh_approx"
    yield from each(f"{module}.h{{}}({x})", f"{functions}; trunc; ceil; floor; rint")
    yield from each(f"{module}.{prefix}h{{}}({x})", "abs; neg; isnan; isinf")
    names = (
        each("{}; {}_rn; {}_sat", "add; sub; mul")
        + each("{}; {}_nan", "min; max")
        + each("{}; {}u", COMPARISONS)
    )
    yield from each(f"{module}.{prefix}h{{}}({x}, {x}b)", [*names, "div"])
    yield from each(f"{module}.{prefix}h{{}}({x}, {x}b, {x}c)", "fma; fma_sat; fma_relu")


def float16():
    yield from half_precision("fp16", "f16", "__")
    for name, operand in INTEGERS.items():
        yield from each(f"fp16.__{name}2half_{{}}({operand}); fp16.__half2{name}_{{}}(f16)", MODES)
    yield from each("fp16.__float2half_{}(f32)", MODES)
    yield from each(
        "fp16.__{}(f16)", "half2float; half2char_rz; half2uchar_rz; half_as_short; half_as_ushort"
    )
    yield from each("fp16.__double2half(f64); fp16.__float2half(f32); fp16.__short_as_half(i16)")
    yield from each("cuda.fp16.hne(f16, f16b); cuda.fp16.hadd(f16, f32); fp16.hadd(f16, bf)")


def bfloat16():
    yield from half_precision("bf16", "bf", "")
    for operand in INTEGERS.values():
        name = TYPES[operand]
        yield from each(f"bf16.{name}_to_bfloat16_{{}}({operand}); bf16.bfloat16_to_{name}_{{}}(bf)", MODES)
    yield from each("bf16.float32_to_bfloat16_{}(f32)", MODES)
    yield from each("bf16.bfloat16_{}(bf)", "to_float32; to_int8_rz; to_uint8_rz; as_int16; as_uint16")
    yield from each(
        "bf16.float64_to_bfloat16(f64); bf16.float32_to_bfloat16(f32); bf16.int16_as_bfloat16(i16)"
    )
    yield from each("cuda.bf16.hadd(bf, {})", "0; 0.3; i32; i8; f64")


def float8():
    formats = "e4m3; e5m2; e8m0"
    yield from each("float32(fp8.fp8_{}({}))", formats, "flag; i8; i32; u64; f16; f32; f64; bf; c64")
    yield from each("{}(fp8.fp8_{}(f32))", list(TYPES.values()), formats)
    yield from each("fp8.fp8_e4m3(f32) + f32; float(fp8.fp8_e4m3(f32)); math.sin(fp8.fp8_e5m2(f32))")
    raw = "fp8.cvt_e8m0_to_bf16raw(u8)"
    sources = {"float": "f32", "double": "f64", "bfloat16raw": raw}
    pairs = {"float2": "cuda.float32x2(f32, f32b)", "double2": "cuda.float64x2(f64, f64b)"}
    for source, value in (sources | pairs).items():
        suffix = "x2" if source in pairs else ""
        for target, options in (("fp8", "E4M3; E5M2"), ("e8m0", "UP; DOWN")):
            yield from each(
                f"fp8.cvt_{source}_to_{target}{suffix}({value}, {{}}, {{}})", "SATURATE; OVERFLOW", options
            )
    yield from (f"{raw}.x", "fp8.cvt_float_to_fp8(f32, 1, 0)")


def times():
    yield from each("{} {} {}b", TIMES, "+; -; /; <; !=", TIMES)
    yield from each("days // daysb; days % daysb; day + WEEK; month + WEEK; instant - EPOCH; days - WEEK")
    yield from each("max({0}, {0}b); min({0}, {0}b); ({0} if flag else {0}b); max({}, hoursb)", "day; days")
    forms = (
        "-{}; abs({}); int({}); float({}); bool({}); int64({}); int32({}); np.isnat({}); np.isnan({}); {} + 1"
    )
    yield from each(forms, "day; instant; days")
    yield from each("days {} {}", "*; /; //", "small; u64; f32; f64; flag")
    yield from each("small * days; f64 * days; small / days; day * small")


FAMILIES = {
    family.__name__: list(dict.fromkeys(family()))
    for family in (casts, operators, built_ins, enums, maths, float16, bfloat16, float8, times)
}

# `i`, `u`, `x` and `z` are zeros of int64, uint32, float32 and complex128.
DIVISIONS = each(
    "one // i; one % i; one / i; u // u; one // 0; divmod(one, i)[0]; x / x; x // x; x % x; divmod(x, x)[0];"
    "1.0 / i; i ** -one; x ** -1; x ** -1.0; (one + z) / z; cmath.log(z + 2, z + 1); np.divide(one, x);"
    "math.fmod(x, x); float16(one) / float16(x); float32(bfloat16(one) / bfloat16(x)); int64(WEEK // i)"
)
DIVISION_OPTIONS = ("", "debug=True, opt=False", "debug=True, fastmath=True")
