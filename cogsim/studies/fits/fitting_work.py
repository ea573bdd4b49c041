"""Dividing fits into pieces of work by a study's method, and setting up what does them, for fits and recovery alike."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np

from cogsim import progress
from cogsim.engine.response_rules import RULES
from cogsim.errors import InputError, unknown_name_error
from cogsim.fitting.fit_record import Fit
from cogsim.fitting.fits import MIN_GROUP_SIZE, Fitter, too_few_for_a_group
from cogsim.fitting.priors import ResponseScale, priors_of_model, priors_of_rule
from cogsim.fitting.responses import Session
from cogsim.fitting.search_space import SearchSpace
from cogsim.fitting.settings import Method
from cogsim.studies.fits.participants import check_before_fitting, predictor_of, predictors_with_options
from cogsim.studies.study import Study
from cogsim.studies.workers import PIECE_PROGRESS, Failure

SAMPLED_TOGETHER = 20  # separate posteriors are sampled this many at a time, which shares the sampler's own costs
Name = TypeVar("Name")


def batches_of(subjects: Sequence[Name], method: Method) -> list[tuple[Name, ...]]:
    """Divide the subjects into those that one piece of work fits: one, a few, or for a hierarchical fit all."""
    size = {"ml": 1, "bayes": SAMPLED_TOGETHER, "hierarchical": len(subjects)}[method]
    return [tuple(subjects[first : first + size]) for first in range(0, len(subjects), size)]


def fitter_of(study: Study, model: str, scale: ResponseScale, with_baseline: bool = False) -> Fitter:
    """Return what fits the model that the study calls `model`."""
    declared = study.declared
    report = partial(progress.report, PIECE_PROGRESS)
    return Fitter(
        declared.fit_settings, declared.models[model].priors, scale, with_baseline, declared.kind == "fit", report
    )


def fits_in(outcome: dict[str, Any] | Failure, count: int) -> list[Fit | Failure]:
    """Return the fit, or the failure, of each of the `count` subjects in a piece of work that had this outcome."""
    if isinstance(outcome, Failure):
        return [outcome] * count
    return [Failure(fit["error"]) if "error" in fit else fit for fit in outcome["fits"]]


def scale_of_responses(study: Study) -> ResponseScale:
    """Return the sizes of a study's responses. With no table, they are those of the simulated ones."""
    responses = study.declared.responses
    if not responses.data:
        line = {**RULES["linear"].defaults, **responses.hold, **responses.rule_params}
        spread = max(abs(line["slope"]) / 2, line["noise"])
        return ResponseScale(abs(line["intercept"]) + 2 * spread, spread)
    table = study.tables[responses.data]
    answers = table.values[:, table.columns_with("response")]
    size = float(np.sqrt(np.nanmean(np.square(answers)))) or 1.0
    return ResponseScale(size, float(np.nanstd(answers)) or size)


def checked_search_spaces(
    study: Study, first: Sequence[Session], subject_count: int, scale: ResponseScale
) -> dict[str, SearchSpace]:
    """Return each model's free numbers, after checking the whole study on the data of its `first` subject."""
    spaces = {model: predictor_of(study, model, first).space for model in study.declared.models}
    check_before_fitting(study, first)
    check_method(study, first, spaces, subject_count, scale)
    return spaces


def count_free_numbers(spaces: Mapping[str, SearchSpace]) -> int:
    return sum(len(space.free) for space in spaces.values())


def check_method(
    study: Study, first: Sequence[Session], spaces: Mapping[str, SearchSpace], subject_count: int, scale: ResponseScale
) -> None:
    """Raise InputError if the study's priors, held values or method do not suit its models and participants.

    `first` holds the data of the first subject, and `spaces` each model's free numbers.
    """
    declared = study.declared
    if declared.method == "hierarchical" and subject_count < MIN_GROUP_SIZE:
        raise InputError(too_few_for_a_group(subject_count))
    for name, space in spaces.items():
        priors_of_model(space, declared.models[name].priors)
    if declared.responses.hold or declared.responses.priors or declared.responses.rule_params:
        for predictor, _ in predictors_with_options(study, first):
            rule = predictor.rule
            rule.check_values(declared.responses.rule_params, predictor.rule_name)
            if unknown := declared.responses.priors.keys() - rule.free.keys():
                raise unknown_name_error(f"free parameter of the rule '{predictor.rule_name}'", min(unknown), rule.free)
            priors_of_rule(rule, declared.responses.priors, scale)
