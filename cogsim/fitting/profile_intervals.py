"""95% profile-likelihood intervals of fitted parameters.

A parameter's *profile* at some value is the highest log likelihood that the other parameters can reach while it is held
there. Its interval holds the values at which the profile is within 1.96² / 2 of the maximum (Wilks 1938; Venzon &
Moolgavkar 1988). Unlike an interval from the curvature, it keeps within the bounds and need not be symmetric.
"""

import math
from collections.abc import Callable
from functools import partial

from cogsim import progress
from cogsim.fitting.likelihood import ResponseLikelihood
from cogsim.fitting.maximum_likelihood import Maximum, fitted_rule
from cogsim.fitting.optimiser import Optimum, search_from
from cogsim.fitting.search_space import Point

NORMAL_QUANTILE = 1.959964  # the signed root of twice the fall in log likelihood has this size at an interval's end
ROOT_TOLERANCE = 0.05  # an end is interpolated once that root is this close to the quantile
MAX_STEPS = 16  # in finding one end
MAX_GROWTH = 10  # the most that one step multiplies the distance from the estimate by
FIRST_STEP = 0.05  # for a model's parameter, as a fraction of its range
SIMPLEX_SIZE = 0.04  # of the searches over the other parameters, which start close to their goal
COST_TOLERANCE = 0.01  # of those searches
BETTER_BY = 0.05  # if a profile beats the maximum by this much, the search had stopped short
MAX_RESTARTS = 3
Interval = tuple[float, float]
# Holds one parameter at a value, searches over the others from a point, and returns the best that it finds.
Profile = Callable[[float, Point], Optimum]


def maximum_with_intervals(likelihood: ResponseLikelihood, maximum: Maximum) -> tuple[Maximum, list[Interval]]:
    """Return the maximum, and the interval of each free number of the model and then of its response rule.

    Profiling explores widely, and may find a higher likelihood than the searches did. It then starts again from there.
    """
    for _ in range(MAX_RESTARTS):
        profiles = Profiles(likelihood, maximum)
        intervals = profiles.intervals()
        if profiles.best_seen.cost > maximum.cost - BETTER_BY:
            return maximum, intervals
        better = search_from(profiles.cost, profiles.best_seen.point)
        maximum = Maximum([better, *maximum.searches], maximum.scanned)
    return maximum, Profiles(likelihood, maximum).intervals()


class Profiles:
    """The profiles of one likelihood about its maximum."""

    def __init__(self, likelihood: ResponseLikelihood, maximum: Maximum) -> None:
        self.likelihood = likelihood
        self.maximum = maximum
        self.best_seen = maximum.searches[0]
        self.cost = likelihood.cost_function(likelihood.answers, likelihood.rule_bounds)
        # The points that are known to lie within every interval. If the likelihood has several peaks that are nearly as
        # high, an interval is followed outwards from the outermost, and so takes in them all.
        highest_cost = maximum.cost + NORMAL_QUANTILE**2 / 2
        self._plausible = [each for each in (*maximum.searches, *maximum.scanned) if each.cost < highest_cost]

    def intervals(self) -> list[Interval]:
        of_model = [self._interval_in_model(index) for index in range(len(self.likelihood.space.free))]
        return of_model + self._intervals_in_rule()

    def _interval_in_model(self, index: int) -> Interval:
        def profile(fraction: float, start: Point) -> Optimum:
            def whole(others: Point) -> Point:
                return [*others[:index], fraction, *others[index:]]

            found = search_near(lambda others: self.cost(whole(others)), [*start[:index], *start[index + 1 :]])
            return Optimum(whole(found.point), found.cost)

        ends = []
        for bound, outermost_of in ((0.0, min), (1.0, max)):
            outermost = outermost_of(self._plausible, key=lambda each: each.point[index])
            end = self._end(profile, self.maximum.point[index], bound, FIRST_STEP, outermost.point[index], outermost)
            ends.append(self.likelihood.space.free[index].value_at(end))
        return ends[0], ends[1]

    def _intervals_in_rule(self) -> list[Interval]:
        likelihood, rule = self.likelihood, self.likelihood.rule
        _, estimates = fitted_rule(likelihood, likelihood.answers, self.maximum.point)
        bounds = likelihood.rule_bounds.copy()
        cost = likelihood.cost_function(likelihood.answers, bounds)

        def profile(place: int, value: float, start: Point) -> Optimum:
            bounds[place] = value
            return search_near(cost, start)

        def with_model_held(place: int, value: float, start: Point) -> Optimum:
            bounds[place] = value
            return Optimum(start, cost(start))

        intervals = []
        for name in rule.free:
            place, estimate, ends = rule.place_of(name), estimates[name], []
            for bound in likelihood.rule_bounds[place].tolist():
                # The end with the model's parameters held is quick to find, and gives the size of the first step.
                from_best = (estimate, self.maximum.searches[0])
                step = 0.1 * (estimates.get("noise") or 1.0)
                near = self._end(partial(with_model_held, place), estimate, bound, step, *from_best)
                ends.append(self._end(partial(profile, place), estimate, bound, abs(near - estimate), *from_best))
            bounds[place] = likelihood.rule_bounds[place]
            intervals.append((ends[0], ends[1]))
        return intervals

    def _root(self, found: Optimum) -> float:
        """Return the root of twice the fall in log likelihood, which is nearly linear in a parameter's value."""
        return math.sqrt(2 * max(found.cost - self.maximum.cost, 0))

    def _end(self, profile: Profile, estimate: float, bound: float, step: float, inside: float, at: Optimum) -> float:
        """Return the end of an interval that lies between the `estimate` and a `bound`, which it may reach.

        `inside` is the outermost value that is known to lie in the interval, and `at` the best point there. The first
        value tried is a `step` beyond it. Later ones are extrapolated, until one lies outside, and then interpolated.
        """
        progress.report()
        if inside == bound or not math.isfinite(step):
            return bound
        side = 1 if bound > estimate else -1
        outside, outside_root, value = None, math.inf, inside + side * step
        for attempt in range(MAX_STEPS):
            value = min(value, bound) if side > 0 else max(value, bound)
            found = profile(value, at.point)
            if found.cost < self.best_seen.cost:
                self.best_seen = found
            root = self._root(found)
            if root < NORMAL_QUANTILE:
                if value == bound:
                    return bound
                slope = (root - self._root(at)) / (value - inside) if value != inside else 0.0
                inside, at = value, found
            else:
                outside, outside_root = value, root
            if outside is None:
                distance = abs(inside - estimate)
                further = (NORMAL_QUANTILE - root) / abs(slope) if side * slope > 0 else math.inf
                value = inside + side * min(further, (MAX_GROWTH - 1) * distance)
            else:
                share = (NORMAL_QUANTILE - self._root(at)) / (outside_root - self._root(at))
                is_close = abs(root - NORMAL_QUANTILE) < ROOT_TOLERANCE
                # Halving now and then keeps the search moving where the profile is steep, or jumps.
                value = inside + (outside - inside) * (share if is_close or (share and attempt % 3 < 2) else 0.5)
            if abs(root - NORMAL_QUANTILE) < ROOT_TOLERANCE and abs(value - inside) <= abs(inside - estimate) / 10 + (
                abs(outside - inside) if outside is not None else 0
            ):
                return min(value, bound) if side > 0 else max(value, bound)
        return bound if outside is None else value


def search_near(cost: Callable[[Point], float], start: Point) -> Optimum:
    """Search for the lowest cost from a point that is probably close to it. Only the cost need be precise."""
    return search_from(cost, start, SIMPLEX_SIZE, point_tolerance=SIMPLEX_SIZE / 2, cost_tolerance=COST_TOLERANCE)
