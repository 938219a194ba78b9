"""A solution's parts, and the stub that is left when its gaps are cut out."""

import ast
import functools
import re
import textwrap

from warpwise.course.catalog import Entry
from warpwise.source.files import load_text
from warpwise.source.function import Function, fingerprint, is_filler

_GAP = re.compile(r"^( *)# gap(?:: (.*))?\n((?:.*\n)*?) *# end gap\n", re.MULTILINE)


def explanation(entry: Entry) -> str:
    """Why the solution works, from its docstring."""
    return ast.get_docstring(ast.parse(entry.solution_path.read_text(encoding="utf-8"))) or ""


def solution_code(entry: Entry) -> str:
    return _GAP.sub(lambda gap: gap[3], _code(entry.solution_path.read_text(encoding="utf-8")))


def stub_code(entry: Entry) -> str:
    if entry.puzzle.starter_finding:
        return _code((entry.folder / "starter.py").read_text(encoding="utf-8"))

    def prompt(gap: re.Match[str]) -> str:
        count = sum(bool(line.strip()) and not line.strip().startswith("#") for line in gap[3].splitlines())
        size = "1 line" if count == 1 else f"about {count} lines"
        words = f"Your code here ({size})" + (f": {gap[2]}" if gap[2] else "") + "."
        text = textwrap.fill(words, 110, initial_indent=f"{gap[1]}# ", subsequent_indent=f"{gap[1]}# ") + "\n"
        # A block cannot be a comment alone.
        before, after = (
            re.sub(r" *#.*", "", part) for part in (gap.string[: gap.start()], gap.string[gap.end() :])
        )
        alone = before.rstrip().endswith(":") and not after.lstrip("\n").startswith(gap[1])
        return text + f"{gap[1]}pass\n" * alone

    return _GAP.sub(prompt, _code(entry.solution_path.read_text(encoding="utf-8")))


def stub_file(entry: Entry) -> str:
    """`kernel.py`: the task as a docstring, then the stub."""
    puzzle = entry.puzzle
    rules = "\n".join(textwrap.fill(f"- {rule.text}", 100, subsequent_indent="  ") for rule in puzzle.rules)
    parts = [
        f"Puzzle {entry.title}",
        textwrap.fill(puzzle.task, 100),
        rules,
        f"Check it with: warpwise check {entry.number}",
    ]
    return '"""' + "\n\n".join(filter(None, parts)) + '\n"""\n\n' + stub_code(entry)


@functools.cache
def solution(entry: Entry) -> Function:
    return load_text(
        entry.solution_path.read_text(encoding="utf-8"), str(entry.solution_path), entry.kernel_name
    )


@functools.cache
def stub(entry: Entry) -> Function:
    return load_text(stub_file(entry), f"the stub of {entry.title}", entry.kernel_name)


def is_untouched(entry: Entry, kernel: Function) -> bool:
    return fingerprint(kernel) == fingerprint(stub(entry))


def is_empty(kernel: Function) -> bool:
    return all(map(is_filler, kernel.tree.body))


def _code(text: str) -> str:
    """All but the module's docstring."""
    tree = ast.parse(text)
    start = tree.body[0].end_lineno if ast.get_docstring(tree) else 0
    return "".join(text.splitlines(keepends=True)[start:]).lstrip("\n")
