"""Who is fitted as one, and each model set up to predict them. Fits and their recovery share this."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cogsim.data.domains.trials.columns import texts_of
from cogsim.data.table import Table
from cogsim.engine.protocol import Model
from cogsim.engine.setup import Setup
from cogsim.errors import InputError
from cogsim.fitting.optimiser import Box
from cogsim.fitting.predictions import Predictor
from cogsim.fitting.response_coding import check_categories, check_responses
from cogsim.fitting.response_columns import ResponseColumns
from cogsim.fitting.response_rules import ChoiceRule
from cogsim.fitting.responses import Sitting, sittings_in
from cogsim.studies.declaration import Condition
from cogsim.studies.study import Study, for_model
from cogsim.studies.workers import Failure

GROUP = "all"
AS_MET = {"blocks": 1, "shuffle": 0}  # a participant's own trials are shown once, in their order


def columns_in(study: Study) -> ResponseColumns:
    return ResponseColumns(study.tables[study.declared.responses.data])


def subjects_in(study: Study) -> tuple[dict[str, list[Sitting]], list[str]]:
    """Those who are fitted as one: each participant, or the group."""
    (sittings, notes), subjects = sittings_in(columns_in(study), list(study.declared.conditions)), defaultdict(list)
    for sitting in sittings:
        subjects[(study.declared.responses.by == "participant" and sitting.participant) or GROUP].append(sitting)
    return dict(subjects), notes


def check_before_fitting(study: Study, first: Sequence[Sitting]) -> None:
    """A slip in the study or in the coding of the responses is no one participant's failure, and so is raised."""
    responses, answers = study.declared.responses, first[0].answers
    for model in study.declared.models:
        predictor_of(study, model, first)
    if study.declared.kind == "fit" and answers is not None:
        for _, options in predictors_with_options(study, first):
            check_responses(answers.columns[0], first[0].given, options, responses.rule)
        check_categories(columns_in(study).table)
    if not level_has_effect(study, first):
        raise InputError(
            "In the study, responses.level would have no effect. It names the category that a rating is of, or the "
            "choice that a lone prediction is of."
        )


def categories_in(study: Study) -> list[str]:
    table = study.tables.get(study.declared.responses.data)
    return [] if table is None or table.label is None else sorted(texts_of(table, table.label))


def predictors_with_options(study: Study, first: Sequence[Sitting]) -> Iterator[tuple[Predictor, list[str]]]:
    """With all that each model may choose among. One that cannot run on these trials will fail in its own cell."""
    # One learner in each condition shows that, however many the fit will average over.
    brief = replace(study, declared=study.declared.model_copy(update={"learners": 1, "orders": "given"}))
    for model in study.declared.models:
        predictor = predictor_of(brief, model, list({each.condition: each for each in first}.values()))
        try:
            options = predictor.options
        except InputError:
            continue
        yield predictor, list(dict.fromkeys([*options, *categories_in(study)])) if len(options) > 1 else options


def level_has_effect(study: Study, first: Sequence[Sitting]) -> bool:
    """Among choices with no labels, it also says whose share the predictive check shows."""
    effects = []
    for predictor, options in predictors_with_options(study, first) if study.declared.responses.level else ():
        is_choice = isinstance(predictor.rule, ChoiceRule)
        effects.append(is_choice if len(options) == 1 else not (is_choice and categories_in(study)))
    return not effects or any(effects)


def predictor_of(study: Study, name: str, sittings: Sequence[Sitting]) -> Predictor:
    declared, learner = study.declared, study.declared.models[name]
    bases = {
        each: study.setup(name, declared.conditions.get(each, Condition())) for each in {s.condition for s in sittings}
    }
    for condition, base in bases.items():
        if sittings[0].items and "test" in base.model.inputs and base.model.stimuli != "pairs":
            # With no test rows of its own, it is tested on those that it learnt.
            bases[condition] = replace(base, inputs={"test": base.data, **base.inputs})
    designs = [bases[s.condition] if s.stimuli is None else shown(bases[s.condition], s.stimuli) for s in sittings]
    box = Box.of(learner.fit, designs[0].params, learner.params)
    middle = box.values(np.full(len(learner.fit), 0.5))
    for idle in learner.fit.keys() - {each for design in set(designs) for each in design.changed(middle).in_force()}:
        raise InputError(f"In {name}, {idle} has no effect with these stimuli and settings, so it cannot be fitted.")
    return Predictor(declared, designs, sittings, box)


def shown(design: Setup, trials: Table) -> Setup:
    return replace(design, data=trials).changed(for_model(design.model.name, AS_MET))


def may_classify(model: Model) -> bool:
    return model.stimuli in ("categories", "points") and not model.training_range


def fitted_setup(predictor: Predictor, found: Any, learner: int) -> Setup:
    """Of the first sitting. A cell that failed has the parameters that its fit began with."""
    design = predictor.designs[0].changed({} if isinstance(found, Failure) else found["params"])
    return predictor.schooling.setup(design, learner)[0]
