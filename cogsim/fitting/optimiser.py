"""Minimising a cost within bounds: a quasi-random scan of the whole range, then Nelder-Mead from its best points."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cogsim.engine.params import ParameterSpec, Params
from cogsim.errors import InputError, unknown_name_error

FITTABLE_KINDS = ("number", "integer")  # the kinds of parameter that can be fitted
SCAN_POINTS_PER_PARAMETER = 8
FIRST_SIMPLEX_SIZE = 0.1  # the size of the first simplex, as a fraction of each parameter's range
TOLERANCE = 1e-3  # a search stops within this tolerance, both as a fraction of the range and in log likelihood
AGREEMENT_TOLERANCE = 0.1  # two searches agree if their log likelihoods differ by less than this
MAX_EVALUATIONS_PER_PARAMETER = 150
LOG_SCALE_RATIO = 20  # a parameter whose upper bound is at least this many times its lower is searched on a log scale


@dataclass(frozen=True)
class SearchSpace:
    """The bounds of a model's free parameters, mapped onto the unit cube.

    A *point* has a coordinate for each parameter, from 0 at its lower bound to 1 at its upper. The mapping is linear,
    or logarithmic where the bounds are far apart.
    """

    bounds: Mapping[str, tuple[float, float]]
    integers: Sequence[str]  # the names of the parameters that are integers
    start: Mapping[str, float]  # the values that the user gave for some parameters, which add a point to the scan

    @classmethod
    def of(cls, bounds: Mapping[str, tuple[float, float]], params: Params, given: Mapping[str, Any]) -> "SearchSpace":
        """Check the bounds against a model's `params`, and return their search space.

        `given` holds the values that the user set. Those of free parameters become a further starting point.
        """
        specs = params.specs()
        for name, (low, high) in bounds.items():
            if name not in specs:
                raise unknown_name_error("parameter", name, specs)
            if specs[name].kind not in FITTABLE_KINDS or not low < high:
                raise InputError(f"To fit {name}, it must be a number, and its lower bound must be below its upper.")
        start = {name: given[name] for name in bounds if name in given}
        space = cls(bounds, [name for name in bounds if specs[name].kind == "integer"], start)
        for corner in (0, 1):
            params.changed(space.values(np.full(len(bounds), corner)))  # raises if the model does not allow a bound
        return space

    def values(self, point: np.ndarray) -> dict[str, Any]:
        """Return the parameters' values, by name, at a point of the unit cube."""
        values = {}
        for (name, (low, high)), fraction in zip(self.bounds.items(), point.tolist(), strict=True):
            value = low * (high / low) ** fraction if uses_log_scale(low, high) else low + fraction * (high - low)
            values[name] = round(value) if name in self.integers else min(max(value, low), high)
        return values

    def scan(self, starts: int, seed: int) -> np.ndarray:
        """Return the points to try before searching: a Halton sequence, and last the user's starting point, if any.

        There are at least twice as many as `starts`. With no free parameters, there is one point with no coordinates.
        """
        from scipy.stats.qmc import Halton

        count = len(self.bounds)
        points = (
            Halton(count, seed=seed).random(max(SCAN_POINTS_PER_PARAMETER * count, 2 * starts))
            if count
            else np.empty((1, 0))
        )
        return np.vstack([points, list(map(self._start_coordinate, self.bounds))]) if self.start else points

    def _start_coordinate(self, name: str) -> float:
        """Return a parameter's coordinate in the user's starting point, or 0.5 if they gave no value for it."""
        if name not in self.start:
            return 0.5
        (low, high), value = self.bounds[name], self.start[name]
        return float(
            np.log(value / low) / np.log(high / low) if uses_log_scale(low, high) else (value - low) / (high - low)
        )


def default_bounds(spec: ParameterSpec, value: float) -> tuple[float, float]:
    """Return the bounds to suggest for fitting a parameter: the range of its slider.

    A parameter that is in the data's units has no fixed range, and gets a factor of ten on each side of `value`.
    """
    middle = float(f"{abs(value):.1g}") or 1.0
    return spec.control.slider if isinstance(spec.control.slider, tuple) else (middle / 10, middle * 10)


def uses_log_scale(low: float, high: float) -> bool:
    """Return whether these bounds are positive and far enough apart for a parameter to be searched on a log scale."""
    return low > 0 and high / low >= LOG_SCALE_RATIO


class Optimum(NamedTuple):
    """The best point that a search found, and its cost."""

    point: np.ndarray
    cost: float
    agreeing: int  # how many of the starts ended with nearly this cost


def minimise_in_unit_cube(cost: Callable[[np.ndarray], float], scan: np.ndarray, starts: int) -> Optimum:
    """Minimise `cost` over the unit cube, by Nelder-Mead searches from the `starts` best points of `scan`.

    Nelder-Mead has no bounds, so it searches over angles, which a sine maps into the cube. Clipping the points instead
    would flatten the simplex against a bound.
    """
    from scipy.optimize import minimize

    def point_at(angles: np.ndarray) -> np.ndarray:
        return (1 + np.sin(np.pi * angles)) / 2

    costs = np.array([cost(point) for point in scan])
    if not scan.size:  # no parameter is free
        return Optimum(scan[0], float(costs[0]), starts)
    searches = []
    for start in np.argsort(costs, kind="stable")[:starts]:
        if not np.isfinite(costs[start]):
            continue
        first = np.arcsin(2 * scan[start] - 1) / np.pi
        simplex = np.vstack(
            [first, first - FIRST_SIMPLEX_SIZE * np.diag(np.where(first < 0, -1, 1))]
        )  # it points to the middle
        options = {
            "initial_simplex": simplex,
            "xatol": TOLERANCE,
            "fatol": TOLERANCE,
            "maxfev": MAX_EVALUATIONS_PER_PARAMETER * len(first),
        }
        searches.append(minimize(lambda angles: cost(point_at(angles)), first, method="Nelder-Mead", options=options))
    if not searches:
        return Optimum(scan[0], np.inf, 0)
    best = min(searches, key=lambda search: search.fun)
    return Optimum(
        point_at(best.x), float(best.fun), sum(bool(search.fun < best.fun + AGREEMENT_TOLERANCE) for search in searches)
    )
