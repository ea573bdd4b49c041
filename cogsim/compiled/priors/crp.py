"""The Chinese restaurant process.

P(partition) = α^K Γ(α) / Γ(α + N) · ∏ₖ Γ(mₖ)
"""

import math

import numpy as np

from cogsim.compiled.runtime.jit import kernel, part


@part
def log_seat(size: int, others: int, alpha: float) -> float:
    """Joining a table of this size, or a new one if it is 0, when `others` customers are seated."""
    return math.log((size if size else alpha) / (others + alpha))


@part
def log_party(size: int, others: int, party: int, alpha: float) -> float:
    """The same, for several customers who all take one table."""
    if party == 1:
        return log_seat(size, others, alpha)
    own = math.lgamma(size + party) - math.lgamma(size) if size else math.log(alpha) + math.lgamma(party)
    return own + math.lgamma(others + alpha) - math.lgamma(others + alpha + party)


@part
def log_scale(tables: int, customers: int, alpha: float) -> float:
    """The part of the prior that depends on α."""
    return tables * math.log(alpha) + math.lgamma(alpha) - math.lgamma(alpha + customers)


@part
def log_partition(sizes: np.ndarray, alpha: float) -> float:
    total, tables, customers = 0.0, 0, 0
    for size in sizes:
        if size:
            total += math.lgamma(size)
            tables += 1
            customers += size
    return total + log_scale(tables, customers, alpha)


@part
def log_split(first: int, second: int, alpha: float) -> float:
    """The prior odds of two tables of these sizes against one that holds them both."""
    return math.log(alpha) + math.lgamma(first) + math.lgamma(second) - math.lgamma(first + second)


@kernel
def draw_partition(assignment: np.ndarray, alpha: float, rng: np.random.Generator) -> None:
    seat_at_random(assignment, alpha, rng)


@part
def seat_at_random(assignment: np.ndarray, alpha: float, rng: np.random.Generator) -> None:
    """Sitting beside an earlier customer chosen at random is joining a table in proportion to its size."""
    tables = 0
    for customer in range(len(assignment)):
        mark = rng.random() * (customer + alpha)
        if mark < customer:
            assignment[customer] = assignment[int(mark)]
        else:
            assignment[customer] = tables
            tables += 1
