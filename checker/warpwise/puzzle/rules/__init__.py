"""What a right answer must also do to count as having used the lesson. Import every rule from here."""

from inspect import ismodule as _ismodule

from warpwise.puzzle.rules.depth import logarithmic_depth as logarithmic_depth
from warpwise.puzzle.rules.hopper import delivered_to_every_block as delivered_to_every_block
from warpwise.puzzle.rules.hopper import group_stays_in_flight as group_stays_in_flight
from warpwise.puzzle.rules.hopper import in_flight_during as in_flight_during
from warpwise.puzzle.rules.hopper import only_b_is_shared as only_b_is_shared
from warpwise.puzzle.rules.hopper import scores_change_during_a_product as scores_change_during_a_product
from warpwise.puzzle.rules.hopper import specialised_warps as specialised_warps
from warpwise.puzzle.rules.hopper import tiles_in_formats as tiles_in_formats
from warpwise.puzzle.rules.layouts import placed_by_layouts as placed_by_layouts
from warpwise.puzzle.rules.memory import coalesced as coalesced
from warpwise.puzzle.rules.memory import instructions as instructions
from warpwise.puzzle.rules.memory import loads_in_flight as loads_in_flight
from warpwise.puzzle.rules.memory import no_bank_conflicts as no_bank_conflicts
from warpwise.puzzle.rules.memory import no_shared_memory as no_shared_memory
from warpwise.puzzle.rules.memory import no_spills as no_spills
from warpwise.puzzle.rules.memory import shared_bytes as shared_bytes
from warpwise.puzzle.rules.memory import shared_reads_per_product as shared_reads_per_product
from warpwise.puzzle.rules.memory import whole_vectors as whole_vectors
from warpwise.puzzle.rules.memory import wide_accesses as wide_accesses
from warpwise.puzzle.rules.outputs import written_once as written_once
from warpwise.puzzle.rules.routes import asynchronous_loads as asynchronous_loads
from warpwise.puzzle.rules.routes import by_owner as by_owner
from warpwise.puzzle.rules.routes import comes_from as comes_from
from warpwise.puzzle.rules.routes import dealt as dealt
from warpwise.puzzle.rules.routes import only_by as only_by
from warpwise.puzzle.rules.routes import own_cell_only as own_cell_only
from warpwise.puzzle.rules.routes import product_from as product_from
from warpwise.puzzle.rules.routes import through_shared_memory as through_shared_memory
from warpwise.puzzle.rules.routes import transposing_load as transposing_load
from warpwise.puzzle.rules.rule import CompilerRule as CompilerRule
from warpwise.puzzle.rules.rule import Limit as Limit
from warpwise.puzzle.rules.rule import Reading as Reading
from warpwise.puzzle.rules.rule import Rule as Rule
from warpwise.puzzle.rules.rule import only_where as only_where
from warpwise.puzzle.rules.warps import by_tree as by_tree
from warpwise.puzzle.rules.warps import calls as calls
from warpwise.puzzle.rules.warps import shuffles as shuffles
from warpwise.puzzle.rules.warps import uses_shuffles as uses_shuffles
from warpwise.puzzle.rules.work import even_work as even_work
from warpwise.puzzle.rules.work import global_atomics as global_atomics
from warpwise.puzzle.rules.work import global_reads as global_reads
from warpwise.puzzle.rules.work import global_writes as global_writes
from warpwise.puzzle.rules.work import loop_rounds as loop_rounds
from warpwise.puzzle.rules.work import reads_per_element as reads_per_element
from warpwise.puzzle.rules.work import whole_warps as whole_warps
from warpwise.sim.geometry import NOBODY as NOBODY
from warpwise.staging.threads import Agent as Agent

__all__ = [name for name, value in globals().items() if not name.startswith("_") and not _ismodule(value)]
