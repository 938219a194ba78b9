"""What the page gets for each kind of request."""

import functools
from xml.etree import ElementTree

from tests.clones import MAP, WRONG_MAP
from tests.site.worker import ask, cell, printed
from warpwise.site.tasks import StepTask, all_tasks, task_named
from warpwise.site.worker.outputs import MOST_CHARACTERS, MOST_LINES

STEP = next(task for task in all_tasks() if isinstance(task, StepTask))
WRONG = {"name": "map", "text": WRONG_MAP}
MARKUP = "</text><script>alert(1)</script>\x1b[2J"
IMPORTS = "import numpy as np\nfrom numba import cuda\nfrom warpwise import check, show"
REQUESTS = {
    "right": {"action": "check", "name": "map", "text": MAP},
    "wrong": {"action": "check", **WRONG},
    "stub": {"action": "check", "name": "map", "text": task_named("map").code(solved=False)},
    "starter": {"action": "check", "name": "fix_the_race", "text": task_named("fix_the_race").code(False)},
    "syntax": {"action": "check", "name": "map", "text": "x = 1\ndef ("},
    "step": {"action": "check", "name": STEP.name, "text": STEP.code(solved=True)},
    "step's stub": {"action": "check", "name": STEP.name, "text": STEP.code(solved=False)},
    "picture": {"action": "draw", **WRONG, "view": "", "case": 0, "thread": "2", "cell": ""},
    "bad thread": {"action": "draw", **WRONG, "thread": "two"},
    "markup": {"action": "draw", "name": "map", "text": f"{MAP.rstrip()}  # {MARKUP}\n", "view": "steps"},
    "stepper": {"action": "draw", **WRONG, "view": "steps"},
    "back": {"action": "change", "index": 1, "value": None},
    "bad cell": {"action": "change", "index": 11, "value": "<b>"},
    "old controls": {"action": "change", "key": "gone", "index": 1, "value": None},
    "profile": {"action": "profile", "name": "map", "text": MAP},
    "needs": cell("print(total)", "n = 3\nprint('noise')", "1 / 0", "total = n + 1\nprint('more noise')"),
    "whole": cell("print(a)", IMPORTS, "a = np.zeros(2)\nnp.copyto(a, 7)\nshow(999)"),
    "answer": cell("check(1, map_kernel)", IMPORTS, ("map", MAP)),
    "broken answer": cell("check(1, map_kernel)", IMPORTS, ("map", MAP + "(")),
    "broken but unneeded": cell("print(np.e > 2)", IMPORTS, ("map", "np = 1\n(")),
    "example's name": cell("print(N)", "N = 1", ("map", "N = 2")),
    "scratch": {
        "action": "run",
        "cells": [{"text": "N = 1"}, {"text": "N = 2", "answer": "map"}, {"text": "N", "is_scratch": True}],
        "index": 2,
    },
    "broken need": cell("print(n)", "n = 1 / 0"),
    "error": cell("x = 1\n\nprint(x)\nx / 0"),
    "afresh": cell("x"),
    "card": cell("print(cuda.is_available())", IMPORTS, "%load_ext warpwise"),
    "no card": cell("print(type(cuda.cudadrv.driver.driver).__getattr__.__module__)", IMPORTS),
    "html": cell("from IPython.display import HTML\nHTML('<b>bold</b>')"),
    "lines": cell("for n in range(10**4): print(n)"),
    "one print": cell("print('x\\n' * 10**4)"),
    "own launch": {
        "action": "run",
        "cells": [
            {"text": f"%%time\nfrom math import *\n{MAP}map_kernel[1, 1](0, 0)\n", "answer": "map"},
            {"text": "sqrt(4), map_kernel.__name__", "is_scratch": True},
        ],
        "index": 1,
    },
    "recursion": cell("def f():\n    f()\nf()"),
    "no kernel": {"action": "check", "name": "map", "text": MAP.replace("threadIdx", "threadidx")},
    "characters": cell("for n in range(10**3): print('x' * 10**3, end='')"),
    "shell": cell("!ls"),
    "layout": cell("from warpwise.layout import Layout\nLayout((2, 3))"),
    "film": cell("from warpwise.lessons import film\nfilm([np.eye(2), np.eye(2)[::-1]], 'blinks')", IMPORTS),
}


@functools.cache
def outputs():
    return dict(zip(REQUESTS, ask(list(REQUESTS.values())), strict=True))


def words_in(picture):
    return " ".join(ElementTree.fromstring(picture["data"]).itertext())


def test_a_verdict_has_its_status_and_the_lines_to_mark():
    statuses = {name: each[0]["status"] for name, each in outputs().items() if each[0]["kind"] == "verdict"}
    assert statuses == {
        "right": "solved",
        "wrong": "started",
        "stub": "unsolved",
        "starter": "unsolved",  # Checking it is no attempt, though it has a fault.
        "syntax": "started",
        "no kernel": "started",
        "step": "solved",
        "step's stub": "unsolved",
    }
    assert "not compiled: a browser has no compiler" in printed(outputs()["right"])
    store = WRONG_MAP.count("\n")
    assert outputs()["wrong"][0]["marks"][0] == {
        "line": store,
        "text": "thread 0 writes it",
        "isSuspect": False,
    }
    assert [mark["line"] for mark in outputs()["syntax"][0]["marks"]] == [2]
    assert [outputs()[name][0]["hasRun"] for name in ("wrong", "no kernel", "stub")] == [True, False, False]
    assert outputs()["starter"][0]["marks"] and not outputs()["stub"][0]["marks"]


def test_a_picture_takes_the_options_of_show():
    cases, picture = outputs()["picture"]
    assert cases["cases"][0] == "4 elements, 1 block of 4 threads"
    assert "out[0] is 9, but should be 18" in words_in(picture) and "follow thread 2" in words_in(picture)
    assert printed(outputs()["bad thread"]) == "a thread or a block is a number, or x,y; not 'two'"
    assert [output["kind"] for output in outputs()["profile"]].count("picture") == 1


def test_a_students_text_stays_text():
    assert "</text><script>alert(1)</script>\\x1b[2J" in words_in(outputs()["markup"][1]["picture"])
    assert printed(outputs()["html"]) == "<IPython.core.display.HTML object>\n"


def test_the_steppers_controls_work():
    before, (after,) = outputs()["stepper"][1], outputs()["back"]
    assert [each["rows"][0][5]["value"] for each in (before, after)] == [2, 1]
    assert "Step 1 of" in words_in(after["picture"])
    assert outputs()["bad cell"][0]["complaint"].endswith("not '<b>'")
    assert "no longer live" in printed(outputs()["old controls"])


def test_a_cell_runs_in_silence_what_it_needs_and_no_more():
    assert printed(outputs()["needs"]) == "4\n"
    assert printed(outputs()["whole"]) == "[7. 7.]\n"
    assert "needs another, which has failed" in printed(outputs()["broken need"])
    assert "NameError" in printed(outputs()["afresh"])


def test_a_cell_can_use_an_answer():
    assert printed(outputs()["answer"]).startswith("✓ 01 map")
    assert "In your answer to map: syntax error" in printed(outputs()["broken answer"])
    assert printed(outputs()["own launch"]) == "(2.0, 'map_kernel')\n"
    assert printed(outputs()["broken but unneeded"]) == "True\n"
    assert [printed(outputs()[name]) for name in ("example's name", "scratch")] == ["1\n", "2\n"]


def test_an_error_marks_its_line():
    first, error = outputs()["error"]
    assert first["text"] == "1\n"
    assert error["marks"] == [{"line": 4, "text": "ZeroDivisionError: division by zero", "isSuspect": False}]
    assert printed(outputs()["recursion"]).startswith("   3 │ f()\n   2 │ f()\n\nRecursionError")
    assert "has no shell" in printed(outputs()["shell"])


def test_the_simulated_card_lasts_for_one_cell():
    assert printed(outputs()["card"]) == "True\n"
    assert printed(outputs()["no card"]).startswith("numba")


def test_a_flood_of_output_is_cut_short():
    lines, characters = printed(outputs()["lines"]), printed(outputs()["characters"])
    assert lines.count("\n") < MOST_LINES + 5 and len(characters) < MOST_CHARACTERS + 100
    assert printed(outputs()["one print"]).count("x") <= MOST_LINES + 1
    assert lines.endswith("left out.\n") and characters.endswith("left out.\n")


def test_values_and_films_are_displayed():
    assert [output["kind"] for output in outputs()["layout"]] == ["picture", "text"]
    assert [(each["format"], each["alt"]) for each in outputs()["film"]] == [("png", "blinks")]
