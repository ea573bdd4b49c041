"""95% profile-likelihood intervals of fitted parameters.

A parameter's *profile* at some value is the highest log likelihood that the other parameters can reach while it is held
there. Its interval holds the values at which the profile is within 1.96² / 2 of the maximum (Wilks 1938; Venzon &
Moolgavkar 1988). Unlike an interval from the curvature, it keeps within the bounds and need not be symmetric.

A set of values is *plausible* if its log likelihood is that close to the maximum. Every plausible set that is met
is kept, and each interval is followed outwards from the outermost. So it takes in all the peaks that were found.
"""

import math
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import NamedTuple

from cogsim import progress
from cogsim.fitting.likelihood import ResponseLikelihood
from cogsim.fitting.maximum_likelihood import Maximum
from cogsim.fitting.optimiser import search_from
from cogsim.fitting.search_space import Point

NORMAL_QUANTILE = 1.959964  # at an interval's end, the root of twice the fall in log likelihood has this size
ROOT_TOLERANCE = 0.05  # an end is interpolated once that root is this close to the quantile
MAX_STEPS = 16  # in finding one end
MAX_GROWTH = 10  # the most that one step multiplies the distance from the estimate by
FIRST_STEP = 0.05  # for a model's parameter, as a fraction of its range
NEAR_SIMPLEX_SIZE = 0.04  # of the searches over the other parameters, which start close to their goal
WIDE_SIMPLEX_SIZE = 0.2  # of those that check an end, by looking further afield
COST_TOLERANCE = 0.01  # of all those searches
BETTER_BY = 0.05  # if a profile beats the maximum by this much, the search had stopped short
MAX_ROUNDS = 4  # of restarting from a better maximum, and of extending an end
Interval = tuple[float, float]


class Candidate(NamedTuple):
    """A value for every free parameter, and how far their log likelihood lies below the maximum."""

    point: Point  # the model's parameters
    coordinates: Sequence[float]  # the point, followed by the free values of the response rule
    fall: float

    @property
    def root(self) -> float:
        """The root of twice the fall, which is nearly linear in a parameter's value."""
        return math.sqrt(2 * max(self.fall, 0))


def maximum_with_intervals(likelihood: ResponseLikelihood, maximum: Maximum) -> tuple[Maximum, list[Interval]]:
    """Return the maximum, and the interval of each free number of the model and then of its response rule.

    Profiling explores widely, and may find a higher likelihood than the searches did. It then starts again from there.
    """
    for _ in range(MAX_ROUNDS):
        profiles = Profiles(likelihood, maximum)
        intervals = profiles.intervals()
        best = min(profiles.plausible, key=attrgetter("fall"))
        if best.fall > -BETTER_BY:
            return maximum, intervals
        cost = likelihood.cost_function(likelihood.answers, likelihood.rule_bounds)
        maximum = maximum.with_search(search_from(cost, best.point, NEAR_SIMPLEX_SIZE))
    return maximum, Profiles(likelihood, maximum).intervals()


class Profiles:
    """The profiles of one likelihood about its maximum. A parameter is given by its index among the coordinates."""

    def __init__(self, likelihood: ResponseLikelihood, maximum: Maximum) -> None:
        self.likelihood = likelihood
        self.maximum = maximum
        self.in_model = len(likelihood.space.free)
        self._rule_places = list(map(likelihood.rule.place_of, likelihood.rule.free))
        self._rule_numbers = likelihood.rule.as_numbers({})  # each call of `_cost` leaves its best values here
        self._rule_bounds = likelihood.rule_bounds.copy()
        self._cost = likelihood.cost_function(likelihood.answers, self._rule_bounds, self._rule_numbers)
        self.plausible: list[Candidate] = []
        highest_cost = maximum.cost + NORMAL_QUANTILE**2 / 2
        self.peaks = [self._candidate_at(each.point) for each in maximum.peaks if each.cost < highest_cost]
        for each in maximum.scanned:
            if each.cost < highest_cost:
                self._candidate_at(each.point)

    def intervals(self) -> list[Interval]:
        """Find both ends for every parameter, and again wherever another's profile has met a plausible value beyond."""
        ends: dict[tuple[int, int], float] = {}
        for _ in range(MAX_ROUNDS):
            earlier = dict(ends)
            for index in range(len(self.peaks[0].coordinates)):
                for side in (-1, 1):
                    outermost = max(self.plausible, key=lambda each: side * each.coordinates[index])
                    if (index, side) not in ends or side * outermost.coordinates[index] > side * ends[index, side]:
                        ends[index, side] = self._end(index, side, outermost)
            if ends == earlier:
                break
        of_model = [
            (free.value_at(ends[index, -1]), free.value_at(ends[index, 1]))
            for index, free in enumerate(self.likelihood.space.free)
        ]
        return of_model + [(ends[index, -1], ends[index, 1]) for index in range(self.in_model, len(ends) // 2)]

    def _candidate_at(self, point: Point) -> Candidate:
        """Fit the response rule at a point, within its present bounds, and keep the result if it is plausible."""
        fall = self._cost(point) - self.maximum.cost
        numbers = self._rule_numbers.tolist()
        candidate = Candidate(point, [*point, *(numbers[place] for place in self._rule_places)], fall)
        if candidate.root < NORMAL_QUANTILE:
            self.plausible.append(candidate)
        return candidate

    def _profile(self, index: int, value: float, start: Point, size: float) -> Candidate:
        """Hold one parameter at a value, and search over the model's others from `start`, with a simplex of this size.

        With a size of 0, only the response rule is fitted.
        """

        def best_point(cost: Callable[[Point], float], first: Point) -> Point:
            return search_from(cost, first, size, size / 2, COST_TOLERANCE).point if size and first else first

        if index < self.in_model:
            others = best_point(
                lambda rest: self._cost([*rest[:index], value, *rest[index:]]), [*start[:index], *start[index + 1 :]]
            )
            return self._candidate_at([*others[:index], value, *others[index:]])
        place = self._rule_places[index - self.in_model]
        self._rule_bounds[place] = value
        candidate = self._candidate_at(best_point(self._cost, start))
        self._rule_bounds[place] = self.likelihood.rule_bounds[place]
        return candidate

    def _end(self, index: int, side: int, inside: Candidate) -> float:
        """Return the lower (`side` −1) or upper (1) end of an interval, which lies beyond the candidate `inside`."""
        progress.report()
        estimate = self.peaks[0].coordinates[index]
        if index < self.in_model:
            bound, step = float(side > 0), FIRST_STEP
        else:
            bound = float(self.likelihood.rule_bounds[self._rule_places[index - self.in_model], int(side > 0)])
            # The end with the model's parameters held is quick to find, and gives the size of the first step.
            guess = 0.1 * (self.peaks[0].coordinates[-1] if "noise" in self.likelihood.rule.free else 1.0)
            with_model_held = self._crossing(index, side, bound, guess, self.peaks[0], size=0)
            if list(self.likelihood.rule.free)[index - self.in_model] == "noise":
                return with_model_held  # whatever the noise is, the same parameters give the least squared error
            step = abs(with_model_held - estimate)
            step = max(step - abs(inside.coordinates[index] - estimate), step / 4)
        for _ in range(MAX_ROUNDS):
            end = self._crossing(index, side, bound, step, inside, NEAR_SIMPLEX_SIZE)
            free_in_search = self.in_model - (index < self.in_model)
            if end == bound or not free_in_search or (self.in_model == 1 and len(self.peaks) == 1):
                break
            # The profile followed one ridge. Another, or a search that stalled, may leave the end too near.
            checks = (self._profile(index, end, peak.point, WIDE_SIMPLEX_SIZE) for peak in self.peaks)
            inside = min(checks, key=attrgetter("fall"))
            if inside.root > NORMAL_QUANTILE - ROOT_TOLERANCE / 2:
                break
        return end

    def _crossing(self, index: int, side: int, bound: float, step: float, inside: Candidate, size: float) -> float:
        """Return where the profile first becomes implausible beyond the candidate `inside`, or else the `bound`.

        The first value tried is a `step` further. Later ones come from the line through the last two points of the
        profile, of which the first is the nearest peak.
        """
        estimate, near, far = self.peaks[0].coordinates[index], inside.coordinates[index], math.nan
        if near == bound or not math.isfinite(step):
            return bound
        earlier = min(self.peaks, key=lambda peak: math.dist(peak.point, inside.point))
        value = near + side * step
        for _ in range(MAX_STEPS):
            value = min(value, bound) if side > 0 else max(value, bound)
            found = self._profile(index, value, inside.point, size)
            if found.root >= NORMAL_QUANTILE:
                far = value
            elif value == bound:
                return bound
            else:
                near, inside = value, found
            aim, earlier = where_line_crosses(earlier, found, index), found
            furthest = near + (MAX_GROWTH - 1) * (near - estimate) if math.isnan(far) else far
            if not min(near, furthest) <= aim <= max(near, furthest):  # the profile is level here, or jumps
                value = furthest if math.isnan(far) else (near + far) / 2
            elif abs(found.root - NORMAL_QUANTILE) < ROOT_TOLERANCE and abs(aim - value) < abs(value - estimate) / 20:
                return min(aim, bound) if side > 0 else max(aim, bound)
            else:
                value = aim
        return bound if math.isnan(far) else value


def where_line_crosses(first: Candidate, second: Candidate, index: int) -> float:
    """Return where the line through two points of a parameter's profile reaches an interval's end, or else NaN."""
    rise = second.root - first.root
    if not rise or not math.isfinite(rise):
        return math.nan
    run = second.coordinates[index] - first.coordinates[index]
    return second.coordinates[index] + run * (NORMAL_QUANTILE - second.root) / rise
