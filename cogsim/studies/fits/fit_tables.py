"""Turning fits into the rows of the tables "fits", "parameters", "trials" and "draws".

A *fit* here is what fitting/fit_record.py describes, with the keys "cell", "participant" and "model" added.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cogsim.engine.convergence import RHAT_COLUMN
from cogsim.studies.tidy import Tidy, stacked

Fits = Sequence[Mapping[str, Any]]
FIT_KEYS = ("cell", "participant", "model")


def criteria_of(fit: Mapping[str, Any]) -> dict[str, float]:
    """Return the log likelihood, AIC and BIC of a fit or of the baseline, and any held-out score and log evidence.

    AIC = 2k − 2 log L and BIC = k log n − 2 log L, for n responses and k free parameters, the response rule's included.
    """
    log_likelihood, n, k = sum(fit["pointwise"]), len(fit["pointwise"]), fit["free"]
    criteria = {
        "log_likelihood": log_likelihood,
        "aic": 2 * k - 2 * log_likelihood,
        "bic": float(k * np.log(n)) - 2 * log_likelihood,
    }
    if fit["held_out"] is not None:
        criteria["held_out"] = sum(fit["held_out"])
    if "log_evidence" in fit:
        criteria["log_evidence"] = fit["log_evidence"]
    return criteria


def summarise_fit(fit: Mapping[str, Any]) -> dict[str, Any]:
    """Return a fit's row in the table "fits"."""
    return {
        **{key: fit[key] for key in (*FIT_KEYS, "rule")},
        "responses": len(fit["pointwise"]),
        "free": fit["free"],
        **criteria_of(fit),
        **{key: fit[key] for key in ("evidence_error", "monte_carlo_error", "draws_kept") if fit.get(key) is not None},
        "starts_agreeing": fit["agreeing"],
        **({RHAT_COLUMN: fit["rhat"]} if fit["rhat"] else {}),
    }


def parameter_rows(fit: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Return a fit's rows in the table "parameters": one for each free number of the model and its response rule."""
    return [
        {
            **{key: fit[key] for key in FIT_KEYS},
            **{key: each[key] for key in ("of", "parameter", "value", "low", "high")},
            "at_bound": each.get("at_bound", False),
            "trades_off_with": ", ".join(each.get("trades_off_with", ())),
            **{key: each[key] for key in (RHAT_COLUMN, "ess", "prior_distribution") if key in each},
        }
        for each in fit["estimates"]
    ]


def with_keys(fit: Mapping[str, Any], columns: Tidy) -> Tidy:
    """Return some columns that belong to one fit, after columns that say which fit that is.

    Where a group was fitted as one, `columns` may name each row's own participant.
    """
    length = len(next(iter(columns.values())))
    keys = {key: [fit[key]] * length for key in FIT_KEYS}
    if any(columns.get("participant", ())):
        keys["participant"] = columns["participant"]
    return keys | {heading: cells for heading, cells in columns.items() if heading not in keys}


def trials_table(fits: Fits) -> Tidy:
    """Return the table "trials", which has a row for each participant, model and trial."""
    return stacked([with_keys(fit, columns) for fit in fits for columns in fit["trials"]])


def draws_table(fits: Fits) -> Tidy:
    """Return the table "draws", which has a row for each of some draws from each participant's posterior."""
    parts = []
    for fit in fits:
        if "draws" in fit:
            headings = [each["parameter"] for each in fit["estimates"]]
            # A response rule's parameter may have the name of one of the model's.
            headings = [f"rule's {name}" if name in headings[:index] else name for index, name in enumerate(headings)]
            numbers = list(range(1, len(fit["draws"][0]) + 1))
            parts.append(with_keys(fit, {"draw": numbers, **dict(zip(headings, fit["draws"], strict=True))}))
    return stacked(parts)
