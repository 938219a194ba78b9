"""Work on two streams, or on a stream and the host, that nothing orders."""

import asyncio
import statistics

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numba import cuda

import warpwise
from tests.host.kernels import copy, count, fill, kinds, line_above
from tests.support import counting, zeros
from warpwise.host.card import CARD
from warpwise.host.ordering import LEGACY


def by_event(first, second):
    event = cuda.event()
    event.record(first)
    event.wait(second)


def by_host_event(first, second):
    event = cuda.event()
    event.record(first)
    while not event.query():
        pass


def by_third_stream(first, second):
    by_event(first, third := cuda.stream())
    by_event(third, second)


async def done(stream):
    await stream.async_done()


ORDERS = {
    "stream": lambda first, second: first.synchronize(),
    "device": lambda first, second: cuda.synchronize(),
    "event": by_event,
    "polling": by_host_event,
    "third stream": by_third_stream,
    "default stream": lambda first, second: count[1, 1](cuda.to_device(zeros(1))),
    "pageable copy": lambda first, second: cuda.to_device(zeros(1), first).copy_to_host(),
    "await": lambda first, second: asyncio.run(done(first)),
}
DO_NOT_ORDER = {
    "nothing": lambda first, second: None,
    "wrong stream": lambda first, second: second.synchronize(),
    "wrong way": lambda first, second: by_event(second, first),
    "unrecorded event": lambda first, second: cuda.event().wait(second),
    "copy to the device": lambda first, second: cuda.to_device(zeros(1), first),
}


@pytest.mark.parametrize("how", ORDERS | DO_NOT_ORDER)
def test_two_streams_race_unless_something_orders_them(device, how):
    first, second = cuda.stream(), cuda.stream()
    d, out = cuda.to_device(zeros(4)), cuda.to_device(zeros(4))
    fill[1, 4, first](d, 1)
    (ORDERS | DO_NOT_ORDER)[how](first, second)
    copy[1, 4, second](out, d)
    assert kinds(device.findings) == ([] if how in ORDERS else ["race"])


def test_the_finding_names_the_cell_both_launches_and_both_lines(device):
    d, out = cuda.to_device(zeros(8)), cuda.to_device(zeros(8))
    fill[1, 4, cuda.stream()](d[5:], 1)
    copy[1, 8, cuda.stream()](out, d)
    second = line_above()
    (finding,) = device.findings
    assert finding.summary == "two streams use a[5], and nothing orders them"
    assert {second - 1, second} < set(finding.lines) and len(finding.lines) == 4


def test_an_event_covers_only_the_work_before_it(device):
    first, second, d = cuda.stream(), cuda.stream(), cuda.to_device(zeros(4))
    fill[1, 4, first](d, 1)
    by_event(first, second)
    fill[1, 4, first](d, 2)
    d.copy_to_host(stream=second)
    assert kinds(device.findings) == ["race"]


def test_a_stream_that_has_been_waited_for_is_forgotten(device):
    d, old = cuda.to_device(zeros(4)), cuda.event()
    for _ in range(5):
        fill[1, 4, stream := cuda.stream()](d, 1)
        old.record(stream)
        stream.synchronize()
    fill[1, 4, stream](d, 1)
    assert len(CARD.ordering.clock_for(LEGACY)) == 1
    old.elapsed_time(old)
    assert not device.findings


def test_a_kernel_races_with_the_copy_that_feeds_it(device):
    d = cuda.to_device(counting(4), cuda.stream())
    copy[1, 4, cuda.stream()](cuda.device_array(4), d)
    assert "the copy to the device writes it" in device.findings[0].message


def test_reads_and_atomics_and_disjoint_cells_do_not_race(device):
    @cuda.jit
    def every_other(out, a, first):
        out[first + 2 * cuda.grid(1)] = a[0]

    a, out, total = (cuda.to_device(zeros(8)) for _ in range(3))
    for first in (0, 1):
        stream = cuda.stream()
        every_other[1, 4, stream](out, a, first)
        count[1, 4, stream](total)
    assert not device.findings


# Streams, whether it writes, and the ends of a slice; or a stream that waits for another.
ACCESS = st.tuples(st.integers(0, 3), st.booleans(), st.integers(0, 5), st.integers(1, 3), st.integers(1, 2))
WAIT = st.tuples(st.integers(0, 3), st.integers(0, 3))


@settings(max_examples=120, deadline=None, derandomize=True)
@given(st.lists(st.one_of(ACCESS, WAIT), max_size=7))
def test_races_are_those_of_the_graph_of_what_waits_for_what(steps):
    over = {stream: set() for stream in range(4)}  # the steps before each stream's next
    accesses, racing = [], False
    with warpwise.simulated() as device:
        streams = [0, cuda.stream(), cuda.stream(), cuda.stream()]
        d, outs = cuda.to_device(zeros(12)), [cuda.to_device(zeros(3)) for _ in streams]
        for number, (stream, *step) in enumerate(steps):
            for each in (stream, step[0]) if len(step) == 1 else (stream,):
                over[each] = over[each].union(*(over.values() if each == 0 else [over[0]]))
            if len(step) == 1:
                by_event(streams[step[0]], streams[stream])
                over[stream] |= over[step[0]]
                continue
            writes, start, length, stride = step
            part = slice(start, start + length * stride, stride)
            if writes:
                fill[1, length, streams[stream]](d[part], number)
            else:
                copy[1, length, streams[stream]](outs[stream], d[part])
            cells = set(range(12)[part])
            racing |= any(n not in over[stream] and (w or writes) and cells & c for n, w, c in accesses)
            accesses.append((number, writes, cells))
            over[stream].add(number)
    assert bool(device.findings) == racing


READS = [
    lambda a: a[1],
    lambda a: a[1:][0],
    lambda a: a[[1]][0],
    lambda a: a.sum() / 4,
    lambda a: (a + 0)[1],
    lambda a: np.mean(a),
    lambda a: statistics.fmean(a),
    lambda a: a.tolist()[1],
    lambda a: next(iter(a)),
    lambda a: a.copy()[1],
    lambda a: 2 * np.allclose(a, 2),
    lambda a: 2 * np.array_equal(a, [2] * 4),
    lambda a: 2 * ("2" in str(a)),
]


def being_written(kind):
    """An array of four twos, once the stream is done."""
    stream, a = cuda.stream(), getattr(cuda, f"{kind}_array")(4, np.float32)
    if kind == "pinned":
        cuda.to_device(np.full(4, 2, np.float32)).copy_to_host(a, stream)
    else:
        fill[1, 4, stream](a, 2)
    return a, stream


@pytest.mark.parametrize("read", READS)
@pytest.mark.parametrize("kind", ["pinned", "mapped", "managed"])
def test_the_host_must_wait_before_it_reads(device, kind, read):
    a, stream = being_written(kind)
    stream.synchronize()
    assert (read(a), device.findings) == (2, [])
    assert read(being_written(kind)[0]) == 2
    assert kinds(device.findings) == ["race"]
    assert read.__code__.co_firstlineno in device.findings[0].lines


def test_even_the_default_stream_runs_beside_the_host(device):
    fill[1, 4](a := cuda.managed_array(4), 1)
    a[0] = 5
    assert device.findings[0].summary == "the host writes out[0] without waiting for the launch of `fill`"


def test_the_host_may_use_other_parts_take_views_and_read_what_is_only_read(device):
    a, b = cuda.pinned_array((4, 2)), cuda.pinned_array(4)
    stream = cuda.stream()
    cuda.to_device(np.ones((2, 2))).copy_to_host(a[1:3], stream)
    d = cuda.to_device(b, cuda.stream())
    a[0], a[3, 1] = 5, b.sum() + a[::3].sum()
    assert (a[1:].reshape(-1).shape, np.empty_like(a).shape, len(d)) == ((6,), (4, 2), 4)
    assert not device.findings
    b += 1
    assert kinds(device.findings) == ["race"]
    stream.synchronize()


def test_a_pipeline_through_one_pinned_array_is_right(device):
    a, streams = cuda.pinned_array(8, np.float32), [cuda.stream(), cuda.stream()]
    a[:] = 0
    for _ in range(3):
        for part, stream in zip((a[:4], a[4:]), streams):
            d = cuda.to_device(part, stream)
            count[1, 2, stream](d)
            d.copy_to_host(part, stream)
    streams[1].synchronize()
    assert a[4:].tolist() == [6, 0, 0, 0]
    streams[0].synchronize()
    assert (a[0], device.findings, device.notes) == (6, [], [])


def test_changing_an_array_that_was_pinned_in_place_is_found_at_the_wait(device):
    a, stream = counting(4), cuda.stream()
    with cuda.pinned(a):
        cuda.to_device(a, stream)
        copied = line_above()
        a[2] = 0
        stream.synchronize()
    assert [(finding.kind, finding.lines) for finding in device.findings] == [("race", (copied,))]


def test_reading_such_an_array_too_early_gives_old_values_and_a_note(device):
    a = zeros(4)
    with cuda.pinned(a):
        cuda.to_device(counting(4)).copy_to_host(a, cuda.stream())
        assert not a.any()
    assert (a == counting(4)).all() and kinds(device.notes) == ["unawaited-copy"]


def test_an_events_time_is_said_once_to_be_simulated_and_must_be_waited_for(device, capsys):
    start, end, d = cuda.event(), cuda.event(), cuda.to_device(zeros(1))
    start.record()
    count[1, 1](d)
    end.record()
    start.elapsed_time(end)
    assert kinds(device.findings) == ["race"]
    end.synchronize()
    assert cuda.event_elapsed_time(start, end) > 0
    assert len(device.findings) == 1
    assert capsys.readouterr().err.count("is simulated") == 1
