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
from cogsim.models.base.markov_chain import checked_array
from cogsim.models.base.one_pass import OnePassState, TracesAndDecision
from cogsim.models.functions import hyperparameter_learning
from cogsim.models.functions.gp_params import GaussianProcessParams
from cogsim.models.functions.gp_posterior import FunctionPosterior, GaussianProcessPosterior, GaussianProcessPrior
from cogsim.models.functions.kernel_hyperparameters import KernelHyperparameters
from cogsim.models.functions.training_points import FunctionLearningAlgorithm


@dataclass
class GaussianProcessState(OnePassState):
    """The state of a Gaussian process run: the rows seen, the hyperparameters, and the cached Cholesky factor."""

    hyperparameter_values: np.ndarray
    prior: GaussianProcessPrior
    # The next two arrays are caches with a row for every training point. Only the first `cached_points` are filled.
    cholesky: np.ndarray  # L, where L Lᵀ = K + σ² I
    standardised_errors: np.ndarray  # L⁻¹ (y − m)
    cached_points: int = 0


class GaussianProcessRegression(FunctionLearningAlgorithm[GaussianProcessState]):
    """Exact Gaussian process regression. Hyperparameters set to 'learn' are fitted once, to all the points."""

    name = "gp"
    one_input = False

    def __init__(self, data: Table, inputs: Inputs, params: GaussianProcessParams) -> None:
        super().__init__(data, inputs, params)
        self.hyperparameters = KernelHyperparameters(params, self.x, self.y)
        self.traces = {"log_evidence": "log evidence"}
        self.dimensions = {"f": ("test_row",)}
        if self.hyperparameters.is_learnt.any():
            self.method = "Inference was exact, with the learnt hyperparameters held at their posterior mode."
        if params.mean == "auto":
            self.notes.append(f"The prior mean is the mean of y, {self.hyperparameters.initial_values[0]:.6g}.")
        learnt = dict.fromkeys(
            each.name for each in self.hyperparameters.slots if self.hyperparameters.is_learnt[each.entries].any()
        )
        if learnt:
            self.notes.append(f"Learnt from all the points at once, then held: {', '.join(learnt)}.")

    def start(self, rng: np.random.Generator) -> Arrays:
        values = hyperparameter_learning.learn_hyperparameters(self.hyperparameters)
        # This raises an error at the start if the kernel overflows.
        GaussianProcessPrior.from_vector(self.hyperparameters, values)
        return {"seen": np.array(0), "hyperparameters": values}

    def restore(self, latent_state: Arrays) -> GaussianProcessState:
        values = checked_array(
            latent_state, "hyperparameters", self.hyperparameters.initial_values.shape, -np.inf, np.inf
        ).astype(float)
        scales = values[self.hyperparameters.is_learnt & ~self.hyperparameters.mask_of("mean")]
        checked_array({"hyperparameters": scales}, "hyperparameters", (None,), np.finfo(float).tiny, np.inf)
        seen = self.rows_seen_in(latent_state)
        point_count = len(self.y)
        return GaussianProcessState(
            seen,
            values,
            GaussianProcessPrior.from_vector(self.hyperparameters, values),
            np.zeros((point_count, point_count)),
            np.zeros(point_count),
        )

    def latent_state(self, state: GaussianProcessState) -> Arrays:
        return {"seen": np.array(state.seen), "hyperparameters": state.hyperparameter_values.copy()}

    def before_any_data(self, state: GaussianProcessState) -> FunctionPosterior:
        """Return the distribution over functions before any point has been seen."""
        return state.prior.condition_on(self.x[:0], self.y[:0])

    def posterior(self, state: GaussianProcessState) -> FunctionPosterior:
        """Return the posterior over functions given the points seen, and update the state's cached Cholesky factor.

        One new point adds a row to the factor. Several new points are factorised afresh by LAPACK, into new arrays. A
        filled row is never overwritten, so posteriors that were returned earlier stay valid.
        """
        count = self.training_points_in(state.seen)
        prior = state.prior
        if count == state.cached_points + 1:
            prior.extend_cholesky(
                self.x[:count], self.y[state.cached_points], state.cholesky, state.standardised_errors
            )
        elif count > state.cached_points:
            state.cholesky = np.zeros(state.cholesky.shape)
            state.standardised_errors = np.zeros(state.standardised_errors.shape)
            state.standardised_errors[:count] = prior.condition_on(
                self.x[:count], self.y[:count], state.cholesky
            ).standardised_errors
        state.cached_points = count
        return GaussianProcessPosterior(
            prior, self.x[:count], state.cholesky[:count, :count], state.standardised_errors[:count]
        )

    def observe_rows(self, state: GaussianProcessState, first: int, rng: np.random.Generator) -> TracesAndDecision:
        posterior = self.posterior(state)
        last = state.seen
        traces = {"log_evidence": self.trace_by_row(np.r_[0.0, np.cumsum(posterior.log_predictives)], first, last)}
        return traces, lambda: self._explain(posterior, last - 1)

    def _explain(self, posterior: FunctionPosterior, row: int) -> Decision:
        """Describe how the point in `row`, the last that `posterior` has seen, moved the prediction at its x."""
        if row not in self.training_rows:
            return self.explain_skipped_row(row)
        y = self.y[len(posterior.standardised_errors) - 1]
        total_variance = posterior.predictive_sds[-1] ** 2
        noise_variance = posterior.prior.noise_variance
        function_variance = max(total_variance - noise_variance, 0.0)
        error = posterior.standardised_errors[-1] * np.sqrt(total_variance)
        gain = function_variance / total_variance
        table = [
            [y - error, np.sqrt(function_variance)],
            [y, np.sqrt(noise_variance)],
            [y - (1 - gain) * error, np.sqrt(gain * noise_variance)],
        ]
        return Decision(
            self.decision_subject(row),
            ("predicted", "observed", "updated"),
            ("y", "sd"),
            np.array(table),
            None,
            f"The error was {error:.3g} and the gain {gain:.3g}, so the mean here moved by {gain * error:.3g}. "
            f"The log evidence changed by {posterior.log_predictives[-1]:.3g}.",
            legend="The function at this point's x. Gain: the predicted variance ÷ (itself + the noise's).",
            equation="updated = predicted + gain × (observed − predicted)\n"
            f"{table[2][0]:.3g} = {y - error:.3g} + {gain:.3g} × {error:.3g}",
            items=(row,),
        )

    def resolved_params(self, state: GaussianProcessState) -> dict[str, Any]:
        values = self.hyperparameters.resolved_parameters(state.hyperparameter_values)
        is_single_bare_kernel = len(self.hyperparameters.factors) == 1 and not self.hyperparameters.factors[0].arguments
        return (
            values
            if is_single_bare_kernel
            else values | {"kernel": self.hyperparameters.full_expression(state.hyperparameter_values)}
        )

    def warnings(self, state: GaussianProcessState) -> list[str]:
        messages = [
            f"The learnt {name} is at the edge of what its prior allows. Hold it to go further."
            for name in hyperparameter_learning.names_at_prior_limit(self.hyperparameters, state.hyperparameter_values)
        ]
        if len(self.hyperparameters.factors) > 1:
            messages.append(
                f"In full, the kernel is {self.hyperparameters.full_expression(state.hyperparameter_values, 3)}."
            )
        if state.prior.jitter:
            messages.append(f"A jitter of {state.prior.jitter:.3g} was added to the noise variance, for stability.")
        return messages

    def summarise(self, state: GaussianProcessState, sample: Sample) -> Mapping[str, Result]:
        posterior = self.posterior(state)
        by_trial = self.responses_before_feedback(state.seen, partial(self.mean_after_first_points, posterior))
        return {
            **self.results_at_test_rows(posterior.predictive_mean_and_sd),
            **by_trial,
            "log_evidence": Result(lambda: posterior.log_evidence),
        }

    def mean_after_first_points(self, posterior: FunctionPosterior, x: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Return the predictive mean at each `x[i]`, given only the first `counts[i]` training points."""
        assert isinstance(posterior, GaussianProcessPosterior)
        return posterior.predictive_mean_and_sd(x, counts)[0]

    def describe_hyperpriors(self) -> list[str]:
        learnt = self.hyperparameters.is_learnt
        is_mean = self.hyperparameters.mask_of("mean")
        spread = f"normal about its automatic value, with sd {hyperparameter_learning.PRIOR_SD:g}"
        descriptions = {
            f"each one's log {spread}": learnt & ~is_mean,
            f"the mean {spread} times that of y": learnt & is_mean,
        }
        return [words for words, entries in descriptions.items() if entries.any()]

    def exact_draws(self, state: GaussianProcessState, rng: np.random.Generator, count: int) -> Arrays:
        has_inputs, drawn = self.allocate_draws(count)
        drawn[:, has_inputs] = self.posterior(state).sample_functions(self.test[has_inputs], count, rng)
        return {"f": drawn}

    def posterior_predictive(
        self, state: GaussianProcessState, sample: Sample, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        """Yield replicated data sets, each a function drawn from the posterior at the training inputs, plus noise."""
        while True:
            functions = self.posterior(state).sample_functions(self.x, 100, rng)
            yield from self.noisy_data_sets(functions, state.prior.noise_variance**0.5, rng)
