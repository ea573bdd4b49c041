"""Convergence diagnostics, which say whether Markov chains have mixed."""

import numpy as np

MIN_DRAWS = 4


def diagnose(trace: np.ndarray) -> dict[str, float | None]:
    """Return the rank-normalised R-hat ("rhat") and bulk effective sample size ("ess") of a trace, chains × draws.

    Both follow Vehtari, Gelman, Simpson, Carpenter & Bürkner (2021). A value is None where it is undefined, as for a
    constant or very short trace, or for the R-hat of a single chain. None does not mean that the chains have mixed.
    """
    usable = trace.shape[1] >= MIN_DRAWS and np.isfinite(trace).all()
    if not usable or np.ptp(trace) <= 1e-12 * np.abs(trace).max():  # constant, but for rounding
        return {"rhat": None, "ess": None}
    from arviz_stats.base import array_stats

    with np.errstate(divide="ignore", invalid="ignore"):
        rhat = float(array_stats.rhat(trace)) if len(trace) > 1 else np.nan
        ess = float(array_stats.ess(trace))
    return {"rhat": None if np.isnan(rhat) else rhat, "ess": None if np.isnan(ess) else ess}
