"""A study in a recipe of format 1, brought up to date so that it gives the results that it was saved with."""

from collections.abc import Mapping
from dataclasses import replace
from functools import reduce
from operator import getitem

from cogsim import models
from cogsim.data.domains.trials.columns import texts_of
from cogsim.data.released import responses_as_released, stimuli_as_released
from cogsim.data.table import Table
from cogsim.engine.storage.archive import Json
from cogsim.errors import validated
from cogsim.fitting.response_columns import NAMED_ROLES, task_of
from cogsim.fitting.responses import Sitting
from cogsim.studies.declaration import Declaration
from cogsim.studies.fits.participants import level_has_effect, subjects_in
from cogsim.studies.study import Study
from cogsim.studies.unused_keys import unused_keys


def study_as_released(fields: Json, tables: Mapping[str, Table]) -> Study:
    learners, responses = [models.find(each["model"]) for each in fields["models"].values()], fields["responses"]
    updated = dict(tables)
    for key in {condition["data"] for condition in fields["conditions"].values()} - {None}:
        for kind in sorted({model.stimuli for model in learners}):
            updated[key] = stimuli_as_released(updated[key], kind)
    if key := responses["data"]:
        own_trials = not fields["conditions"]
        table = responses_as_released(tables[key], responses, own_trials, task_of(learners, own_trials))
        updated[key] = with_ratings_declared(table, responses["rule"], [table, *updated.values()])
    responses |= dict.fromkeys(NAMED_ROLES, "") | {"stimuli": []}
    if fields["folds"] == 1 or (fields["kind"] == "fit" and len(learners) == 1):
        fields["folds"] = 0
    for learner in fields["models"].values():
        learner["params"] = {name: value for name, value in learner["params"].items() if name not in learner["fit"]}
    for (*path, name), _ in list(unused_keys(validated(Declaration, fields, "the recipe"))):
        del reduce(getitem, path, fields)[name]
    study = Study(validated(Declaration, fields, "the recipe"), updated)
    if study.declared.responses.level:
        first = (
            next(iter(subjects_in(study)[0].values())) if key else [Sitting("", name) for name in fields["conditions"]]
        )
        if not level_has_effect(study, first):
            responses["level"] = ""
    return Study(validated(Declaration, fields, "the recipe"), updated)


def with_ratings_declared(responses: Table, rule: str | None, tables: list[Table]) -> Table:
    """Numbers were ratings under a rule for numbers or, with no rule, if they were over two and no categories."""
    (index,) = responses.columns_with("response")
    for label in responses.columns_with("label"):  # whose levels were all categories, chosen or not
        responses = responses.with_column(label, replace(responses.columns[label], kind_is_declared=True))
    column, labelled = responses.columns[index], [table.labelled() for table in tables]
    categories = {text for table in labelled if table.label is not None for text in texts_of(table, table.label)}
    were_choices = column.is_categorical or texts_of(responses, index) <= categories
    if not column.levels and (rule in ("identity", "linear") or not (rule or were_choices)):
        return responses.with_column(index, replace(column, kind="continuous", kind_is_declared=True))
    return responses
