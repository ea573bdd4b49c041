"""Checking whether the results of a rebuilt run agree with those that were recorded in the saved figure.

Each result is compared by a few sums of its numbers (see result_sums.py). docs/saved-files.md describes the levels of
agreement.
"""

import hashlib
import platform
import sys
from collections.abc import Collection, Iterable
from functools import cache
from importlib.metadata import version
from typing import Literal, NamedTuple

import numpy as np

from cogsim.analysis.blas import blas_libraries, on_one_thread
from cogsim.engine.storage.result_sums import CURRENT_SAMPLE_PREFIX, ResultSums

# Tolerances, as fractions of a result's typical size.
EXACT_TOLERANCE = 1e-6
ROUNDING_TOLERANCE = 1e-3  # an optimiser stops a little sooner or later when the last digits change
ZERO_TOLERANCE = 1e-9  # a fraction of the largest result, allowed for a result that is 0 but for rounding
# Limits on Monte Carlo error, in standard deviations between runs with different seeds.
EARLY_STOP_DEVIATIONS = 3  # once all results are this close, no more seeds are tried
MAX_DEVIATIONS = 6  # the final limit, which is wide because the deviation is estimated from so few seeds
MIN_SEEDS, MAX_SEEDS = 3, 8


class Agreement(NamedTuple):
    """How closely rebuilt results agree with the recorded ones, and which of them really differ."""

    kind: Literal["exact", "rounding", "Monte Carlo error", "none"]
    differing: list[str]  # the names of the results


@cache
@on_one_thread()
def arithmetic_digest() -> str:
    """Return a digest that differs between machines whose floating-point rounding may differ.

    It covers the platform, the versions of the numerical libraries, and the exact results of some trial calculations.
    """
    from scipy import linalg, special

    numbers = np.random.default_rng(0).random((67, 67))
    square = numbers @ numbers.T
    trials = (square, linalg.cholesky(square), np.linalg.eigvalsh(square), np.exp(numbers), special.gammaln(numbers))
    system = [sys.platform, platform.machine(), *platform.libc_ver(), *map(version, ("numpy", "scipy", "numba"))]
    system += sorted(str(library.get("architecture")) for library in blas_libraries().info())
    return hashlib.sha256(repr(system).encode() + b"".join(each.tobytes() for each in trials)).hexdigest()[:12]


def agreement(
    recorded: ResultSums,
    found: ResultSums,
    is_same_arithmetic: bool,
    with_other_seeds: Iterable[ResultSums] = (),
    arbitrarily_numbered: Collection[str] = (),
) -> Agreement:
    """Judge whether the results `found` by a rebuilt run agree with those `recorded`, and how closely.

    With the same arithmetic a run repeats exactly, so any difference is real. With other arithmetic, a small difference
    is put down to rounding. Rounding may also tip one of a sampler's choices, after which the run goes on as if with
    another seed. A larger difference is therefore compared with the variation among `with_other_seeds`, which is read
    only as far as needed.

    `arbitrarily_numbered` names the results whose sums change when rounding breaks a tie the other way, although the
    result means the same. With other arithmetic only their sizes are compared. A result that was not recorded, such as
    one that a later release added, is not a difference.
    """
    differing = [
        key
        for key in recorded
        if key not in found or not is_within_tolerance(recorded[key], found[key], EXACT_TOLERANCE)
    ]
    if not differing or is_same_arithmetic:
        return Agreement("none" if differing else "exact", differing)
    floor = ZERO_TOLERANCE * max(sums[2] for sums in recorded.values())

    def is_rounding(key: str) -> bool:
        if key not in found:
            return False
        if key in arbitrarily_numbered:
            return recorded[key][:2] == found[key][:2]
        return is_within_tolerance(recorded[key], found[key], ROUNDING_TOLERANCE, floor)

    if not (differing := [key for key in differing if not is_rounding(key)]):
        return Agreement("rounding", [])
    reruns = [found]

    def outliers(deviations: float) -> list[str]:
        """Return the names of the recorded results that lie over `deviations` sds from their mean under other seeds.

        The chain's current state is a single draw and may be anything, so it is exempt.
        """
        averages = [key for key in differing if not key.startswith(CURRENT_SAMPLE_PREFIX)]
        return [
            key
            for key in averages
            if not is_within_seed_variation(recorded[key], [each.get(key) for each in reruns], deviations)
        ]

    for rerun in with_other_seeds:
        reruns.append(rerun)
        if len(reruns) > MAX_SEEDS or (len(reruns) > MIN_SEEDS and not outliers(EARLY_STOP_DEVIATIONS)):
            break
    if len(reruns) > MIN_SEEDS:
        differing = outliers(MAX_DEVIATIONS)
    return Agreement("none" if differing else "Monte Carlo error", differing)


def is_within_tolerance(recorded: list[float], found: list[float], tolerance: float, floor: float = 0.0) -> bool:
    """Return whether two results agree to a relative tolerance, judging by the lists that `sums_of` reduced them to.

    The first two entries are counts, and must be equal. `floor` is an absolute difference that is allowed on top of the
    tolerance.
    """
    differences = np.abs(np.subtract(found[2 : len(recorded)], recorded[2:]))
    return found[:2] == recorded[:2] and bool((differences <= allowed_difference(recorded, tolerance) + floor).all())


def allowed_difference(sums: list[float], tolerance: float) -> float:
    """Return how far the sums that summarise a result may differ from those recorded, and still count as equal.

    That is tolerance × Σ|x| / √n, where x are the result's n numbers.
    """
    return float(tolerance * sums[2] / np.sqrt(sums[0] or 1))


def is_within_seed_variation(recorded: list[float], reruns: list[list[float] | None], deviations: float) -> bool:
    """Return whether a recorded result is within Monte Carlo error of reruns with other seeds.

    Each of the sums that summarise it must lie within `deviations` standard deviations of its mean over the reruns. A
    result's length may itself vary between seeds. For each entry by which the recorded length differs from the nearest
    rerun's, the sums are allowed to differ by one more typical entry.
    """
    if None in reruns:
        return False
    lengths = np.array(reruns)[:, 0]
    sums = np.array(reruns)[:, 2 : len(recorded)]
    length_allowance = np.abs(lengths - recorded[0]).min() * recorded[2] / (recorded[0] or 1)
    allowed = deviations * sums.std(0, ddof=1) + allowed_difference(recorded, ROUNDING_TOLERANCE) + length_allowance
    return bool((np.abs(recorded[2:] - sums.mean(0)) <= allowed).all())
