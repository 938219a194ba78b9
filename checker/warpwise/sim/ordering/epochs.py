"""An *epoch* says when an access was made and by whom, as in the FastTrack race detector.

It is one integer, so that NumPy can hold one for each cell of memory: `time | agent | thread id`, from the
high bits to the low. The agent and the thread together are the *actor*. The epoch 0 means no access.
"""

from typing import Any, cast

from warpwise.diagnostics.findings import Fault, Finding
from warpwise.sim.geometry import MAX_BLOCKS, THREAD_BITS
from warpwise.sim.ir import Access
from warpwise.staging.threads import Agent

_AGENT_SHIFT = (MAX_BLOCKS - 1).bit_length() + THREAD_BITS
_TIME_SHIFT = _AGENT_SHIFT + max(Agent).bit_length()
_LAST_TIME = (1 << 63 - _TIME_SHIFT) - 1


def make_epoch(time: int, ids: Any, agent: Agent = Agent.THREAD) -> Any:
    return ids | (time << _TIME_SHIFT | agent << _AGENT_SHIFT)


def time_of(epoch: Any) -> Any:
    return epoch >> _TIME_SHIFT


def actor_of(epoch: Any) -> Any:
    return epoch & ((1 << _TIME_SHIFT) - 1)


def agent_of(epoch: Any) -> Any:
    return actor_of(epoch) >> _AGENT_SHIFT


def id_of(epoch: Any) -> Any:
    return epoch & ((1 << _AGENT_SHIFT) - 1)


class Clock:
    """Numbers the accesses of a launch in the order that the simulator makes them.

    A time only names an access. That one is smaller than another does not mean that a card keeps that order.
    """

    def __init__(self) -> None:
        self._accesses: list[Access | None] = [None]
        self.grid_time = 1  # the time of the latest barrier for the whole grid

    @property
    def now(self) -> int:
        """The time that the next access will have."""
        return len(self._accesses)

    def tick(self, op: Access | None = None) -> int:
        """The time of this access, or of some other moment that needs one."""
        time = len(self._accesses)
        if time == _LAST_TIME:
            why = f"The simulator can tell {_LAST_TIME:,} accesses by groups of threads apart."
            raise Fault(Finding("unsupported", "this launch is too long to simulate", why))
        self._accesses.append(op)
        return time

    def access_at(self, time: int) -> Access:
        return cast(Access, self._accesses[time])
