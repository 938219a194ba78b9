from tests.clones import MAP
from warpwise.course import stubs
from warpwise.course.catalog import entries, find


def test_list_shows_every_puzzle_and_how_far_it_is(warpwise, clone):
    (clone / "puzzles/01_map/kernel.py").write_text(MAP)
    (clone / "puzzles/02_zip/kernel.py").write_text("def (")
    assert "check --all" in warpwise("list").out
    warpwise("check", 1, 2, 3)
    lines = [" ".join(line.split()) for line in warpwise("list").out.splitlines()]
    assert lines[:4] == ["1 Threads", "✓ 01 map solved", "✗ 02 zip started", "03 guard"]
    assert all(entry.title in lines for entry in entries()[2:])
    assert lines[-2:] == [f"1 of {len(entries())} solved", "Next: 02 zip"]


def test_hint_gives_one_unless_asked_for_more(warpwise):
    assert warpwise("hint", 12).out.count("Hint ") == 1
    assert warpwise("hint", "dot_product", 3).out.count("Hint ") == 3
    assert warpwise("hint", 12, "many").code == 2


def test_solution_gives_the_code_and_why_it_works(warpwise):
    text = warpwise("solution", 1).out
    assert "out[i] = a[i] + 10" in text and stubs.explanation(find(1)) in text
    assert "# gap" not in text
