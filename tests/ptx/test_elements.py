"""The small floats, which are written in plain NumPy, against ml_dtypes."""

import ml_dtypes
import numpy as np
import pytest

from warpwise.ptx.elements import FLOATS, STORAGE, decode, encode

THEIRS = {"bf16": ml_dtypes.bfloat16, "e4m3": ml_dtypes.float8_e4m3fn, "e5m2": ml_dtypes.float8_e5m2}


@pytest.fixture(autouse=True)
def quiet_about_nan():
    with np.errstate(invalid="ignore", over="ignore"):
        yield


@pytest.mark.parametrize("element", THEIRS)
def test_every_bit_pattern_is_decoded_alike(element):
    bits = np.arange(np.iinfo(STORAGE[element]).max + 1).astype(STORAGE[element])
    ours, theirs = decode(bits, element), bits.view(THEIRS[element]).astype(np.float64)
    np.testing.assert_array_equal(ours, theirs, strict=True)
    np.testing.assert_array_equal(np.signbit(ours), np.signbit(theirs))


@pytest.mark.parametrize("source", [np.float32, np.float64])
@pytest.mark.parametrize("element", THEIRS)
def test_every_number_and_tie_and_their_neighbours_are_encoded_alike(element, source):
    tops = np.arange(1 << 16, dtype=np.uint32)[:, None] << 16  # among them all the ties of fp8, and NaNs
    values = (tops | np.uint32([0, 1, 0x7FFF, 0x8000, 0x8001, 0xFFFF])).view(np.float32).astype(source)
    theirs = values.astype(THEIRS[element]).view(STORAGE[element])
    np.testing.assert_array_equal(encode(values, element), theirs, strict=True)


@pytest.mark.parametrize("element", THEIRS)
def test_a_single_number_keeps_its_shape(element):
    bits = encode(-3, element)
    assert bits.shape == () and decode(bits, element) == -3


@pytest.mark.parametrize(("element", "dtype"), {**THEIRS, "f16": np.float16, "f32": np.float32}.items())
def test_the_fields_and_the_largest_number(element, dtype):
    ours, theirs = FLOATS[element], ml_dtypes.finfo(dtype)
    assert (ours.exponent, ours.fraction, ours.largest) == (theirs.nexp, theirs.nmant, float(theirs.max))
