"""Short exercises in the layout algebra. Any layout that gives the same offsets as the answer is right."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from warpwise.course.outcome import Outcome
from warpwise.diagnostics.text import paragraph
from warpwise.diagnostics.wording import plural
from warpwise.layout import Layout, idx2crd, product_each, rank, size
from warpwise.layout.shapes import text

Objections = Callable[[Layout], Iterator[str]]
"""What an answer does wrong, the plainest fault first. None of them tells the right answer."""


@dataclass(frozen=True)
class Exercise:
    task: str
    objections: Objections
    answer: Layout
    why: str  # how to find the answer, for the solution notebook

    @property
    def written_answer(self) -> str:
        return f"Layout({self.answer.shape}, {self.answer.stride})"

    def cell(self, name: str, solved: bool) -> str:
        check = f'check_exercise("{name}", answer)'
        imports = "from warpwise.exercises import check_exercise\nfrom warpwise.layout import Layout\n"
        if solved:
            return f"{imports}\nanswer = {self.written_answer}\nassert {check}.passed"
        return f"{imports}\nanswer = ...  # Layout(shape, stride)\n{check}"

    def lesson_text(self, name: str, solved: bool) -> str:
        text = f"**Exercise.** {self.task}\n\n```python\n{self.cell(name, solved)}\n```"
        return f"{text}\n\n{self.why}" if solved else text

    def judge(self, name: str, answer: object) -> Outcome:
        if answer is None or answer is ...:
            return Outcome(
                False, f"○ {name}: unanswered. Put a `Layout(shape, stride)` in place of the dots."
            )
        if not isinstance(answer, Layout):
            kind = type(answer).__name__
            return Outcome(
                False, f"✗ {name}: the answer must be a `Layout(shape, stride)`, but it is of type {kind}"
            )
        if objection := next(self.objections(answer), None):
            return Outcome(False, f"✗ {name}: it is not {answer}\n\n{paragraph(objection)}")
        return Outcome(True, f"✓ {name}      {answer}")


def _wrong_size(answer: Layout, wanted: int, reason: str) -> Iterator[str]:
    if size(answer) != wanted:
        yield f"Yours has {plural(size(answer), 'coordinate')}, but {reason}."


def _place(index: int, layout: Layout) -> str:
    """The coordinate that this index counts to, as a student would write it."""
    sizes = product_each(layout.shape) if isinstance(layout.shape, tuple) else layout.shape
    return text(idx2crd(index, sizes))


def _landing(offset: int, matrix: Layout) -> str:
    cells = [_place(index, matrix) for index in range(size(matrix)) if matrix(index) == offset]
    cell = f"cell {cells[0]}" if cells else "no cell"
    return f"offset {offset}, which is {cell} of the matrix"


def composes(matrix: Layout, picks: Layout) -> Objections:
    """For `composition(matrix, picks)`."""

    def objections(answer: Layout) -> Iterator[str]:
        count = size(picks)
        yield from _wrong_size(answer, count, f"a composition has one for each of the {count} of {picks}")
        if rank(picks) > 1 and _modes(answer) != _modes(picks):
            shape = text(answer.shape)
            yield f"Yours has the shape {shape}, but a composition takes the same coordinates as {picks}."
        for index in range(count):
            if answer(index) != matrix(picks(index)):
                does = f"Yours takes {_place(index, picks)} to {_landing(answer(index), matrix)}"
                question = "Count that far down the columns: which cell is it, and at what offset?"
                yield f"{does}. But {picks} takes it to index {picks(index)}. {question}"

    return objections


def completes(piece: Layout, cover: int) -> Objections:
    """For `complement(piece, cover)`."""

    def objections(answer: Layout) -> Iterator[str]:
        reason = f"copies of {size(piece)} offsets each have to cover {cover}, and each copy needs one start"
        yield from _wrong_size(answer, cover // size(piece), reason)
        starts = [answer(index) for index in range(size(answer))]
        does = f"Yours starts copies at {', '.join(map(str, starts))}."
        covered: dict[int, int] = {}
        for start in starts:
            for offset in (start + piece(index) for index in range(size(piece))):
                if offset in covered:
                    yield f"{does} The copies at {covered[offset]} and at {start} both cover offset {offset}."
                covered[offset] = start
        for offset in sorted(set(range(cover)) - set(covered)):
            yield f"{does} None of them covers offset {offset}."
        if starts != sorted(starts):
            yield f"{does} Those cover everything, but a complement gives them in rising order."

    return objections


def divides(matrix: Layout, tile: tuple[int, int]) -> Objections:
    """For `zipped_divide` of a matrix by a shape."""
    rows, columns = matrix.shape
    tiles = Layout((rows // tile[0], columns // tile[1]))

    def objections(answer: Layout) -> Iterator[str]:
        yield from _wrong_size(answer, size(matrix), f"dividing keeps all {size(matrix)} cells of the matrix")
        if _modes(answer) != (size(tile), size(tiles)):
            wanted = "There should be two modes: one for the cells of a tile, and then one for the tiles."
            yield f"The sizes of your modes are {text(_modes(answer))}. {wanted}"
        for which in range(size(tiles)):
            down, across = idx2crd(which, tiles.shape)
            for inside in range(size(tile)):
                row, column = idx2crd(inside, tile)
                cell = down * tile[0] + row, across * tile[1] + column
                if answer(inside, which) != matrix(cell):
                    place = f"cell ({row},{column}) of tile ({down},{across})"
                    landing = _landing(answer(inside, which), matrix)
                    yield f"Yours takes {place} to {landing}. But that place is cell {text(cell)}."

    return objections


def inverts(layout: Layout) -> Objections:
    def objections(answer: Layout) -> Iterator[str]:
        count = size(layout)
        yield from _wrong_size(answer, count, f"{layout} gives {count} numbers, and each must go back")
        for number in range(count):
            index = answer(number)
            does = f"Yours takes {number} to index {index}"
            if index >= count:
                yield f"{does}, but {layout} has only {count} cells."
            elif layout(index) != number:
                cell = _place(index, layout)
                yield f"{does}, which is cell {cell}. That holds {layout(index)}, not {number}."

    return objections


def _modes(layout: Layout) -> tuple[int, ...]:
    return tuple(map(size, layout))
