"""What the diagrams of chapters 1 to 4 work out, against the simulator and against sums done by hand."""

import numpy as np
import pytest
from numba import cuda, float32

from warpwise import simulate
from warpwise.viz.diagrams import draw_diagram
from warpwise.viz.painter.drawing import Text
from warpwise.viz.views.diagrams import grid_on_sms, latency_hiding, shuffle


def words(name, **options):
    return " ".join(text.text for text in draw_diagram(name, **options).each(Text))


@cuda.jit
def strided(out, a, stride, offset):
    cache = cuda.shared.array(256, float32)
    lane = cuda.laneid
    cache[stride * lane % 256 if 0 < stride <= 8 else lane] = 0
    out[lane] = a[stride * lane + offset]


def counts_of(stride, offset=0):
    return simulate(strided, 1, 32, np.zeros(32, np.float32), np.ones(600, np.float32), stride, offset).counts


@pytest.mark.parametrize(("stride", "offset"), [(0, 5), (1, 3), (2, 0), (3, 7), (8, 0), (16, 31)])
def test_the_sectors_are_the_simulators(stride, offset):
    last = words("sectors", stride=stride, offset=offset).rpartition("sectors moved: ")[2]
    assert last.startswith(f"{counts_of(stride, offset).global_load_sectors},")


@pytest.mark.parametrize("stride", range(1, 9))
def test_the_wavefronts_are_the_simulators(stride):
    assert f"served: in {counts_of(stride).shared_store_wavefronts} wavefront" in words(
        "banks", stride=stride
    )


@pytest.mark.parametrize("n", [1, 4, 7, 31])
def test_the_shuffles_are_the_simulators(n):
    @cuda.jit
    def three_kinds(out, n):
        lane = cuda.laneid
        out[0, lane] = cuda.shfl_down_sync(0xFFFFFFFF, lane, n)
        out[1, lane] = cuda.shfl_up_sync(0xFFFFFFFF, lane, n)
        out[2, lane] = cuda.shfl_xor_sync(0xFFFFFFFF, lane, n)

    out = np.zeros((3, 32), np.int32)
    simulate(three_kinds, 1, 32, out, n)
    assert out.tolist() == [
        [shuffle.SOURCES[kind](lane, n) for lane in range(32)] for kind in ("down", "up", "xor")
    ]


@pytest.mark.parametrize("warps", [1, 3, 8, 16])
def test_the_schedule_is_as_busy_as_its_heading_says(warps):
    end = 794_000
    starts = sorted(time for times in latency_hiding.turns(warps, 100, 694, end) for time in times)
    assert np.diff(starts).min() >= 100
    heading = words("latency_hiding", warps=warps).rpartition("is busy ")[2]
    assert heading.startswith(f"{100 * len(starts) / end:.0%} ")


def test_no_two_blocks_have_one_place_at_once():
    runs = grid_on_sms.placed(blocks=12, sms=2)
    for place in range(4):
        times = [time for where, *span in runs if where == place for time in span]
        assert len(times) >= 4 and times == sorted(times)


def test_the_loads_hit_and_miss_where_the_lesson_says():
    def levels(room):
        texts = [text.text for text in draw_diagram("l2_cache", room=room).each(Text)]
        return [text.partition(":")[0] for text in texts if text.endswith("cycles")]

    assert levels(4)[:3] == ["DRAM", "L1", "L2"]
    assert [levels(room)[-1] for room in (4, 5, 6)] == ["DRAM", "DRAM", "L2"]


@pytest.mark.parametrize(
    ("options", "says", "limit"),
    [
        ({}, "4 blocks, so its occupancy is 50%", "Registers"),
        ({"registers": 32}, "8 blocks, so its occupancy is 100%", "Places for warps"),
        ({"shared_bytes": 60000}, "3 blocks, so its occupancy is 38%", "Bytes of shared memory"),
        ({"threads": 32, "registers": 16, "shared_bytes": 0}, "32 blocks, so its occupancy is 50%", None),
    ],
)
def test_occupancy_names_what_runs_out(options, says, limit):
    texts = [text.text for text in draw_diagram("occupancy", **options).each(Text)]
    assert says in texts[0]
    assert next((text.partition(":")[0] for text in texts if "runs out first" in text), None) == limit


def test_one_block_too_many_costs_a_wave():
    assert "2 waves, with the card 100% full" in words("waves", blocks=528)
    assert "3 waves, with the card 67% full" in words("waves", blocks=529)


def test_the_plain_update_is_lost_and_the_atomic_is_not():
    assert [part[:1] for part in words("lost_update").split("5 becomes ")[1:]] == ["6", "7"]
