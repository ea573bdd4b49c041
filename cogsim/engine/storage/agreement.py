"""Whether results that were made again agree with those that a recipe records. See docs/saved-files.md."""

import hashlib
import platform
import sys
from collections.abc import Collection, Iterable
from functools import cache
from importlib.metadata import version
from typing import Literal, NamedTuple

import numpy as np

from cogsim.analysis.blas import libraries, on_one_thread
from cogsim.engine.storage.result_sums import SAMPLE_ON_SHOW, Sketches

# Gaps, as shares of a result's typical size.
SAME = 1e-6
ROUNDING = 1e-3  # an optimiser stops a little sooner or later when the last digits change
NEXT_TO_NOTHING = 1e-9  # of the largest result, for one that is 0 but for rounding
# Standard deviations between seeds. The first settles it early; the second allows for how few the seeds are.
PLAINLY_WITHIN, WITHIN = 3, 6
FEWEST_SEEDS, MOST_SEEDS = 3, 8


class Agreement(NamedTuple):
    kind: Literal["exact", "rounding", "Monte Carlo error", "none"]
    differing: list[str]  # results


@cache
@on_one_thread()
def arithmetic() -> str:
    """A digest that differs between processors and libraries whose rounding may differ."""
    from scipy import linalg, special

    numbers = np.random.default_rng(0).random((67, 67))
    square = numbers @ numbers.T
    trials = (square, linalg.cholesky(square), np.linalg.eigvalsh(square), np.exp(numbers), special.gammaln(numbers))
    system = [sys.platform, platform.machine(), *platform.libc_ver(), *map(version, ("numpy", "scipy", "numba"))]
    system += sorted(str(library.get("architecture")) for library in libraries().info())
    return hashlib.sha256(repr(system).encode() + b"".join(each.tobytes() for each in trials)).hexdigest()[:12]


def agreement(
    recorded: Sketches,
    found: Sketches,
    is_same_arithmetic: bool,
    with_other_seeds: Iterable[Sketches] = (),
    in_any_order: Collection[str] = (),
) -> Agreement:
    """With the same arithmetic a run repeats exactly, so any difference is real.

    With another, rounding may tip one of a sampler's choices, after which it goes on as with another seed.
    A result that was not recorded, as a later release may add, is no difference.
    """
    differing = [key for key in recorded if key not in found or not is_within(recorded[key], found[key], SAME)]
    if not differing or is_same_arithmetic:
        return Agreement("none" if differing else "exact", differing)
    floor = NEXT_TO_NOTHING * max(sums[2] for sums in recorded.values())

    def is_rounding(key: str) -> bool:
        compared = slice(3) if key in in_any_order else slice(None)
        return key in found and is_within(recorded[key][compared], found[key][compared], ROUNDING, floor)

    if not (differing := [key for key in differing if not is_rounding(key)]):
        return Agreement("rounding", [])
    reruns = [found]

    def beyond(deviations: float) -> list[str]:
        averages = [key for key in differing if not key.startswith(SAMPLE_ON_SHOW)]
        return [key for key in averages if not is_like(recorded[key], [each.get(key) for each in reruns], deviations)]

    for rerun in with_other_seeds:
        reruns.append(rerun)
        if len(reruns) > MOST_SEEDS or (len(reruns) > FEWEST_SEEDS and not beyond(PLAINLY_WITHIN)):
            break
    if len(reruns) > FEWEST_SEEDS:
        differing = beyond(WITHIN)
    return Agreement("none" if differing else "Monte Carlo error", differing)


def is_within(recorded: list[float], found: list[float], share: float, floor: float = 0.0) -> bool:
    gaps = np.abs(np.subtract(found[2 : len(recorded)], recorded[2:]))
    return found[:2] == recorded[:2] and bool((gaps <= allowance(recorded, share) + floor).all())


def allowance(sums: list[float], share: float) -> float:
    return float(share * sums[2] / np.sqrt(sums[0] or 1))


def is_like(recorded: list[float], reruns: list[list[float] | None], deviations: float) -> bool:
    """A result may be longer or shorter by chance. Each entry by which it is may move its sums by a typical entry."""
    if None in reruns:
        return False
    lengths, sums = np.array(reruns)[:, 0], np.array(reruns)[:, 2 : len(recorded)]
    for_length = np.abs(lengths - recorded[0]).min() * recorded[2] / (recorded[0] or 1)
    allowed = deviations * sums.std(0, ddof=1) + allowance(recorded, ROUNDING) + for_length
    return bool((np.abs(recorded[2:] - sums.mean(0)) <= allowed).all())
