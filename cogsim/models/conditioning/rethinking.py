"""A learner that runs a Markov chain afresh on every trial, over all trials so far, with this outcome hidden."""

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
from cogsim.models.base.markov_chain import Sampler, checked
from cogsim.models.base.one_pass import OnePass, OnePassState, TracesAndDecision

BURN_SHARE = 4  # one more sweep is dropped for this many that are kept
ROWS_A_CALL = 20_000
MOST_CASES = 12
Case = tuple[int, ...]


@dataclass
class Chained(OnePassState):
    expected: np.ndarray
    sample: Arrays  # the chain's core, as the last trial left it


class Rethinking(OnePass[Chained]):
    random = slow_steps = True
    method = "On each trial a Gibbs sampler was run over all the trials so far, with that outcome hidden."
    legend: str

    def __init__(self, data: Table, params: Any) -> None:
        super().__init__(data, {}, params)
        self.params = params

    @abstractmethod
    def sampler(self, trials: Table) -> Sampler: ...

    @abstractmethod
    def with_a_trial(self, core: Arrays) -> Arrays:
        """Where the chain starts, from where it ended on the trial before."""

    @abstractmethod
    def cases(self, draws: Arrays, trials: Table) -> np.ndarray:
        """For each draw, the few whole numbers that decide the chance of the last trial's outcome."""

    @abstractmethod
    def chance(self, case: Case) -> tuple[str, float]:
        """A case in words, and that chance."""

    def so_far(self, row: int) -> Table:
        return self.data.with_rows(np.arange(row + 1)).with_cells(row, -1, np.nan)

    def start(self, rng: np.random.Generator) -> Arrays:
        return self.latent_state(Chained(0, np.empty(0), self.sampler(self.so_far(0)).start(rng)))

    def restore(self, core: Arrays) -> Chained:
        seen = self.rows_seen_in(core)
        sample = {name: array for name, array in core.items() if name not in ("seen", "expected")}
        self.sampler(self.so_far(max(seen - 1, 0))).restore(sample)  # which checks it
        return Chained(seen, checked(core, "expected", (seen,), 0, 1), sample)

    def latent_state(self, state: Chained) -> Arrays:
        return {"seen": np.array(state.seen), "expected": state.expected, **state.sample}

    def observe_rows(self, state: Chained, first: int, rng: np.random.Generator) -> TracesAndDecision:
        for row in range(first, state.seen):
            progress.report("Sampling the causes", row, len(self.data))
            trials, cases = self.so_far(row), Counter[Case]()
            sampler = self.sampler(trials)
            held, left = sampler.restore(self.with_a_trial(state.sample) if row else state.sample), self.params.samples
            left += left // BURN_SHARE
            while left:
                progress.report()
                made = sampler.advance(held, rng, Request(UNLIMITED, min(left, 1 + ROWS_A_CALL // len(trials))))
                cases.update(map(tuple, self.cases(made.draws, trials)[max(left - self.params.samples, 0) :].tolist()))
                left -= made.sweeps
            expected = sum(count * self.chance(case)[1] for case, count in sorted(cases.items())) / cases.total()
            state.expected, state.sample = np.r_[state.expected, min(expected, 1.0)], sampler.latent_state(held)
        return {}, partial(self._explain, row, cases, expected)

    def _explain(self, row: int, cases: Counter[Case], expected: float) -> Decision:
        commonest, y = sorted(cases.most_common(MOST_CASES)), self.data.values[row, -1]
        names, chances = zip(*(self.chance(case) for case, _ in commonest), strict=True)
        shares = np.array([count for _, count in commonest]) / cases.total()
        result = "It was a test." if np.isnan(y) else "It came." if y else "It did not come."
        return Decision(
            f"Explain {self.data.item(row)}",
            names,
            ("share", "chance", "product"),
            np.column_stack([shares, chances, shares * chances]),
            None,
            f"Over {cases.total():,} samples, the outcome's chance was {expected:.3g}. {result}",
            legend=f"{self.legend} The products sum to the expectation; only the commonest cases are listed.",
        )

    def expectations(self, state: Chained) -> np.ndarray:
        return state.expected

    def summarise(self, state: Chained, sample: Sample) -> Mapping[str, Result]:
        return {}
