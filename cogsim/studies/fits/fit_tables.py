"""Turning fits into the rows of tables, a comparison of the models, and notes for the user.

A *fit* here is what `fit_responses` returns, with the keys "cell", "participant" and "model" added.
"""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from cogsim.analysis.uncertainty import total_and_standard_error
from cogsim.engine.convergence import RHAT_COLUMN
from cogsim.errors import plural, quoted_list
from cogsim.fitting.response_rules import RULES, ChoiceRule, responses_follow_predictions
from cogsim.studies.tidy import group_rows

CRITERION_LABELS = {"aic": "AIC", "bic": "BIC", "held_out": "held-out log likelihood"}
SURPRISING_PROBABILITY = 0.001  # held-out choices that are less probable than this are counted in a note
CLEAR_STANDARD_ERRORS = 2  # a difference between models is clear if it is at least this many standard errors
CRITERIA = {"aic": 1, "bic": 1, "held_out": -1}  # each criterion, with the sign that makes lower better


def summarise_fit(fit: Mapping[str, Any]) -> dict[str, Any]:
    """Return a fit's row in the table "fits", with its log likelihood, AIC, BIC and any held-out log likelihood.

    AIC = 2k − 2 log L and BIC = k log n − 2 log L, for n responses and k free parameters, the response rule's included.
    """
    log_likelihood = float(np.sum(fit["pointwise"]))
    n = len(fit["pointwise"])
    k = len(fit["params"]) + len(fit["rule_params"])
    held_out = {} if np.isnan(fit["held_out"]).any() else {"held_out": float(np.sum(fit["held_out"]))}
    return {
        **{key: fit[key] for key in ("cell", "participant", "model", "rule")},
        "responses": n,
        "free": k,
        "log_likelihood": log_likelihood,
        "aic": 2 * k - 2 * log_likelihood,
        "bic": float(k * np.log(n)) - 2 * log_likelihood,
        **held_out,
        "starts_agreeing": fit["agreeing"],
        **({RHAT_COLUMN: fit["rhat"]} if fit["rhat"] else {}),
    }


def parameters_at_bound(fit: Mapping[str, Any]) -> dict[str, list[str]]:
    """Return the names of the parameters that ended at a bound, for the "model" and for its response "rule"."""
    rule = RULES[fit["rule"]]
    of_rule = rule.names_at_bound(fit["rule_params"]) if isinstance(rule, ChoiceRule) else []
    return {"model": fit["at_bound"], "rule": of_rule}


def parameter_rows(fit: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Return a fit's rows in the table "parameters": one for each free parameter of the model and its response rule."""
    keys = {key: fit[key] for key in ("cell", "participant", "model")}
    at_bound = parameters_at_bound(fit)
    return [
        keys | {"of": whose, "parameter": name, "value": value, "at_bound": name in at_bound[whose]}
        for whose, values in (("model", fit["params"]), ("rule", fit["rule_params"]))
        for name, value in values.items()
    ]


def notes_on_fits(fits: Sequence[Mapping[str, Any]]) -> list[str]:
    """Return notes that say which result predicted the responses, and warn of anything that makes the fits doubtful.

    The warnings are of parameters at a bound, responses that do not follow the predictions, and held-out choices that
    a model all but ruled out.
    """

    def models_in(some_fits: Sequence[Mapping[str, Any]]) -> str:
        return quoted_list(list(group_rows(some_fits, "model")))

    notes = []
    if bases := [f"{basis} for {models_in(group)}" for basis, group in group_rows(fits, "basis").items()]:
        notes.append(f"The responses were predicted by {'; '.join(bases)}.")
    names_by_fit = [list(chain(*parameters_at_bound(fit).values())) for fit in fits]
    if at_bound := [names for names in names_by_fit if names]:
        names = list(dict.fromkeys(chain(*at_bound)))
        notes.append(f"{plural(len(at_bound), 'fit')} ended at a bound of {quoted_list(names)}.")
    if unrelated := [fit for fit in fits if not responses_follow_predictions(fit["rule_params"])]:
        notes.append(
            f"In {plural(len(unrelated), 'fit')} of {models_in(unrelated)}, the responses ignore the "
            "predictions or go against them, so the parameters mean little. Check the columns that the models were "
            "shown, and how the responses are coded."
        )
    choice_fits = [fit for fit in fits if isinstance(RULES[fit["rule"]], ChoiceRule)]
    # A fit is listed once for each of its improbable responses.
    if surprises := [fit for fit in choice_fits for log in fit["held_out"] if log < np.log(SURPRISING_PROBABILITY)]:
        notes.append(
            f"The held-out score of {models_in(surprises)} suffers from {plural(len(surprises), 'response')} "
            f"with a chance under {SURPRISING_PROBABILITY:g}, as when no lapse was seen before."
        )
    return notes


def criterion_terms(fits: Sequence[Mapping[str, Any]], criterion: str) -> np.ndarray:
    """Split one model's total on a criterion, such as BIC, into the terms over which its standard error is taken.

    There is a term for each participant or, if there is only one, for each response. Within one fit, the penalty for
    free parameters is shared equally among the responses.
    """
    if len(fits) > 1:
        return np.array([summarise_fit(fit)[criterion] for fit in fits])
    (fit,) = fits
    terms = np.array(fit["held_out"]) if criterion == "held_out" else -2 * np.array(fit["pointwise"])
    terms += (summarise_fit(fit)[criterion] - terms.sum()) / len(terms)
    names, counts = zip(*fit["counts"], strict=True)
    participants = np.repeat(np.unique(names, return_inverse=True)[1], counts)
    return np.bincount(participants, terms) if participants.any() else terms


def compare_models(fits: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Return a row for each criterion and model: its total, its difference from the best, and how many it fits best.

    The differences are paired, so their standard errors are far smaller than the totals'. Only participants to whom
    every model was fitted count, and there are no rows unless there are several models.
    """
    names = list(group_rows(fits, "model"))
    complete = [own_fits for own_fits in group_rows(fits, "participant").values() if len(own_fits) == len(names)]
    if len(names) < 2 or not complete:
        return []
    rows = []
    for criterion, sign in CRITERIA.items():
        if criterion not in summarise_fit(complete[0][0]):
            continue
        terms = np.array([criterion_terms(model_fits, criterion) for model_fits in zip(*complete, strict=True)])
        winners = [int(np.argmin([sign * summarise_fit(fit)[criterion] for fit in own_fits])) for own_fits in complete]
        best = np.argmin(sign * terms.sum(1))
        for index, model in enumerate(names):
            total, se = total_and_standard_error(terms[index])
            difference, difference_se = total_and_standard_error(terms[index] - terms[best])
            row = {"criterion": criterion, "model": model, "total": total, "se": se}
            rows.append(
                row | {"difference": difference, "difference_se": difference_se, "best_for": winners.count(index)}
            )
    return rows


def verdict(comparison: Sequence[Mapping[str, Any]]) -> str:
    """Return a few sentences on which model leads by BIC, and on whether the other criteria bear that out."""
    by_criterion = group_rows(comparison, "criterion")
    ranked = sorted(by_criterion["bic"], key=lambda row: row["total"])
    best, second = ranked[:2]
    margin = f"{second['difference']:.1f} (standard error {second['difference_se']:.1f})"
    lead = f"By BIC, '{best['model']}' leads '{second['model']}' by {margin}"
    participant_count = sum(row["best_for"] for row in ranked)
    if participant_count > 1:
        lead += f", and is the best for {best['best_for']} of {participant_count} participants"
    sentences = [f"{lead}."]
    if second["difference"]:
        for row in comparison:
            if row["difference"] == 0 and row["model"] != best["model"]:
                sentences.append(f"But by {CRITERION_LABELS[row['criterion']]}, '{row['model']}' leads.")
    for row in by_criterion.get("held_out", ()):
        if 0 < -row["difference"] < CLEAR_STANDARD_ERRORS * row["difference_se"]:
            sentences.append(
                f"By {CRITERION_LABELS['held_out']}, '{row['model']}' is not clearly behind: "
                f"{-row['difference']:.1f} (standard error {row['difference_se']:.1f})."
            )
    return " ".join(sentences)
