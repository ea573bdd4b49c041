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
from cogsim.analysis.logs import normalised
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.params import Control, Params
from cogsim.engine.protocol import Inputs
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError
from cogsim.models.base import decisions
from cogsim.models.base.one_pass import Determined, Seen
from cogsim.models.functions.frame import DisplayParams, OnDisplay
from cogsim.models.functions.params import ProcessParams
from cogsim.models.functions.posterior import Posterior, Prior
from cogsim.models.functions.settings import Settings

KINDS = ("rising", "falling", "quadratic", "radial")
Odds = Annotated[float, Field(ge=0, le=1e12)]
Size = Annotated[float, Field(ge=1e-6, le=1e6)]


def odds(kind: str) -> Control:
    """Return the control for the prior odds of one kind of function."""
    return Control(
        f"odds of {kind}", f"The prior weight of {kind} functions, beside the other three kinds.", "", (0.001, 100)
    )


def of_lineage(label: str, help_text: str) -> Control:
    """Return the control for a parameter that affects only the simulation of iterated learning."""
    return Control(label, f"In iterated learning, {help_text}", sampled_under=False)


class KindParams(Params):
    """The prior odds and kernels of the four kinds of function, and the settings of iterated learning."""

    noise: Annotated[
        Size, Control("noise", "The noise's standard deviation, as a share of y's range.", "σ", (0.005, 1))
    ] = 0.03
    rising: Annotated[Odds, odds("rising")] = 8.0
    falling: Annotated[Odds, odds("falling")] = 1.0
    quadratic: Annotated[Odds, odds("quadratic")] = 0.1
    radial: Annotated[Odds, odds("radial")] = 0.01
    weight_variance: Annotated[
        Size,
        Control(
            "weight variance", "The prior variance of each coefficient of a line or a quadratic.", "v", (0.005, 10)
        ),
    ] = 0.11
    lengthscale: Annotated[
        Size,
        Control("lengthscale", "How far a radial function keeps its value, as a share of x's range.", "ℓ", (0.02, 3)),
    ] = 0.56
    amplitude: Annotated[
        Size, Control("amplitude", "How far a radial function strays, as a share of y's range.", "θ₁", (0.01, 3))
    ] = 0.1
    generations: Annotated[
        int, Field(ge=1, le=200), of_lineage("generations", "the number of learners in the chain.")
    ] = 9
    bottleneck: Annotated[
        int, Field(ge=1, le=500), of_lineage("points passed on", "the number of trials that each learner is taught.")
    ] = 4
    recall_noise: Annotated[Size, of_lineage("noise passed on", "the noise for every learner after the first.")] = 0.3
    lineage: Annotated[int, Field(ge=0, le=10**9), of_lineage("lineage", "each number draws a different chain.")] = 1


class LearnerParams(DisplayParams, KindParams):
    """All the function learner's parameters: those of its mixture of kernels, and those of the experiment."""


@dataclass(frozen=True)
class Kind:
    """One kind of function: a Gaussian process whose prior mean is the line y = intercept + slope · x.

    `process` models the departure from that line. Both x and y are on the unit square.
    """

    intercept: float
    slope: float
    process: Posterior

    def line(self, x: np.ndarray) -> np.ndarray:
        return self.intercept + self.slope * x[:, 0]

    def given(self, x: np.ndarray, y: np.ndarray) -> "Kind":
        """Return this kind's posterior given the training points `x` and `y`, which replace any earlier ones."""
        return replace(self, process=self.process.prior.given(x, y - self.line(x)))

    def at(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean, sd = self.process.at(x)
        return mean + self.line(x), sd

    def functions(self, x: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        return self.process.functions(x, count, rng) + self.line(x)


@dataclass(frozen=True)
class Kinds:
    """A mixture of Gaussian processes with different kernels, one for each kind of function, given some trials."""

    kinds: Sequence[Kind]
    log_prior: np.ndarray  # the log prior probability of each kind

    def given(self, x: np.ndarray, y: np.ndarray) -> "Kinds":
        """Return the mixture's posterior given the training points `x` and `y`, which replace any earlier ones."""
        return replace(self, kinds=[kind.given(x, y) for kind in self.kinds])

    def after(self, count: int) -> "Kinds":
        """Return the mixture's posterior given only the first `count` trials."""
        return replace(self, kinds=[replace(kind, process=kind.process.after(count)) for kind in self.kinds])

    @cached_property
    def log_joints(self) -> np.ndarray:
        """The log of P(kind) p(the first n trials | kind), with a row for each n from 0 and a column for each kind."""
        log_predictives = np.transpose([kind.process.log_predictives for kind in self.kinds])
        return np.vstack([self.log_prior, log_predictives]).cumsum(0)

    @property
    def history(self) -> np.ndarray:
        """The posterior P(kind | trials) ∝ P(kind) p(trials | kind), with a row for after 0, 1, 2… trials."""
        return normalised(self.log_joints)

    def at(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the mixture's predictive mean and standard deviation at each x, by Bayesian model averaging.

        mean = Σ P(k | trials) meanₖ,   variance = Σ P(k | trials) (sdₖ² + (meanₖ − mean)²),   summed over kinds k
        """
        means, sds = np.stack([kind.at(x) for kind in self.kinds], axis=1)
        weights = self.history[-1]
        return weights @ means, np.sqrt(weights @ (sds**2 + (means - weights @ means) ** 2))

    def functions(self, x: np.ndarray, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Draw `count` functions from the posterior. Return their kinds, and their values at `x` (draws × points)."""
        drawn_kinds = rng.choice(len(KINDS), count, p=self.history[-1])
        values = np.empty((count, len(x)))
        for index in np.unique(drawn_kinds):
            values[drawn_kinds == index] = self.kinds[index].functions(x, int((drawn_kinds == index).sum()), rng)
        return drawn_kinds, values


class FunctionLearner(OnDisplay[Seen], Determined):
    """Weighs the four kinds of function after each trial, and predicts by their weighted average."""

    name = "function-learner"

    def __init__(self, data: Table, inputs: Inputs, params: LearnerParams) -> None:
        super().__init__(data, inputs, params)
        self.odds = np.array([getattr(params, kind) for kind in KINDS])
        if not self.odds.any():
            raise InputError("At least one kind of function needs odds above 0.", "rising")
        self.traces = {"log_evidence": "log evidence", **{kind: f"P({kind})" for kind in KINDS}}
        self.dimensions = {"f": ("test_row",), "kind": ()}

    def untrained(self, noise: float) -> Kinds:
        """Return the mixture before any trial, where `noise` is the standard deviation of y on the unit square.

        The rising and falling kinds have the kernel v (1 + x x′), about the lines y = x and y = 1 − x. The quadratic
        kind has v (1 + x x′ + x² x′²), and the radial kind has the radial basis function kernel, both about y = 0.
        """
        params = self.params
        # These inputs only set the jitter. The extra 500 allow for the most trials that iterated learning passes on.
        x = np.vstack([self.unit_x, np.ones((500, 1))])
        polynomial = {"amplitude": params.weight_variance**0.5, "offset": 1, "centre": 0}
        radial = {"amplitude": params.amplitude, "lengthscale": params.lengthscale}

        def kind(intercept: float, slope: float, kernel: str, **arguments: float) -> Kind:
            process_params = ProcessParams.parse({"kernel": kernel, "noise": noise, "mean": 0, **arguments})
            hyperparameters = Settings(process_params, x, x[:, 0])
            prior = Prior(hyperparameters, hyperparameters.first)
            return Kind(intercept, slope, prior.given(x[:0], x[:0, 0]))

        kinds = (
            kind(0, 1, "linear", **polynomial),
            kind(1, -1, "linear", **polynomial),
            kind(0, 0, "linear + polynomial(offset=0)", **polynomial),
            kind(0, 0, "rbf", **radial),
        )
        with np.errstate(divide="ignore"):
            return Kinds(kinds, np.log(self.odds / self.odds.sum()))

    @cached_property
    def trained(self) -> Kinds:
        """The mixture given all the training trials. The posterior after fewer trials is read from it."""
        return self.untrained(self.params.noise).given(self.unit_x, self.unit_y)

    def posterior(self, state: Seen) -> Kinds:
        return self.trained.after(self.points_in(state.seen))

    @cached_property
    def log_evidences(self) -> np.ndarray:
        """The log marginal likelihood of the first 0, 1, 2… trials, as a density over y in the data's units."""
        return np.logaddexp.reduce(self.trained.log_joints, axis=1) - np.arange(len(self.y) + 1) * np.log(self.height)

    def measures(self, first: int, last: int) -> Arrays:
        probabilities = dict(zip(KINDS, self.by_row(self.trained.history, first, last).T, strict=True))
        return {"log_evidence": self.by_row(self.log_evidences, first, last), **probabilities}

    def explain(self, row: int) -> Decision:
        if row not in self.rows:
            return self.passed_over(row)
        point = self.points_in(row)
        before = self.trained.log_joints[point]
        fits = [kind.process.log_predictives[point] for kind in self.trained.kinds]
        columns, table = decisions.bayes_table(before - np.logaddexp.reduce(before), fits - np.log(self.height))
        expected = self.as_y(self.trained.after(point).at(self.unit_x[[point]])[0][0])
        return Decision(
            self.subject(row),
            KINDS,
            columns,
            table,
            None,
            f"It expected {expected:.4g} and saw {self.y[point]:.4g}. It now favours {KINDS[table[:, 2].argmax()]}.",
            legend=f"{decisions.bayes_rule(table)} Prior: from the trials before. Fit: the density of this y.",
            groups=tuple(range(len(KINDS))),
            items=(row,),
        )

    def predict(self, mixture: Kinds, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the mixture's predictive mean and standard deviation at each point, all in the data's units."""
        mean, sd = mixture.at(self.across(points))
        return self.as_y(mean), self.height * sd

    def forecast(self, x: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Return the predictive mean at each `x[i]`, given only the first `counts[i]` training points."""
        x = self.across(x)
        mixture = self.trained
        means = np.column_stack([kind.process.at(x, counts)[0] + kind.line(x) for kind in mixture.kinds])
        return np.asarray(self.as_y((means * mixture.history[counts]).sum(1)))

    def lineage(self, learner: Kinds) -> Iterator[Kinds]:
        """Yield the posterior of each learner in a chain of iterated learning, starting with `learner`.

        Each learner draws one function from its posterior. The next learner is trained on noisy values of that function
        at a few random inputs (Kalish, Griffiths & Lewandowsky 2007).
        """
        rng = np.random.default_rng(self.params.lineage)
        params = self.params
        novice = self.untrained(params.recall_noise)
        for generation in range(params.generations):
            progress.report("Passing the function on", generation, params.generations)
            yield learner
            x = rng.random((params.bottleneck, 1))
            _, functions = learner.functions(x, 1, rng)
            learner = novice.given(x, rng.normal(functions[0], params.recall_noise))

    def summarise(self, state: Seen, sample: Sample) -> Mapping[str, Result]:
        mixture = self.posterior(state)
        count = self.points_in(state.seen)
        return {
            **self.at_test_rows(lambda points: self.predict(mixture, points)),
            **self.before_feedback(state.seen, self.forecast),
            "kernel_posterior": Result(lambda: dict(zip(KINDS, mixture.history[-1].tolist(), strict=True))),
            "log_evidence": Result(lambda: float(self.log_evidences[count])),
            "iterated": Result(
                lambda: np.array([learner.history[-1] for learner in self.lineage(mixture)]),
                ("generation", 1),
                ("P", KINDS),
            ),
        }

    def exact_draws(self, state: Seen, rng: np.random.Generator, count: int) -> Arrays:
        has_inputs, drawn = self.room_for_draws(count)
        drawn_kinds, values = self.posterior(state).functions(self.across(self.test[has_inputs]), count, rng)
        drawn[:, has_inputs] = self.as_y(values)
        return {"f": drawn, "kind": drawn_kinds}

    def replicas(self, state: Seen, sample: Sample, rng: np.random.Generator) -> Iterator[np.ndarray]:
        while True:
            functions = self.as_y(self.posterior(state).functions(self.unit_x, 100, rng)[1])
            yield from self.with_noise(functions, self.height * self.params.noise, rng)
