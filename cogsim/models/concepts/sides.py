"""One side of a rectangle that holds n examples with range r.

A side of length s can lie in s − r ways, so its posterior is ∝ (s − r) s⁻ⁿ p(s). A place at distance d outside the
range is covered with probability I(r + d) / I(r), where I(a) = ∫ₐ (s − a) s⁻ⁿ p(s) ds.
"""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np

from cogsim.engine.params import Control, Params, Positive

FEWEST = {"scale": 2, "flat": 3, "expected-size": 1}  # examples, for a proper posterior
# With s = a (1 + eᵘ) the integrand is smooth and dies at both ends, so the trapezium rule is exact to rounding.
U, SPACING = np.linspace(-70, 70, 701, retstep=True)
LOG_LENGTHS = np.logaddexp(0, U)
AT_ONCE = 2000


def sized(params: Any, data: Any) -> bool:
    return bool(params.prior == "expected-size")


class RectangleParams(Params):
    prior: Annotated[
        Literal["scale", "flat", "expected-size"],
        Control("prior on size", "On each side's length s: 1/s ('scale'), 'flat', or exp(−s/σ) ('expected-size')."),
    ] = "scale"
    sigma: Annotated[Positive, Control("expected size", "The mean length of a side.", "σ", "around", when=sized)] = 5.0
    integral: Annotated[
        Literal["exact", "approximate"],
        Control("integral", "'approximate' is the paper's: the scale prior's answer times exp(−d/σ).", when=sized),
    ] = "exact"
    boundary: Annotated[
        Literal["side", "corner"],
        Control("extent at", "Where P = .5 is sought: straight out from a side, or as far out on every dimension."),
    ] = "side"


@dataclass(frozen=True)
class Side:
    params: RectangleParams
    n: int
    range: float

    @property
    def approximate(self) -> bool:
        return self.params.prior == "expected-size" and self.params.integral == "approximate"

    @property
    def too_few(self) -> bool:
        """Then the posterior runs off to infinite sides."""
        return self.n < FEWEST[self.params.prior]

    @property
    def collapsed(self) -> bool:
        """Examples that do not vary leave it improper too, all on a side of no length."""
        return self.range == 0 and self.n > 1

    def covers(self, distance: np.ndarray) -> np.ndarray:
        if self.too_few or self.collapsed:
            return np.where(distance == 0, 1.0, np.nan if self.too_few else 0.0)
        with np.errstate(over="ignore"):
            decay = np.exp(-distance / self.params.sigma) if self.params.prior == "expected-size" else 1.0
            stretch = 1 + distance / self.range if self.n > 1 else np.ones_like(distance)
        if self.params.prior != "expected-size" or self.approximate:
            return decay * stretch ** -(self.n - 1.0 - (self.params.prior == "flat"))
        if self.n == 1:
            return decay * self._beyond_one(distance)
        return decay * np.exp((2 - self.n) * np.log(stretch) + self.log_rest(distance) - self.log_rest(np.zeros(1)))

    def _beyond_one(self, distance: np.ndarray) -> np.ndarray:
        """For one example I(0) = σ."""
        with np.errstate(divide="ignore"):
            return np.where(distance > 0, np.exp(np.log(distance / self.params.sigma) + self.log_rest(distance)), 1.0)

    def _log_terms(self, reach: np.ndarray) -> np.ndarray:
        """Of ∫ t (1 + t)⁻ⁿ p(a (1 + t)) / p(a) dt, on the grid of u = log t."""
        terms = 2 * U - (self.n + (self.params.prior == "scale")) * LOG_LENGTHS
        with np.errstate(over="ignore"):
            return terms - reach[:, None] / self.params.sigma * np.exp(U) * (self.params.prior == "expected-size")

    def log_rest(self, distance: np.ndarray) -> np.ndarray:
        reach, places = np.unique(self.range + distance, return_inverse=True)
        parts = np.array_split(reach, 1 + len(reach) // AT_ONCE)
        return (
            np.log(SPACING) + np.concatenate([np.logaddexp.reduce(self._log_terms(a), axis=1) for a in parts])[places]
        )

    def overhangs(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """Draws of how far the side reaches below and above the examples. Its length is drawn on the grid."""
        if self.too_few or self.collapsed:
            return np.full((count, 2), np.nan if self.too_few else 0.0)
        if self.n == 1:
            spare = rng.exponential(self.params.sigma, count)
        else:
            terms = self._log_terms(np.array([self.range]))[0]
            masses = np.exp(terms - terms.max()).cumsum()
            spare = self.range * np.exp(np.interp(masses[-1] * rng.random(count), masses, U + SPACING / 2))
        below = spare * rng.random(count)
        return np.column_stack([below, spare - below])


def extent(sides: list[Side]) -> float:
    """The distance out, along all of these sides at once, at which P = .5."""
    if any(side.too_few or side.collapsed for side in sides):
        return np.nan if any(side.too_few for side in sides) else 0.0
    low, high = -60.0, 60.0  # logs, about the examples' own scale
    origin = np.log(max(side.range for side in sides) or sides[0].params.sigma)
    for _ in range(9):
        logs = np.linspace(low, high, 17)
        chances = np.prod([side.covers(np.exp(origin + logs)) for side in sides], axis=0)
        last = int(np.clip(np.count_nonzero(chances > 0.5), 1, 16))
        low, high = logs[last - 1 : last + 1]
    return float(np.exp(origin + (low + high) / 2))
