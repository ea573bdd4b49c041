"""Tenenbaum's number game: a concept is a rule or an interval, and n examples from it have likelihood 1 / |h|ⁿ."""

from collections.abc import Mapping
from functools import cache
from typing import Annotated

import numpy as np
from pydantic import Field

from cogsim.data.domains.notations import LARGEST_NUMBER, numbers_in
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.params import Control, Params, Probability
from cogsim.engine.protocol import Coordinates, Inputs, Model, Scene, View
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.figures import Axis, Bars, Figure, Line, Mark, Matrix, Points
from cogsim.models.base import decisions
from cogsim.models.base.one_pass import Determined, Seen
from cogsim.models.drawing.shared_views import chance_axis, counting_axis, labelled_bars, listed_axis, segments
from cogsim.resources import published

NUMBERS = np.arange(1, LARGEST_NUMBER + 1)
BEST = 8  # hypotheses that are shown


class NumberParams(Params):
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
def hypotheses() -> tuple[list[str], np.ndarray, int]:
    """Their names, their members (hypotheses × numbers), and how many of them, at the front, are rules."""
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


class NumberGame(Determined):
    noun = unit = "example"

    def __init__(self, data: Table, inputs: Inputs, params: NumberParams) -> None:
        super().__init__(data, inputs, params)
        self.examples, (self.names, self.members, self.rules) = numbers_in(data), hypotheses()
        self.sizes = self.members.sum(1)
        erlang = np.log(self.sizes[self.rules :]) - self.sizes[self.rules :] / params.sigma
        intervals = np.log1p(-params.rules) + erlang - np.logaddexp.reduce(erlang)
        self.log_prior = np.r_[np.full(self.rules, np.log(params.rules / self.rules)), intervals]
        self.traces = {"rules": "P(a rule)", "log_evidence": "log evidence"}
        self.dimensions = {"members": ("number",)}

    def known(self, seen: int) -> np.ndarray:
        return self.examples[:seen][~np.isnan(self.examples[:seen])].astype(int)

    def log_fit(self, seen: int) -> np.ndarray:
        known = self.known(seen)
        return np.where(self.members[:, np.unique(known) - 1].all(1), -len(known) * np.log(self.sizes), -np.inf)

    def posterior(self, seen: int) -> tuple[np.ndarray, float]:
        """With the log evidence."""
        log_joint = self.log_prior + self.log_fit(seen)
        log_evidence = float(np.logaddexp.reduce(log_joint))
        return np.exp(log_joint - log_evidence), log_evidence

    def best(self, seen: int) -> np.ndarray:
        chances = self.posterior(seen)[0]
        return np.argsort(-chances, kind="stable")[: min(BEST, np.count_nonzero(chances))]

    def measures(self, first: int, last: int) -> Arrays:
        found = map(self.posterior, range(first + 1, last + 1))
        rules, log_evidence = np.transpose([(chances[: self.rules].sum(), total) for chances, total in found])
        return {"rules": rules, "log_evidence": log_evidence}

    def explain(self, row: int) -> Decision:
        if np.isnan(self.examples[row]):
            return decisions.idle(f"Take in {self.data.item(row, 'example')}", "It is missing.", items=(row,))
        number, (before, _), best = int(self.examples[row]), self.posterior(row), self.best(row + 1)
        fit, after = self.members[:, number - 1] / self.sizes, self.posterior(row + 1)[0]
        rest = np.delete(np.arange(len(fit)), best)
        others = [before[rest].sum(), before[rest] @ fit[rest] / (before[rest].sum() or 1.0), after[rest].sum()]
        table = np.vstack([np.column_stack([before, fit, after])[best], others])
        return Decision(
            f"Take in {number}",
            (*(self.names[index] for index in best), "all others"),
            ("prior", "fit", "posterior"),
            table,
            None,
            f"The best hypothesis is now {self.names[best[0]]}, and all rules together have "
            f"{decisions.percent(after[: self.rules].sum())}.",
            legend=f"{decisions.bayes_rule(table)} Prior: after the earlier examples. Fit: 1 ÷ its size, or 0.",
            items=(row,),
        )

    def summarise(self, state: Seen, sample: Sample) -> Mapping[str, Result]:
        (chances, log_evidence), best = self.posterior(state.seen), self.best(state.seen)
        return {
            "predictions": Result(lambda: np.minimum(chances @ self.members, 1.0), ("number", 1)),
            "hypotheses": Result(lambda: {self.names[index]: float(chances[index]) for index in best}),
            "log_evidence": Result(lambda: log_evidence),
        }

    def coordinates(self) -> Coordinates:
        return {"number": NUMBERS}

    def exact_draws(self, state: Seen, rng: np.random.Generator, count: int) -> Arrays:
        drawn = rng.choice(len(self.names), count, p=self.posterior(state.seen)[0])
        return {"members": self.members[drawn].astype(np.uint8)}


def predictions(scene: Scene) -> Figure:
    assert scene.summary is not None
    known, people = scene.algorithm.known(scene.state.seen), published("number-game")
    marks: list[Mark] = [
        Bars(NUMBERS, scene.summary["predictions"], tone="accent", label="model"),
        Bars(np.unique(known), np.ones(len(set(known))), tone=2, label="examples"),
    ]
    for examples, ratings in people["ratings"].items():
        if sorted(map(int, examples.split())) == sorted(known):
            marks.append(
                Points(np.array(people["probes"]), np.array(ratings), size=7, tone=1, label="people (published)")
            )
    x, y = counting_axis("number", LARGEST_NUMBER), Axis("P(in the concept)", (0, 1.04))
    return Figure("Predictions", x, y, marks, scene.caption)


def best_hypotheses(scene: Scene) -> Figure:
    game, seen = scene.algorithm, scene.state.seen
    best = game.best(seen)
    chances = game.posterior(seen)[0][best]
    marks = labelled_bars(chances, [f"{chance:.2g}" for chance in chances], beyond=True)
    x, y = chance_axis("posterior", 1.3 * chances.max()), listed_axis("hypothesis", [game.names[i] for i in best], True)
    return Figure("Best hypotheses", x, y, marks, scene.caption)


def members(scene: Scene) -> Figure:
    game, best = scene.algorithm, scene.algorithm.best(scene.state.seen)
    left, right, gaps = 0.5, LARGEST_NUMBER + 0.5, np.arange(1, len(best)) - 0.5
    marks = [
        Matrix(game.members[best].astype(float), extent=(left, right, -0.5, len(best) - 0.5)),
        Line(*segments(left, gaps, right, gaps), 3, tone="paper"),
    ]
    x, y = counting_axis("number", LARGEST_NUMBER), listed_axis("hypothesis", [game.names[i] for i in best], True)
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
    params=NumberParams,
    build=NumberGame,
    views=(
        View("predictions", "Predictions", predictions),
        View("hypotheses", "Best hypotheses", best_hypotheses),
        View("members", "What they contain", members),
    ),
)
