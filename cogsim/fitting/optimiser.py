"""Maximum likelihood within bounds: a scan of the whole box, then a simplex search from its best few points."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cogsim.engine.params import Params, Spec
from cogsim.errors import InputError, unknown

FITTED = ("number", "integer")  # the kinds of parameter that can be
SCANNED = 8  # points, for each parameter
REACH = 0.1  # of the first simplex, as a share of the box
CLOSE = 1e-3  # a share of the box, and log likelihood
AGREED = 0.1  # log likelihood, within which two searches have found the same
MOST_STEPS = 150  # for each parameter
WIDE = 20  # the ratio of bounds from which a parameter is searched by its log


@dataclass(frozen=True)
class Box:
    """Points run from 0 to 1 along each parameter."""

    bounds: Mapping[str, tuple[float, float]]
    whole: Sequence[str]  # those that are integers
    start: Mapping[str, float]  # values that the user gave for some, from which the search also sets out

    @classmethod
    def of(cls, bounds: Mapping[str, tuple[float, float]], params: Params, given: Mapping[str, Any]) -> "Box":
        specs = params.specs()
        for name, (low, high) in bounds.items():
            if name not in specs:
                raise unknown("parameter", name, specs)
            if specs[name].kind not in FITTED or not low < high:
                raise InputError(f"To fit {name}, it must be a number, and its lower bound must be below its upper.")
        start = {name: given[name] for name in bounds if name in given}
        box = cls(bounds, [name for name in bounds if specs[name].kind == "integer"], start)
        for corner in (0, 1):
            params.changed(box.values(np.full(len(bounds), corner)))
        return box

    def values(self, point: np.ndarray) -> dict[str, Any]:
        found = {}
        for (name, (low, high)), share in zip(self.bounds.items(), point.tolist(), strict=True):
            value = low * (high / low) ** share if is_wide(low, high) else low + share * (high - low)
            found[name] = round(value) if name in self.whole else min(max(value, low), high)
        return found

    def scan(self, starts: int, seed: int) -> np.ndarray:
        from scipy.stats.qmc import Halton

        count = len(self.bounds)
        points = Halton(count, seed=seed).random(max(SCANNED * count, 2 * starts)) if count else np.empty((1, 0))
        return np.vstack([points, list(map(self._share_of_start, self.bounds))]) if self.start else points

    def _share_of_start(self, name: str) -> float:
        if name not in self.start:
            return 0.5
        (low, high), value = self.bounds[name], self.start[name]
        return float(np.log(value / low) / np.log(high / low) if is_wide(low, high) else (value - low) / (high - low))


def usual_bounds(spec: Spec, value: float) -> tuple[float, float]:
    """Its slider's or, if it has the data's units, a factor of ten each way."""
    middle = float(f"{abs(value):.1g}") or 1.0
    return spec.control.slider if isinstance(spec.control.slider, tuple) else (middle / 10, middle * 10)


def is_wide(low: float, high: float) -> bool:
    return low > 0 and high / low >= WIDE


class Best(NamedTuple):
    point: np.ndarray
    cost: float
    agreeing: int  # starts


def searched(cost: Callable[[np.ndarray], float], scan: np.ndarray, starts: int) -> Best:
    """The simplex moves in angles, of which the box is the sine, since it would flatten against a wall."""
    from scipy.optimize import minimize

    def inside(angles: np.ndarray) -> np.ndarray:
        return (1 + np.sin(np.pi * angles)) / 2

    costs, found = np.array([cost(point) for point in scan]), []
    if not scan.size:
        return Best(scan[0], float(costs[0]), starts)
    for start in [place for place in np.argsort(costs, kind="stable")[:starts] if np.isfinite(costs[place])]:
        first = np.arcsin(2 * scan[start] - 1) / np.pi
        simplex = np.vstack([first, first - REACH * np.diag(np.where(first < 0, -1, 1))])
        options = {"initial_simplex": simplex, "xatol": CLOSE, "fatol": CLOSE, "maxfev": MOST_STEPS * len(first)}
        found.append(minimize(lambda angles: cost(inside(angles)), first, method="Nelder-Mead", options=options))
    if not found:
        return Best(scan[0], np.inf, 0)
    best = min(found, key=lambda each: each.fun)
    return Best(inside(best.x), float(best.fun), sum(bool(each.fun < best.fun + AGREED) for each in found))
