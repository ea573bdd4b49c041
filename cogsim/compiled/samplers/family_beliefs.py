"""What a partition says about the family of its prior, item by item."""

import numpy as np

from cogsim.compiled.priors.partition import EitherPrior, log_predictive
from cogsim.compiled.runtime.elementary import exp
from cogsim.compiled.runtime.jit import entry_point
from cogsim.compiled.runtime.linear_algebra import clear, copy


@entry_point
def add_beliefs_along_partitions(
    prior: EitherPrior,
    values: np.ndarray,
    drawn_values: np.ndarray,
    partitions: np.ndarray,
    sizes: np.ndarray,
    log_joints: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Add P(family | the clusters of the items up to i) to totals[i, family], for each of the drawn `partitions`.

    `prior` reads its hyperparameters from `values`, to which each row of `drawn_values` is copied in turn. `sizes` and
    `log_joints` are scratch, for each cluster and each family.
    """
    for draw in range(len(partitions)):
        copy(values, drawn_values[draw])
        clear(sizes)
        clear(log_joints)
        clusters = 0
        for item, k in enumerate(partitions[draw]):
            for family in range(len(log_joints)):
                prior.selected[0] = family
                log_joints[family] += log_predictive(prior, sizes[k], item, clusters)
            for family in range(len(log_joints)):
                odds_against = 0.0
                for other in log_joints:
                    odds_against += exp(other - log_joints[family])
                totals[item, family] += 1 / odds_against
            clusters += sizes[k] == 0
            sizes[k] += 1
