import json

import nbformat
import pytest

from tests.clones import MAP, WRONG_MAP, notebook_of
from tests.support import load_kernel
from warpwise.diagnostics.site import SourceError
from warpwise.source.files import MissingKernel
from warpwise.source.reading import UnreadableFile

WITH_STEP = MAP.replace("+ 10", "+ STEP")


@pytest.fixture
def load(tmp_path):
    def load(*cells):
        nbformat.write(notebook_of(*cells), tmp_path / "chapter.ipynb")
        return load_kernel(tmp_path / "chapter.ipynb", "map_kernel")

    return load


def test_the_last_definition_counts_and_its_lines_are_those_of_its_cell(load):
    site = load(WRONG_MAP, "x = 1", MAP).site(6)
    assert site.file.endswith("chapter.ipynb, cell 3")
    assert site.text == "    out[i] = a[i] + 10"


@pytest.mark.parametrize(
    "cells",
    [
        ("STEP = 1", "STEP = 10", WITH_STEP, "STEP = 3"),
        ("HALF = 5", "STEP = 2 * HALF", "HALF = 0", WITH_STEP),
        ("STEP = 4", "STEP += 6", WITH_STEP),
        ("sizes = [0]", "sizes[0] = 10", "STEP = sizes[0]", WITH_STEP),
        ("def ten():\n    return 2 * HALF", "HALF = 5", "STEP = ten()", WITH_STEP),
        ("STEP = 0", "for n in range(5):\n    STEP += n", WITH_STEP),
        (WITH_STEP, "STEP = 10"),
        ("STEP = 2 * HALF", WITH_STEP, "HALF = 5"),
        ("STEP = 10", "%%bash\nSTEP=3", WITH_STEP),
        ("%%time\nSTEP = (42\n  % 32)", WITH_STEP),
        ("  STEP = 10\n  OTHER = 1", WITH_STEP),
    ],
    ids=[
        "nearest",
        "chain",
        "augmented",
        "item",
        "function",
        "loop",
        "only below",
        "moved",
        "bash",
        "modulo",
        "indented",
    ],
)
def test_constants_are_found_in_other_cells(load, cells):
    assert load(*cells).bindings["STEP"] == 10


def test_helpers_are_found_in_other_cells(load):
    helper = "@cuda.jit(device=True)\ndef step():\n    return STEP"
    kernel = load("from numba import cuda", helper, "STEP = 10", MAP.replace("10", "step()"))
    assert kernel.bindings["step"].bindings == {"STEP": 10}


def test_nothing_else_is_run(load, tmp_path):
    touch = f"open({str(tmp_path / 'ran')!r}, 'w')"
    load(touch, "while True: pass", f"{MAP}\n{touch}\ncheck(1, map_kernel)", "1 / 0")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "magic",
    [
        "%%time",
        "%matplotlib inline",
        "!echo hello",
        "files = !ls",
        "cuda.jit?",
        "?cuda.jit",
        "pip install numba",
        "!echo it's",
    ],
)
def test_magics_are_passed_over(load, magic):
    assert load(f"{magic}\n{MAP}").site().line == 5


def test_a_magic_may_go_on_over_lines(load):
    assert load(f"!pip install -q \\\n  numba-cuda \\\n  warpwise\n{MAP}").site().line == 7


def test_the_imports_may_have_been_moved_below_the_kernel(load):
    imports, _, kernel = MAP.partition("\n")
    assert load(kernel, imports).name == "map_kernel"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_notebook_as_colab_or_an_editor_saves_it(tmp_path, encoding):
    mount = "from google.colab import drive\ndrive.mount('/content/drive')"
    cells = [
        {"cell_type": "markdown", "source": ["def map_kernel(): größe"]},
        {
            "cell_type": "code",
            "source": mount,
            "metadata": {"id": "x"},
            "outputs": [{"output_type": "error"}],
        },
        {
            "cell_type": "code",
            "source": f"#@title größe\n{MAP}".replace("\n", "\r\n").splitlines(keepends=True),
        },
        {"cell_type": "code", "source": []},
    ]
    path = tmp_path / "Copie de 1_threads (1).ipynb"
    path.write_text(json.dumps({"cells": cells, "nbformat_minor": 0}, ensure_ascii=False), encoding)
    assert load_kernel(path, "map_kernel").site(7).text == "    out[i] = a[i] + 10"


def test_a_syntax_error_matters_only_in_a_cell_that_the_kernel_needs(load):
    assert load("def zip_kernel(:", "%%bash\nls -l | wc -l $HOME", MAP).name == "map_kernel"
    for cells, number in [((MAP, MAP + "    ("), 2), (("STEP = (", WITH_STEP), 1)]:
        with pytest.raises(SourceError, match="syntax error") as caught:
            load(*cells)
        assert caught.value.site.file.endswith(f"cell {number}")


def test_a_missing_kernel_is_named(load):
    with pytest.raises(MissingKernel, match=r"chapter\.ipynb does not define `map_kernel`"):
        load("x = 1")


@pytest.mark.parametrize(
    "content",
    [
        "",
        "{",
        "[]",
        "{}",
        '{"cells": 3}',
        '{"cells": [{}]}',
        '{"cells": [{"cell_type": "code", "source": 1}]}',
    ],
)
def test_a_damaged_notebook_is_not_a_wrong_answer(tmp_path, content):
    (tmp_path / "chapter.ipynb").write_text(content)
    with pytest.raises(UnreadableFile, match="not a valid notebook"):
        load_kernel(tmp_path / "chapter.ipynb", "map_kernel")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{\n<<<<<<< HEAD\n "cells": []\n=======\n>>>>>>> main\n}', "git merge conflict"),
        ("<!DOCTYPE html>\n<html></html>", "web page"),
        ('{"cells": [{"cell_type": "co', "cut short"),
        ('{"cells": [,]\n}', "damaged at line 1"),
        ("\0" * 100, "empty"),
        (MAP, "plain Python"),
        ("%PDF-1.7", "PDF"),
    ],
)
def test_a_file_that_is_no_notebook_is_named_for_what_it_is(tmp_path, content, cause):
    (tmp_path / "chapter.ipynb").write_text(content)
    with pytest.raises(UnreadableFile, match=cause):
        load_kernel(tmp_path / "chapter.ipynb", "map_kernel")


def test_a_notebook_in_format_3_is_read(tmp_path):
    nbformat.write(notebook_of(MAP), tmp_path / "old.ipynb", version=3)
    assert "worksheets" in (tmp_path / "old.ipynb").read_text()
    assert load_kernel(tmp_path / "old.ipynb", "map_kernel").site(6).text == "    out[i] = a[i] + 10"


def test_a_kernel_in_a_cell_of_text_is_pointed_out(tmp_path):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_markdown_cell(MAP)])
    nbformat.write(notebook, tmp_path / "chapter.ipynb")
    with pytest.raises(MissingKernel, match=r"in a markdown cell, which does not run \(cell 1\)"):
        load_kernel(tmp_path / "chapter.ipynb", "map_kernel")


def test_a_check_under_a_later_heading_does_not_bring_in_that_sections_constants(tmp_path):
    notebook = notebook_of("STEP = 10", WITH_STEP, "STEP = 3", "check(1, map_kernel)")
    notebook.cells.insert(2, nbformat.v4.new_markdown_cell("## 02 zip"))
    nbformat.write(notebook, tmp_path / "chapter.ipynb")
    assert load_kernel(tmp_path / "chapter.ipynb", "map_kernel").bindings["STEP"] == 10
