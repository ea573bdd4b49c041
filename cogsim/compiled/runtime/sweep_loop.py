"""The loop that every Markov chain runs. A sweep is a list of moves, and the chain's state knows how to make each."""

from typing import Any, Protocol

import numpy as np

from cogsim.compiled.runtime.decision_record import DECISIONS, INDEX, MOVE, SWEEPS, Cursor, DecisionRecord
from cogsim.compiled.runtime.jit import inlined

NO_ROOM = -1  # what `decide` returns if it needs more slots
LIKELIHOOD = 0  # the first term of the log joint. Each sampler numbers its other terms from here on
# A sweep's trace has the number of clusters or features, the log joint, and then each hyperparameter.
COUNT_TRACE, LOG_JOINT_TRACE, FIRST_HYPERPARAMETER_TRACE = range(3)


class ChainState(Protocol):
    """What the state of a compiled Markov chain must provide, so that `run_sweeps` can run the chain."""

    @property
    def cursor(self) -> Cursor: ...

    def fill_caches(self) -> None:
        """Work out cached values, such as sufficient statistics, from the latent variables if they are still blank."""

    def has_room(self) -> bool:
        """Whether the arrays have room for any new clusters or features that the next decision could create."""

    def decide(self, move: int, index: int, record: DecisionRecord, rng: np.random.Generator) -> int:
        """Make the decision at this index of this move, such as the reassignment of one item.

        Returns how far to move the index, which is usually 1. If the arrays need room for more clusters or features, it
        changes nothing and returns NO_ROOM.
        """

    def log_joint_term(self, term: int) -> float:
        """One term of the log joint. The term LIKELIHOOD is the one that a heated replica raises to a power."""

    def close_sweep(self, trace: np.ndarray, draws: Any, sweep: int) -> None:
        """Write this sweep's trace, and copy the latent state into row `sweep` of each array of `draws`."""


@inlined
def run_sweeps(state: ChainState, record: DecisionRecord, draws: Any, rng: np.random.Generator) -> None:
    """Run a Markov chain for the number of decisions (single sampling steps) or sweeps that `record` asks for.

    It returns early if the state's arrays need room for more clusters or features.
    """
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
    if record.measures_likelihood:
        record.final_log_likelihood[0] = state.log_joint_term(LIKELIHOOD)
