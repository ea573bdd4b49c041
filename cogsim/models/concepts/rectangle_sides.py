"""The rectangle model on one dimension: the posterior over one side, and how far it generalises (Tenenbaum 1999).

Suppose that n examples span a range r. By the size principle, a side of length s has the likelihood s⁻ⁿ. Its positions
that contain the examples span s − r, so the posterior over its length is ∝ (s − r) s⁻ⁿ p(s). A value at distance d
outside the examples is covered with probability

    I(r + d) / I(r),   where I(a) = ∫ (s − a) s⁻ⁿ p(s) ds, over s > a.
"""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np

from cogsim.engine.params import Control, Params, Positive

MIN_EXAMPLES = {"scale": 2, "flat": 3, "expected-size": 1}  # the examples that each prior needs for a proper posterior
# I(a) is integrated over a grid of u, where s = a (1 + eᵘ). In u the integrand is smooth and vanishes at both ends, so
# the trapezium rule is exact to rounding.
LOG_EXCESS_GRID, GRID_SPACING = np.linspace(-70, 70, 701, retstep=True)
LOG_RELATIVE_LENGTHS = np.logaddexp(0, LOG_EXCESS_GRID)  # log(s / a) at each point of the grid
BATCH_SIZE = 2000  # how many integrals are computed together, to bound the memory used


def has_expected_size_prior(params: "RectangleParams", data: object) -> bool:
    return params.prior == "expected-size"


class RectangleParams(Params):
    """The rectangle model's parameters: the prior on a side's length, and how generalisation is computed."""

    prior: Annotated[
        Literal["scale", "flat", "expected-size"],
        Control("prior on size", "On each side's length s: 1/s ('scale'), 'flat', or exp(−s/σ) ('expected-size')."),
    ] = "scale"
    sigma: Annotated[
        Positive, Control("expected size", "The mean length of a side.", "σ", "around", when=has_expected_size_prior)
    ] = 5.0
    integral: Annotated[
        Literal["exact", "approximate"],
        Control(
            "integral",
            "'approximate' is the paper's: the scale prior's answer times exp(−d/σ).",
            when=has_expected_size_prior,
        ),
    ] = "exact"
    boundary: Annotated[
        Literal["side", "corner"],
        Control(
            "extent at",
            "Where to measure how far it generalises: straight out from a side, or as far out on every dimension.",
        ),
    ] = "side"


@dataclass(frozen=True)
class SidePosterior:
    """The posterior over a rectangle's side on one dimension, given `n` examples whose values span `range`."""

    params: RectangleParams
    n: int
    range: float

    @property
    def approximate(self) -> bool:
        """True if Tenenbaum's (1999) closed-form approximation replaces the integral for the expected-size prior."""
        return self.params.prior == "expected-size" and self.params.integral == "approximate"

    @property
    def too_few_examples(self) -> bool:
        """True if there are too few examples for this prior, so that the posterior runs off to infinite sides."""
        return self.n < MIN_EXAMPLES[self.params.prior]

    @property
    def collapsed(self) -> bool:
        """True if several examples all have one value. The posterior is then improper, with its mass at length 0."""
        return self.range == 0 and self.n > 1

    def generalisation_probability(self, distance: np.ndarray) -> np.ndarray:
        """Return the probability that the side covers a value at each `distance` d outside the examples.

        This is the generalisation function of Tenenbaum (1999). For n examples with range r, each prior gives:

            scale, p(s) = 1 / s                (1 + d / r)^−(n − 1)
            flat                               (1 + d / r)^−(n − 2)
            expected-size, p(s) = exp(−s / σ)  a numerical integral, or approximately exp(−d / σ) (1 + d / r)^−(n − 1)
        """
        if self.too_few_examples or self.collapsed:
            return np.where(distance == 0, 1.0, np.nan if self.too_few_examples else 0.0)
        with np.errstate(over="ignore"):
            decay = np.exp(-distance / self.params.sigma) if self.params.prior == "expected-size" else 1.0
            stretch = 1 + distance / self.range if self.n > 1 else np.ones_like(distance)
        if self.params.prior != "expected-size" or self.approximate:
            exponent = self.n - 2.0 if self.params.prior == "flat" else self.n - 1.0
            return decay * stretch**-exponent
        if self.n == 1:
            return decay * self._one_example_factor(distance)
        return decay * np.exp(
            (2 - self.n) * np.log(stretch) + self.log_scaled_integral(distance) - self.log_scaled_integral(np.zeros(1))
        )

    def _one_example_factor(self, distance: np.ndarray) -> np.ndarray:
        """Return the generalisation from one example under the expected-size prior, divided by exp(−distance / σ).

        One example has a range of 0, so the normalising integral I(0) is not computed on the grid. It equals σ.
        """
        with np.errstate(divide="ignore"):
            return np.where(
                distance > 0, np.exp(np.log(distance / self.params.sigma) + self.log_scaled_integral(distance)), 1.0
            )

    def _log_integrand(self, spans: np.ndarray) -> np.ndarray:
        """Return the log integrand of ∫ t (1 + t)⁻ⁿ p(a (1 + t)) / p(a) dt, as spans × points of the grid of u = log t.

        Each span a is a length that the side must cover, a (1 + t) is the side's length, and p is the prior on lengths.
        """
        exponent = self.n + 1 if self.params.prior == "scale" else self.n
        terms = 2 * LOG_EXCESS_GRID - exponent * LOG_RELATIVE_LENGTHS
        if self.params.prior != "expected-size":
            return np.tile(terms, (len(spans), 1))
        with np.errstate(over="ignore"):
            return terms - spans[:, None] / self.params.sigma * np.exp(LOG_EXCESS_GRID)

    def log_scaled_integral(self, distance: np.ndarray) -> np.ndarray:
        """Return log[I(a) / (a^(2 − n) p(a))] by the trapezium rule, for a = the examples' range + each `distance`.

        I(a) = ∫ (s − a) s⁻ⁿ p(s) ds, over s > a, is the unnormalised posterior mass of the sides that cover a span a.
        The divisor is the part of it that has a closed form.
        """
        spans, span_index = np.unique(self.range + distance, return_inverse=True)
        batches = np.array_split(spans, 1 + len(spans) // BATCH_SIZE)
        log_sums = np.concatenate([np.logaddexp.reduce(self._log_integrand(batch), axis=1) for batch in batches])
        return np.log(GRID_SPACING) + log_sums[span_index]

    def sample_overhangs(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """Draw `count` sides from the posterior, and return how far each extends below and above the examples.

        The result is count × 2. A side's length is drawn on the integration grid, and its position is then uniform.
        """
        if self.too_few_examples or self.collapsed:
            return np.full((count, 2), np.nan if self.too_few_examples else 0.0)
        if self.n == 1:
            excess = rng.exponential(self.params.sigma, count)
        else:
            terms = self._log_integrand(np.array([self.range]))[0]
            cumulative = np.exp(terms - terms.max()).cumsum()
            excess = self.range * np.exp(
                np.interp(cumulative[-1] * rng.random(count), cumulative, LOG_EXCESS_GRID + GRID_SPACING / 2)
            )
        below = excess * rng.random(count)
        return np.column_stack([below, excess - below])


def generalisation_extent(sides: list[SidePosterior]) -> float:
    """Return the distance beyond the examples, along all these sides at once, at which generalisation falls to .5."""
    if any(side.too_few_examples or side.collapsed for side in sides):
        return np.nan if any(side.too_few_examples for side in sides) else 0.0
    # Each round narrows a bracket to a sixteenth. The bracket is on the log distance, relative to the examples' scale.
    low, high = -60.0, 60.0
    origin = np.log(max(side.range for side in sides) or sides[0].params.sigma)
    for _ in range(9):
        log_distances = np.linspace(low, high, 17)
        probabilities = np.prod(
            [side.generalisation_probability(np.exp(origin + log_distances)) for side in sides], axis=0
        )
        crossing = int(np.clip(np.count_nonzero(probabilities > 0.5), 1, 16))
        low, high = log_distances[crossing - 1 : crossing + 1]
    return float(np.exp(origin + (low + high) / 2))
