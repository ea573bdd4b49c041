"""Results that many samplers share: co-assignment, the best partition, and the posterior on the number of clusters."""

from collections.abc import Callable

import numpy as np

from cogsim.analysis import partitions
from cogsim.engine.summary import AxisLabels, Result, Sample


def coassignment_and_partition(
    draws: Callable[[], np.ndarray], items: AxisLabels, prefix: str = ""
) -> dict[str, Result]:
    """Return two results from sampled partitions: P(same cluster) for each pair of items, and the best partition.

    `draws()` gives each item's cluster in each draw, as draws × items. The results are named "coassignment" and
    "partition", after any `prefix`.
    """
    return {
        f"{prefix}coassignment": Result(lambda: partitions.coassignment(draws()), items, items, pairwise=True),
        f"{prefix}partition": Result(lambda: partitions.point_estimate(draws()), items),
    }


def k_posterior(sample: Sample, count_name: str) -> dict[str, Result]:
    """Return the result "k_posterior": the posterior on the number of clusters or features, from the trace so named."""
    return {"k_posterior": Result(lambda: partitions.count_posterior(sample.traces[count_name]), (count_name, 0))}
