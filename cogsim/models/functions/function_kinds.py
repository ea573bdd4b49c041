"""A posterior over four kinds of function, each a Gaussian process (Griffiths, Lucas, Williams & Kalish 2009).

P(kind | trials) ∝ odds · evidence,   and the prediction is the kinds' own, averaged by that.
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
    return Control(
        f"odds of {kind}", f"The prior weight of {kind} functions, beside the other three kinds.", "", (0.001, 100)
    )


def of_lineage(label: str, help_text: str) -> Control:
    return Control(label, f"In iterated learning, {help_text}", sampled_under=False)


class KindParams(Params):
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
    pass


@dataclass(frozen=True)
class Kind:
    """A process about the line y = intercept + slope · x, on the unit square."""

    intercept: float
    slope: float
    process: Posterior

    def line(self, x: np.ndarray) -> np.ndarray:
        return self.intercept + self.slope * x[:, 0]

    def given(self, x: np.ndarray, y: np.ndarray) -> "Kind":
        return replace(self, process=self.process.prior.given(x, y - self.line(x)))

    def at(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean, sd = self.process.at(x)
        return mean + self.line(x), sd

    def functions(self, x: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        return self.process.functions(x, count, rng) + self.line(x)


@dataclass(frozen=True)
class Kinds:
    kinds: Sequence[Kind]
    log_prior: np.ndarray

    def given(self, x: np.ndarray, y: np.ndarray) -> "Kinds":
        return replace(self, kinds=[kind.given(x, y) for kind in self.kinds])

    def after(self, count: int) -> "Kinds":
        return replace(self, kinds=[replace(kind, process=kind.process.after(count)) for kind in self.kinds])

    @cached_property
    def log_joints(self) -> np.ndarray:
        """(1 + trials) × kinds."""
        fits = np.transpose([kind.process.log_predictives for kind in self.kinds])
        return np.vstack([self.log_prior, fits]).cumsum(0)

    @property
    def history(self) -> np.ndarray:
        return normalised(self.log_joints)

    def at(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        (means, sds), chances = np.stack([kind.at(x) for kind in self.kinds], axis=1), self.history[-1]
        return chances @ means, np.sqrt(chances @ (sds**2 + (means - chances @ means) ** 2))

    def functions(self, x: np.ndarray, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Each draw's kind, and its values."""
        which, drawn = rng.choice(len(KINDS), count, p=self.history[-1]), np.empty((count, len(x)))
        for index in np.unique(which):
            drawn[which == index] = self.kinds[index].functions(x, int((which == index).sum()), rng)
        return which, drawn


class FunctionLearner(OnDisplay[Seen], Determined):
    name = "function-learner"

    def __init__(self, data: Table, inputs: Inputs, params: LearnerParams) -> None:
        super().__init__(data, inputs, params)
        self.odds = np.array([getattr(params, kind) for kind in KINDS])
        if not self.odds.any():
            raise InputError("At least one kind of function needs odds above 0.", "rising")
        self.traces = {"log_evidence": "log evidence", **{kind: f"P({kind})" for kind in KINDS}}
        self.dimensions = {"f": ("test_row",), "kind": ()}

    def untrained(self, noise: float) -> Kinds:
        params, x = self.params, np.vstack([self.unit_x, np.ones((500, 1))])  # these set the jitter
        polynomial = {"amplitude": params.weight_variance**0.5, "offset": 1, "centre": 0}
        radial = {"amplitude": params.amplitude, "lengthscale": params.lengthscale}

        def kind(intercept: float, slope: float, kernel: str, **given: float) -> Kind:
            settings = Settings(ProcessParams.parse({"kernel": kernel, "noise": noise, "mean": 0, **given}), x, x[:, 0])
            return Kind(intercept, slope, Prior(settings, settings.first).given(x[:0], x[:0, 0]))

        lines = kind(0, 1, "linear", **polynomial), kind(1, -1, "linear", **polynomial)
        kinds = *lines, kind(0, 0, "linear + polynomial(offset=0)", **polynomial), kind(0, 0, "rbf", **radial)
        with np.errstate(divide="ignore"):
            return Kinds(kinds, np.log(self.odds / self.odds.sum()))

    @cached_property
    def trained(self) -> Kinds:
        return self.untrained(self.params.noise).given(self.unit_x, self.unit_y)

    def posterior(self, state: Seen) -> Kinds:
        return self.trained.after(self.points_in(state.seen))

    @cached_property
    def log_evidences(self) -> np.ndarray:
        """After 0, 1, 2… trials, of y in its own units."""
        return np.logaddexp.reduce(self.trained.log_joints, axis=1) - np.arange(len(self.y) + 1) * np.log(self.height)

    def measures(self, first: int, last: int) -> Arrays:
        chances = dict(zip(KINDS, self.by_row(self.trained.history, first, last).T, strict=True))
        return {"log_evidence": self.by_row(self.log_evidences, first, last), **chances}

    def explain(self, row: int) -> Decision:
        if row not in self.rows:
            return self.passed_over(row)
        point = self.points_in(row)
        before, fits = self.trained.log_joints[point], [k.process.log_predictives[point] for k in self.trained.kinds]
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

    def predict(self, kinds: Kinds, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean, sd = kinds.at(self.across(points))
        return self.as_y(mean), self.height * sd

    def forecast(self, x: np.ndarray, counts: np.ndarray) -> np.ndarray:
        x, kinds = self.across(x), self.trained
        means = np.column_stack([kind.process.at(x, counts)[0] + kind.line(x) for kind in kinds.kinds])
        return np.asarray(self.as_y((means * kinds.history[counts]).sum(1)))

    def lineage(self, learner: Kinds) -> Iterator[Kinds]:
        """Each learner draws one function from its posterior, and teaches the next from it, with noise."""
        rng, params = np.random.default_rng(self.params.lineage), self.params
        novice = self.untrained(params.recall_noise)
        for generation in range(params.generations):
            progress.report("Passing the function on", generation, params.generations)
            yield learner
            x = rng.random((params.bottleneck, 1))
            learner = novice.given(x, rng.normal(learner.functions(x, 1, rng)[1][0], params.recall_noise))

    def summarise(self, state: Seen, sample: Sample) -> Mapping[str, Result]:
        kinds, count = self.posterior(state), self.points_in(state.seen)
        return {
            **self.at_test_rows(lambda points: self.predict(kinds, points)),
            **self.before_feedback(state.seen, self.forecast),
            "kernel_posterior": Result(lambda: dict(zip(KINDS, kinds.history[-1].tolist(), strict=True))),
            "log_evidence": Result(lambda: float(self.log_evidences[count])),
            "iterated": Result(
                lambda: np.array([each.history[-1] for each in self.lineage(kinds)]), ("generation", 1), ("P", KINDS)
            ),
        }

    def exact_draws(self, state: Seen, rng: np.random.Generator, count: int) -> Arrays:
        known, drawn = self.room_for_draws(count)
        which, values = self.posterior(state).functions(self.across(self.test[known]), count, rng)
        drawn[:, known] = self.as_y(values)
        return {"f": drawn, "kind": which}

    def replicas(self, state: Seen, sample: Sample, rng: np.random.Generator) -> Iterator[np.ndarray]:
        while True:
            functions = self.as_y(self.posterior(state).functions(self.unit_x, 100, rng)[1])
            yield from self.with_noise(functions, self.height * self.params.noise, rng)
