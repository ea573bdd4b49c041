"""Updating a study that cogsim 0.1.0 saved (recipe format 1), so that it still gives the results it was saved with."""

from collections.abc import Mapping
from dataclasses import replace
from functools import reduce
from operator import getitem

from cogsim import models
from cogsim.data.domains.trials.columns import distinct_texts
from cogsim.data.legacy_roles import upgrade_responses, upgrade_stimuli
from cogsim.data.table import Table
from cogsim.engine.storage.archive import Json
from cogsim.errors import validated
from cogsim.fitting.response_columns import NAMED_ROLES, task_of
from cogsim.fitting.responses import Session
from cogsim.studies.declaration import Declaration
from cogsim.studies.fits.participants import level_has_effect, subjects_in
from cogsim.studies.study import Study
from cogsim.studies.unused_keys import unused_keys


def study_from_format_1(fields: Json, tables: Mapping[str, Table]) -> Study:
    """Return the study saved in a figure by cogsim 0.1.0, with its tables interpreted as that version interpreted them.

    Keys that had no effect then, and would now be refused or have one, are removed from `fields` in place.
    """
    study_models = [models.find(each["model"]) for each in fields["models"].values()]
    responses = fields["responses"]
    updated = dict(tables)
    for key in {condition["data"] for condition in fields["conditions"].values()} - {None}:
        for kind in sorted({model.stimuli for model in study_models}):
            updated[key] = upgrade_stimuli(updated[key], kind)
    if responses_key := responses["data"]:
        own_trials = not fields["conditions"]
        table = upgrade_responses(tables[responses_key], responses, own_trials, task_of(study_models, own_trials))
        updated[responses_key] = with_ratings_declared(table, responses["rule"], [table, *updated.values()])
    responses |= dict.fromkeys(NAMED_ROLES, "") | {"stimuli": []}
    if fields["folds"] == 1 or (fields["kind"] == "fit" and len(study_models) == 1):
        fields["folds"] = 0
    for entry in fields["models"].values():
        entry["params"] = {name: value for name, value in entry["params"].items() if name not in entry["fit"]}
    for (*path, name), _ in list(unused_keys(validated(Declaration, fields, "the recipe"))):
        section = reduce(getitem, path, fields)
        del section[name]
    study = Study(validated(Declaration, fields, "the recipe"), updated, first_release_defaults=True)
    if study.declared.responses.level:
        if responses_key:
            subjects, _ = subjects_in(study)
            first_sessions = next(iter(subjects.values()))
        else:
            first_sessions = [Session("", name) for name in fields["conditions"]]
        if not level_has_effect(study, first_sessions):
            responses["level"] = ""
    return replace(study, declared=validated(Declaration, fields, "the recipe"))


def with_ratings_declared(responses: Table, rule: str | None, tables: list[Table]) -> Table:
    """Return a table of responses whose numbers are declared continuous, if cogsim 0.1.0 took them for ratings.

    It did so if the response `rule` was one for ratings or, with no rule, if they took more than two values and were
    not all category labels in `tables`.
    """
    (index,) = responses.columns_with("response")
    for label in responses.columns_with("label"):  # every level counted as a category, even if never chosen
        responses = responses.with_column(label, replace(responses.columns[label], kind_is_declared=True))
    column = responses.columns[index]
    labelled = [table.with_inferred_label() for table in tables]
    categories = {text for table in labelled if table.label is not None for text in distinct_texts(table, table.label)}
    were_choices = column.is_categorical or distinct_texts(responses, index) <= categories
    if not column.levels and (rule in ("identity", "linear") or not (rule or were_choices)):
        return responses.with_column(index, replace(column, kind="continuous", kind_is_declared=True))
    return responses
