"""Runs one cell of a page, after whatever it needs of the others. So cells can be run in any order."""

import ast
import contextlib
import functools
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from types import ModuleType

from warpwise.diagnostics.errors import CourseError
from warpwise.diagnostics.site import SourceError
from warpwise.site.worker import outputs
from warpwise.site.worker.outputs import Output
from warpwise.site.worker.shell import shell
from warpwise.source.cells import magics_in, parse_cell
from warpwise.source.changes import callee
from warpwise.source.running import NeedsGpu, run
from warpwise.source.slicing import Program
from warpwise.source.statements import Statement, parse

_ONLY_DISPLAY = (
    "check",
    "check_exercise",
    "compare_speed",
    "diagram",
    "film",
    "plot_training",
    "print",
    "show",
)


@dataclass(frozen=True)
class Cell:
    text: str
    answer: str | None = None  # the name of the puzzle, if this is the answer to one
    is_scratch: bool = False  # whether it is for trying out the answer above it, whose names then come first


def run_cell(cells: Sequence[Cell], index: int) -> None:
    ipython = shell()
    ipython.start_afresh()
    errors: list[Output] = []
    try:
        with _answers_as_modules(cells):
            with outputs.sent_to(lambda output: errors.append(output) if output["kind"] == "error" else None):
                is_ready = all(ipython.run_cell(code, True).success for code in needed_by(cells, index))
            if not is_ready:
                reason = "".join(error["text"] for error in errors)
                raise CourseError(f"This cell needs another, which has failed:\n\n{reason}")
            ipython.run_cell(cells[index].text, store_history=True)
    finally:
        for extension in list(ipython.extension_manager.loaded):  # or a later check would find a card
            ipython.extension_manager.unload_extension(extension)


def needed_by(cells: Sequence[Cell], index: int) -> list[str]:
    """The parts of other cells that have to run first. Each keeps its line numbers."""
    parsed = _statements(cells)
    cell_of = {statement: number for number, statements in enumerate(parsed) for statement in statements}
    program, position = Program(list(cell_of), in_order=False), sum(map(len, parsed[: index + 1]))
    above = program.statements[:position]
    wanted = {*parsed[index], *(each for each in above if any(m.name == "load_ext" for m in magics_in(each)))}
    while True:
        steps = [step.statement for step in program.slice((), position, also=wanted).steps]
        # A launch changes its arrays, which no slice can see. So a cell that makes a value is run whole.
        whole = {cell_of[each] for each in steps if not isinstance(each.node, ast.Import | ast.ImportFrom)}
        more = {each for number in whole for each in parsed[number] if not _only_displays(each)}
        if more <= wanted:
            break
        wanted |= more
    numbers = dict.fromkeys(cell_of[statement] for statement in steps if cell_of[statement] != index)
    return [_text_of([each for each in parsed[number] if each in steps]) for number in numbers]


def _statements(cells: Sequence[Cell]) -> list[list[Statement]]:
    """An answer is a file of its own, from which examples import what none of them defines."""
    parsed = [parse_cell(cell.text, f"cell {number}") for number, cell in enumerate(cells)]
    examples = [statements for cell, statements in zip(cells, parsed, strict=True) if not cell.answer]
    taken = {name for statements in examples for statement in statements for name in statement.binds}
    tried_out = {number - 1 for number, cell in enumerate(cells) if cell.is_scratch}
    for number, cell in enumerate(cells):
        if cell.answer:
            names = {name for statement in parsed[number] for name in statement.binds}
            if number not in tried_out:
                names -= {*taken, "*"}
            imports = "".join(f"from {_module_name(cell.answer)} import {name}\n" for name in sorted(names))
            parsed[number] = parse(imports, f"cell {number}")
    return parsed


def _only_displays(statement: Statement) -> bool:
    match statement.node:
        case ast.Expr(value=ast.Call() as call):
            return callee(call) in _ONLY_DISPLAY
    return False


def _text_of(statements: list[Statement]) -> str:
    if error := statements[0].error:
        raise CourseError(f"This cell needs another, which has failed: {_described(error)}")
    kept = set[int]()
    for node in (statement.node for statement in statements):
        first = min(each.lineno for each in [node, *getattr(node, "decorator_list", ())])
        kept.update(range(first, (node.end_lineno or first) + 1))
    return "".join(line if number in kept else "\n" for number, line in enumerate(statements[0].lines, 1))


def _described(error: SourceError) -> str:
    return f"{error}\n\n{error.site.line:4} │ {error.site.text}" if error.site else str(error)


def _module_name(answer: str) -> str:
    return f"answer_to_{answer}"


@contextlib.contextmanager
def _answers_as_modules(cells: Sequence[Cell]) -> Iterator[None]:
    modules = {
        _module_name(cell.answer): _lazy_module(cell.answer, cell.text) for cell in cells if cell.answer
    }
    sys.modules.update(modules)
    try:
        yield
    finally:
        for name in modules:
            del sys.modules[name]


def _lazy_module(answer: str, text: str) -> ModuleType:
    """It runs when a name is first taken from it."""
    module = ModuleType(_module_name(answer))

    @functools.cache
    def load() -> None:
        """As in a check, a launch of the student's own is passed over, with what needs it."""
        has_launched = False
        for statement in parse_cell(text, f"{answer}.py"):
            try:
                run(statement, vars(module))
            except SourceError as error:
                has_launched |= isinstance(error, NeedsGpu)
                if not has_launched:
                    raise CourseError(f"In your answer to {answer}: {_described(error)}") from None

    def attribute(name: str) -> object:
        if name == "__all__" or not name.startswith("__"):
            load()
        if name not in vars(module):
            raise AttributeError(name)
        return vars(module)[name]

    vars(module)["__getattr__"] = attribute
    return module
