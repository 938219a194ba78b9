"""What the later stages of a check share, whether the answer is a kernel or a host function."""

import contextlib
from collections.abc import Iterable, Iterator

from warpwise.gpu import machine
from warpwise.judge.verdict import Stage, Verdict
from warpwise.sim.run import Run


def has_card_for(verdict: Verdict, runs: Iterable[Run]) -> bool:
    """If it has not, the verdict's last stage says why."""
    card = machine.card()
    if card is None or not verdict.stages["compile"].ran:
        verdict.stages["gpu"] = Stage(False, f"{card.name} needs the compiler" if card else "none found")
    elif reason := machine.lacking(
        {name: need for run in runs for name, need in run.needs.items()}, card.capability
    ):
        verdict.stages["gpu"] = Stage(False, f"not run on the {card.name}: {reason}")
    else:
        verdict.stages["gpu"] = Stage(True, card.name)
    return verdict.stages["gpu"].ran


@contextlib.contextmanager
def excusing_the_card(verdict: Verdict) -> Iterator[None]:
    """A card that is too small, or broken, makes no answer wrong."""
    name = verdict.stages["gpu"].detail
    try:
        yield
    except machine.DoesNotFit as problem:
        verdict.stages["gpu"] = Stage(False, f"not run on the {name}: {problem}")
    except (machine.NoGpu, MemoryError) as problem:
        verdict.stages["gpu"] = Stage(False, f"{name} could not be used: {problem}")
