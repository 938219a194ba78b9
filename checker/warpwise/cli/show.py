"""`warpwise show`."""

import importlib.util
from pathlib import Path
from typing import Annotated

import typer

from warpwise.cli.options import PICTURES, Solution, save
from warpwise.course.catalog import find
from warpwise.diagnostics.errors import CourseError
from warpwise.diagnostics.terminal import emit
from warpwise.workspace import answers

FORMATS = (*PICTURES, ".gif")
_OUTPUT = typer.Option("--output", "-o", help="A .png, .svg or .pdf file, or a .gif of the whole run.")
_VIEW = typer.Option(
    help="flow, lanes, sectors, banks, reuse, turn, owners, fragments, tiles, timeline or steps."
)
_CASE = typer.Option(help="The case to draw, from 1. The default is the one that fails, or else the first.")
_COLOUR = typer.Option(help="Colour steps by thread, warp, value, bank or sector.")


def show(
    puzzle: str,
    file: Annotated[Path | None, typer.Argument(show_default=False)] = None,
    output: Annotated[Path | None, _OUTPUT] = None,
    solution: Solution = False,
    view: Annotated[str | None, _VIEW] = None,
    case: Annotated[int | None, _CASE] = None,
    launch: Annotated[
        int | None, typer.Option(help="For a host function: the launch to open, from 1.")
    ] = None,
    block: Annotated[str | None, typer.Option(help="The block to draw: a number, or x,y.")] = None,
    thread: Annotated[str | None, typer.Option(help="The thread to follow: a number, or x,y.")] = None,
    cell: Annotated[str | None, typer.Option(help="Say who wrote and read a cell, such as 'out[3]'.")] = None,
    step: Annotated[int | None, typer.Option(help="The step to draw; -1 is the last.")] = None,
    warp: Annotated[int | None, typer.Option(help="The warp to follow through the steps.")] = None,
    colour: Annotated[str | None, _COLOUR] = None,
) -> None:
    """Draw what your answer does, or else the goal."""
    entry = find(puzzle)
    output = output or Path(f"{entry.slug}.png")
    if output.suffix.lower() not in FORMATS:
        raise CourseError(f"cannot write {output}: a picture's name ends in {', '.join(FORMATS)}")
    of_steps = {"step": step, "warp": warp, "colour": colour}
    if output.suffix.lower() == ".gif" or any(given is not None for given in of_steps.values()):
        if view not in (None, "steps"):
            raise CourseError(f"a GIF, --step, --warp and --colour go with the view steps, not {view}")
        view = "steps"
    if importlib.util.find_spec("matplotlib") is None:
        raise CourseError("drawing needs matplotlib, which is not installed here")
    from warpwise.viz.cases import Cases
    from warpwise.viz.showing import show_answer
    from warpwise.viz.views.runs.scene import parse_place

    answer = next(answers.chosen([entry], file, solution))
    verdict = answer.check("simulate")
    focus = {"block": parse_place(block), "thread": parse_place(thread), "cell": cell, "launch": launch}
    cases = Cases(entry, verdict, answer.load)
    figure = show_answer(cases, view, case, **focus, **(of_steps if view == "steps" else {}))
    save(output, figure.savefig)
    emit(f"Wrote {output}" + (f", from {verdict.source}" if verdict.source else ""))
