"""A base class for learners that predict each trial's outcome by running a Markov chain over all the trials so far."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from cogsim import progress
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.protocol import UNLIMITED, Request
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.models.base.markov_chain import Sampler, checked_array
from cogsim.models.base.one_pass import OnePass, OnePassState, TracesAndDecision
from cogsim.models.conditioning.params import LatentCauseParams, MultipleCauseParams

KEPT_PER_BURN_IN_SWEEP = 4  # the burn-in has one sweep for every this many that are kept
ROWS_PER_CALL = 20_000  # sweeps × trials in one call of the sampler; the user can cancel between calls
MAX_CASES_LISTED = 12  # rows in the table that explains a trial

# The counts that determine the outcome's probability in one draw, such as how many active causes are linked to it.
Case = tuple[int, ...]


@dataclass
class PerTrialMCMCState(OnePassState):
    """The state of a `PerTrialMCMC` learner: its predictions so far, and where its Markov chain last stopped."""

    predictions: np.ndarray  # for each trial so far, the probability that the learner gave to the outcome
    chain_state: Arrays  # the chain's latent state at the end of the last trial


class PerTrialMCMC(OnePass[PerTrialMCMCState]):
    """A learner that runs a Markov chain on every trial, over all the trials so far, with the new outcome hidden.

        P(outcome | cues, earlier trials) ≈ the mean, over the chain's draws, of P(outcome | draw)

    `params.samples` is the number of draws. Each chain starts where the previous trial's chain ended. P(outcome | draw)
    depends only on a few counts, which are called the draw's *case*, so the draws are tallied by case.
    """

    random = True
    slow_steps = True
    method = "On each trial a Gibbs sampler was run over all the trials so far, with that outcome hidden."
    legend: str  # tells the user what a case is, and how the outcome's probability follows from it

    def __init__(self, data: Table, params: LatentCauseParams | MultipleCauseParams) -> None:
        super().__init__(data, {}, params)
        self.params = params

    @abstractmethod
    def build_sampler(self, trials: Table) -> Sampler[Any]:
        """Return a Markov chain sampler of the hidden causes of these trials."""

    @abstractmethod
    def with_new_trial(self, latent_state: Arrays) -> Arrays:
        """Extend the latent state in which the previous trial's chain ended by one trial, to start the next chain."""

    @abstractmethod
    def case_of_each_draw(self, draws: Arrays, trials: Table) -> np.ndarray:
        """Return a row for each draw, with the counts that determine the probability of the last trial's outcome."""

    @abstractmethod
    def outcome_probability(self, case: Case) -> float:
        """Return the outcome's probability given `case`, a draw's counts, such as its number of active causes."""

    @abstractmethod
    def describe_case(self, case: Case) -> str:
        """Put a draw's counts into words, such as '2 causes', to label a row of the table that explains a trial."""

    def trials_up_to(self, row: int) -> Table:
        """Return the trials up to and including this row, with this row's outcome hidden."""
        return self.data.with_rows(np.arange(row + 1)).with_cells(row, -1, np.nan)

    def start(self, rng: np.random.Generator) -> Arrays:
        chain_start = self.build_sampler(self.trials_up_to(0)).start(rng)
        return self.latent_state(PerTrialMCMCState(0, np.empty(0), chain_start))

    def restore(self, latent_state: Arrays) -> PerTrialMCMCState:
        seen = self.rows_seen_in(latent_state)
        chain_state = {name: array for name, array in latent_state.items() if name not in ("seen", "expected")}
        # This raises an error if the state is damaged.
        self.build_sampler(self.trials_up_to(max(seen - 1, 0))).restore(chain_state)
        return PerTrialMCMCState(seen, checked_array(latent_state, "expected", (seen,), 0, 1), chain_state)

    def latent_state(self, state: PerTrialMCMCState) -> Arrays:
        return {"seen": np.array(state.seen), "expected": state.predictions, **state.chain_state}

    def observe_rows(self, state: PerTrialMCMCState, first: int, rng: np.random.Generator) -> TracesAndDecision:
        for row in range(first, state.seen):
            progress.report("Sampling the causes", row, len(self.data))
            chain_start = self.with_new_trial(state.chain_state) if row else state.chain_state
            tally, state.chain_state = self._run_chain(self.trials_up_to(row), chain_start, rng)
            expected = (
                sum(count * self.outcome_probability(case) for case, count in sorted(tally.items())) / tally.total()
            )
            state.predictions = np.r_[state.predictions, min(expected, 1.0)]
        return {}, partial(self._explain, row, tally, expected)

    def _run_chain(self, trials: Table, chain_start: Arrays, rng: np.random.Generator) -> tuple[Counter[Case], Arrays]:
        """Sample the causes of these trials, starting from the latent state `chain_start`.

        Return a tally of the draws after the burn-in, by the counts that determine their prediction of the outcome, and
        the latent state in which the chain ended.
        """
        sampler = self.build_sampler(trials)
        chain = sampler.restore(chain_start)
        tally = Counter[Case]()
        sweeps_left = self.params.samples + self.params.samples // KEPT_PER_BURN_IN_SWEEP
        while sweeps_left:
            progress.report()
            made = sampler.advance(chain, rng, Request(UNLIMITED, min(sweeps_left, 1 + ROWS_PER_CALL // len(trials))))
            burn_in_left = max(sweeps_left - self.params.samples, 0)
            tally.update(map(tuple, self.case_of_each_draw(made.draws, trials)[burn_in_left:].tolist()))
            sweeps_left -= made.sweeps
        return tally, sampler.latent_state(chain)

    def _explain(self, row: int, tally: Counter[Case], expected: float) -> Decision:
        """Explain this trial's prediction by a table of the commonest kinds of draw, such as '2 causes'.

        Each has its share of the draws, and the probability that it gives the outcome.
        """
        commonest = sorted(tally.most_common(MAX_CASES_LISTED))
        probabilities = np.array([self.outcome_probability(case) for case, _ in commonest])
        shares = np.array([count for _, count in commonest]) / tally.total()
        outcome = self.data.values[row, -1]
        if np.isnan(outcome):
            result = "It was a test."
        elif outcome:
            result = "It came."
        else:
            result = "It did not come."
        return Decision(
            f"Explain {self.data.item(row)}",
            tuple(self.describe_case(case) for case, _ in commonest),
            ("share", "chance", "product"),
            np.column_stack([shares, probabilities, shares * probabilities]),
            None,
            f"Over {tally.total():,} samples, the outcome's chance was {expected:.3g}. {result}",
            bars=("share", "chance", "product"),
            legend=f"{self.legend} The products sum to the expectation; only the commonest cases are listed.",
        )

    def expected_outcomes(self, state: PerTrialMCMCState) -> np.ndarray:
        """Return the probability that the learner gave to the outcome on each trial so far, before seeing it."""
        return state.predictions

    def summarise(self, state: PerTrialMCMCState, sample: Sample) -> Mapping[str, Result]:
        return {}  # `ConditioningExperiment` gathers the results of all the groups
