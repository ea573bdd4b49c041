"""Running until the chains have settled, or until a budget of work is spent.

The chains are judged after a fixed series of sweeps, and the budget is counted in work and not in seconds. So the same
seed stops at the same sweep on every machine.
"""

import math
from typing import Any

from cogsim import progress
from cogsim.engine.chain_set import ChainSet
from cogsim.engine.convergence import convergence_of, format_rhat
from cogsim.engine.playback import Watcher, sweep_briefly
from cogsim.engine.posterior import sweeps_since_change, warm_up_sweeps
from cogsim.engine.protocol import WORK_BUDGET, Algorithm
from cogsim.errors import plural

# Chains can look settled before any has found the best mode, so they are not judged until they have made this many
# sweeps, or half of the budget. However large the data, the budget allows this many without heated replicas.
USUAL_SWEEPS = 1000
MIN_SWEEPS, MAX_SWEEPS = 200, 50_000  # in a budget
GROWTH = 1.4  # of the run's length, from one judgement to the next


def sweeps_in_budget(algorithm: Algorithm[Any]) -> int:
    """Return how many sweeps of each chain the budget of work pays for, together with those of its replicas."""
    sweeps = max(WORK_BUDGET / algorithm.sweep_work, USUAL_SWEEPS) / algorithm.temperatures
    return min(max(10 * math.ceil(sweeps / 10), MIN_SWEEPS), MAX_SWEEPS)


class Settling:
    """One attempt to settle a run's Markov chains, from where they now stand. It is made in short stretches.

    `max_sweeps` replaces the budget. Any sweeps that anneal, or that the user has chosen to burn, come on top of that.
    """

    def __init__(self, chains: ChainSet, max_sweeps: int | None = None) -> None:
        self.chains = chains
        self._origin = chains.shown_chain.history.start, chains.setup
        self.is_settled = False
        done = sweeps_since_change(chains)
        never_kept = max(warm_up_sweeps(chains), chains.setup.burn or 0)
        budget = sweeps_in_budget(chains.algorithm) if max_sweeps is None else max_sweeps
        # These two count sweeps from the last change, as the burn-in does.
        self.last_sweep = max(done, never_kept) + budget
        first_check = max(min(USUAL_SWEEPS, budget // 2), never_kept + min(USUAL_SWEEPS, budget) // 2)
        self._next_check = max(done, first_check, 1)

    def applies_to(self, chains: ChainSet) -> bool:
        """Return whether these are the chains of this attempt, and have not since been changed or restarted."""
        return chains is self.chains and self._origin == (chains.shown_chain.history.start, chains.setup)

    def describe_outcome(self) -> str:
        """Say, for the user, whether the chains have settled."""
        convergence = convergence_of(self.chains)
        sweeps = plural(self.chains.position.sweep, "sweep")
        if convergence.rhat is None or convergence.ess is None:
            return f"Stopped after {sweeps}. Nothing varied, so R-hat is undefined."
        measures = f"R-hat is {format_rhat(convergence.rhat)}, and the effective sample size is {convergence.ess:,.0f}"
        if self.is_settled:
            return f"Settled after {sweeps}: {measures}."
        return f"Not settled after {sweeps}: {measures}. Settle again to go on."

    def advance(self, watch: Watcher | None = None) -> bool:
        """Sweep for a moment, or judge the chains if that is due. Return whether the attempt is over."""
        done = sweeps_since_change(self.chains)
        if done < self._next_check:
            # The last sweep is made by itself, so that going back a step has little to replay.
            sweep_briefly(self.chains, self._next_check - done - 1, watch)
            return False
        self.is_settled = convergence_of(self.chains).is_settled
        self._next_check = min(10 * math.ceil(GROWTH * done / 10), self.last_sweep)
        return self.is_settled or done >= self.last_sweep


def run_until_settled(chains: ChainSet, max_sweeps: int | None = None) -> bool:
    """Run until the chains have settled, and return whether they did. A one-pass run is taken to its end."""
    if chains.algorithm.one_pass:
        chains.bring_all_to(1)
        return True
    settling = Settling(chains, max_sweeps)
    while not settling.advance():
        progress.report("Sweeping until settled", sweeps_since_change(chains), settling.last_sweep)
    return settling.is_settled
