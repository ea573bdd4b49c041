"""Convergence diagnostics, which say whether Markov chains have mixed."""

from typing import NamedTuple

import numpy as np

MIN_DRAWS = 4
LARGEST_RHAT = 100.0  # stands for anything larger. It is infinite if each chain is stuck at a value of its own
ROUNDING = 1e-11  # values that differ by less than this share of their size are taken to be equal
ENTRIES_DIAGNOSED = 5  # of a structure


class Diagnosis(NamedTuple):
    """How well the chains have mixed, on one quantity.

    A value is None where it is undefined, as for a quantity that never varies, or for very few draws. `by_chain` is
    empty if the quantity could not be judged at all.
    """

    rhat: float | None
    ess: float | None
    by_chain: list[float]  # the quantity's mean in each chain or, if there is only one, in each half of it


def as_several_chains(draws: np.ndarray) -> np.ndarray:
    """Return draws (chains × draws × …) as they are or, if there is just one chain, with its two halves as chains."""
    if len(draws) > 1:
        return draws
    half = draws.shape[1] // 2
    return np.concatenate([draws[:, :half], draws[:, draws.shape[1] - half :]])


def with_ties_restored(trace: np.ndarray) -> np.ndarray:
    """Return the trace with values that differ only by rounding made equal, since R-hat compares their ranks.

    Two chains in the same state may have numbered its clusters differently, and so sum its log joint in another order.
    """
    values, positions = np.unique(trace, return_inverse=True)
    begins_a_tie = np.r_[True, np.diff(values) > ROUNDING * np.abs(values[1:])]
    return np.asarray(values[begins_a_tie][np.cumsum(begins_a_tie) - 1][positions].reshape(trace.shape))


def diagnose(trace: np.ndarray) -> Diagnosis:
    """Return the rank-normalised R-hat and the bulk effective sample size of a trace, which is chains × draws.

    Both follow Vehtari, Gelman, Simpson, Carpenter & Bürkner (2021). A lone chain is judged by its two halves.
    """
    if as_several_chains(trace).shape[1] < MIN_DRAWS or not np.isfinite(trace).all():
        return Diagnosis(None, None, [])
    trace = with_ties_restored(trace.astype(float))
    compared = as_several_chains(trace)
    by_chain = compared.mean(1).tolist()
    if not np.ptp(compared):
        return Diagnosis(None, None, by_chain)
    from arviz_stats.base import array_stats

    with np.errstate(divide="ignore", invalid="ignore"):
        rhat, ess = float(array_stats.rhat(compared)), float(array_stats.ess(trace))
    return Diagnosis(None if np.isnan(rhat) else min(rhat, LARGEST_RHAT), None if np.isnan(ess) else ess, by_chain)


def diagnose_structure(values: np.ndarray) -> Diagnosis:
    """Diagnose the worst of many quantities, such as whether each two items share a cluster: chains × draws × entries.

    Only the few entries whose means differ most between the chains' halves are looked at. The largest R-hat of all
    would usually belong to some event that is too rare to matter, and that only one chain happened to meet.
    """
    if not values.shape[2] or values.shape[1] < MIN_DRAWS:  # as when there is only one item, and so no pair
        return diagnose(values.sum(2))
    half = values.shape[1] // 2
    means = np.concatenate([values[:, :half].mean(1), values[:, -half:].mean(1)])
    most_different = np.argsort(-means.std(0), kind="stable")[:ENTRIES_DIAGNOSED]
    diagnoses = [diagnose(values[..., entry]) for entry in most_different]
    worst = max(diagnoses, key=lambda each: each.rhat or 0)
    return worst._replace(ess=min((each.ess for each in diagnoses if each.ess), default=None))
