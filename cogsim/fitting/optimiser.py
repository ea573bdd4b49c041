"""Minimising a cost within the unit cube, by the simplex method of Nelder & Mead (1965).

SciPy has this method, but each of its steps takes several times as long as a compiled likelihood does.
"""

import math
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import NamedTuple

from cogsim.fitting.search_space import Point

FIRST_SIMPLEX_SIZE = 0.1  # as a fraction of each parameter's range
TOLERANCE = 1e-3  # a search stops within this tolerance, both as a fraction of the range and in log likelihood
MAX_EVALUATIONS_PER_PARAMETER = 150
Cost = Callable[[Point], float]


class Optimum(NamedTuple):
    """The best point that a search found, and its cost."""

    point: Point
    cost: float


def search_from(
    cost: Cost,
    start: Point,
    size: float = FIRST_SIMPLEX_SIZE,
    point_tolerance: float = TOLERANCE,
    cost_tolerance: float = TOLERANCE,
) -> Optimum:
    """Search for the lowest cost in the unit cube, with a first simplex of this `size` that points towards its middle.

    Nelder-Mead has no bounds, so it searches over angles, which a sine maps into the cube. Clipping the points instead
    would flatten the simplex against a bound.
    """
    if not start:
        return Optimum(start, cost(start))

    def point_at(angles: Point) -> Point:
        return [(1 + math.sin(math.pi * angle)) / 2 for angle in angles]

    first = [math.asin(2 * min(max(fraction, 0), 1) - 1) / math.pi for fraction in start]
    corners = [first]
    for index, angle in enumerate(first):
        corners.append([*first[:index], angle + size if angle < 0 else angle - size, *first[index + 1 :]])
    best = nelder_mead(lambda angles: cost(point_at(angles)), corners, point_tolerance, cost_tolerance)
    return Optimum(point_at(best.point), best.cost)


def nelder_mead(cost: Cost, corners: Sequence[Point], point_tolerance: float, cost_tolerance: float) -> Optimum:
    """Move a simplex downhill until its corners and their costs are within the tolerances, and return the best."""
    dimensions = len(corners) - 1
    simplex = [(cost(corner), corner) for corner in corners]
    evaluations = len(simplex)

    def along(multiple: float) -> tuple[float, Point]:
        """Try the point that lies this many times the worst corner's distance beyond the centre of the others."""
        nonlocal evaluations
        evaluations += 1
        point = [middle + multiple * (middle - far) for middle, far in zip(centre, worst, strict=False)]
        return cost(point), point

    while True:
        simplex.sort(key=itemgetter(0))
        (lowest, best), (highest, worst) = simplex[0], simplex[-1]
        if evaluations >= MAX_EVALUATIONS_PER_PARAMETER * dimensions or lowest == math.inf:
            break
        if highest - lowest <= cost_tolerance and all(
            abs(own - other) <= point_tolerance
            for _, corner in simplex
            for own, other in zip(corner, best, strict=True)
        ):
            # The corners may be level only because they lie on both sides of a narrow valley.
            middle = [sum(each) / len(each) for each in zip(*(corner for _, corner in simplex), strict=True)]
            simplex[-1] = cost(middle), middle
            if not simplex[-1][0] < lowest - cost_tolerance:
                break
            continue
        others = [corner for _, corner in simplex[:-1]]
        centre = best if dimensions == 1 else [sum(each) / dimensions for each in zip(*others, strict=True)]
        reflected = along(1)
        if reflected[0] < lowest:
            expanded = along(2)
            simplex[-1] = expanded if expanded[0] < reflected[0] else reflected
        elif reflected[0] < simplex[-2][0]:
            simplex[-1] = reflected
        else:
            is_outside = reflected[0] < highest
            contracted = along(0.5 if is_outside else -0.5)
            if contracted[0] <= reflected[0] if is_outside else contracted[0] < highest:
                simplex[-1] = contracted
            else:  # every corner moves half-way to the best
                moved = [[(own + aim) / 2 for own, aim in zip(corner, best, strict=True)] for _, corner in simplex[1:]]
                simplex[1:] = [(cost(corner), corner) for corner in moved]
                evaluations += dimensions
    return Optimum(best, lowest)
