"""The results that any sampled partition has."""

from collections.abc import Callable

import numpy as np

from cogsim.analysis import partitions
from cogsim.engine.summary import AxisLabels, Result, Sample


def grouping(draws: Callable[[], np.ndarray], things: AxisLabels, prefix: str = "") -> dict[str, Result]:
    """From draws × things."""
    return {
        f"{prefix}coassignment": Result(lambda: partitions.coassignment(draws()), things, things, True),
        f"{prefix}partition": Result(lambda: partitions.point_estimate(draws()), things),
    }


def k_posterior(sample: Sample, counted: str) -> dict[str, Result]:
    """From the trace of that name."""
    return {"k_posterior": Result(lambda: partitions.count_posterior(sample.traces[counted]), (counted, 0))}
