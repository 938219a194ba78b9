"""Reports a finding that ends a launch, and raises what the program is to see."""

from typing import NoReturn

from warpwise.diagnostics.findings import Finding
from warpwise.diagnostics.terminal import printable
from warpwise.host.card import CARD
from warpwise.host.device import describe, heading
from warpwise.host.errors import CompileFailed, LaunchFailed, LaunchRefused
from warpwise.host.places import calling_site


def fail(finding: Finding, started: bool = True) -> NoReturn:
    """`started` says whether a card would have begun to run the kernel."""
    kind = LaunchFailed
    if finding.kind == "compile-error":
        kind = CompileFailed
    elif finding.kind == "error" and not started:
        kind = LaunchRefused
    launch = calling_site()
    CARD.device.report(finding, launch, raised=kind.is_as_on_a_card)
    text = f"The program cannot go on from {heading(finding)}"
    if kind.is_as_on_a_card:
        text = describe(finding, launch)
    if kind is LaunchRefused:
        text += "\n\n  A card refuses it too, with an error such as CUDA_ERROR_INVALID_VALUE."
    error = kind(printable(text))
    error.finding, error.launch = finding, launch
    raise error from None
