"""Finding an access by shifting an earlier one changes nothing that a run gives."""

import pytest

from tests.sim.snippets import arguments, kernel_of, run_of
from tests.support import assert_finding
from warpwise import simulate
from warpwise.sim.core import shifting

TILE = "s = cuda.shared.array((8, 8), float32)\ns[t // 8, t % 8] = a[t]\ncuda.syncthreads()\n"
BODIES = {
    "twice": f"{TILE}for j in range(2):\n    for k in range(8):\n        out[t] += s[t % 8, k]",
    "downward": "for k in range(3, -1, -1):\n    out[t] += m[t % 3, k]",
    "from the end": "for k in range(4):\n    out[t] += m[t % 3, -1 - k]",
    "past the end": "for k in range(5):\n    out[t] += m[t % 3, k]",
    "below zero": "for k in range(4):\n    out[t] += m[t % 3, n - 2 - k]",
    "a row that changes": "for k in range(3):\n    row = m[k]\n    out[t] += row[t % 4]",
    "threads that leave": "for k in range(t % 4 + 1):\n    out[t] += m[t % 3, k]",
    "sectors that differ": "for k in range(32):\n    out[t] += a[t % 8 :][k]",
    "misaligned": "for k in (0, 4, 6):\n    out[t] += ld_global_v4(a, k)[0]",
    "wide, past the end": "for k in (0, 4, 8):\n    out[t] += ld_global_v4(a[:10], k)[0]",
    "unwritten": "v = cuda.local.array(3, float32)\nv[0] = v[1] = 1\nfor k in range(3):\n    out[t] += v[k]",
    "a race": f"{TILE}for k in range(8):\n    out[t] += s[t % 8, k]\ns[t // 8, t % 8] = 0",
}


def outcome_of(kernel):
    given = arguments()
    run = simulate(kernel, 1, 64, *given)
    offsets = [access.offsets.tolist() for access in run.trace.accesses()]
    return given[0].tobytes(), [each.message for each in run.findings], repr(run.counts), offsets


@pytest.mark.parametrize("name", BODIES)
def test_a_run_is_the_same_as_if_every_address_were_worked_out(monkeypatch, name):
    kernel = kernel_of(BODIES[name])
    quick = outcome_of(kernel)
    monkeypatch.setattr(shifting, "shifted", lambda machine, op: None)
    assert quick[-1] and quick == outcome_of(kernel)


def test_poison_is_followed_through_a_memory_that_was_free_of_it():
    kernel = kernel_of("""
        s = cuda.shared.array(32, float32)
        v = cuda.local.array(1, float32)
        s[t] = a[t]
        for k in range(4):
            out[t] += s[t]
        s[t] = v[0]  # here
        out[t] = s[t]  # here
    """)
    assert_finding(run_of(kernel, 1, 32), "uninitialized-read", kernel)
