"""The notes on a study's fits, which say what predicted the responses and warn of whatever is doubtful."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from cogsim.engine.response_rules import RULES, ChoiceRule, responses_follow_predictions
from cogsim.errors import plural, quoted_list
from cogsim.fitting.posteriors import MIN_EFFECTIVE_DRAWS
from cogsim.studies.fits.fit_tables import Fits
from cogsim.studies.tidy import group_rows

SURPRISING_PROBABILITY = 0.001  # held-out choices that are less probable than this are counted in a note
MIN_SHARE_NOTED = 0.25  # a set of parameters that trade off gets a note if it does so in this share of a model's fits


def note_on_predictions(fits: Fits) -> list[str]:
    """Return a note that says which of each model's results predicted the responses, if there are any fits."""
    bases = [f"{basis} for {models_in(group)}" for basis, group in group_rows(fits, "basis").items()]
    return [f"The responses were predicted by the result {'; '.join(bases)}."] if bases else []


def warnings_on_fits(fits: Fits) -> list[str]:
    """Return notes on whatever makes some of the fits doubtful."""
    trade_offs = [note for model, own in group_rows(fits, "model").items() for note in notes_on_trade_offs(model, own)]
    return [
        *notes_on_responses(fits),
        *trade_offs,
        *notes_on_searches(fits),
        *notes_on_monte_carlo_error(fits),
        *notes_on_ranges(fits),
    ]


def models_in(fits: Fits) -> str:
    return quoted_list(list(group_rows(fits, "model")))


def notes_on_trade_offs(model: str, fits: Fits) -> Iterator[str]:
    """Yield notes on those of one model's parameters that the data cannot tell apart."""

    def in_how_many(count: int) -> str:
        return f"In '{model}'" if count == len(fits) else f"In {count:,} of {len(fits):,} fits of '{model}'"

    sets: Counter[tuple[str, ...]] = Counter()
    for fit in fits:
        names = [each["parameter"] for each in fit["estimates"]]
        trading = [
            {each["parameter"], *each["trades_off_with"]} for each in fit["estimates"] if "trades_off_with" in each
        ]
        sets.update(list(dict.fromkeys(tuple(name for name in names if name in own) for own in trading)))
    for names_in_set, count in sets.most_common():
        if count < MIN_SHARE_NOTED * len(fits):
            break
        yield (
            f"{in_how_many(count)}, the data cannot tell {quoted_list(names_in_set)} apart: a change in one can be "
            "undone by the rest, so only a combination of them is known. Hold one of them."
        )


def notes_on_searches(fits: Fits) -> Iterator[str]:
    if lone := [fit for fit in fits if fit["agreeing"] == 1 < fit["searches"]]:
        yield (
            f"In {plural(len(lone), 'fit')} of {models_in(lone)}, only one search reached the best likelihood, so "
            "there may be a higher one. Raise starts to see."
        )


def notes_on_ranges(fits: Fits) -> Iterator[str]:
    """Yield notes on estimates that ended at a bound, and on intervals that span nearly a parameter's whole range."""
    names_by_fit = [[each["parameter"] for each in fit["estimates"] if each.get("at_bound")] for fit in fits]
    if at_bound := [names for names in names_by_fit if names]:
        names = list(dict.fromkeys(name for own in at_bound for name in own))
        yield f"{plural(len(at_bound), 'fit')} ended at a bound of {quoted_list(names)}."
    unknown = Counter(
        (each["parameter"], fit["model"]) for fit in fits for each in fit["estimates"] if each.get("is_unknown")
    )
    if unknown:
        cases = [f"'{name}' in {plural(count, 'fit')} of '{model}'" for (name, model), count in unknown.most_common()]
        yield f"The interval spans nearly the whole range of {'; '.join(cases)}."


def notes_on_responses(fits: Fits) -> Iterator[str]:
    """Yield notes on responses that do not follow the predictions, and on held-out choices all but ruled out."""
    advice = "Check the columns that the models were shown, and how the responses are coded."
    if unrelated := [fit for fit in fits if not responses_follow_predictions(fit["rule_params"])]:
        yield (
            f"In {plural(len(unrelated), 'fit')} of {models_in(unrelated)}, the responses ignore the "
            f"predictions or go against them, so the parameters mean little. {advice}"
        )
    if opposed := [fit for fit in fits if fit["rule_params"].get("slope", 0) < 0]:
        yield (
            f"In {plural(len(opposed), 'fit')} of {models_in(opposed)}, the responses go against the predictions: the "
            f"slope is negative. That suits a measure such as reaction time, but not a rating of expectancy. {advice}"
        )
    choice_fits = [fit for fit in fits if isinstance(RULES[fit["rule"]], ChoiceRule)]
    lowest = np.log(SURPRISING_PROBABILITY)
    # A fit is listed once for each of its improbable responses.
    if surprises := [fit for fit in choice_fits for log in fit["held_out"] or () if log < lowest]:
        yield (
            f"The held-out score of {models_in(surprises)} suffers from {plural(len(surprises), 'response')} "
            f"with a chance under {SURPRISING_PROBABILITY:g}, as when no lapse was seen before."
        )


def notes_on_monte_carlo_error(fits: Fits) -> Iterator[str]:
    """Yield notes on the error that comes of simulating learners, and on posteriors that have few effective draws."""
    for model, own_fits in group_rows([fit for fit in fits if fit["monte_carlo_error"]], "model").items():
        errors = [fit["monte_carlo_error"] for fit in own_fits]
        in_total = f", and {np.linalg.norm(errors):.2g} in their total" if len(errors) > 1 else ""
        yield (
            f"'{model}' leaves something to chance, so its log likelihood has a Monte Carlo error: up to "
            f"{max(errors):.2g} in one fit{in_total}. More learners make it smaller."
        )
    if rough := [
        fit for fit in fits if any((each.get("ess") or np.inf) < MIN_EFFECTIVE_DRAWS for each in fit["estimates"])
    ]:
        yield (
            f"In {plural(len(rough), 'fit')} of {models_in(rough)}, a parameter has under {MIN_EFFECTIVE_DRAWS} "
            "effective draws, so its interval is rough. Raise draws."
        )
