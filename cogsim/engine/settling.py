"""Running until the chains have settled, or until a budget of work is spent.

The chains are judged after a fixed series of sweeps, so where they stop does not depend on the speed of the machine.
"""

import math

from cogsim import progress
from cogsim.engine.budget import sweeps_before_judging, sweeps_in_budget
from cogsim.engine.chain_set import ChainSet
from cogsim.engine.convergence import convergence_of, format_rhat
from cogsim.engine.playback import Watcher, sweep_briefly
from cogsim.engine.posterior import sweeps_since_change, warm_up_sweeps
from cogsim.engine.tempering import tuning_sweeps
from cogsim.errors import plural

GROWTH = 1.4  # of the run's length, from one judgement to the next


class Settling:
    """One attempt to settle a run's Markov chains, from where they now stand. It is made in short stretches.

    Sweeps that anneal, or that the user has chosen to burn, come on top of the budget. `max_sweeps` replaces it all.
    """

    def __init__(self, chains: ChainSet, max_sweeps: int | None = None) -> None:
        self.chains = chains
        self._origin = chains.shown_chain.history.start, chains.setup
        self.is_settled = False
        algorithm, done = chains.algorithm, sweeps_since_change(chains)
        annealed, usual = warm_up_sweeps(chains), sweeps_before_judging(algorithm)
        # The burn-in is to cover any annealing, and the tuning of any temperatures, which follows it.
        burn = max(annealed + tuning_sweeps(algorithm), usual // 2) if chains.setup.burn is None else chains.setup.burn
        first_check = 2 * burn if chains.setup.burn is None else max(burn, annealed) + usual // 2
        # These two count sweeps from the last change, as the burn-in does.
        if max_sweeps is None:
            budget = max(done, annealed, chains.setup.burn or 0) + sweeps_in_budget(algorithm)
            self.last_sweep = max(budget, first_check)
        else:
            self.last_sweep = done + max_sweeps
        self._next_check = min(max(done, first_check), self.last_sweep)

    def applies_to(self, chains: ChainSet) -> bool:
        """Return whether these are the chains of this attempt, and have not since been changed or restarted."""
        return chains is self.chains and self._origin == (chains.shown_chain.history.start, chains.setup)

    @property
    def budget_used(self) -> tuple[int, int]:
        """How many sweeps have been made, and how many there will be if the budget is spent."""
        return sweeps_since_change(self.chains), self.last_sweep

    def describe_outcome(self) -> str:
        """Say, for the user, whether the chains have settled."""
        convergence = convergence_of(self.chains)
        sweeps = plural(self.chains.position.sweep, "sweep")
        if convergence.rhat and convergence.ess:
            measures = f"R-hat is {format_rhat(convergence.rhat)}, and the effective sample size {convergence.ess:,.0f}"
        else:
            measures = "every draw was the same"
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
        progress.report("Sweeping until settled", *settling.budget_used)
    return settling.is_settled
