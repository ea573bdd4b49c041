"""Estimating a coin's bias θ, which is its probability of heads.

The model assumes that flips are independent, and that θ has a Beta(a, b) prior. After h heads and t tails,

    p(θ | flips) ∝ θ^(h + a − 1) (1 − θ)^(t + b − 1),   which is Beta(h + a, t + b).

Source: Griffiths & Yuille (2006). The inference and the views are both in this file.
"""

from collections.abc import Iterator, Mapping
from math import lgamma
from typing import Annotated

import numpy as np

from cogsim.data.domains.notations import flips_in
from cogsim.data.table import Table
from cogsim.engine.decision import Decision, percent
from cogsim.engine.params import Control, Params, Weight
from cogsim.engine.protocol import Inputs, Model, ModelView, Scene
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.figures import Axis, Band, Figure, Line, Mark, Points
from cogsim.models.base import decisions
from cogsim.models.base.one_pass import OnePassState, StatelessOnePass
from cogsim.models.drawing.shared_views import counting_axis, curve

ESTIMATE_LABELS = {"ml": "ML", "map": "MAP", "mean": "posterior mean"}
THETA_AXIS = Axis("θ, the chance of heads", (-0.02, 1.02))


class CoinParams(Params):
    """The parameters of the coin's Beta(a, b) prior, which is worth a imagined heads and b imagined tails."""

    a: Annotated[
        Weight,
        Control(
            "prior heads", "How many heads it imagines beforehand. With a = b = 1 the prior is flat.", "a", (0.1, 100)
        ),
    ] = 1.0
    b: Annotated[Weight, Control("prior tails", "How many tails it imagines beforehand.", "b", (0.1, 100))] = 1.0


class Coin(StatelessOnePass):
    """The beta posterior over a coin's bias, and three point estimates of the bias, after each flip."""

    noun = unit = "flip"

    def __init__(self, data: Table, inputs: Inputs, params: CoinParams) -> None:
        super().__init__(data, inputs, params)
        self.flips = flips_in(data)  # 1 for heads, 0 for tails and NaN for a missing flip
        self.prior_counts = np.array([params.a, params.b])
        # Row n of each array below holds its value after n flips. Counts have two columns: heads, then tails.
        self.counts = np.cumsum(np.r_[np.nan, self.flips][:, None] == [1, 0], axis=0)
        self.posterior_counts = self.counts + self.prior_counts
        self.log_evidence = log_marginal_likelihood(self.counts, self.posterior_counts)
        self.estimates = {
            "ml": maximum_likelihood_estimate(self.counts),
            "map": map_estimate(self.counts, self.prior_counts),
            "mean": posterior_mean(self.posterior_counts),
        }
        self.traces = {"mean": "posterior mean", "log_evidence": "log evidence"}
        self.dimensions = {"theta": ()}

    def traces_for_rows(self, first: int, last: int) -> Arrays:
        rows = slice(first + 1, last + 1)
        return {"mean": self.estimates["mean"][rows], "log_evidence": self.log_evidence[rows]}

    def explain(self, row: int) -> Decision:
        subject = f"Take in {self.data.item(row, 'flip')}"
        before = self.posterior_counts[row]
        after = self.posterior_counts[row + 1]
        if np.isnan(self.flips[row]):
            return decisions.explain_without_options(subject, "It is missing, so nothing changes.", items=(row,))
        side = int(1 - self.flips[row])
        table = np.column_stack([self.prior_counts, self.counts[row], before / before.sum()])
        return Decision(
            subject,
            ("heads", "tails"),
            ("imagined", "seen", "chance"),
            table,
            side,
            f"It came up {('heads', 'tails')[side]}, which had a chance of {percent(table[side, 2])}. "
            f"The posterior is now Beta({after[0]:.6g}, {after[1]:.6g}).",
            legend="A side's chance is its share of all the flips so far, imagined and seen.",
            equation="chance = (imagined + seen) ÷ all flips\n"
            f"({table[side, 0]:.4g} + {table[side, 1]:.4g}) ÷ {before.sum():.4g} = {percent(table[side, 2])}",
            bars=("imagined", "seen", "chance"),
            items=(row,),
        )

    def warnings(self, state: OnePassState) -> list[str]:
        if np.isnan(self.estimates["map"][state.seen]):
            return ["The posterior has no single peak, so MAP is undefined."]
        return []

    def summarise(self, state: OnePassState, sample: Sample) -> Mapping[str, Result]:
        by_flip = self.estimates | {"log_evidence": self.log_evidence}
        results = {name: Result(values[state.seen].item) for name, values in by_flip.items()}
        predictions = Result(self.estimates["mean"][: state.seen].copy, ("flip", self.data.row_names), foreseen=True)
        return results | {"responses": predictions}

    def exact_draws(self, state: OnePassState, rng: np.random.Generator, count: int) -> Arrays:
        heads, tails = self.posterior_counts[state.seen]
        return {"theta": rng.beta(heads, tails, count)}

    def posterior_predictive(
        self, state: OnePassState, sample: Sample, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        """Yield replicated data sets, each of which draws θ from the posterior and then flips the coin anew."""
        cells = self.data.values
        # The table may code heads as 0, as it does when its levels are H and then T.
        reversed_codes = (cells[:, 0] == 1 - self.flips).any()
        while len(self.data.levels(0)) <= 2:
            yield (rng.random(cells.shape) < rng.beta(*self.posterior_counts[state.seen])) ^ reversed_codes


def maximum_likelihood_estimate(counts: np.ndarray) -> np.ndarray:
    """Return the maximum-likelihood estimate θ = h / (h + t), for each row of h heads and t tails."""
    return beta_mode(counts)


def map_estimate(counts: np.ndarray, prior_counts: np.ndarray) -> np.ndarray:
    """Return the maximum a posteriori (MAP) estimate θ = (h + a − 1) / (h + t + a + b − 2).

    Each row of `counts` holds h heads and t tails, and `prior_counts` holds the a and b of the beta prior.
    """
    return beta_mode(counts + (prior_counts - 1))


def posterior_mean(posterior_counts: np.ndarray) -> np.ndarray:
    """Return E[θ | flips] = (h + a) / (h + t + a + b), which is also the probability that the next flip is heads.

    Each row of `posterior_counts` is (h + a, t + b): the heads and tails seen, plus those of the Beta(a, b) prior.
    """
    return posterior_counts[:, 0] / posterior_counts.sum(1)


def log_marginal_likelihood(counts: np.ndarray, posterior_counts: np.ndarray) -> np.ndarray:
    """Return the log evidence, Σᵢ log P(flip i | the earlier flips), after 0, 1, 2… flips.

    Row n of `counts` holds the heads and tails among the first n flips. `posterior_counts` adds the prior's a and b.
    """
    predictive = posterior_counts[:-1] / posterior_counts[:-1].sum(1, keepdims=True)
    return np.r_[0.0, (np.diff(counts, axis=0) * np.log(predictive)).sum(1).cumsum()]


def beta_mode(exponents: np.ndarray) -> np.ndarray:
    """Return the θ that maximises θ^p (1 − θ)^q, for each row (p, q) of `exponents`.

    The result is NaN where there is no single maximum, because the function is flat or rises toward both 0 and 1.
    """
    p, q = exponents.T
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.select([(p < 0) & (q < 0), p < 0, q < 0], [np.nan, 0.0, 1.0], p / (p + q))


def beta_density(theta: np.ndarray, a: float, b: float) -> np.ndarray:
    """Return the density of Beta(a, b) at each θ: θ^(a − 1) (1 − θ)^(b − 1) Γ(a + b) / (Γ(a) Γ(b))."""
    return np.exp((a - 1) * np.log(theta) + (b - 1) * np.log1p(-theta) + lgamma(a + b) - lgamma(a) - lgamma(b))


def posterior_figure(scene: Scene[Coin, OnePassState]) -> Figure:
    """Plot the prior, the likelihood (scaled to an area of 1) and the posterior over θ, with the three estimates."""
    coin = scene.algorithm
    seen = scene.state.seen
    mean = coin.estimates["mean"][seen]
    near_mean = mean + np.sqrt(mean * (1 - mean) / coin.posterior_counts[seen].sum()) * np.linspace(-5, 5, 101)
    theta = np.unique(np.clip(np.r_[np.linspace(0, 1, 201), near_mean], 1e-3, 1 - 1e-3))
    prior, likelihood, density = (
        beta_density(theta, *counts)
        for counts in (coin.prior_counts, coin.counts[seen] + 1, coin.posterior_counts[seen])
    )
    # Leaving out the ends cuts off a density that is infinite at 0 or 1.
    top = 1.15 * max(np.r_[prior[5:-5], likelihood, density[5:-5], 1.0])
    marks: list[Mark] = [
        Band(theta, 0 * theta, density, tone="accent", meaning="The shaded area is the posterior density."),
        Line(theta, prior, dashed=True, tone="muted", label="prior"),
        Line(theta, likelihood, 1.4, tone=1, label="likelihood, scaled"),
        Line(theta, density, 2, tone="accent", label="posterior"),
    ]
    for index, (name, label) in enumerate(ESTIMATE_LABELS.items()):
        if not np.isnan(value := coin.estimates[name][seen]):
            x = np.array([value, value])
            height = top * (0.97 - 0.05 * index)
            marks.append(Line(x, np.array([0, height]), tone=index + 1))
            marks.append(Points(x[:1], np.array([height]), size=7, tone=index + 1, label=f"{label} {value:.3f}"))
    heads, tails = coin.counts[seen]
    caption = f"{scene.caption}: {heads:,} H, {tails:,} T"
    return Figure("Prior, likelihood and posterior", THETA_AXIS, Axis("density", (0, top)), marks, caption)


def estimates_figure(scene: Scene[Coin, OnePassState]) -> Figure:
    """Plot the maximum-likelihood estimate, the MAP estimate and the posterior mean against the number of flips."""
    coin = scene.algorithm
    flips = np.arange(scene.state.seen + 1)
    marks: list[Mark] = []
    for index, (name, label) in enumerate(ESTIMATE_LABELS.items()):
        marks += curve(flips, coin.estimates[name][flips], index + 1, label, dashed=name == "map")
    x = counting_axis("flips seen", len(coin.flips), 0)
    y = Axis("estimate of θ", (-0.04, 1.04))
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
    views=(
        ModelView("posterior", "Prior and posterior", posterior_figure),
        ModelView("estimates", "Estimates by flip", estimates_figure),
    ),
)
