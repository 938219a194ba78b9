import numpy as np
import pytest

from warpwise.course.catalog import UnknownPuzzle, entries, find, following


@pytest.mark.parametrize(
    "spelling",
    [
        12,
        np.int64(12),
        "12",
        "012",
        " p12 ",
        "dot_product",
        "Dot-Product",
        "12_dot_product",
        "12 dot product",
    ],
)
def test_a_puzzle_is_found_by_number_or_name(spelling):
    assert find(spelling).slug == "12_dot_product"


@pytest.mark.parametrize("spelling", [0, -1, 999, 1.5, None, True, "", "../12", "9" * 5000])
def test_an_unknown_puzzle_gives_the_range_briefly(spelling):
    with pytest.raises(UnknownPuzzle, match=f"from 1 to {entries()[-1].number}") as caught:
        find(spelling)
    assert len(str(caught.value)) < 160


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(UnknownPuzzle, match="Did you mean dot_product"):
        find("dot_prodcut")


def test_each_puzzle_leads_to_the_next():
    assert [following(entry) for entry in entries()] == [*entries()[1:], None]
