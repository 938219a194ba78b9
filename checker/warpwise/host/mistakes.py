"""Words the mistakes that a host program can make."""

from dataclasses import replace

from warpwise.diagnostics.findings import Finding, Remark
from warpwise.diagnostics.site import Site
from warpwise.host.memory import Buffer
from warpwise.host.ordering import LEGACY, Use
from warpwise.host.places import place_of
from warpwise.sim.ir import AccessKind

_VERBS = {"load": "reads", "store": "writes", "atomic": "updates"}
_WAIT = "Call `stream.synchronize()` or `cuda.synchronize()` first."


def _remarks(use: Use, stream: str) -> tuple[Remark, ...]:
    work, verb = use.work, _VERBS[use.kind]
    queued = Remark(work.site, f"{work.what} {verb} it, on {stream}")
    return (Remark(use.line, f"the kernel {verb} it here"), queued) if use.line else (queued,)


def _subject(buffer: Buffer, address: int, *uses: Use) -> str:
    for use in uses:
        if use.name_at:
            return use.name_at(address)
    if buffer.kind == "tensor":
        return "a tensor"
    return f"the {buffer.kind} array from {place_of(buffer.site)}"


def _stream_of(use: Use) -> str:
    return "the default stream" if use.work.stream == LEGACY else "a stream"


def streams_race(buffer: Buffer, address: int, earlier: Use, later: Use) -> Finding:
    summary = f"two streams use {_subject(buffer, address, later, earlier)}, and nothing orders them"
    why = "Work on different streams may run in any order, or at once. Queue both on one stream, "
    why += "or record an event after the first and make the other stream wait for it: `event.wait(stream)`."
    return Finding(
        "race", summary, why, (*_remarks(later, "another stream"), *_remarks(earlier, "one stream"))
    )


def host_race(buffer: Buffer, address: int, use: Use, kind: AccessKind, site: Site) -> Finding:
    summary = f"the host {_VERBS[kind]} {_subject(buffer, address, use)} without waiting for {use.work.what}"
    why = f"A launch, or a copy of pinned memory on a stream, returns before its work is done. {_WAIT}"
    remark = Remark(site, f"the host {_VERBS[kind]} it")
    return Finding("race", summary, why, (remark, *_remarks(use, _stream_of(use))))


def changed_under_a_copy(buffer: Buffer, use: Use) -> Finding:
    summary = f"the host changed {_subject(buffer, 0)} without waiting for {use.work.what}"
    why = f"A copy of pinned memory on a stream returns before it is done. {_WAIT}"
    return Finding("race", summary, why, _remarks(use, _stream_of(use)))


def never_waited_for(use: Use) -> Finding:
    why = f"Until then, the host's array has its old values, as it may on a card. {_WAIT}"
    summary = "the program does not wait for this copy while its array is pinned"
    return Finding("unawaited-copy", summary, why, (Remark(use.work.site),))


def returned_too_early(use: Use) -> Finding:
    why = f"A copy to pinned memory on a stream returns before it is done. {_WAIT}"
    return Finding("race", "the function returns without waiting for a copy", why, (Remark(use.work.site),))


def with_launch(finding: Finding, launch: Site | None) -> Finding:
    """A kernel's fault is often its launch's: a grid that is too large, or the wrong array."""
    if launch is None or any(launch == remark.site for remark in finding.remarks):
        return finding
    return replace(finding, remarks=(*finding.remarks, Remark(launch, "this launches it")))


def _holds_garbage(buffer: Buffer) -> str:
    return f"The device array from {place_of(buffer.site)} starts with whatever was in its memory."


def unwritten_in_kernel(finding: Finding, buffer: Buffer) -> Finding:
    advice = (
        "If an earlier launch is meant to write this element, see whether its grid and its guards reach it. "
    )
    advice += "If it is meant to start at zero, make the array with `cuda.to_device(np.zeros(…))`."
    return replace(finding, explanation=f"{_holds_garbage(buffer)} {advice}")


def unwritten_copied(buffer: Buffer, site: Site) -> Finding:
    summary = "this copies device memory that was never written"
    return Finding("uninitialized-read", summary, _holds_garbage(buffer), (Remark(site),))


def partly_unwritten_copied(buffer: Buffer, site: Site, missing: int, elements: int) -> Finding:
    summary = f"{missing:,} of the {elements:,} elements that this copies were never written"
    return Finding("partly-written", summary, _holds_garbage(buffer), (Remark(site),))


def timed_too_early(site: Site) -> Finding:
    why = "The work before the event may still be running, and then a card raises an error. "
    why += "Call the later event's `synchronize()` first."
    return Finding("race", "the host asks for an event's time without waiting for it", why, (Remark(site),))


def past_the_step_limit(finding: Finding, variable: str, limit: int) -> Finding:
    why = f"The simulator gives up after {limit:,} steps, in case a loop never ends. If this one is meant "
    why += f"to be so long, raise the limit: set the environment variable {variable} to {10 * limit}, say."
    return replace(finding, explanation=why)


def may_count_from_the_end(finding: Finding) -> Finding:
    why = "To let the whole program do that, run it with `--allow-negative-indices`, "
    why += "or in `simulated(allow_negative_indices=True)`."
    return replace(finding, explanation=f"{finding.explanation} {why}")


def may_wait_for_the_host(finding: Finding) -> Finding:
    summary = "this loop waits for memory that the host can change"
    why = "If the host is meant to end it, that cannot be simulated: a launch here runs to its end first. "
    why += "Otherwise it never ends."
    return Finding("unsupported", summary, why, (Remark(finding.remarks[0].site),))


def simulated_time(site: Site) -> Finding:
    why = "It is how long this computer took, and says nothing of how fast a card would be."
    return Finding("simulated-time", "the time between events is simulated", why, (Remark(site),))
