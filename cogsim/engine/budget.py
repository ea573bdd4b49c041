"""The budget of a run that goes on until its chains have settled.

It is counted in work (`Algorithm.sweep_work`) and not in seconds, so the same seed stops at the same sweep anywhere.
"""

import math
from typing import Any

from cogsim.engine.protocol import Algorithm

WORK_BUDGET = 1e10  # for each chain, with its heated replicas
USUAL_SWEEPS = 1000  # however large the data, the budget pays for this many sweeps without replicas
MIN_SWEEPS, MAX_SWEEPS = 200, 50_000


def sweeps_in_budget(algorithm: Algorithm[Any]) -> int:
    """Return how many sweeps of each chain the budget pays for, together with those of its replicas."""
    sweeps = max(WORK_BUDGET / algorithm.sweep_work, USUAL_SWEEPS) / algorithm.temperatures
    return min(max(10 * math.ceil(sweeps / 10), MIN_SWEEPS), MAX_SWEEPS)


def sweeps_before_judging(algorithm: Algorithm[Any]) -> int:
    """Return how many sweeps the chains make before they are first judged, of which half are the burn-in.

    Any sooner, they could look settled merely because none has yet found the best mode.
    """
    return min(USUAL_SWEEPS, sweeps_in_budget(algorithm) // 2)
