"""A saved notebook gives the kernel that running it gives, or else a message that says why it cannot."""

import os
import sys

import nbformat
import pytest

from tests.clones import MAP, notebook_of
from tests.source.answers import DEVICE, HEAD, result_of, writing
from tests.support import load_kernel
from warpwise.course.catalog import find
from warpwise.diagnostics.site import SourceError
from warpwise.judge.checking import check_answer

KERNEL = writing("STEP")
BESIDE = {
    "one.py": "STEP = 1",
    "ten.py": "STEP = 10",
    "box.py": "HELD = [1]\ndef put(x): HELD[0] = x\ndef get(): return HELD[0]",
    "exits.py": "STEP = 10\nif __name__ == '__main__':\n    raise SystemExit",
    "helper.py": f"from numba import cuda\nSTEP = 10\n{DEVICE}def step():\n    return STEP",
    "doubles.py": "STEP = 2 * HALF",
    "lib/far.py": "STEP = 10",
    "lib/near.py": "STEP = 1",
    "step.txt": "10",
    "other.ipynb": nbformat.writes(notebook_of("STEP = 10")),
}
GIVE_TEN = {
    "append": ["A = [4]\nA.append(6)\nSTEP = sum(A)"],
    "branch not taken": ["STEP = 10\nif not THREADS:\n    STEP = 0"],
    "alias": ["A = [4]", "B = A", "B.append(6)", "STEP = sum(A)"],
    "element": ["A = [[4]]", "for row in A: row.append(6)", "STEP = sum(A[0])"],
    "view": ["A = np.zeros(2)", "view = A[:1]\nview += 10", "STEP = A[0]"],
    "output argument": ["A = np.zeros(1)\nnp.add(A, 10, A)", "STEP = A[0]"],
    "bound method": ["A = [4]\nadd = A.append", "add(6)", "STEP = sum(A)"],
    "iterator": ["steps = iter([3, 10])", "first = next(steps)", "STEP = next(steps)"],
    "seed": ["np.random.seed(1)", "first = np.random.rand()", "STEP = np.random.rand() // 0.0720324"],
    "globals": ["STEP = 1", "globals()['STEP'] = 10"],
    "exec": ["STEP, HALF = 1, 5", "exec('STEP = 2 * HALF')"],
    "callback": ["STEP = 1\ndef add(n):\n    global STEP\n    STEP += n", "list(map(add, [4, 5]))"],
    "decorator": ["ALL = []\ndef keep(f): ALL.append(f)", "@keep\ndef f(): return 10", "STEP = ALL[0]()"],
    "attribute of a module": ["import one", "one.STEP = 10", "from one import STEP"],
    "state of a module": ["from box import get, put", "put(10)", "STEP = get()"],
    "star": ["STEP = 1", "from ten import *"],
    "simulated": [
        "from warpwise import simulate\nA = np.zeros(1)\n@cuda.jit\ndef fill(a):\n    a[0] = 10",
        "simulate(fill, 1, 1, A)\nSTEP = A[0]",
    ],
    "error elsewhere": ["A = np.arange(10)", "1 / len(A[:0])", "STEP = A.size"],
    "changed below": ["A = np.zeros(1)", writing("A[0]"), "A[0] = 10"],
    "checked below": ["STEP = 1\ncheck = print", KERNEL, "STEP = 10\ncheck(1, kernel)"],
    "main": ["if __name__ == '__main__':\n    STEP = 10"],
    "future": ["from __future__ import annotations", "def ten(x: Unknown): return 10", "STEP = ten(0)"],
    "await": ["import asyncio\nSTEP = await asyncio.sleep(0, 10)"],
    "prompts": [">>> STEP = 10"],
    "environment": ["import os\nos.environ['STEP'] = '10'", "STEP = int(os.getenv('STEP', 1))"],
    "%env": ["%env STEP=10", "import os\nSTEP = int(os.environ['STEP'])"],
    "sys.path": ["import sys\nsys.path += ['lib']", "from far import STEP"],
    "%cd": ["%cd lib", "from far import STEP"],
    "relative path": ["with open('step.txt') as file:\n    STEP = int(file.read())"],
    "written": [
        "from pathlib import Path\nP = Path('new.txt')",
        "P.write_text('10')",
        "STEP = int(P.read_text())",
    ],
    "%time": ["%time STEP = sum(range(5))"],
    "result of %time": ["STEP = %time sum(range(5))"],
    "%%timeit": ["STEP = 10", "%%timeit -n1 -r1\nSTEP = 3"],
    "%%writefile": ["STEP = 10", "%%writefile unused.py\nSTEP = 3"],
    "module": ["%%writefile made.py\nSTEP = 10", "from made import STEP"],
    "module written over": ["%%writefile one.py\nSTEP = 10", "from one import STEP"],
    "package": ["!mkdir parts", "%%writefile parts/part.py\nSTEP = 10", "from parts.part import STEP"],
    "package written over": ["%%writefile lib/near.py\nSTEP = 10", "from lib.near import STEP"],
    "harmless %timeit": ["A = np.full(4, 10)", "%timeit -n1 -r1 np.add(A, 1)", "STEP = A[0]"],
    "check not reached": ["STEP = 10", KERNEL, "if False:\n    STEP = 3\n    check(1, kernel)"],
    "%run": ["%run helper.py", "STEP = 3", writing("step()")],
    "%run in quotes": ['%run "ten.py"  # a comment'],
    "%run that exits": ["%run exits"],
    "%run -i": ["HALF = 5", "%run -i doubles.py"],
    "%run a notebook": ["%run other.ipynb"],
    "%run what is written": ["%%writefile made.py\nSTEP = 10", "%run made.py"],
}


@pytest.fixture
def folder(tmp_path):
    for name, text in BESIDE.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path


@pytest.fixture
def saved(folder):
    def saved(*cells, name="kernel"):
        nbformat.write(notebook_of(HEAD, *cells), folder / "answer.ipynb")
        return load_kernel(folder / "answer.ipynb", name)

    return saved


@pytest.fixture
def in_jupyter(live, folder, monkeypatch):
    """Real IPython, in the notebook's folder. It is the oracle, and what it leaves behind is tidied away."""

    def in_jupyter(*cells):
        monkeypatch.chdir(folder)
        monkeypatch.setattr(sys, "path", ["", *sys.path])
        monkeypatch.setenv("STEP", "1")
        return live(HEAD, *cells)

    yield in_jupyter
    for name in ("one", "ten", "box", "far", "made", "parts", "parts.part", "lib", "lib.near"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize("cells", GIVE_TEN.values(), ids=GIVE_TEN)
def test_the_kernel_is_the_one_that_jupyter_makes(saved, in_jupyter, cells):
    cells = cells if any("def kernel" in cell for cell in cells) else [*cells, KERNEL]
    before = os.getcwd(), list(sys.path), dict(os.environ)
    assert result_of(saved(*cells), {}) == 10
    assert (os.getcwd(), sys.path, dict(os.environ)) == before
    assert result_of(in_jupyter(*cells), {}) == 10


def test_writefile_writes_nothing(saved, folder):
    saved(*GIVE_TEN["module written over"], KERNEL)
    assert (folder / "one.py").read_text() == BESIDE["one.py"]


def test_an_answer_that_is_only_in_a_writefile_cell_counts(saved):
    assert saved(f"%%writefile answer.py\n{MAP}", "!python answer.py", name="map_kernel").name == "map_kernel"


def test_a_kernel_may_come_from_a_star_import(saved, folder):
    (folder / "mine.py").write_text(MAP)
    assert saved("from mine import *", name="map_kernel").name == "map_kernel"


@pytest.mark.parametrize("cell", ["from sizes import WARPS", "WARPS = globals().get('THREADS', 0) // 32"])
def test_a_derived_constant_follows_through_a_package_or_a_lookup(saved, folder, cell):
    (folder / "sizes").mkdir()
    (folder / "sizes/__init__.py").write_text("from .inner import THREADS, WARPS")
    (folder / "sizes/inner.py").write_text("THREADS = 512\nWARPS = THREADS // 32")
    assert result_of(saved(cell, writing("WARPS"))) == 2


def test_a_derived_constant_is_made_again_in_the_same_surroundings(saved):
    derive = "with open('step.txt') as file:\n    STEP = int(file.read()) + THREADS + far.STEP"
    assert result_of(saved("import sys\nsys.path.append('lib')\nimport far", derive, KERNEL)) == 84


def test_what_mentions_only_immutable_values_is_not_run(saved, folder):
    saved("A = [10]\nSTEP = A[0]", "open('ran', 'w').write(str(STEP))", KERNEL)
    assert not (folder / "ran").exists()


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["lines = !echo 10", "STEP = int(lines[0])"], "`lines` comes from `!echo 10`"),
        (["%store -r STEP"], "may come from this `%store`"),
        (['%run "not closed'], "may come from this `%run`"),
        (["%run absent.py"], "may come from this `%run`"),
        (["%%timeit\nSTEP = 10"], "only inside a `%%timeit` cell"),
        (["A = [4]\n%timeit A.append(6)\nSTEP = sum(A)"], "`%timeit` changes `A`"),
        (["%%writefile step.txt\n11", "STEP = int(open('step.txt').read())"], "as `%%writefile` leaves it"),
        (["!echo 10 > new.txt", "STEP = int(open('new.txt').read())"], "as `!echo 10 > new.txt` leaves it"),
        (["<<<<<<< HEAD\nSTEP = 1\n=======\nSTEP = 10\n>>>>>>> main"], "git merge conflict"),
    ],
)
def test_what_only_jupyter_can_do_is_named(saved, cells, cause):
    with pytest.raises(SourceError, match=cause) as caught:
        saved(*cells, KERNEL)
    assert caught.value.site.file.endswith("cell 2")


@pytest.mark.parametrize(("held", "kinds"), [(10, []), (0, ["unsupported"])])
def test_a_kernel_is_not_blamed_if_a_launch_that_may_set_its_values_could_not_run(saved, held, kinds):
    launch = "from warpwise.gpu.machine import NoGpu\ndef launch(array):\n    raise NoGpu('none')"
    cells = launch, f"A = np.float32([{held}])\nlaunch(A)\nSTEP = A[0]", MAP.replace("10", "STEP")
    verdict = check_answer(find(1), lambda: saved(*cells, name="map_kernel"), "simulate")
    assert [finding.kind for finding in verdict.findings] == kinds
