"""Summaries of sampled partitions that many models report.

They are how often each pair of items shares a cluster, the one partition that has the least expected variation of
information from the samples, and the posterior on the number of clusters.
"""

from collections.abc import Callable

import numpy as np

from cogsim.analysis import partitions
from cogsim.engine.summary import AxisLabels, Result, Sample


def coassignment_and_partition(
    draws: Callable[[], np.ndarray], items: AxisLabels, prefix: str = ""
) -> dict[str, Result]:
    """Return two summaries of sampled partitions, each computed on demand and named with any `prefix` in front.

    "coassignment" is the probability that each pair of items shares a cluster. "partition" is the one partition with
    the least expected variation of information from the samples, as far as a local search finds. `draws()` gives each
    item's cluster in each draw, as draws × items, and `items` labels the items.
    """
    return {
        f"{prefix}coassignment": Result(lambda: partitions.coassignment(draws()), items, items, pairwise=True),
        f"{prefix}partition": Result(lambda: partitions.point_estimate(draws()), items),
    }


def k_posterior(sample: Sample, count_name: str) -> dict[str, Result]:
    """Return the result "k_posterior": the share of the samples that have 0, 1, 2, … clusters or features.

    `count_name` names the trace, such as "clusters", that holds that number for each sample.
    """
    return {"k_posterior": Result(lambda: partitions.count_posterior(sample.traces[count_name]), (count_name, 0))}
