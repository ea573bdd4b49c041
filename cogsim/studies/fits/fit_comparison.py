"""Comparing fitted models with one another and with a baseline that learns nothing, in tables and in a verdict."""

from collections.abc import Container, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from cogsim.analysis.model_selection import select_models
from cogsim.analysis.uncertainty import total_and_standard_error
from cogsim.errors import plural
from cogsim.studies.fits.fit_tables import Fits, criteria_of
from cogsim.studies.tidy import Rows, Tidy, group_rows, rows_of


class Criterion(NamedTuple):
    label: str
    sign: int  # which makes lower better


CRITERIA = {
    "log_evidence": Criterion("log evidence", -1),
    "aic": Criterion("AIC", 1),
    "bic": Criterion("BIC", 1),
    "held_out": Criterion("held-out log likelihood", -1),
}
CLEAR_STANDARD_ERRORS = 2  # a difference between models is clear if it is at least this many standard errors
CLEAR_LOG_EVIDENCE = 3  # or, for a lone participant's log evidence, at least this: a Bayes factor of 20
CLEAR_EXCEEDANCE = 0.95  # a model is clearly the commonest if its protected exceedance probability is this high


def complete_fits(fits: Fits) -> list[Fits]:
    """Return the fits of each participant to whom every model was fitted. Only they count in a comparison."""
    model_count = len(group_rows(fits, "model"))
    return [own for own in group_rows(fits, "participant").values() if len(own) == model_count]


def criterion_terms(fits: Fits, criterion: str) -> np.ndarray:
    """Split one model's total on a criterion, such as BIC, into the terms over which its standard error is taken.

    There is a term for each participant or, if there is only one, for each response. Within one fit, the penalty for
    free parameters is shared equally among the responses. The log evidence cannot be split, and then has no error.
    """
    if len(fits) > 1 or criterion == "log_evidence":
        return np.array([criteria_of(fit)[criterion] for fit in fits])
    (fit,) = fits
    terms = np.array(fit["held_out"]) if criterion == "held_out" else -2 * np.array(fit["pointwise"])
    terms += (criteria_of(fit)[criterion] - terms.sum()) / len(terms)
    names, counts = zip(*fit["counts"], strict=True)
    participants = np.repeat(np.unique(names, return_inverse=True)[1], counts)
    return np.bincount(participants, terms) if participants.any() else terms


def criteria_in(fit: Mapping[str, Any]) -> list[str]:
    return [criterion for criterion in CRITERIA if criterion in criteria_of(fit)]


def compare_models(fits: Fits) -> list[dict[str, Any]]:
    """Return a row for each criterion and model: its total, its difference from the best, and how many it fits best.

    The differences are paired, so their standard errors are far smaller than the totals'. There are no rows unless
    there are several models.
    """
    complete = complete_fits(fits)
    if not complete or len(complete[0]) < 2:
        return []
    rows = []
    for criterion in criteria_in(complete[0][0]):
        sign = CRITERIA[criterion].sign
        terms = np.array([criterion_terms(model_fits, criterion) for model_fits in zip(*complete, strict=True)])
        winners = [int(np.argmin([sign * criteria_of(fit)[criterion] for fit in own_fits])) for own_fits in complete]
        best = np.argmin(sign * terms.sum(1))
        for index, fit in enumerate(complete[0]):
            total, se = total_and_standard_error(terms[index])
            difference, difference_se = total_and_standard_error(terms[index] - terms[best])
            row = {"criterion": criterion, "model": fit["model"], "total": total, "se": se}
            row |= {"difference": difference, "difference_se": difference_se, "best_for": winners.count(index)}
            log_likelihood = sum(criteria_of(own_fits[index])["log_likelihood"] for own_fits in complete)
            rows.append(row | {"free": fit["free"], "log_likelihood": log_likelihood})
    return rows


def compare_with_baseline(fits: Fits) -> list[dict[str, Any]]:
    """Return a row for each criterion and model, with its paired gain over the baseline. A gain is good if above 0."""
    complete = [own for own in complete_fits(fits) if "baseline" in own[0]]
    baselines = [own[0]["baseline"] for own in complete]
    rows = []
    for criterion in criteria_in(baselines[0]) if baselines else ():
        sign, of_baseline = CRITERIA[criterion].sign, criterion_terms(baselines, criterion)
        for model_fits in zip(*complete, strict=True):
            gain, gain_se = total_and_standard_error(sign * (of_baseline - criterion_terms(model_fits, criterion)))
            pairs = zip(baselines, model_fits, strict=True)
            beats = [
                sign * criteria_of(fit)[criterion] < sign * criteria_of(baseline)[criterion] for baseline, fit in pairs
            ]
            row = {"criterion": criterion, "model": model_fits[0]["model"], "baseline_total": float(of_baseline.sum())}
            rows.append(
                row | {"gain": gain, "gain_se": gain_se, "beats_it_for": sum(beats), "participants": len(beats)}
            )
    return rows


def selection_rows(fits: Fits, prior_count: float) -> list[dict[str, Any]]:
    """Return a row for each model on how common it is among people, if there are several models and participants.

    Under maximum likelihood, −BIC / 2 stands in for each participant's log evidence.
    """
    complete = complete_fits(fits)
    if len(complete) < 2 or len(complete[0]) < 2:
        return []
    has_evidence = "log_evidence" in complete[0][0]
    evidence = [
        [fit["log_evidence"] if has_evidence else -criteria_of(fit)["bic"] / 2 for fit in own] for own in complete
    ]
    selection = select_models(np.array(evidence), prior_count)
    columns = {
        "frequency": selection.frequencies,
        "low": selection.frequency_quantile(0.025),
        "high": selection.frequency_quantile(0.975),
        "exceedance": selection.exceedance,
        "protected_exceedance": selection.protected_exceedance,
    }
    for_all = {"omnibus_risk": selection.omnibus_risk, "prior_count": prior_count}
    return [
        {"model": fit["model"], **{heading: float(values[index]) for heading, values in columns.items()}, **for_all}
        for index, fit in enumerate(complete[0])
    ]


def leading_criterion(available: Container[str]) -> str:
    """Return the criterion that a verdict goes by: the log evidence if it is `available`, and otherwise BIC."""
    return "log_evidence" if "log_evidence" in available else "bic"


def verdict(tables: Mapping[str, Tidy]) -> str:
    """Return a few sentences on which model leads, whether the other criteria bear that out, and whether it learns."""
    comparison, selection, baseline = (
        rows_of(tables.get(name, {})) for name in ("comparison", "selection", "baseline")
    )
    sentences = list(sentences_on_comparison(comparison)) if comparison else []
    if selection:
        criterion = leading_criterion(group_rows(comparison, "criterion"))
        sentences.append(sentence_on_selection(selection, CRITERIA[criterion].label))
    if baseline:
        sentences.append(sentence_on_baseline(baseline))
    return " ".join(sentences)


def margin_that_is_clear(error: float) -> float:
    """Return how large a difference must be to count as clear, given its standard error, or NaN for none."""
    return CLEAR_LOG_EVIDENCE if np.isnan(error) else CLEAR_STANDARD_ERRORS * error


def with_standard_error(value: float, error: float) -> str:
    return f"{abs(value):,.1f}" if np.isnan(error) else f"{abs(value):,.1f} (standard error {error:,.1f})"


def sentences_on_comparison(comparison: Rows) -> Iterator[str]:
    by_criterion = group_rows(comparison, "criterion")
    criterion = leading_criterion(by_criterion)
    label, sign = CRITERIA[criterion]
    ranked = sorted(by_criterion[criterion], key=lambda row: sign * row["total"])
    best, second = ranked[:2]
    margin = with_standard_error(second["difference"], second["difference_se"])
    lead = f"By {label}, '{best['model']}' leads '{second['model']}' by {margin}"
    participant_count = sum(row["best_for"] for row in ranked)
    if participant_count > 1:
        lead += f", and is the best for {best['best_for']} of {participant_count} participants"
    yield f"{lead}."
    if abs(second["difference"]) < margin_that_is_clear(second["difference_se"]):
        yield "That is too close to call."
    if second["difference"]:
        for row in comparison:
            if row["difference"] == 0 and row["model"] != best["model"]:
                yield f"But by {CRITERIA[row['criterion']].label}, '{row['model']}' leads."
    for row in by_criterion.get("held_out", ()):
        if 0 < -row["difference"] < CLEAR_STANDARD_ERRORS * row["difference_se"]:
            margin = with_standard_error(row["difference"], row["difference_se"])
            yield f"By {CRITERIA['held_out'].label}, '{row['model']}' is not clearly behind: {margin}."


def sentence_on_selection(selection: Rows, criterion: str) -> str:
    """Say which model is the commonest among people, or that none clearly is."""
    leader = max(selection, key=lambda row: row["protected_exceedance"])
    name, probability = leader["model"], leader["protected_exceedance"]
    if probability >= CLEAR_EXCEEDANCE:
        finding = f"'{name}' is the commonest, with"
    else:
        finding = f"none is clearly the commonest: '{name}' comes nearest, with"
    return (
        f"If people may differ in their model, then by {criterion} {finding} a protected exceedance probability of "
        f"{probability:.3f} (Dirichlet prior of {leader['prior_count']:g} each)."
    )


def sentence_on_baseline(baseline: Rows) -> str:
    """Say how the best model fares against the baseline, and warn if it is not clearly better."""
    by_criterion = group_rows(baseline, "criterion")
    criterion = leading_criterion(by_criterion)
    best = max(by_criterion[criterion], key=lambda row: row["gain"])
    label, margin = CRITERIA[criterion].label, with_standard_error(best["gain"], best["gain_se"])
    for_whom = ""
    if best["participants"] > 1:
        for_whom = f", and does better for {best['beats_it_for']} of {plural(best['participants'], 'participant')}"
    if best["gain"] > margin_that_is_clear(best["gain_se"]):
        return f"'{best['model']}' beats a baseline that learns nothing by {margin} in {label}{for_whom}."
    return (
        f"No model clearly beats a baseline that learns nothing: in {label}, '{best['model']}' is "
        f"{'ahead of' if best['gain'] > 0 else 'behind'} it by {margin}{for_whom}."
    )
