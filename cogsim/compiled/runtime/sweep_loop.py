"""The loop that every Markov chain runs. A sweep is a list of moves, and the chain's state knows how to make each."""

from typing import Any, Protocol

import numpy as np

from cogsim.compiled.runtime.decision_record import DECISIONS, INDEX, MOVE, SWEEPS, Cursor, DecisionRecord
from cogsim.compiled.runtime.jit import inlined

NO_ROOM = -1  # what `decide` returns if it needs more slots
# A sweep's trace has the number of clusters or features, the log joint, and then each hyperparameter.
COUNT_TRACE, LOG_JOINT_TRACE, FIRST_HYPERPARAMETER_TRACE = range(3)


class ChainState(Protocol):
    """The compiled state of a Markov chain."""

    @property
    def cursor(self) -> Cursor: ...

    def fill_caches(self) -> None:
        """Work out the caches from the latent state, if Python has left them blank."""

    def has_room(self) -> bool:
        """Whether there are enough free slots for the next decision."""

    def decide(self, move: int, index: int, record: DecisionRecord, rng: np.random.Generator) -> int:
        """Make the decision at this index of this move, such as the reassignment of one item.

        Returns how far to move the index, which is usually 1, or NO_ROOM if it could change nothing.
        """

    def close_sweep(self, trace: np.ndarray, draws: Any, sweep: int) -> None:
        """Write this sweep's trace, and copy the latent state into row `sweep` of each array of `draws`."""


@inlined
def run_sweeps(state: ChainState, record: DecisionRecord, draws: Any, rng: np.random.Generator) -> None:
    """Make decisions until `record` has as many as it asks for, or until the state needs more slots."""
    state.fill_caches()
    state.cursor.skip_done_moves()
    while record.is_within_limits() and state.has_room():
        move, indices = state.cursor.at[MOVE], 1
        if move < len(state.cursor.plan):
            indices = state.decide(move, state.cursor.at[INDEX], record, rng)
            if indices == NO_ROOM:
                return
        else:  # a change of parameters has left this sweep with nothing more to do
            record.step.move = move
        record.made[DECISIONS] += 1
        if state.cursor.move_on(indices):
            state.close_sweep(record.traces[record.made[SWEEPS]], draws, record.made[SWEEPS])
            record.made[SWEEPS] += 1
            if record.is_within_limits():  # the next sweep's first moves may have nothing to do
                state.cursor.skip_done_moves()
