import codecs
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.clones import MAP
from tests.support import load_kernel, zeros
from warpwise import simulate
from warpwise.diagnostics.site import SourceError
from warpwise.source import watchdog
from warpwise.source.files import MissingKernel, open_file
from warpwise.source.function import fingerprint
from warpwise.source.reading import MAX_BYTES, UnreadableFile

WITH_STEP = MAP.replace("+ 10", "+ STEP")


@pytest.fixture
def load(tmp_path):
    def load(content, name="answer.py"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return load_kernel(tmp_path / name, "map_kernel")

    return load


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(watchdog, "SECONDS_IN_A_LOOP", 0.05)


def failure(load, content):
    with pytest.raises(SourceError) as caught:
        load(content)
    return str(caught.value), caught.value.site and caught.value.site.line


def test_lines_are_numbered_as_in_the_file(load):
    kernel = load("\n\n" + MAP)
    assert (kernel.site().line, kernel.site(8).text) == (6, "    out[i] = a[i] + 10")


def test_the_last_definition_counts_with_the_bindings_above_it(load):
    kernel = load(f"STEP = 1\n{MAP}STEP = 2\n{WITH_STEP}STEP = 3\n")
    assert kernel.bindings["STEP"] == 2


def test_a_helper_may_come_after_the_kernel(load):
    kernel = load(MAP.replace("10", "ten()") + "@cuda.jit(device=True)\ndef ten():\n    return 10\n")
    assert [each.name for each in kernel.family()] == ["map_kernel", "ten"]


@pytest.mark.parametrize(
    "content",
    [
        MAP.replace("\n", "\r\n"),
        MAP.replace("\n", "\r"),
        MAP.replace("    ", "\t"),
        MAP.rstrip(),
        "\f\n# \u2028\n" + MAP,
        codecs.BOM_UTF8 + MAP.encode(),
        ("# coding: latin-1\n# größe\n" + MAP).encode("latin-1"),
        (MAP + "    # größe – “n”\n").encode("cp1252"),
        ("# größe\n" + MAP).replace("\n", "\r\n").encode("utf-16"),
        codecs.BOM_UTF16_BE + MAP.encode("utf-16-be"),
        MAP.encode("utf-16-le"),
        MAP.encode("utf-32"),
        MAP.encode("utf-32-be"),
        (MAP + "TITLE = 'größe'\n").encode("cp1252"),
    ],
    ids=range(14),
)
def test_the_way_a_file_is_saved_does_not_matter(load, content):
    assert fingerprint(load(content)) == fingerprint(load(MAP))


@pytest.mark.parametrize(
    ("head", "encoding", "name"),
    [
        ("# coding: latin-1\n", "latin-1", "größe"),
        ("# Zoë\r\n# -*- coding: cp1252 -*-\r\n", "cp1252", "œuvre"),
        ("\r# coding: latin-1\r", "latin-1", "größe"),
        ("#\r#\r# coding: latin-1\r", "utf-8", "größe"),
        ("# coding: shift_jis\n", "shift_jis", "歩幅"),
        ("# coding: latin-1\n", "utf-16", "größe"),
        ("# coding: no-such-thing\n", "utf-8", "größe"),
        ("# coding: hex\n", "utf-8", "größe"),
        ("#\n#\n# coding: latin-1\n", "utf-8", "größe"),
    ],
)
def test_a_declared_encoding_is_honoured_where_it_can_be_meant(load, head, encoding, name):
    text = f"{head}{name} = 3\n" + MAP.replace("+ 10", f"+ {name}")
    assert load(text.encode(encoding)).bindings[name] == 3


def test_spaces_and_accents_in_a_path_do_not_matter(load):
    assert load(MAP, "Zoë’s répons (1).PY").name == "map_kernel"


def test_a_script_runs_once_for_all_its_kernels(tmp_path):
    second = WITH_STEP.replace("map_kernel", "zip_kernel")
    count = f"open({str(tmp_path / 'runs')!r}, 'a').write('x')"
    (tmp_path / "all.py").write_text(f"{count}\nSTEP = 1\n{WITH_STEP}STEP = 2\n{second}")
    names = ["map_kernel", "zip_kernel"]
    file = open_file(tmp_path / "all.py", names)
    assert [file.kernel(name).bindings["STEP"] for name in names] == [1, 2]
    assert (tmp_path / "runs").read_text() == "x"


def test_a_file_is_read_again_after_an_edit(load):
    load(MAP)
    assert load(MAP.replace("10", "20")).site(6).text.endswith("+ 20")


def test_loading_prints_nothing_and_skips_the_main_block(load, capsys):
    load(f"print('hello')\n{MAP}if __name__ == '__main__':\n    1 / 0\n")
    assert capsys.readouterr() == ("", "")


def test_a_launch_matters_without_a_gpu_only_to_a_kernel_that_needs_its_result(load):
    launch = "from warpwise.gpu.machine import NoGpu\ndef launch():\n    raise NoGpu('none')\n"
    assert load(f"{launch}{MAP}launch()").name == "map_kernel"
    assert load(f"{launch}out = launch()\nassert out.size\nSTEP = 10\n{WITH_STEP}").bindings["STEP"] == 10
    assert "needs a GPU" in failure(load, f"{launch}STEP = launch()\n{WITH_STEP}")[0]


@pytest.mark.parametrize(
    "head",
    [
        "!pip show numba-cuda\nSTEP = 10",
        "%matplotlib inline\nSTEP = 10\ndisplay(STEP)",
        "get_ipython().system('pip show numba-cuda')\nSTEP = 10",
        "get_ipython().run_cell_magic('time', '', 'STEP = 10\\n')",
        "from __future__ import annotations\ndef ten(x: Unknown): return 10\nSTEP = ten(0)",
        "import dataclasses\n@dataclasses.dataclass\nclass Sizes:\n    step: 'int' = 10\nSTEP = Sizes().step",
        "import sys\nsys.stdout.reconfigure(encoding='utf-8')\nsys.stdout.buffer.write(b'.')\nSTEP = 10",
        "import argparse\nSTEP = 10 + len(vars(argparse.ArgumentParser().parse_args()))",
        "STEP = 10" + " + 0" * 900,
        "%time STEP = 10",
        "STEP = 10\ndisplay(STEP)",
        "from numba import cuda\nassert cuda.is_available()\nSTEP = 10",
    ],
    ids=range(12),
)
def test_a_script_loads_as_it_would_run(load, head):
    kernel = load(f"{head}\n{WITH_STEP}")
    assert (kernel.bindings["STEP"], kernel.site().line) == (10, head.count("\n") + 5)


def test_a_changed_package_is_imported_again(load, tmp_path):
    (tmp_path / "common").mkdir()
    for step in (8, 9):
        (tmp_path / "common/steps.py").write_text(f"STEP = {step}")
        assert load(f"from common.steps import STEP\n{WITH_STEP}").bindings["STEP"] == step
    assert "common" not in sys.modules


@pytest.mark.parametrize("expression", ["10" + " + 0" * 900, "-" * 900 + "10"], ids=["sum", "signs"])
def test_a_deep_expression_is_simulated(load, expression):
    out = zeros(1)
    assert not simulate(load(MAP.replace("10", expression)), 1, 1, out, zeros(1)).findings
    assert out[0] == 10


def test_each_folder_has_its_own_neighbours(tmp_path):
    path_before = list(sys.path)
    for step in (1, 2):
        folder = tmp_path / str(step)
        folder.mkdir()
        (folder / "settings.py").write_text(f"STEP = {step}")
        (folder / "answer.py").write_text(f"from settings import STEP\n{WITH_STEP}")
        assert load_kernel(folder / "answer.py", "map_kernel").bindings["STEP"] == step
    assert sys.path == path_before


@pytest.mark.parametrize(
    ("content", "cause", "line"),
    [
        (MAP.replace("a):", "a)"), "syntax error: expected ':'", 4),
        (MAP.replace("    out", "  out"), "syntax error: unindent", 6),
        (MAP + "return\n", "syntax error: 'return' outside function", 7),
        ("# \0\n" + MAP, "syntax error", 1),
        ("import no_such_module\n" + MAP, "No module named 'no_such_module'", 1),
        (f"def size():\n    return 1 / 0\nN = size()\n{MAP}", "ZeroDivisionError", 2),
        (MAP + "raise SystemExit(0)\n", "SystemExit", 7),
        ("N = input()\n" + MAP, "EOFError", 1),
        (MAP.replace("@cuda.jit", ""), "put `@cuda.jit`", 4),
        ("if False:\n    map_kernel = 1\n", "not defined when the file is imported", 1),
        ("map_kernel = 3", "of type int", None),
        ("!pip show numba\nSTEP = (\n", "syntax error: '(' was never closed", 2),
        (f"```python\n{MAP}```", "belongs to Markdown", 1),
        ("open('absent.txt')\n" + MAP, "relative to the current folder", 1),
        (MAP.replace("\n", "\n# "), "it is there, but inside a comment", None),
        (MAP.replace("map_kernel", "map_kernal"), "(it has map_kernal)", None),
        pytest.param(MAP.replace("10", "0" + " + 0" * 2100), "nested more than 2,000 deep", 6, id="deep"),
    ],
)
def test_a_faulty_file_names_the_cause_and_the_line(load, content, cause, line):
    message, where = failure(load, content)
    assert cause in message
    assert where == line


def test_a_missing_kernel_names_those_that_are_there(load):
    with pytest.raises(MissingKernel, match=r"answer.py does not define `map_kernel` \(it has my_kernel\)"):
        load(MAP.replace("map_kernel", "my_kernel"))


@pytest.mark.parametrize(
    "loop",
    [
        "while True: pass",
        "n = 1\nwhile n:\n    n += 1",
        "import itertools\nany(n < 0 for n in itertools.count())",
        "def spin():\n    while True: pass\nspin()",
        "while True:\n    try:\n        n = abs(1)\n    except:\n        pass",
        "import spinning",
    ],
)
def test_a_loop_that_never_ends_is_stopped(load, impatient, tmp_path, loop):
    (tmp_path / "spinning.py").write_text("while True: pass")
    message, line = failure(load, f"{loop}\n{MAP}")
    assert "a loop that is still running" in message
    assert line <= loop.count("\n") + 1


@pytest.mark.parametrize(
    "line",
    ["time.sleep(1000)", "fib(100)", "threading.Event().wait()", "9**9**9", "import sleeping"],
)
def test_any_other_line_that_never_ends_is_stopped(load, impatient, monkeypatch, tmp_path, line):
    monkeypatch.setattr(watchdog, "SECONDS_IN_ALL", 0.2)
    (tmp_path / "sleeping.py").write_text("import time\ntime.sleep(1000)")
    head = "import threading, time\nfib = lambda n: n if n < 2 else fib(n - 1) + fib(n - 2)\n"
    message, where = failure(load, f"{head}{line}\n{MAP}")
    assert "still running after 0.2 seconds" in message
    assert where == (2 if "fib" in line else 3)


def test_a_loop_is_stopped_where_there_are_no_signals(load, impatient):
    with ThreadPoolExecutor() as pool:
        message, line = pool.submit(failure, load, f"while True: pass\n{MAP}").result(60)
    assert ("a loop that is still running" in message, line) == (True, 1)


@pytest.mark.parametrize("loop", ["while True: pass", "while True: [abs(n) for n in range(9)]"])
def test_an_endless_loop_is_stopped_where_there_are_no_threads(load, impatient, monkeypatch, loop):
    monkeypatch.setattr(watchdog, "HAS_THREADS", False)
    tracer = sys.gettrace()
    message, line = failure(load, f"{loop}\n{MAP}")
    assert ("a loop that is still running" in message, line, sys.gettrace()) == (True, 1, tracer)


def test_a_slow_statement_is_not_taken_for_a_loop(load, impatient):
    assert load(f"import time\ntime.sleep(0.3)\n{MAP}").name == "map_kernel"


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ((MAP + "    größe = 1").encode("cp1252"), "answer.py", "line 7 of .* is not UTF-8"),
        (bytes(range(128, 256)), "answer.py", "not UTF-8"),
        (b"#" * (MAX_BYTES[".py"] + 1), "answer.py", "the limit"),
        (MAP, "answer.txt", "not a .py file"),
        ('{"cells": [], "nbformat": 4}', "answer.py", "it is a notebook"),
        (f"<<<<<<< HEAD\n{MAP}=======\n>>>>>>> main\n", "answer.py", "merge conflict"),
        ("<!DOCTYPE html>\n<html>", "answer.py", "web page"),
    ],
    ids=["a name in windows-1252", "binary", "huge", "other suffix", "notebook", "conflict", "page"],
)
def test_an_unreadable_file_is_not_a_wrong_answer(load, content, name, cause):
    with pytest.raises(UnreadableFile, match=cause):
        load(content, name)


def test_a_missing_file_and_a_folder_are_told_apart(tmp_path):
    with pytest.raises(UnreadableFile, match="cannot read"):
        load_kernel(tmp_path / "absent.py", "map_kernel")
    with pytest.raises(UnreadableFile, match=r"not a \.py file"):
        load_kernel(tmp_path, "map_kernel")
