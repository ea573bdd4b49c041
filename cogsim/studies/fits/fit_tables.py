"""From fits to the rows of their tables, the comparison of the models, and what a reader should be told."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cogsim.analysis.uncertainty import total_and_error
from cogsim.errors import listed, plural
from cogsim.fitting.response_rules import RULES, ChoiceRule, follows
from cogsim.studies.tidy import grouped

CALLED = {"aic": "AIC", "bic": "BIC", "held_out": "held-out log likelihood"}
NEXT_TO_NONE = 0.001
CLEAR = 2  # standard errors
CRITERIA = {"aic": 1, "bic": 1, "held_out": -1}  # with the sign that makes less better


def summarised(fit: Mapping[str, Any]) -> dict[str, Any]:
    log_likelihood, n, k = (
        float(np.sum(fit["pointwise"])),
        len(fit["pointwise"]),
        len(fit["params"]) + len(fit["rule_params"]),
    )
    held_out = {} if np.isnan(fit["held_out"]).any() else {"held_out": float(np.sum(fit["held_out"]))}
    return {
        **{key: fit[key] for key in ("cell", "participant", "model", "rule")},
        **{"responses": n, "free": k, "log_likelihood": log_likelihood},
        **{"aic": 2 * k - 2 * log_likelihood, "bic": float(k * np.log(n)) - 2 * log_likelihood, **held_out},
        "starts_agreeing": fit["agreeing"],
    }


def parameters_of(fit: Mapping[str, Any]) -> list[dict[str, Any]]:
    keys = {key: fit[key] for key in ("cell", "participant", "model")}
    return [
        keys
        | {"of": whose, "parameter": name, "value": value, "at_bound": whose == "model" and name in fit["at_bound"]}
        for whose, values in (("model", fit["params"]), ("rule", fit["rule_params"]))
        for name, value in values.items()
    ]


def doubts_about(found: Sequence[Mapping[str, Any]]) -> list[str]:
    bounded = [fit for fit in found if fit["at_bound"]]
    names = list(dict.fromkeys(name for fit in bounded for name in fit["at_bound"]))
    said = [f"{plural(len(bounded), 'fit')} ended at a bound of {listed(names)}."] * bool(bounded)
    if deaf := [fit for fit in found if not follows(fit["rule_params"])]:
        said.append(
            f"In {plural(len(deaf), 'fit')} of {listed(list(grouped(deaf, 'model')))}, the responses ignore the "
            "predictions or go against them, so the parameters mean little. Check the columns that the models were "
            "shown, and how the responses are coded."
        )
    choices = [fit for fit in found if isinstance(RULES[fit["rule"]], ChoiceRule)]
    if shocks := [fit for fit in choices for log in fit["held_out"] if log < np.log(NEXT_TO_NONE)]:
        said.append(
            f"The held-out score of {listed(list(grouped(shocks, 'model')))} suffers from "
            f"{plural(len(shocks), 'response')} with a chance under {NEXT_TO_NONE:g}, as when no lapse was seen before."
        )
    bases = [f"{basis} for {listed(list(grouped(fits, 'model')))}" for basis, fits in grouped(found, "basis").items()]
    return [f"The responses were predicted by {'; '.join(bases)}."] * bool(bases) + said


def by_unit(fits: Sequence[Mapping[str, Any]], criterion: str) -> np.ndarray:
    """One model's criterion, shared out among its participants or, of a lone one, among the responses."""
    if len(fits) > 1:
        return np.array([summarised(fit)[criterion] for fit in fits])
    (fit,) = fits
    logs = np.array(fit["held_out"]) if criterion == "held_out" else -2 * np.array(fit["pointwise"])
    logs += (summarised(fit)[criterion] - logs.sum()) / len(logs)
    names, counts = zip(*fit["counts"], strict=True)
    participants = np.repeat(np.unique(names, return_inverse=True)[1], counts)
    return np.bincount(participants, logs) if participants.any() else logs


def compared(found: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Differences from the best model are paired, so their errors are far less than the totals'."""
    names, by_participant = list(dict.fromkeys(fit["model"] for fit in found)), defaultdict(list)
    for fit in found:
        by_participant[fit["participant"]].append(fit)
    complete = [fits for fits in by_participant.values() if len(fits) == len(names)]
    rows = []
    for criterion, sign in CRITERIA.items() if names[1:] and complete else ():
        if criterion in summarised(complete[0][0]):
            units = np.array([by_unit(fits, criterion) for fits in zip(*complete, strict=True)])
            wins = [int(np.argmin([sign * summarised(fit)[criterion] for fit in fits])) for fits in complete]
            best = np.argmin(sign * units.sum(1))
            for index, model in enumerate(names):
                (total, se), (gap, error) = total_and_error(units[index]), total_and_error(units[index] - units[best])
                row = {"criterion": criterion, "model": model, "total": total, "se": se}
                rows.append(row | {"difference": gap, "difference_se": error, "best_for": wins.count(index)})
    return rows


def verdict(comparison: Sequence[Mapping[str, Any]]) -> str:
    best, second, *_ = rows = sorted(grouped(comparison, "criterion")["bic"], key=lambda row: row["total"])
    fitted = sum(row["best_for"] for row in rows)
    each = f", and is the best for {best['best_for']} of {fitted} participants" * (fitted > 1)
    margin = f"{second['difference']:.1f} (standard error {second['difference_se']:.1f})"
    others = [row for row in comparison if row["difference"] == 0 and row["model"] != best["model"]]
    dissent = [f" But by {CALLED[row['criterion']]}, '{row['model']}' leads." for row in others if second["difference"]]
    dissent += [
        f" By {CALLED['held_out']}, '{row['model']}' is not clearly behind: "
        f"{-row['difference']:.1f} (standard error {row['difference_se']:.1f})."
        for row in grouped(comparison, "criterion").get("held_out", ())
        if 0 < -row["difference"] < CLEAR * row["difference_se"]
    ]
    return f"By BIC, '{best['model']}' leads '{second['model']}' by {margin}{each}.{''.join(dissent)}"
