"""The number game: guessing a set of numbers from 1 to 100, given a few of its members.

The model assumes that the set h is either a rule, such as "powers of 2", or an interval, and that the n examples X are
drawn uniformly from it. Smaller sets therefore explain the examples better, which is the size principle:

    p(X | h) = 1 / |h|ⁿ if h contains every example, and otherwise 0
    p(h | X) ∝ p(X | h) p(h)

Source: Tenenbaum (2000). The inference and the views are both in this file.
"""

from collections.abc import Mapping
from functools import cache
from typing import Annotated

import numpy as np
from pydantic import Field

from cogsim.data.domains.notations import LARGEST_NUMBER, numbers_in
from cogsim.data.table import Table
from cogsim.engine.decision import Decision, describe_best, percent
from cogsim.engine.params import Control, Params, Probability
from cogsim.engine.protocol import Coordinates, Inputs, Model, ModelView, Scene
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.figures import Axis, Bars, Figure, Line, Mark, Matrix, Points
from cogsim.models.base import decisions
from cogsim.models.base.one_pass import OnePassState, StatelessOnePass
from cogsim.models.drawing.shared_views import counting_axis, labelled_bars, line_segments, named_axis, probability_axis
from cogsim.resources import published

NUMBERS = np.arange(1, LARGEST_NUMBER + 1)
MAX_HYPOTHESES_SHOWN = 8


class NumberGameParams(Params):
    """The parameters of the number game's prior over rules and intervals."""

    rules: Annotated[
        Probability,
        Control(
            "weight on rules", "The prior of all rules together; intervals have the rest.", "λ", (0.01, 0.99), False
        ),
    ] = 0.5
    sigma: Annotated[
        float,
        Field(ge=0.1, le=1e6),
        Control("interval length", "An interval of s numbers has a prior ∝ s · exp(−s / σ).", "σ", (1, 100)),
    ] = 10.0


@cache
def hypothesis_space() -> tuple[list[str], np.ndarray, int]:
    """Return the hypotheses' names, which numbers each contains (hypotheses × numbers), and the number of rules.

    The rules come first, and are followed by every interval.
    """
    rules = {
        "even": NUMBERS % 2 == 0,
        "odd": NUMBERS % 2 == 1,
        "squares": np.isin(NUMBERS, NUMBERS**2),
        "cubes": np.isin(NUMBERS, NUMBERS**3),
        "primes": (NUMBERS[:, None] % NUMBERS == 0).sum(1) == 2,
        **{f"multiples of {base}": NUMBERS % base == 0 for base in range(3, 13)},
        **{f"powers of {base}": np.isin(NUMBERS, base ** np.arange(1, 8)) for base in range(2, 11)},
        **{f"ending in {digit}": digit == NUMBERS % 10 for digit in range(1, 10)},
    }
    low, high = (NUMBERS[ends, None] for ends in np.triu_indices(LARGEST_NUMBER))
    names = [f"{a} to {b}" if a < b else f"just {a}" for a, b in np.hstack([low, high]).tolist()]
    return [*rules, *names], np.vstack([*rules.values(), (low <= NUMBERS) & (high >= NUMBERS)]), len(rules)


def log_prior_of_hypotheses(sizes: np.ndarray, rule_count: int, params: NumberGameParams) -> np.ndarray:
    """Return log p(h) for every hypothesis of the number game.

    The first `rule_count` hypotheses are rules, which share the probability λ equally. The intervals share 1 − λ by an
    Erlang prior on their size s: p(h) ∝ s · exp(−s / σ). `sizes` holds how many numbers each hypothesis contains.
    """
    erlang = np.log(sizes[rule_count:]) - sizes[rule_count:] / params.sigma
    intervals = np.log1p(-params.rules) + erlang - np.logaddexp.reduce(erlang)
    return np.r_[np.full(rule_count, np.log(params.rules / rule_count)), intervals]


class NumberGame(StatelessOnePass):
    """The exact posterior over the number game's hypotheses, after each example."""

    noun = unit = "example"

    def __init__(self, data: Table, inputs: Inputs, params: NumberGameParams) -> None:
        super().__init__(data, inputs, params)
        self.examples = numbers_in(data)
        self.names, self.members, self.rule_count = hypothesis_space()
        self.sizes = self.members.sum(1)
        self.log_prior = log_prior_of_hypotheses(self.sizes, self.rule_count, params)
        self.traces = {"rules": "P(a rule)", "log_evidence": "log evidence"}
        self.dimensions = {"members": ("number",)}

    def observed_numbers(self, seen: int) -> np.ndarray:
        """Return the first `seen` examples, leaving out any that are missing."""
        return self.examples[:seen][~np.isnan(self.examples[:seen])].astype(int)

    def size_principle_log_likelihood(self, seen: int) -> np.ndarray:
        """Return log p(X | h) for every hypothesis h, where X is the first `seen` examples.

        By the size principle, p(X | h) = 1 / |h|ⁿ if h contains all n examples, and otherwise 0 (Tenenbaum 2000).
        """
        observed = self.observed_numbers(seen)
        return np.where(self.members[:, np.unique(observed) - 1].all(1), -len(observed) * np.log(self.sizes), -np.inf)

    def posterior(self, seen: int) -> tuple[np.ndarray, float]:
        """Apply Bayes' rule, p(h | X) = p(X | h) p(h) / p(X), where X is the first `seen` examples.

        Returns the posterior probability of every hypothesis h, and the log evidence, log p(X).
        """
        log_joint = self.log_prior + self.size_principle_log_likelihood(seen)
        log_evidence = float(np.logaddexp.reduce(log_joint))
        return np.exp(log_joint - log_evidence), log_evidence

    def posterior_predictive_membership(self, probabilities: np.ndarray) -> np.ndarray:
        """Return P(y is in the concept | X) = Σ p(h | X), summed over the hypotheses h that contain y, for y = 1…100.

        This is prediction by hypothesis averaging. `probabilities` is the posterior p(h | X), given the examples X.
        """
        return np.minimum(probabilities @ self.members, 1.0)

    def most_probable_hypotheses(self, seen: int) -> np.ndarray:
        """Return the indices of the few most probable hypotheses after `seen` examples, the best first."""
        probabilities = self.posterior(seen)[0]
        return np.argsort(-probabilities, kind="stable")[: min(MAX_HYPOTHESES_SHOWN, np.count_nonzero(probabilities))]

    def traces_for_rows(self, first: int, last: int) -> Arrays:
        posteriors = map(self.posterior, range(first + 1, last + 1))
        rules, log_evidence = np.transpose(
            [(probabilities[: self.rule_count].sum(), total) for probabilities, total in posteriors]
        )
        return {"rules": rules, "log_evidence": log_evidence}

    def explain(self, row: int) -> Decision:
        if np.isnan(self.examples[row]):
            return decisions.explain_without_options(
                f"Take in {self.data.item(row, 'example')}", "It is missing.", items=(row,)
            )
        number = int(self.examples[row])
        before = self.posterior(row)[0]
        best = self.most_probable_hypotheses(row + 1)
        likelihood = self.members[:, number - 1] / self.sizes
        after = self.posterior(row + 1)[0]
        rest = np.delete(np.arange(len(likelihood)), best)
        # The table's last row pools the hypotheses that are not listed. Its likelihood is their weighted mean.
        others = [before[rest].sum(), before[rest] @ likelihood[rest] / (before[rest].sum() or 1.0), after[rest].sum()]
        table = np.vstack([np.column_stack([before, likelihood, after])[best], others])
        return Decision(
            f"Take in {number}",
            (*(self.names[index] for index in best), "all others"),
            ("prior", "fit", "posterior"),
            table,
            None,
            f"The best hypothesis is now {describe_best(self.names, after)}, and all rules together have "
            f"{percent(after[: self.rule_count].sum())}.",
            legend="Prior: after the earlier examples. Likelihood: 1 ÷ its size, or 0.",
            items=(row,),
        )

    def summarise(self, state: OnePassState, sample: Sample) -> Mapping[str, Result]:
        probabilities, log_evidence = self.posterior(state.seen)
        best = self.most_probable_hypotheses(state.seen)
        return {
            "predictions": Result(lambda: self.posterior_predictive_membership(probabilities), ("number", 1)),
            "hypotheses": Result(lambda: {self.names[index]: float(probabilities[index]) for index in best}),
            "log_evidence": Result(lambda: log_evidence),
        }

    def coordinates(self) -> Coordinates:
        return {"number": NUMBERS}

    def exact_draws(self, state: OnePassState, rng: np.random.Generator, count: int) -> Arrays:
        drawn = rng.choice(len(self.names), count, p=self.posterior(state.seen)[0])
        return {"members": self.members[drawn].astype(np.uint8)}


def predictions_figure(scene: Scene[NumberGame, OnePassState]) -> Figure:
    """Plot each number's probability of being in the concept, with people's ratings if these examples have any."""
    assert scene.summary is not None
    observed = scene.algorithm.observed_numbers(scene.state.seen)
    people = published("number-game")
    marks: list[Mark] = [
        Bars(NUMBERS, scene.summary["predictions"], tone="accent", label="model"),
        Bars(np.unique(observed), np.ones(len(set(observed))), tone=2, label="examples"),
    ]
    for examples, ratings in people["ratings"].items():
        if sorted(map(int, examples.split())) == sorted(observed):
            marks.append(
                Points(np.array(people["probes"]), np.array(ratings), size=7, tone=1, label="people (published)")
            )
    x = counting_axis("number", LARGEST_NUMBER)
    y = Axis("P(in the concept)", (0, 1.04))
    return Figure("Predictions", x, y, marks, scene.caption)


def best_hypotheses_figure(scene: Scene[NumberGame, OnePassState]) -> Figure:
    """Plot the posterior probabilities of the most probable hypotheses as bars."""
    game = scene.algorithm
    seen = scene.state.seen
    best = game.most_probable_hypotheses(seen)
    probabilities = game.posterior(seen)[0][best]
    marks = labelled_bars(probabilities, [f"{probability:.2g}" for probability in probabilities], beyond=True)
    x = probability_axis("posterior", 1.3 * probabilities.max())
    y = named_axis("hypothesis", [game.names[i] for i in best], True)
    return Figure("Best hypotheses", x, y, marks, scene.caption)


def members_figure(scene: Scene[NumberGame, OnePassState]) -> Figure:
    """Show which numbers each of the most probable hypotheses contains."""
    game = scene.algorithm
    best = scene.algorithm.most_probable_hypotheses(scene.state.seen)
    left = 0.5
    right = LARGEST_NUMBER + 0.5
    dividers = np.arange(1, len(best)) - 0.5
    marks = [
        Matrix(game.members[best].astype(float), extent=(left, right, -0.5, len(best) - 0.5)),
        Line(*line_segments(left, dividers, right, dividers), 3, tone="paper"),
    ]
    x = counting_axis("number", LARGEST_NUMBER)
    y = named_axis("hypothesis", [game.names[i] for i in best], True)
    return Figure("What they contain", x, y, marks, scene.caption)


NUMBER_GAME = Model(
    name="number-game",
    title="The number game",
    family="Concepts",
    about="Guesses a set of numbers, a rule or an interval, from a few of its members.",
    assumes="Examples were drawn uniformly from one of 33 rules, which shared the prior weight λ, or an interval, "
    "with an Erlang prior on its size.",
    citation="Tenenbaum (2000), Advances in Neural Information Processing Systems 12",
    stimuli="numbers",
    params=NumberGameParams,
    build=NumberGame,
    views=(
        ModelView("predictions", "Predictions", predictions_figure),
        ModelView("hypotheses", "Best hypotheses", best_hypotheses_figure),
        ModelView("members", "What they contain", members_figure),
    ),
)
