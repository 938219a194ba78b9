"""A solution's parts, and the stub that is left when its gaps are cut out."""

import ast
import functools
import inspect
import re
import textwrap
from pathlib import Path

from warpwise.course import withheld
from warpwise.course.catalog import Entry
from warpwise.course.files import read_text
from warpwise.course.harnesses import STARTER
from warpwise.diagnostics.site import SourceError
from warpwise.puzzle import Puzzle
from warpwise.puzzle.mistakes import PuzzleError, blamed_on
from warpwise.source.files import Script
from warpwise.source.function import Function, fingerprint, is_filler

_GAP = re.compile(r"^( *)# gap(?:: (.*?))? *\n((?:.*\n)*?) *# end gap *\n", re.MULTILINE)
_NEARLY_A_MARKER = re.compile(r"#[ \t]*(end[ _]*)?gap[ \t]*(:.*)?$", re.MULTILINE | re.IGNORECASE)
_PROMPT = "Your code here"


def explanation(entry: Entry) -> str:
    """Why the solution works, from its docstring."""
    return explanation_in(_solution_text(entry))


def explanation_in(solution: str) -> str:
    return ast.get_docstring(ast.parse(solution)) or ""


def task_text(puzzle: Puzzle) -> str:
    """The task and its rules, as Markdown."""
    text = inspect.cleandoc(puzzle.task)
    if puzzle.rules:
        text += "\n\n**Rules**\n" + "".join(f"\n- {rule.text}" for rule in puzzle.rules)
    return text


def with_gaps_filled(solution: str) -> str:
    return _GAP.sub(r"\3", _code(solution))


def with_gaps_open(solution: str) -> str:
    return _GAP.sub(_prompt, _code(solution))


def solution_code(entry: Entry) -> str:
    return with_gaps_filled(_solution_text(entry))


def gap_lines(entry: Entry) -> set[int]:
    """The numbers of the lines of `solution_code` that a student writes. In a repair, any may be."""
    code = _code(_solution_text(entry))
    if entry.puzzle.starter_finding:
        first = min(
            function.lineno for function in ast.parse(code).body if isinstance(function, ast.FunctionDef)
        )
        return set(range(first, code.count("\n") + 1))
    lines: set[int] = set()
    for gap in _GAP.finditer(code):
        first = _GAP.sub(r"\3", code[: gap.start()]).count("\n") + 1
        lines.update(range(first, first + gap[3].count("\n")))
    return lines


def longest_gap(entry: Entry) -> str:
    return max((gap[3] for gap in _GAP.finditer(_solution_text(entry))), key=len, default="")


def stub_code(entry: Entry) -> str:
    if entry.puzzle.starter_finding:
        return _code(_python_in(entry.folder / STARTER))
    if entry.has_solution:
        return with_gaps_open(_solution_text(entry))
    given = withheld.given(entry)
    return given.stub if given else signature_code(entry)


def signature_code(entry: Entry) -> str:
    """All that a harness alone can tell of a stub."""
    puzzle = entry.puzzle
    inputs = list(puzzle.first_case().inputs)
    decorator = "" if puzzle.host_function else "@cuda.jit\n"
    names = [*puzzle.outputs, *inputs] if puzzle.takes_outputs else inputs
    signature = f"{decorator}def {entry.kernel_name}({', '.join(names)}):"
    return f"from numba import cuda\n\n\n{signature}\n    # {_PROMPT}.\n    pass\n"


def _prompt(gap: re.Match[str]) -> str:
    """The comment that stands in a gap's place."""
    indent, advice, code = gap.groups()
    count = len([line for line in map(str.strip, code.splitlines()) if line and not line.startswith("#")])
    size = "1 line" if count == 1 else f"about {count} lines"
    words = f"{_PROMPT} ({size}): {advice}." if advice else f"{_PROMPT} ({size})."
    comment = textwrap.fill(words, 110, initial_indent=f"{indent}# ", subsequent_indent=f"{indent}# ")
    before = re.sub(r" *#.*", "", gap.string[: gap.start()]).rstrip()
    after = re.sub(r" *#.*", "", gap.string[gap.end() :]).lstrip("\n")
    if before.endswith(":") and not after.startswith(indent):  # a block cannot be a comment alone
        return f"{comment}\n{indent}pass\n"
    return f"{comment}\n"


def stub_cell(entry: Entry) -> str:
    return checking_cell(stub_code(entry), f"check({entry.number}, {entry.kernel_name})")


def checking_cell(code: str, last_line: str) -> str:
    """It imports `check` for itself, so that it can be the first cell to run."""
    return f"{code}\n\nfrom warpwise import check\n\n{last_line}"


def stub_file(entry: Entry) -> str:
    """`kernel.py`: the task as a docstring, then the stub."""
    puzzle = entry.puzzle
    task = textwrap.fill(puzzle.task, 100)
    rules = "\n".join(textwrap.fill(f"- {rule.text}", 100, subsequent_indent="  ") for rule in puzzle.rules)
    parts = [f"Puzzle {entry.title}", task, rules, f"Check it with: warpwise check {entry.number}"]
    docstring = "\n\n".join(filter(None, parts)).replace("\\", "\\\\").replace('"""', '\\"\\"\\"')
    return f'"""{docstring}\n"""\n\n{stub_code(entry)}'


def load(entry: Entry, text: str, file: str) -> Function:
    return entry.answer_in(Script(text, file, [entry.kernel_name]))


@functools.cache
def solution(entry: Entry) -> Function:
    try:
        return load(entry, _solution_text(entry), str(entry.solution_path))
    except SourceError as error:
        place = str(entry.solution_path), error.site.line if error.site else 1
        raise PuzzleError(str(error), place) from None


@functools.cache
def stub(entry: Entry) -> Function:
    try:
        return load(entry, stub_file(entry), f"the stub of {entry.title}")
    except SourceError as error:
        if entry.has_solution:
            solution(entry)  # If it has the same fault, that names the line.
        raise entry.puzzle.mistake(f"the stub cannot be loaded: {error}") from None


def is_untouched(entry: Entry, kernel: Function) -> bool:
    return is_same_as_stub(kernel, stub(entry))


def is_same_as_stub(kernel: Function, stub: Function) -> bool:
    """A stub may use a variable that a gap above is to assign. A global of that name changes nothing."""
    functions = list(stub.family())
    has_gap = any(_PROMPT in line for function in functions for line in function.lines)
    defined = {name for function in functions for name in function.bindings}
    return fingerprint(kernel, only=defined if has_gap else None) == fingerprint(stub)


def is_unsolved(entry: Entry, kernel: Function) -> bool:
    """Empty, or still the stub. A repair puzzle's starter is run all the same, to show its fault."""
    is_empty = all(map(is_filler, kernel.tree.body))
    return is_empty or (not entry.puzzle.starter_finding and is_untouched(entry, kernel))


def _solution_text(entry: Entry) -> str:
    if not entry.has_solution:
        raise withheld.no_solution(entry)
    return _python_in(entry.solution_path)


def _python_in(path: Path) -> str:
    """Its last line is ended, since that may be the end of a gap."""
    text = read_text(path).rstrip() + "\n"
    with blamed_on("file", (str(path), 1)):
        ast.parse(text, str(path))
    return text


def stray_marker(entry: Entry) -> int | None:
    """The line of a comment that is meant to begin or end a gap, and does not."""
    text = _solution_text(entry)
    outside = _GAP.sub(lambda gap: f"\n{gap[3]}\n", text)
    stray = _NEARLY_A_MARKER.search(outside)
    return outside.count("\n", 0, stray.start()) + 1 if stray else None


def _code(text: str) -> str:
    """All but the module's docstring."""
    tree = ast.parse(text)
    start = tree.body[0].end_lineno if ast.get_docstring(tree) else 0
    return "".join(text.splitlines(keepends=True)[start:]).lstrip("\n")
