"""Rules about where `wgmma` finds its operands, what TMA delivers, and how busy a pipeline is kept."""

from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np

from warpwise.diagnostics.findings import Remark
from warpwise.puzzle.case import Case
from warpwise.puzzle.rules.rule import KEPT, Reading, Rule, breach, lines_of, tally
from warpwise.puzzle.trial import Trial
from warpwise.sim.allocation import Allocation
from warpwise.sim.geometry import warp_of
from warpwise.sim.trace import AccessEvent, IssueEvent
from warpwise.staging.actions import TENSOR_CORES, TMA_LOADS, Action, Engine
from warpwise.staging.threads import Agent

Judged = Callable[[Case], bool]  # whether a rule applies to a case: a pipeline cannot fill in a short one
_BUSY_SHARE = 0.5


def tiles_in_formats(**formats: str) -> Rule:
    """For each input, the name of the constant that is its `TileFormat`."""

    def measure(trial: Trial) -> Reading:
        reads = _made_by(TENSOR_CORES, trial.accesses("shared", "load"))
        images: dict[Allocation, np.ndarray] = {}  # each array's bytes as they were read, and zeros elsewhere
        for read in reads:
            image = images.setdefault(read.allocation, np.zeros(read.allocation.nbytes, np.uint8))
            seen = np.stack(read.values, axis=1).view(np.uint8)
            image[read.offsets[:, None] + np.arange(seen.shape[1])] = seen
        for name, constant in formats.items():
            matrix, tile = trial.case.inputs[name], trial.case.constants[constant]
            expected = np.empty(tile.size, matrix.dtype)
            expected[tile.offset(*np.indices(matrix.shape))] = matrix
            if not any(expected.tobytes() in image.tobytes() for image in images.values()):
                what = f"`{trial.allocation(name).name}` from a tile in the format `{constant}`"
                return breach(f"`wgmma` does not read {what}", *(lines_of(reads) or [trial.at_kernel]))
        return KEPT

    pairs = ", and ".join(f"`{name}` from one in the format `{each}`" for name, each in formats.items())
    return Rule(f"`wgmma` reads {pairs.replace('from one', 'from a tile', 1)}.", measure, "tiles")


def only_b_is_shared(text: str, judged: Judged = lambda case: True) -> Rule:
    def measure(trial: Trial) -> Reading:
        stores = trial.accesses("shared", "store")
        spans = (each.allocation.base + each.offsets[:, None] + np.arange(each.op.width) for each in stores)
        used, needed = np.count_nonzero(tally(span.ravel() for span in spans)), trial.case.b.nbytes
        if used <= needed or not judged(trial.case):
            return KEPT
        summary = f"the kernel fills {used:,} bytes of shared memory, but B takes only {needed:,}"
        return breach(summary, *lines_of(stores, "stored here"))

    return Rule(text, measure, "fragments")


def delivered_to_every_block(of: str) -> Rule:
    def measure(trial: Trial) -> Reading:
        copies, whole = _made_by(TMA_LOADS, trial.accesses("shared", "store")), trial.allocation(of)
        each = sum(len(copy.threads) * copy.op.width for copy in copies) // trial.case.geometry.blocks
        if each >= whole.nbytes:
            return KEPT
        summary = f"TMA brings a block only {each:,} of the {whole.nbytes:,} bytes of `{whole.name}`"
        return breach(summary, *(lines_of(copies) or [trial.at_kernel]))

    return Rule(f"TMA brings all of `{of}` into every block's shared memory.", measure)


def in_flight_during(agent: Agent, instruction: str, text: str, judged: Judged) -> Rule:
    what = {Agent.CP_ASYNC: "copy", Agent.WGMMA: "product", Agent.TMA_STORE_READ: "store"}[agent]

    def measure(trial: Trial) -> Reading:
        calls = _conclusive(trial, instruction)
        idle = [each for each in calls if agent not in each.in_flight]
        share = 1 - len(idle) / len(calls) if calls else 0
        if share >= _BUSY_SHARE or not judged(trial.case):
            return KEPT
        remark = Remark(idle[0].op.site, "nothing is in flight here") if idle else trial.at_kernel
        return breach(f"a {what} is in flight after {_only(share)} of the calls of `{instruction}`", remark)

    return Rule(f"{text} This holds for at least half of the calls of `{instruction}`.", measure, "timeline")


def _conclusive(trial: Trial, instruction: str) -> list[IssueEvent]:
    """Its calls, for each warp. Of several waits with no copy or product between them, the last decides."""
    calls: list[IssueEvent] = []
    for events in _by_warp(trial.run.trace.issued):
        waiting = False
        for each in events:
            if each.op.name == instruction:
                if waiting:
                    calls.pop()
                calls.append(each)
                waiting = _is_wait(each)
            elif each.op.instruction.action in (Action.COPY, Action.PRODUCT):
                waiting = False
    return calls


def group_stays_in_flight(tiles: Callable[[Case], int] | None = None) -> Rule:
    """`tiles` is how many results a warpgroup makes, if several. It has to pause to store each of them."""

    def measure(trial: Trial) -> Reading:
        pauses = max(map(_pauses, _by_warp(_products_and_waits(trial))), key=len, default=[])
        limit = tiles(trial.case) - 1 if tiles else 0
        summary = "the warpgroup waits for all its products before it starts the next"
        return Reading("pauses between products", len(pauses), limit, summary, tuple(dict.fromkeys(pauses)))

    last = "the last product of a tile of `out`" if tiles else "the last product"
    text = f"A group stays in flight: until {last} has started, no wait leaves the tensor cores idle."
    if tiles:
        text += " So there is one pause between two tiles, and no other."
    return Rule(text, measure, "timeline")


def _pauses(events: list[IssueEvent]) -> list[Remark]:
    """For each product that starts when all earlier ones have been waited for, the wait that did that."""
    pauses = []
    idle_since = None
    has_started = False  # a wait before the first product costs nothing
    for each in events:
        if not _is_wait(each):
            if idle_since:
                pauses.append(Remark(idle_since, "nothing is in flight after this"))
            idle_since, has_started = None, True
        elif has_started and Agent.WGMMA not in each.in_flight:
            idle_since = idle_since or each.op.site
    return pauses


def specialised_warps() -> Rule:
    def measure(trial: Trial) -> Reading:
        starts = [each for each in trial.run.trace.issued if each.op.instruction.starts_engine]
        for events in _by_warp(starts):
            product = None
            for each in events:
                if each.op.instruction.engine is TENSOR_CORES:
                    product = Remark(each.op.site, "the same warp multiplies here")
                elif product and each.op.instruction.engine is TMA_LOADS:
                    return breach("a consumer warp loads a tile itself", Remark(each.op.site), product)
        return KEPT

    text = "The producer keeps the ring full: a warp that has multiplied leaves the loads to others."
    return Rule(text, measure, "timeline")


def scores_change_during_a_product(judged: Judged) -> Rule:
    def measure(trial: Trial) -> Reading:
        stores = trial.accesses("local", "store")
        products = _made_by(TENSOR_CORES, stores)
        if not (products and judged(trial.case)):
            return KEPT
        scores = products[0].allocation  # the accumulator of the first product, whatever it is called
        changes = [each for each in stores if each.allocation is scores and not each.op.issue]
        overlaps = list(_overlaps(trial, changes))
        idle = [store for store, is_busy in overlaps if not is_busy]
        share = 1 - len(idle) / len(overlaps) if overlaps else 0
        if share >= _BUSY_SHARE:
            return KEPT
        summary = f"a product is in flight during {_only(share)} of the stores to `{scores.name}`"
        if not idle:
            return breach(summary, trial.at_kernel)
        store = idle[-1]
        waits = [each for each in _products_and_waits(trial) if _is_wait(each) and each.step < store.step]
        its_own = [each.op.site for each in waits if store.threads[0] in each.threads]
        why = [Remark(site, "this wait has ended every product") for site in its_own[-1:]]
        return breach(summary, Remark(store.op.site, "nothing is in flight here"), *why)

    text = "while the scores become weights: for at least half of the stores to `scores`"
    return Rule(f"A product is in flight {text}.", measure, "timeline")


def _overlaps(trial: Trial, accesses: list[AccessEvent]) -> Iterator[tuple[AccessEvent, bool]]:
    """For each warp in each access: whether it had a product in flight."""
    busy: dict[int, bool] = {}
    # The sort is stable, and an instruction comes last in its step.
    events: list[AccessEvent | IssueEvent] = [*accesses, *_products_and_waits(trial)]
    for event in sorted(events, key=lambda each: each.step):
        for warp in np.unique(warp_of(event.threads)).tolist():
            if isinstance(event, IssueEvent):
                busy[warp] = Agent.WGMMA in event.in_flight
            else:
                yield event, busy.get(warp, False)


def _by_warp(events: list[IssueEvent]) -> list[list[IssueEvent]]:
    """For each warp, those of the events that it took part in."""
    found = defaultdict(list)
    for event in events:
        for warp in np.unique(warp_of(event.threads)).tolist():
            found[warp].append(event)
    return list(found.values())


def _made_by(engine: Engine, accesses: list[AccessEvent]) -> list[AccessEvent]:
    return [each for each in accesses if each.op.issue and each.op.issue.instruction.engine is engine]


def _products_and_waits(trial: Trial) -> list[IssueEvent]:
    """All that changes whether the tensor cores are busy."""
    events = (each for each in trial.run.trace.issued if each.op.instruction.engine is TENSOR_CORES)
    return [each for each in events if each.op.instruction.starts_engine or _is_wait(each)]


def _is_wait(event: IssueEvent) -> bool:
    return event.op.instruction.action is Action.WAIT_FOR_GROUPS


def _only(share: float) -> str:
    """In words, for a share that is too small."""
    return f"only {max(int(100 * share), 1)}%" if share else "none"
