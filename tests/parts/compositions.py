"""Small mixtures for every combination of a prior, some kinds of column and an algorithm, with generated numbers."""

from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from cogsim.data.table import Table
from cogsim.engine.setup import Setup
from cogsim.models import find
from tests.models.reference.mixture import table

PRIORS = ("crp", "pitman-yor", "finite", "sticky", "temporal", "learn")
KINDS = [each for count in (1, 2, 3) for each in combinations(("categorical", "count", "continuous"), count)]
ALGORITHMS = ("gibbs", "exact", "particle", "local-map")
ITEMS = 5


class Problem(NamedTuple):
    data: Table
    of_prior: dict
    of_columns: dict

    def setup(self, **params):
        model = find("mixture")
        return Setup(model, self.data, model.params.parse(self.of_prior | self.of_columns | params), chains=2)


def generated(prior, kinds):
    """Return a problem with two columns of each kind, one missing cell, and settings that are drawn at random."""
    rng = np.random.default_rng([PRIORS.index(prior), KINDS.index(kinds)])
    cells = {
        "categorical": lambda: rng.permutation(np.arange(ITEMS) % rng.integers(2, 4)),
        "count": lambda: rng.poisson(rng.choice([1.0, 4.0], ITEMS)),
        "continuous": lambda: rng.normal(rng.choice([-0.7, 0.7], ITEMS), 0.6),
    }
    columns = [(kind, cells[kind]().astype(float)) for kind in kinds for _ in range(2)]
    columns[-1][1][2] = np.nan
    if prior == "temporal":  # it is not the last column, so that the others' indices differ from their places
        columns.insert(1, ("time", rng.exponential(2.0, ITEMS).cumsum()))
    discount = rng.uniform(0.3, 0.7)
    of_prior = {
        "prior": prior,
        "alpha": rng.uniform(-0.8 * discount, 1.0) if prior == "pitman-yor" else rng.uniform(0.4, 2.0),
        "discount": discount,
        "components": rng.uniform(1.5, 8.0),
        "gamma": rng.uniform(0.3, 3.0),
        "stickiness": rng.uniform(1.0, 6.0),
        "decay": rng.uniform(0.5, 2.0),
    }
    of_columns = {"beta": rng.uniform(0.3, 2.0), "count_shape": rng.uniform(0.6, 3.0), "count_mean": 2.5}
    of_columns |= {"mu0": 0.1, "kappa0": 0.5, "nu0": 4.0, "sigma0": 0.8, "covariance": "diagonal"}
    return Problem(table(*columns), of_prior, of_columns)


PROBLEMS = {f"{prior}-{'+'.join(kinds)}": generated(prior, kinds) for prior, kinds in product(PRIORS, KINDS)}
# Each prior once, with the kinds of column taking turns. The rest are among the long tests.
FEW_PROBLEMS = [f"{prior}-{'+'.join(KINDS[-1 - index])}" for index, prior in enumerate(PRIORS)]
SETUPS = {
    f"composed-{name}-{algorithm}": problem.setup(algorithm=algorithm, particles=10)
    for (name, problem), algorithm in product(PROBLEMS.items(), ALGORITHMS)
}
