"""The goal of a puzzle whose solution is withheld. It is drawn once, when the handout is made."""

import ast
from collections.abc import Iterable

from warpwise.course import stubs, withheld
from warpwise.course.catalog import Entry
from warpwise.diagnostics.errors import CourseError
from warpwise.puzzle.host_trial import HostTrial
from warpwise.puzzle.trial import Trial
from warpwise.viz.cases import Cases
from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.stored import restored
from warpwise.viz.views.runs.puzzle import draw_as_goal, draw_goal


def saved_goal(entry: Entry) -> Drawing:
    given = withheld.given(entry)
    if given is None:
        raise CourseError(f"there is no goal to draw, since {withheld.no_solution(entry)}")
    return restored(given.goal)


def goal_to_save(entry: Entry) -> Drawing:
    puzzle = entry.puzzle
    if puzzle.starter_finding == "rule":  # That goal is drawn from the starter.
        return draw_goal(entry)
    cases = Cases(entry)
    case = cases.listed[cases.usual - 1] if puzzle.host_function else puzzle.first_case()
    if case.is_hidden:
        raise puzzle.mistake("`drawn_case` is a hidden case")
    # It is loaded afresh, since its arrays are about to be renamed.
    solution = stubs.load(entry, stubs.solution_code(entry), f"the goal of {entry.title}")
    stub = stubs.stub_code(entry)
    if not puzzle.host_function:
        trial = Trial(puzzle, case, solution)
        trial.simulate()
        arrays = [array for array in trial.run.allocations if array.space != "global"]
        names = _stand_ins((array.name for array in arrays), stub, "array")
        for array in arrays:
            array.name = names.get(array.name, array.name)
        return draw_as_goal(entry, trial)
    from warpwise.viz.views.program import draw_program  # It imports `host`, which others have no need of.

    call = HostTrial(puzzle, case, solution)
    call.simulate()
    names = _stand_ins((launch.name for launch in call.journal.launches), stub, "kernel")
    return draw_program(call, f"{entry.title}: the goal", with_lines=False, saved_with=names)


def _stand_ins(names: Iterable[str], stub: str, kind: str) -> dict[str, str]:
    """A name that only the solution has is a part of it, so it gives way to a number."""
    known = {getattr(node, "id", None) or getattr(node, "name", None) for node in ast.walk(ast.parse(stub))}
    secret = dict.fromkeys(name for name in names if name not in known)
    return {name: f"{kind}_{number}" for number, name in enumerate(secret, 1)}
