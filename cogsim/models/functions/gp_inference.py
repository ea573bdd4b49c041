"""A Gaussian process that takes in one point at a time."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.protocol import Inputs
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.models.base.markov_chain import checked
from cogsim.models.base.one_pass import Seen, Taken
from cogsim.models.functions import learning
from cogsim.models.functions.params import ProcessParams
from cogsim.models.functions.points import FromPoints
from cogsim.models.functions.posterior import Belief, Posterior, Prior
from cogsim.models.functions.settings import Settings


@dataclass
class Fit(Seen):
    values: np.ndarray  # of the hyperparameters
    prior: Prior
    root: np.ndarray  # a cache, filled in its first `done` rows, as is the next
    white: np.ndarray
    done: int = 0


class ExactProcess(FromPoints[Fit]):
    name, one_input = "gp", False

    def __init__(self, data: Table, inputs: Inputs, params: ProcessParams) -> None:
        super().__init__(data, inputs, params)
        self.settings = Settings(params, self.x, self.y)
        self.traces = {"log_evidence": "log evidence"}
        self.dimensions = {"f": ("test_row",)}
        if self.settings.learnt.any():
            self.method = "Inference was exact, with the learnt hyperparameters held at their posterior mode."
        if params.mean == "auto":
            self.notes.append(f"The prior mean is the mean of y, {self.settings.first[0]:.6g}.")
        if learnt := dict.fromkeys(
            each.name for each in self.settings.listed if self.settings.learnt[each.entries].any()
        ):
            self.notes.append(f"Learnt from all the points at once, then held: {', '.join(learnt)}.")

    def start(self, rng: np.random.Generator) -> Arrays:
        values = learning.learn(self.settings)
        Prior(self.settings, values)  # refuses now what it would refuse later
        return {"seen": np.array(0), "hyperparameters": values}

    def restore(self, core: Arrays) -> Fit:
        values = checked(core, "hyperparameters", self.settings.first.shape, -np.inf, np.inf).astype(float)
        scales = values[self.settings.learnt & ~self.settings.named("mean")]
        checked({"hyperparameters": scales}, "hyperparameters", (None,), np.finfo(float).tiny, np.inf)
        seen, points = self.seen_in(core), len(self.y)
        return Fit(seen, values, Prior(self.settings, values), np.zeros((points, points)), np.zeros(points))

    def core(self, state: Fit) -> Arrays:
        return {"seen": np.array(state.seen), "hyperparameters": state.values.copy()}

    def before(self, state: Fit) -> Belief:
        return state.prior.given(self.x[:0], self.y[:0])

    def posterior(self, state: Fit) -> Belief:
        """One more point extends the factor; many call LAPACK. Rows that are filled are never written again."""
        count, prior = self.points_in(state.seen), state.prior
        if count == state.done + 1:
            prior.extend(self.x[:count], self.y[state.done], state.root, state.white)
        elif count > state.done:
            state.root, state.white = np.zeros(state.root.shape), np.zeros(state.white.shape)
            state.white[:count] = prior.given(self.x[:count], self.y[:count], state.root).white
        state.done = count
        return Posterior(prior, self.x[:count], state.root[:count, :count], state.white[:count])

    def take_in(self, state: Fit, first: int, rng: np.random.Generator) -> Taken:
        posterior, last = self.posterior(state), state.seen
        traces = {"log_evidence": self.by_row(np.r_[0.0, np.cumsum(posterior.log_predictives)], first, last)}
        return traces, lambda: self._explain(posterior, last - 1)

    def _explain(self, posterior: Belief, row: int) -> Decision:
        if row not in self.rows:
            return self.passed_over(row)
        y, total, noise = self.y[len(posterior.white) - 1], posterior.scales[-1] ** 2, posterior.prior.variance
        error, variance = posterior.white[-1] * np.sqrt(total), max(total - noise, 0.0)
        gain = variance / total
        table = [[y - error, np.sqrt(variance)], [y, np.sqrt(noise)], [y - (1 - gain) * error, np.sqrt(gain * noise)]]
        return Decision(
            self.subject(row),
            ("predicted", "observed", "updated"),
            ("y", "sd"),
            np.array(table),
            None,
            f"The error was {error:.3g} and the gain {gain:.3g}, so the mean here moved by {gain * error:.3g}. "
            f"The log evidence changed by {posterior.log_predictives[-1]:.3g}.",
            legend="The function at this point's x. Gain: the predicted variance ÷ (itself + the noise's).",
            items=(row,),
        )

    def resolved(self, state: Fit) -> dict[str, Any]:
        found = self.settings.by_parameter(state.values)
        plain = len(self.settings.factors) == 1 and not self.settings.factors[0].given
        return found if plain else found | {"kernel": self.settings.written_out(state.values)}

    def warnings(self, state: Fit) -> list[str]:
        said = [
            f"The learnt {name} is at the edge of what its prior allows. Hold it to go further."
            for name in learning.at_the_edge(self.settings, state.values)
        ]
        if len(self.settings.factors) > 1:
            said.append(f"In full, the kernel is {self.settings.written_out(state.values, 3)}.")
        if state.prior.jitter:
            said.append(f"A jitter of {state.prior.jitter:.3g} was added to the noise variance, for stability.")
        return said

    def summarise(self, state: Fit, sample: Sample) -> Mapping[str, Result]:
        posterior = self.posterior(state)
        by_trial = self.before_feedback(state.seen, partial(self.forecast, posterior))
        return {**self.at_test_rows(posterior.at), **by_trial, "log_evidence": Result(lambda: posterior.log_evidence)}

    def forecast(self, posterior: Belief, x: np.ndarray, counts: np.ndarray) -> np.ndarray:
        assert isinstance(posterior, Posterior)
        return posterior.at(x, counts)[0]

    def priors(self) -> list[str]:
        learnt, mean = self.settings.learnt, self.settings.named("mean")
        spread = f"normal about its automatic value, with sd {learning.SPREAD:g}"
        said = {f"each one's log {spread}": learnt & ~mean, f"the mean {spread} times that of y": learnt & mean}
        return [words for words, which in said.items() if which.any()]

    def exact_draws(self, state: Fit, rng: np.random.Generator, count: int) -> Arrays:
        known, drawn = self.room_for_draws(count)
        drawn[:, known] = self.posterior(state).functions(self.test[known], count, rng)
        return {"f": drawn}

    def replicas(self, state: Fit, sample: Sample, rng: np.random.Generator) -> Iterator[np.ndarray]:
        while True:
            yield from self.with_noise(
                self.posterior(state).functions(self.x, 100, rng), state.prior.variance**0.5, rng
            )
