"""A coin's bias θ under a Beta(a, b) prior. After h heads and t tails it is Beta(a + h, b + t)."""

from collections.abc import Iterator, Mapping
from math import lgamma
from typing import Annotated

import numpy as np

from cogsim.data.domains.notations import flips_in
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.params import Control, Params, Weight
from cogsim.engine.protocol import Inputs, Model, Scene, View
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.figures import Axis, Band, Figure, Line, Mark, Points
from cogsim.models.base import decisions
from cogsim.models.base.one_pass import Determined, Seen
from cogsim.models.drawing.shared_views import counting_axis, curve

ESTIMATES = {"ml": "ML", "map": "MAP", "mean": "posterior mean"}
THETA = Axis("θ, the chance of heads", (-0.02, 1.02))


class CoinParams(Params):
    a: Annotated[
        Weight, Control("prior heads", "Imagined heads. With a = b = 1 the prior is flat.", "a", (0.1, 100))
    ] = 1.0
    b: Annotated[Weight, Control("prior tails", "Imagined tails.", "b", (0.1, 100))] = 1.0


class Coin(Determined):
    noun = unit = "flip"

    def __init__(self, data: Table, inputs: Inputs, params: CoinParams) -> None:
        super().__init__(data, inputs, params)
        self.flips, self.prior = flips_in(data), np.array([params.a, params.b])
        self.counts = np.cumsum(np.r_[np.nan, self.flips][:, None] == [1, 0], axis=0)  # after 0, 1, 2… flips
        self.weights = self.counts + self.prior
        chances = self.weights[:-1] / self.weights[:-1].sum(1, keepdims=True)
        self.log_evidence = np.r_[0.0, (np.diff(self.counts, axis=0) * np.log(chances)).sum(1).cumsum()]
        self.estimates = {
            "ml": peak(self.counts),
            "map": peak(self.counts + (self.prior - 1)),
            "mean": self.weights[:, 0] / self.weights.sum(1),
        }
        self.traces, self.dimensions = {"mean": "posterior mean", "log_evidence": "log evidence"}, {"theta": ()}

    def measures(self, first: int, last: int) -> Arrays:
        rows = slice(first + 1, last + 1)
        return {"mean": self.estimates["mean"][rows], "log_evidence": self.log_evidence[rows]}

    def explain(self, row: int) -> Decision:
        subject, before, after = f"Take in {self.data.item(row, 'flip')}", self.weights[row], self.weights[row + 1]
        if np.isnan(self.flips[row]):
            return decisions.idle(subject, "It is missing, so nothing changes.", items=(row,))
        side, table = int(1 - self.flips[row]), np.column_stack([self.prior, self.counts[row], before / before.sum()])
        return Decision(
            subject,
            ("heads", "tails"),
            ("imagined", "seen", "chance"),
            table,
            side,
            f"It came up {('heads', 'tails')[side]}, which had a chance of {decisions.percent(table[side, 2])}. "
            f"The posterior is now Beta({after[0]:.6g}, {after[1]:.6g}).",
            legend="A side's chance is its share of all the flips so far, imagined and seen.",
            items=(row,),
        )

    def warnings(self, state: Seen) -> list[str]:
        return ["The posterior has no single peak, so MAP is undefined."] * int(
            np.isnan(self.estimates["map"][state.seen])
        )

    def summarise(self, state: Seen, sample: Sample) -> Mapping[str, Result]:
        courses = self.estimates | {"log_evidence": self.log_evidence}
        results = {name: Result(course[state.seen].item) for name, course in courses.items()}
        before = Result(self.estimates["mean"][: state.seen].copy, ("flip", self.data.row_names), foreseen=True)
        return results | {"responses": before}

    def exact_draws(self, state: Seen, rng: np.random.Generator, count: int) -> Arrays:
        heads, tails = self.weights[state.seen]
        return {"theta": rng.beta(heads, tails, count)}

    def replicas(self, state: Seen, sample: Sample, rng: np.random.Generator) -> Iterator[np.ndarray]:
        cells = self.data.values
        reversed_codes = (cells[:, 0] == 1 - self.flips).any()  # as when the levels are H and then T
        while len(self.data.levels(0)) <= 2:
            yield (rng.random(cells.shape) < rng.beta(*self.weights[state.seen])) ^ reversed_codes


def peak(powers: np.ndarray) -> np.ndarray:
    """Where θᵖ (1 − θ)^q is greatest, for each row (p, q). NaN if it is flat, or rises to both ends."""
    p, q = powers.T
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.select([(p < 0) & (q < 0), p < 0, q < 0], [np.nan, 0.0, 1.0], p / (p + q))


def beta_density(theta: np.ndarray, a: float, b: float) -> np.ndarray:
    return np.exp((a - 1) * np.log(theta) + (b - 1) * np.log1p(-theta) + lgamma(a + b) - lgamma(a) - lgamma(b))


def posterior(scene: Scene) -> Figure:
    coin, seen = scene.algorithm, scene.state.seen
    mean = coin.estimates["mean"][seen]
    near = mean + np.sqrt(mean * (1 - mean) / coin.weights[seen].sum()) * np.linspace(-5, 5, 101)
    theta = np.unique(np.clip(np.r_[np.linspace(0, 1, 201), near], 1e-3, 1 - 1e-3))
    prior, fit, after = (beta_density(theta, *each) for each in (coin.prior, coin.counts[seen] + 1, coin.weights[seen]))
    top = 1.15 * max(np.r_[prior[5:-5], fit, after[5:-5], 1.0])  # a pole at either end is cut off
    marks: list[Mark] = [
        Band(theta, 0 * theta, after, tone="accent"),
        Line(theta, prior, dashed=True, tone="muted", label="prior"),
        Line(theta, fit, 1.4, tone=1, label="likelihood, scaled"),
        Line(theta, after, 2, tone="accent", label="posterior"),
    ]
    for index, (name, label) in enumerate(ESTIMATES.items()):
        if not np.isnan(value := coin.estimates[name][seen]):
            x, height = np.array([value, value]), top * (0.97 - 0.05 * index)
            marks.append(Line(x, np.array([0, height]), tone=index + 1))
            marks.append(Points(x[:1], np.array([height]), size=7, tone=index + 1, label=f"{label} {value:.3f}"))
    heads, tails = coin.counts[seen]
    caption = f"{scene.caption}: {heads:,} H, {tails:,} T"
    return Figure("Prior, likelihood and posterior", THETA, Axis("density", (0, top)), marks, caption)


def estimates(scene: Scene) -> Figure:
    coin, flips, marks = scene.algorithm, np.arange(scene.state.seen + 1), list[Mark]()
    for index, (name, label) in enumerate(ESTIMATES.items()):
        marks += curve(flips, coin.estimates[name][flips], index + 1, label, dashed=name == "map")
    x, y = counting_axis("flips seen", len(coin.flips), 0), Axis("estimate of θ", (-0.04, 1.04))
    return Figure("The estimates, flip by flip", x, y, marks, scene.caption)


COIN = Model(
    name="coin",
    title="A coin's bias",
    family="Concepts",
    about="Estimates the chance of heads in three ways: maximum likelihood, MAP and the posterior mean.",
    assumes="Flips were independent, and the chance of heads had a Beta(a, b) prior.",
    citation="Griffiths & Yuille (2006), Trends in Cognitive Sciences 10(7)",
    stimuli="flips",
    params=CoinParams,
    build=Coin,
    views=(View("posterior", "Prior and posterior", posterior), View("estimates", "Estimates by flip", estimates)),
)
