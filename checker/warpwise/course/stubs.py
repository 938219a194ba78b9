"""A solution's parts, and the stub that is left when its gaps are cut out."""

import ast
import functools
import inspect
import re
import textwrap

from warpwise.course.catalog import Entry
from warpwise.puzzle import Puzzle
from warpwise.source.files import Script
from warpwise.source.function import Function, fingerprint, is_filler

_GAP = re.compile(r"^( *)# gap(?:: (.*))?\n((?:.*\n)*?) *# end gap\n", re.MULTILINE)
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


def stub_code(entry: Entry) -> str:
    if entry.puzzle.starter_finding:
        return _code((entry.folder / "starter.py").read_text(encoding="utf-8"))
    return with_gaps_open(_solution_text(entry))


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
    return '"""' + "\n\n".join(filter(None, parts)) + '\n"""\n\n' + stub_code(entry)


def load(entry: Entry, text: str, file: str) -> Function:
    return entry.answer_in(Script(text, file, [entry.kernel_name]))


@functools.cache
def solution(entry: Entry) -> Function:
    return load(entry, _solution_text(entry), str(entry.solution_path))


@functools.cache
def stub(entry: Entry) -> Function:
    return load(entry, stub_file(entry), f"the stub of {entry.title}")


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
    return entry.solution_path.read_text(encoding="utf-8")


def _code(text: str) -> str:
    """All but the module's docstring."""
    tree = ast.parse(text)
    start = tree.body[0].end_lineno if ast.get_docstring(tree) else 0
    return "".join(text.splitlines(keepends=True)[start:]).lstrip("\n")
