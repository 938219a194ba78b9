import json
from pathlib import Path

import pytest

from tests.clones import MAP, WRONG_MAP, answer_in_notebook
from tests.support import python
from warpwise.course.catalog import entries, find
from warpwise.gpu import machine
from warpwise.source import watchdog

STUB = Path("puzzles/01_map/kernel.py")
NOTEBOOK = Path("book") / f"{find(1).chapter}.ipynb"


def objects(result):
    return [json.loads(line) for line in result.out.splitlines()]


def test_a_right_answer_exits_with_0_and_a_wrong_one_with_1(warpwise):
    for source, code, mark in [(MAP, 0, "✓"), (WRONG_MAP, 1, "✗")]:
        Path("answer.py").write_text(source)
        result = warpwise("check", 1, "answer.py")
        assert (result.code, result.out[0], result.err) == (code, mark, "")


@pytest.mark.parametrize(
    ("source", "kind", "cause"),
    [
        (MAP.replace("a):", "a)"), "compile-error", "syntax error: expected ':'"),
        (
            MAP.replace("map_kernel", "mop_kernel"),
            "error",
            "does not define `map_kernel` (it has mop_kernel)",
        ),
        (MAP.replace("(out, a)", "(out)"), "error", "takes 1 parameter, but the puzzle passes 2"),
        ("1 / 0\n" + MAP, "error", "loading the file raises ZeroDivisionError"),
        ("while True: pass\n" + MAP, "error", "a loop that is still running"),
        (MAP + "    while i < 100:\n        i *= 1\n", "step-limit", "loop"),
    ],
    ids=["syntax", "no kernel", "signature", "exception", "loop at import", "loop in the kernel"],
)
def test_a_broken_answer_gets_a_short_message_that_names_the_cause(
    warpwise, monkeypatch, source, kind, cause
):
    monkeypatch.setattr(watchdog, "SECONDS_IN_A_LOOP", 0.2)  # The tests of grading wait out the real limit.
    Path("answer.py").write_text(source)
    result = warpwise("check", 1, "answer.py")
    assert (result.code, result.err) == (1, "")
    assert cause in result.out.splitlines()[0]
    assert len(result.out.splitlines()) <= 10
    assert objects(warpwise("check", 1, "answer.py", "--json"))[0]["findings"][0]["kind"] == kind


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("999", "there is no puzzle '999'"),
        ("1 dot_prodcut", "Did you mean dot_product?"),
        ("", "name the puzzles"),
        ("1 --all", "name the puzzles"),
        ("1 absent.py", "cannot read absent.py"),
        ("1 puzzles/01_map", "is not a .py file"),
        ("1 answer.py --solution", "not both"),
        ("1 --cpu --gpu", "cannot be used together"),
        ("1 --solution --gpu --json", "no GPU was found"),
    ],
)
def test_what_cannot_be_checked_exits_with_2_and_one_line(warpwise, monkeypatch, arguments, cause):
    monkeypatch.setattr(machine, "card", lambda: None)
    result = warpwise("check", *arguments.split())
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)
    assert cause in result.err


def test_a_fault_in_the_checker_is_not_a_wrong_answer(warpwise, monkeypatch):
    monkeypatch.setattr("warpwise.judge.answer.check_answer", lambda *arguments, **options: 1 / 0)
    result = warpwise("check", 1)
    assert result.code == 2
    assert "ZeroDivisionError" in result.err and "not in your answer" in result.err


def test_json_is_one_object_a_line_whatever_the_answer_prints(warpwise):
    STUB.write_text(f"print('loading')\n{WRONG_MAP}    print(i)\n")
    wrong, unsolved = objects(warpwise("check", 1, "zip", "--json"))
    assert set(wrong) >= {"puzzle", "name", "passed", "source", "case", "findings", "notes", "stages"}
    assert (wrong["puzzle"], wrong["name"], wrong["passed"], wrong["source"]) == (1, "map", False, str(STUB))
    assert [(each["kind"], each["lines"]) for each in wrong["findings"]] == [("wrong-result", [7])]
    assert {name: stage["ran"] for name, stage in wrong["stages"].items()} == {
        "simulate": True,
        "compile": False,
        "gpu": False,
    }
    assert (unsolved["puzzle"], unsolved["source"]) == (2, None)


def test_in_a_fresh_clone_every_puzzle_is_unsolved_or_shows_its_fault(warpwise):
    result = warpwise("check", "--all", "--json")
    assert result.code == 1
    assert [(each["puzzle"], each["source"], each["findings"][0]["kind"]) for each in objects(result)] == [
        (entry.number, None, entry.puzzle.starter_finding or "unsolved") for entry in entries()
    ]


def test_several_puzzles_are_summed_up(warpwise):
    STUB.write_text(MAP)
    result = warpwise("check", 1, 2)
    assert (result.code, result.out.splitlines()[-1]) == (1, "1 of 2 passed")
    assert warpwise("check", 1, 2, "--solution", "--cpu").code == 0


def test_both_places_are_checked_and_named_and_left_unchanged(warpwise):
    cell = answer_in_notebook(NOTEBOOK, "map_kernel", WRONG_MAP)
    STUB.write_text(MAP)
    before = NOTEBOOK.read_bytes(), STUB.read_bytes()
    result = warpwise("check", 1)
    assert result.code == 1
    assert f"{NOTEBOOK}, cell {cell}\n" in result.out and f"{STUB}\n" in result.out
    assert (NOTEBOOK.read_bytes(), STUB.read_bytes()) == before


def test_an_answer_is_found_from_a_subfolder_and_a_comment_is_no_answer(warpwise, monkeypatch):
    answer_in_notebook(NOTEBOOK, "map_kernel", MAP)
    STUB.write_text(STUB.read_text(encoding="utf-8") + "    # later\n", encoding="utf-8")
    monkeypatch.chdir("book")
    assert [(each["source"], each["passed"]) for each in objects(warpwise("check", 1, "--json"))] == [
        (NOTEBOOK.name, True)
    ]


@pytest.mark.parametrize("name", ["12", "012", "p12", "P12", "dot_product", "Dot-Product", "12_dot_product"])
def test_a_puzzle_has_many_spellings(warpwise, name):
    assert objects(warpwise("check", name, "--json"))[0]["puzzle"] == 12


def test_an_answer_that_a_duplicate_of_its_cell_hides_is_pointed_out(warpwise):
    notebook = json.loads(NOTEBOOK.read_bytes())
    notebook["cells"].insert(0, {"cell_type": "code", "source": MAP})
    NOTEBOOK.write_text(json.dumps(notebook))
    result = warpwise("check", 1)
    assert result.code == 1
    assert "defined in cells 1, " in result.out and "the last counts" in result.out


def test_a_damaged_notebook_is_reported(warpwise):
    NOTEBOOK.write_text("{")
    result = warpwise("check", 1)
    assert result.code == 2 and f"{NOTEBOOK} is not a valid notebook" in result.err


@pytest.mark.parametrize(
    "source",
    [
        MAP.replace("+ 10", "# \x1b[2J\u202e"),
        MAP + "    print('\\x1b[2J\\u202e')\n",
        "raise ValueError('\\x1b[2J\\u202e')\n" + MAP,
    ],
    ids=["comment", "print", "exception"],
)
def test_control_characters_are_spelt_out(warpwise, source):
    STUB.write_text(source, encoding="utf-8")
    text = warpwise("check", 1).out
    assert r"\x1b[2J\u202e" in text
    assert "\x1b" not in text and "\u202e" not in text


def test_control_characters_in_a_file_name_are_spelt_out(warpwise):
    assert r"cannot read \x1b[2J.py" in warpwise("check", 1, "\x1b[2J.py").err


def test_a_terminal_without_unicode_gets_plain_marks(clone):
    STUB.write_text(WRONG_MAP)
    result = python("-m", "warpwise", "check", 1, cwd=clone, PYTHONIOENCODING="ascii")
    assert (result.returncode, result.stderr) == (1, "")
    assert result.stdout.startswith("FAILED 01 map") and "6 | out[i]" in result.stdout


def test_a_damaged_notebook_does_not_hide_the_answer_in_kernel_py(warpwise):
    NOTEBOOK.write_bytes(NOTEBOOK.read_bytes()[:5000])
    STUB.write_text(MAP)
    result = warpwise("check", 1, 2, 9, "--json", "--cpu")
    assert [(each["puzzle"], each["passed"]) for each in objects(result)] == [(1, True), (9, False)]
    assert (result.code, result.err.count(f"{NOTEBOOK} is not a valid notebook: it is cut short")) == (2, 1)


def test_a_misspelt_kernel_in_the_chapter_is_not_taken_for_an_untouched_stub(warpwise):
    answer_in_notebook(
        NOTEBOOK, "map_kernel", MAP.replace("map_kernel", "mop_kernel") + "check(1, map_kernel)"
    )
    assert "does not define `map_kernel` (it has mop_kernel)" in warpwise("check", 1).out
