"""The algorithm of Gaussian process regression, which takes in one point at a time and reports its predictions.

The posterior itself is computed in gp_posterior.py.
"""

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
    """The state of a Gaussian process run: the rows seen, the hyperparameters, and the cached Cholesky factor."""

    values: np.ndarray
    prior: Prior
    # The next two arrays are caches with a row for every training point. Only the first `cached_points` are filled.
    root: np.ndarray  # L, where L Lᵀ = K + σ² I
    white: np.ndarray  # L⁻¹ (y − m)
    done: int = 0


class ExactProcess(FromPoints[Fit]):
    """Exact Gaussian process regression. Hyperparameters set to 'learn' are fitted once, to all the points."""

    name = "gp"
    one_input = False

    def __init__(self, data: Table, inputs: Inputs, params: ProcessParams) -> None:
        super().__init__(data, inputs, params)
        self.settings = Settings(params, self.x, self.y)
        self.traces = {"log_evidence": "log evidence"}
        self.dimensions = {"f": ("test_row",)}
        if self.settings.learnt.any():
            self.method = "Inference was exact, with the learnt hyperparameters held at their posterior mode."
        if params.mean == "auto":
            self.notes.append(f"The prior mean is the mean of y, {self.settings.first[0]:.6g}.")
        learnt = dict.fromkeys(each.name for each in self.settings.listed if self.settings.learnt[each.entries].any())
        if learnt:
            self.notes.append(f"Learnt from all the points at once, then held: {', '.join(learnt)}.")

    def start(self, rng: np.random.Generator) -> Arrays:
        values = learning.learn(self.settings)
        Prior(self.settings, values)  # raises an error at the start if the kernel overflows
        return {"seen": np.array(0), "hyperparameters": values}

    def restore(self, core: Arrays) -> Fit:
        values = checked(core, "hyperparameters", self.settings.first.shape, -np.inf, np.inf).astype(float)
        scales = values[self.settings.learnt & ~self.settings.named("mean")]
        checked({"hyperparameters": scales}, "hyperparameters", (None,), np.finfo(float).tiny, np.inf)
        seen = self.seen_in(core)
        point_count = len(self.y)
        return Fit(
            seen, values, Prior(self.settings, values), np.zeros((point_count, point_count)), np.zeros(point_count)
        )

    def core(self, state: Fit) -> Arrays:
        return {"seen": np.array(state.seen), "hyperparameters": state.values.copy()}

    def before(self, state: Fit) -> Belief:
        """Return the distribution over functions before any point has been seen."""
        return state.prior.given(self.x[:0], self.y[:0])

    def posterior(self, state: Fit) -> Belief:
        """Return the posterior over functions given the points seen, and update the state's cached Cholesky factor.

        One new point adds a row to the factor. Several new points are factorised afresh by LAPACK, into new arrays. A
        filled row is never overwritten, so posteriors that were returned earlier stay valid.
        """
        count = self.points_in(state.seen)
        prior = state.prior
        if count == state.done + 1:
            prior.extend(self.x[:count], self.y[state.done], state.root, state.white)
        elif count > state.done:
            state.root = np.zeros(state.root.shape)
            state.white = np.zeros(state.white.shape)
            state.white[:count] = prior.given(self.x[:count], self.y[:count], state.root).white
        state.done = count
        return Posterior(prior, self.x[:count], state.root[:count, :count], state.white[:count])

    def take_in(self, state: Fit, first: int, rng: np.random.Generator) -> Taken:
        posterior = self.posterior(state)
        last = state.seen
        traces = {"log_evidence": self.by_row(np.r_[0.0, np.cumsum(posterior.log_predictives)], first, last)}
        return traces, lambda: self._explain(posterior, last - 1)

    def _explain(self, posterior: Belief, row: int) -> Decision:
        """Describe how the point in `row`, the last that `posterior` has seen, moved the prediction at its x."""
        if row not in self.rows:
            return self.passed_over(row)
        y = self.y[len(posterior.white) - 1]
        total_variance = posterior.scales[-1] ** 2
        noise_variance = posterior.prior.variance
        function_variance = max(total_variance - noise_variance, 0.0)
        error = posterior.white[-1] * np.sqrt(total_variance)
        gain = function_variance / total_variance
        table = [
            [y - error, np.sqrt(function_variance)],
            [y, np.sqrt(noise_variance)],
            [y - (1 - gain) * error, np.sqrt(gain * noise_variance)],
        ]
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
        values = self.settings.by_parameter(state.values)
        is_single_bare_kernel = len(self.settings.factors) == 1 and not self.settings.factors[0].given
        return values if is_single_bare_kernel else values | {"kernel": self.settings.written_out(state.values)}

    def warnings(self, state: Fit) -> list[str]:
        messages = [
            f"The learnt {name} is at the edge of what its prior allows. Hold it to go further."
            for name in learning.at_the_edge(self.settings, state.values)
        ]
        if len(self.settings.factors) > 1:
            messages.append(f"In full, the kernel is {self.settings.written_out(state.values, 3)}.")
        if state.prior.jitter:
            messages.append(f"A jitter of {state.prior.jitter:.3g} was added to the noise variance, for stability.")
        return messages

    def summarise(self, state: Fit, sample: Sample) -> Mapping[str, Result]:
        posterior = self.posterior(state)
        by_trial = self.before_feedback(state.seen, partial(self.forecast, posterior))
        return {**self.at_test_rows(posterior.at), **by_trial, "log_evidence": Result(lambda: posterior.log_evidence)}

    def forecast(self, posterior: Belief, x: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Return the predictive mean at each `x[i]`, given only the first `counts[i]` training points."""
        assert isinstance(posterior, Posterior)
        return posterior.at(x, counts)[0]

    def priors(self) -> list[str]:
        learnt = self.settings.learnt
        is_mean = self.settings.named("mean")
        spread = f"normal about its automatic value, with sd {learning.SPREAD:g}"
        descriptions = {
            f"each one's log {spread}": learnt & ~is_mean,
            f"the mean {spread} times that of y": learnt & is_mean,
        }
        return [words for words, entries in descriptions.items() if entries.any()]

    def exact_draws(self, state: Fit, rng: np.random.Generator, count: int) -> Arrays:
        has_inputs, drawn = self.room_for_draws(count)
        drawn[:, has_inputs] = self.posterior(state).functions(self.test[has_inputs], count, rng)
        return {"f": drawn}

    def replicas(self, state: Fit, sample: Sample, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """Yield replicated data sets, each a function drawn from the posterior at the training inputs, plus noise."""
        while True:
            functions = self.posterior(state).functions(self.x, 100, rng)
            yield from self.with_noise(functions, state.prior.variance**0.5, rng)
