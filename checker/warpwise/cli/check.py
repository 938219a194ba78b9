"""`warpwise check`, and `watch`, which checks at each save."""

import atexit
import contextlib
import gc
import io
import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from warpwise.cli.options import COULD_NOT_CHECK, Profiled, Solution
from warpwise.course.catalog import entries, find
from warpwise.diagnostics.errors import CourseError
from warpwise.diagnostics.terminal import emit, warn
from warpwise.diagnostics.text import paragraph
from warpwise.gpu.machine import NoGpu, require_card
from warpwise.profiler.text import describe
from warpwise.sim.collector import collecting_seldom
from warpwise.source.files import open_file
from warpwise.source.reading import UnreadableFile
from warpwise.workspace import answers, progress
from warpwise.workspace.folder import require_workspace
from warpwise.workspace.watching import Guide, Watched

_TARGETS = typer.Argument(metavar="PUZZLE... [FILE]", show_default=False)
_START = typer.Argument(metavar="[PUZZLE] [FILE]", show_default=False)
_TICK_MILLISECONDS = 200
Cpu = Annotated[bool, typer.Option("--cpu", help="Do not run on the GPU.")]


@collecting_seldom()
def check(
    targets: Annotated[list[str] | None, _TARGETS] = None,
    every: Annotated[bool, typer.Option("--all", help="Check every puzzle.")] = False,
    solution: Solution = False,
    cpu: Cpu = False,
    gpu: Annotated[bool, typer.Option("--gpu", help="Insist on running on the GPU.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")] = False,
    profile: Profiled = False,
) -> None:
    """Check your answers. Exits with 0 if all pass, 1 if one fails, and 2 if one cannot be checked.

    PUZZLE is a number or a name. FILE is a .py file or a notebook; without one, the chapter's notebook
    and puzzles/*/kernel.py are searched.
    """
    # On its way out, Python would search all of numba's objects for garbage, several times over.
    atexit.register(gc.freeze)
    names, file = _split(targets)
    if cpu and gpu:
        raise CourseError("--cpu and --gpu cannot be used together")
    if (every and names) or not (every or names):
        raise CourseError("name the puzzles to check, as in `warpwise check 12`, or else give --all")
    chosen = list(entries()) if every else [find(name) for name in names]
    if gpu:
        require_card()
    if profile:
        from warpwise.tools.estimates import estimate_for  # which imports all of the profiler
    passed, unreadable = [], set[str]()
    for answer in answers.chosen(chosen, file, solution):
        try:
            verdict = answers.check_and_record(answer, "compile" if cpu else "gpu", quietly=as_json)
        except UnreadableFile as problem:  # the answers in other files can still be checked
            if str(problem) not in unreadable:
                warn(str(problem))
            unreadable.add(str(problem))
            continue
        if gpu and verdict.passed and not verdict.stages["gpu"].ran:
            raise NoGpu(f"{answer.entry.title} did not run on the GPU: {verdict.stages['gpu'].detail}")
        if not as_json:
            verdict.display(with_next=len(chosen) == 1)
        estimate = estimate_for(verdict, answer.load) if profile else None
        if as_json:
            more = {"profile": estimate.as_json() if estimate else None} if profile else {}
            print(json.dumps(verdict.as_json() | more), flush=True)
        elif estimate:
            if estimate.program:
                emit(f"\n{estimate.program.text()}")
            emit(f"\n{describe(estimate.report)}\n\n{paragraph(estimate.comparison())}")
        passed.append(verdict.passed)
    if len(passed) > 1 and not as_json:
        emit(f"\n{sum(passed)} of {len(passed)} passed")
    if unreadable:
        raise typer.Exit(COULD_NOT_CHECK)
    raise typer.Exit(0 if all(passed) else 1)


def watch(targets: Annotated[list[str] | None, _START] = None, cpu: Cpu = False) -> None:
    """Check each answer as you save it, and move on when it passes. Ctrl-C stops.

    It begins at PUZZLE, or else at the first that is unsolved. With FILE, it watches that file alone.
    """
    import watchfiles

    names, file = _split(targets)
    if len(names) > 1:
        raise CourseError("name one puzzle to begin at, as in `warpwise watch 12`")
    if file:
        open_file(file, [])  # to say at once if it cannot be read
    else:
        require_workspace()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)  # an editor's output pane is a pipe
    guide = Guide(file, "compile" if cpu else "gpu")
    first = find(names[0]) if names else progress.next_unsolved(guide.statuses)
    watched = Watched(file)
    saves = watchfiles.watch(
        *watched.folders,
        watch_filter=lambda _, path: watched.known_as(path) is not None,
        recursive=False,
        rust_timeout=_TICK_MILLISECONDS,
        yield_on_timeout=True,
    )
    with contextlib.suppress(KeyboardInterrupt):
        next(saves)  # this starts the watcher, so that a save during the first check is not missed
        guide.move_to(first)
        for changes in saves:
            saved = {watched.known_as(name) for _, name in changes}
            for path in sorted(filter(None, saved)):
                try:
                    guide.judge(watched.changed(path) if path.exists() else [])
                except UnreadableFile as problem:
                    warn(str(problem))


def _split(targets: list[str] | None) -> tuple[list[str], Path | None]:
    """The puzzles' names, and the last argument if it looks like a file's name instead."""
    if not targets:
        return [], None
    last = Path(targets[-1])
    is_file = last.suffix[1:].isalpha() or last.parent.name
    return (targets[:-1], last) if is_file else (targets, None)
