"""Inference for the function learner: a mixture of four Gaussian processes (Griffiths, Lucas, Williams & Kalish 2009).

Each process is one kind of function: a rising line, a falling line, a quadratic, or a smooth (radial basis) function.

    P(kind | trials) ∝ the kind's prior odds × p(trials | kind)

The learner's prediction is the average of the four kinds' predictions, weighted by this posterior.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated

import numpy as np
from pydantic import Field

from cogsim import progress
from cogsim.analysis.log_weights import normalise_log_weights
from cogsim.data.table import Table
from cogsim.engine.decision import Decision, describe_best
from cogsim.engine.params import Control, Params
from cogsim.engine.protocol import Inputs
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError
from cogsim.models.base import decisions
from cogsim.models.base.one_pass import OnePassState, StatelessOnePass
from cogsim.models.functions.display import DisplayLearner, DisplayParams
from cogsim.models.functions.gp_params import GaussianProcessParams
from cogsim.models.functions.gp_posterior import GaussianProcessPosterior, GaussianProcessPrior
from cogsim.models.functions.kernel_hyperparameters import KernelHyperparameters

KIND_NAMES = ("rising", "falling", "quadratic", "radial")
Odds = Annotated[float, Field(ge=0, le=1e12)]
BoundedScale = Annotated[float, Field(ge=1e-6, le=1e6)]


def odds_control(kind: str) -> Control:
    """Return the label, help text and range of the parameter for the prior odds of one kind of function."""
    return Control(
        f"odds of {kind}", f"The prior weight of {kind} functions, beside the other three kinds.", "", (0.001, 100)
    )


def iterated_learning_control(label: str, help_text: str) -> Control:
    """Return the label and help text of a parameter that affects only the simulation of iterated learning."""
    return Control(label, f"In iterated learning, {help_text}", sampled_under=False)


class KernelMixtureParams(Params):
    """The prior odds and kernels of the four kinds of function, and the settings of iterated learning."""

    noise: Annotated[
        BoundedScale, Control("noise", "The noise's standard deviation, as a share of y's range.", "σ", (0.005, 1))
    ] = 0.03
    rising: Annotated[Odds, odds_control("rising")] = 8.0
    falling: Annotated[Odds, odds_control("falling")] = 1.0
    quadratic: Annotated[Odds, odds_control("quadratic")] = 0.1
    radial: Annotated[Odds, odds_control("radial")] = 0.01
    weight_variance: Annotated[
        BoundedScale,
        Control(
            "weight variance", "The prior variance of each coefficient of a line or a quadratic.", "v", (0.005, 10)
        ),
    ] = 0.11
    lengthscale: Annotated[
        BoundedScale,
        Control("lengthscale", "How far a radial function keeps its value, as a share of x's range.", "ℓ", (0.02, 3)),
    ] = 0.56
    amplitude: Annotated[
        BoundedScale,
        Control("amplitude", "How far a radial function strays, as a share of y's range.", "θ₁", (0.01, 3)),
    ] = 0.1
    generations: Annotated[
        int, Field(ge=1, le=200), iterated_learning_control("generations", "the number of learners in the chain.")
    ] = 9
    bottleneck: Annotated[
        int,
        Field(ge=1, le=500),
        iterated_learning_control("points passed on", "the number of trials that each learner is taught."),
    ] = 4
    recall_noise: Annotated[
        BoundedScale, iterated_learning_control("noise passed on", "the noise for every learner after the first.")
    ] = 0.3
    lineage: Annotated[
        int, Field(ge=0, le=10**9), iterated_learning_control("lineage", "each number draws a different chain.")
    ] = 1


class FunctionLearnerParams(DisplayParams, KernelMixtureParams):
    """All the function learner's parameters: those of its mixture of kernels, and those of the experiment."""


@dataclass(frozen=True)
class FunctionKind:
    """One kind of function: a Gaussian process whose prior mean is the line y = intercept + slope · x.

    `process` models the departure from that line. Both x and y are on the unit square.
    """

    intercept: float
    slope: float
    process: GaussianProcessPosterior

    def prior_mean(self, x: np.ndarray) -> np.ndarray:
        return self.intercept + self.slope * x[:, 0]

    def condition_on(self, x: np.ndarray, y: np.ndarray) -> "FunctionKind":
        """Return this kind of function's posterior given the training points `x` and `y`, which replace
        earlier ones.
        """
        return replace(self, process=self.process.prior.condition_on(x, y - self.prior_mean(x)))

    def predictive_mean_and_sd(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean, sd = self.process.predictive_mean_and_sd(x)
        return mean + self.prior_mean(x), sd

    def sample_functions(self, x: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        return self.process.sample_functions(x, count, rng) + self.prior_mean(x)


@dataclass(frozen=True)
class KernelMixture:
    """A mixture of Gaussian processes with different kernels, one for each kind of function, given some trials."""

    kinds: Sequence[FunctionKind]
    log_prior: np.ndarray  # the log prior probability of each kind

    def condition_on(self, x: np.ndarray, y: np.ndarray) -> "KernelMixture":
        """Return the mixture's posterior given the training points `x` and `y`, which replace any earlier ones."""
        return replace(self, kinds=[kind.condition_on(x, y) for kind in self.kinds])

    def after_first(self, count: int) -> "KernelMixture":
        """Return the mixture's posterior given only the first `count` trials."""
        return replace(self, kinds=[replace(kind, process=kind.process.after_first(count)) for kind in self.kinds])

    @cached_property
    def log_joints(self) -> np.ndarray:
        """The log of P(kind) p(the first n trials | kind), for each kind of function, such as rising or quadratic.

        It has a row for each n from 0, and a column for each kind.
        """
        log_predictives = np.transpose([kind.process.log_predictives for kind in self.kinds])
        return np.vstack([self.log_prior, log_predictives]).cumsum(0)

    @property
    def kind_posteriors(self) -> np.ndarray:
        """The posterior over the kinds of function, such as rising or quadratic, with a row for after 0, 1, 2… trials.

        P(kind | trials) ∝ P(kind) p(trials | kind)
        """
        return normalise_log_weights(self.log_joints)

    def predictive_mean_and_sd(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the mixture's predictive mean and standard deviation at each x, by Bayesian model averaging.

        mean = Σ P(k | trials) meanₖ,   variance = Σ P(k | trials) (sdₖ² + (meanₖ − mean)²),   summed over kinds k
        """
        means, sds = np.stack([kind.predictive_mean_and_sd(x) for kind in self.kinds], axis=1)
        weights = self.kind_posteriors[-1]
        return weights @ means, np.sqrt(weights @ (sds**2 + (means - weights @ means) ** 2))

    def sample_functions(self, x: np.ndarray, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Draw `count` functions from the posterior. Return their kinds, and their values at `x` (draws × points)."""
        drawn_kinds = rng.choice(len(KIND_NAMES), count, p=self.kind_posteriors[-1])
        values = np.empty((count, len(x)))
        for index in np.unique(drawn_kinds):
            values[drawn_kinds == index] = self.kinds[index].sample_functions(x, int((drawn_kinds == index).sum()), rng)
        return drawn_kinds, values


class FunctionLearner(DisplayLearner[OnePassState], StatelessOnePass):
    """Infers after each trial whether the function is a rising line, a falling line, a quadratic or a smooth curve.

    It predicts by the average of those four Gaussian processes, weighted by their posterior probabilities.
    """

    name = "function-learner"

    def __init__(self, data: Table, inputs: Inputs, params: FunctionLearnerParams) -> None:
        super().__init__(data, inputs, params)
        self.odds = np.array([getattr(params, kind) for kind in KIND_NAMES])
        if not self.odds.any():
            raise InputError("At least one kind of function needs odds above 0.", "rising")
        self.traces = {"log_evidence": "log evidence", **{kind: f"P({kind})" for kind in KIND_NAMES}}
        self.dimensions = {"f": ("test_row",), "kind": ()}

    def untrained_mixture(self, noise: float) -> KernelMixture:
        """Return the mixture before any trial, where `noise` is the standard deviation of y on the unit square.

        The rising and falling kinds have the kernel v (1 + x x′), about the lines y = x and y = 1 − x. The quadratic
        kind has v (1 + x x′ + x² x′²), and the radial kind has the radial basis function kernel, both about y = 0.
        """
        params = self.params
        # These inputs only set the jitter. The extra 500 allow for the most trials that iterated learning passes on.
        x = np.vstack([self.unit_x, np.ones((500, 1))])
        polynomial = {"amplitude": params.weight_variance**0.5, "offset": 1, "centre": 0}
        radial = {"amplitude": params.amplitude, "lengthscale": params.lengthscale}

        def kind(intercept: float, slope: float, kernel: str, **arguments: float) -> FunctionKind:
            process_params = GaussianProcessParams.parse({"kernel": kernel, "noise": noise, "mean": 0, **arguments})
            hyperparameters = KernelHyperparameters(process_params, x, x[:, 0])
            prior = GaussianProcessPrior.from_vector(hyperparameters, hyperparameters.initial_values)
            return FunctionKind(intercept, slope, prior.condition_on(x[:0], x[:0, 0]))

        kinds = (
            kind(0, 1, "linear", **polynomial),
            kind(1, -1, "linear", **polynomial),
            kind(0, 0, "linear + polynomial(offset=0)", **polynomial),
            kind(0, 0, "rbf", **radial),
        )
        with np.errstate(divide="ignore"):
            return KernelMixture(kinds, np.log(self.odds / self.odds.sum()))

    @cached_property
    def trained_mixture(self) -> KernelMixture:
        """The mixture of Gaussian processes given all the training trials. It also gives the posterior after fewer."""
        return self.untrained_mixture(self.params.noise).condition_on(self.unit_x, self.unit_y)

    def posterior(self, state: OnePassState) -> KernelMixture:
        return self.trained_mixture.after_first(self.training_points_in(state.seen))

    @cached_property
    def log_evidences(self) -> np.ndarray:
        """The log marginal likelihood of the first 0, 1, 2… trials, as a density over y in the data's units."""
        return np.logaddexp.reduce(self.trained_mixture.log_joints, axis=1) - np.arange(len(self.y) + 1) * np.log(
            self.height
        )

    def traces_for_rows(self, first: int, last: int) -> Arrays:
        probabilities = dict(
            zip(KIND_NAMES, self.trace_by_row(self.trained_mixture.kind_posteriors, first, last).T, strict=True)
        )
        return {"log_evidence": self.trace_by_row(self.log_evidences, first, last), **probabilities}

    def explain(self, row: int) -> Decision:
        if row not in self.training_rows:
            return self.explain_skipped_row(row)
        point = self.training_points_in(row)
        before = self.trained_mixture.log_joints[point]
        fits = [kind.process.log_predictives[point] for kind in self.trained_mixture.kinds]
        columns, table = decisions.bayes_table(before - np.logaddexp.reduce(before), fits - np.log(self.height))
        expected = self.from_unit_y(
            self.trained_mixture.after_first(point).predictive_mean_and_sd(self.unit_x[[point]])[0][0]
        )
        return Decision(
            self.decision_subject(row),
            KIND_NAMES,
            columns,
            table,
            None,
            f"It expected {expected:.4g} and saw {self.y[point]:.4g}. The most probable kind is now "
            f"{describe_best(KIND_NAMES, table[:, 2])}.",
            legend="Prior: from the trials before. Likelihood: the density of this y.",
            groups=tuple(range(len(KIND_NAMES))),
            items=(row,),
        )

    def predict(self, mixture: KernelMixture, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the mixture's predictive mean and standard deviation at each point, all in the data's units."""
        mean, sd = mixture.predictive_mean_and_sd(self.to_unit_x(points))
        return self.from_unit_y(mean), self.height * sd

    def mean_after_first_points(self, x: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Return the predictive mean at each `x[i]`, given only the first `counts[i]` training points."""
        x = self.to_unit_x(x)
        mixture = self.trained_mixture
        means = np.column_stack(
            [kind.process.predictive_mean_and_sd(x, counts)[0] + kind.prior_mean(x) for kind in mixture.kinds]
        )
        return np.asarray(self.from_unit_y((means * mixture.kind_posteriors[counts]).sum(1)))

    def iterated_learning(self, learner: KernelMixture) -> Iterator[KernelMixture]:
        """Yield the posterior of each learner in a chain of iterated learning, starting with `learner`.

        Each learner draws one function from its posterior. The next learner is trained on noisy values of that function
        at a few random inputs (Kalish, Griffiths & Lewandowsky 2007).
        """
        rng = np.random.default_rng(self.params.lineage)
        params = self.params
        novice = self.untrained_mixture(params.recall_noise)
        for generation in range(params.generations):
            progress.report("Passing the function on", generation, params.generations)
            yield learner
            x = rng.random((params.bottleneck, 1))
            _, functions = learner.sample_functions(x, 1, rng)
            learner = novice.condition_on(x, rng.normal(functions[0], params.recall_noise))

    def summarise(self, state: OnePassState, sample: Sample) -> Mapping[str, Result]:
        mixture = self.posterior(state)
        count = self.training_points_in(state.seen)
        return {
            **self.results_at_test_rows(lambda points: self.predict(mixture, points)),
            **self.responses_before_feedback(state.seen, self.mean_after_first_points),
            "kernel_posterior": Result(
                lambda: dict(zip(KIND_NAMES, mixture.kind_posteriors[-1].tolist(), strict=True))
            ),
            "log_evidence": Result(lambda: float(self.log_evidences[count])),
            "iterated": Result(
                lambda: np.array([learner.kind_posteriors[-1] for learner in self.iterated_learning(mixture)]),
                ("generation", 1),
                ("P", KIND_NAMES),
            ),
        }

    def exact_draws(self, state: OnePassState, rng: np.random.Generator, count: int) -> Arrays:
        has_inputs, drawn = self.allocate_draws(count)
        drawn_kinds, values = self.posterior(state).sample_functions(self.to_unit_x(self.test[has_inputs]), count, rng)
        drawn[:, has_inputs] = self.from_unit_y(values)
        return {"f": drawn, "kind": drawn_kinds}

    def posterior_predictive(
        self, state: OnePassState, sample: Sample, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        while True:
            functions = self.from_unit_y(self.posterior(state).sample_functions(self.unit_x, 100, rng)[1])
            yield from self.noisy_data_sets(functions, self.height * self.params.noise, rng)
