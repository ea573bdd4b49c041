"""The loop of a Markov chain: a sweep is a list of moves, and the state knows how to make them."""

from typing import Any

import numpy as np

from cogsim.compiled.runtime.decision_record import DECISIONS, INDEX, MOVE, SWEEPS, Tape
from cogsim.compiled.runtime.jit import inner

NO_ROOM = -1  # from `decide`, which has changed nothing


@inner
def sweep_on(state: Any, tape: Tape, draws: Any, rng: np.random.Generator) -> None:
    """Returns early, between decisions, when the state needs more slots. On entry its caches may be blank.

    `decide` returns how far it took the cursor, or NO_ROOM. Each chain has a kernel of its own that calls this,
    because processes that compile side by side must not write to one entry of numba's cache.
    """
    state.fill_caches()
    state.cursor.skip_done_moves()
    while tape.running() and state.has_room():
        move, indices = state.cursor.at[MOVE], 1
        if move < len(state.cursor.plan):
            indices = state.decide(move, state.cursor.at[INDEX], tape, rng)
            if indices == NO_ROOM:
                return
        else:  # a live change left the sweep with nothing more to do
            tape.note(move, 0, 0, 0, 0)
        tape.made[DECISIONS] += 1
        if state.cursor.move_on(indices):
            state.close_sweep(tape.traces[tape.made[SWEEPS]], draws, tape.made[SWEEPS])
            tape.made[SWEEPS] += 1
            if tape.running():  # the first moves may have nothing to do
                state.cursor.skip_done_moves()
