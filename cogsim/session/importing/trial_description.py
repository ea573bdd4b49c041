"""Describing in words what a model will be given from a table of trials, so that the user can check the import."""

import numpy as np

from cogsim.data.domains.trials.columns import LEARNER_ROLES, Task, distinct_texts
from cogsim.data.domains.trials.conditioning import Trials
from cogsim.data.domains.trials.structure import TrialStructure
from cogsim.data.table import Table
from cogsim.errors import plural, quoted_list
from cogsim.fitting.response_coding import are_choices, check_categories, check_responses

MAX_NAMED = 5  # how many cues, features or categories are listed by name


def describe_trials(table: Table, task: Task) -> str:
    """Describe a table of trials in two lines: its participants and trials, and then its stimuli and responses.

    InputError is raised for anything that would stop a fit, such as a response that is not among the categories.
    """
    structure = TrialStructure(table)
    learner_columns = table.columns_with(*LEARNER_ROLES)  # those that say whose trial a row is
    for index in learner_columns:
        table.with_columns([index]).refuse_cells(
            np.isnan(table.values[:, [index]]), "every row needs one. Drop such rows"
        )
    parts = [plural(structure.count_distinct(table.columns_with("participant")), "participant")]
    if conditions := table.columns_with("condition"):
        parts.append(plural(structure.count_distinct(conditions), "condition"))
    lengths = np.bincount(structure.groups(learner_columns))
    each = f"{lengths.min():,}" if lengths.min() == lengths.max() else f"{lengths.min():,} to {lengths.max():,}"
    trials = plural(len(table), "row" if task == "items" else "trial")
    parts.append(f"{trials} ({each} for each learner)" if len(lengths) > 1 else trials)
    return f"{', '.join(parts)}\n{'; '.join([*describe_stimuli(table, task), *describe_responses(table)])}"


def describe_stimuli(table: Table, task: Task) -> list[str]:
    """Return phrases that say what the trials present: their cues, or their features, items, outcome and categories."""
    if task == "conditioning":
        trials = Trials(table)
        if trials.has_only_constant_cue:
            return ["no cues, so one constant cue stands for the situation"]
        return [f"{plural(len(trials.cues), 'cue')}: {quoted_list(trials.cues, MAX_NAMED)}"]
    features = [table.column_names[index] for index in table.columns_with("stimulus")]
    said = [f"{plural(len(features), 'feature')}: {quoted_list(features, MAX_NAMED)}"] if features else []
    said += [plural(len(distinct_texts(table, index)), "item") for index in table.columns_with("item")]
    said += [f"y is '{table.column_names[index]}'" for index in table.columns_with("outcome")]
    if categories := categories_of(table):
        noun = "1 category" if len(categories) == 1 else f"{len(categories):,} categories"
        said.append(f"{noun}: {quoted_list(categories, MAX_NAMED)}")
    elif task == "categories":
        said.append("no label, so no categories to learn")
    return said


def categories_of(table: Table) -> list[str]:
    """Return the distinct category labels in a table of trials, sorted, or an empty list if it has no label column."""
    return [] if table.label is None else sorted(distinct_texts(table, table.label))


def describe_responses(table: Table) -> list[str]:
    """Return a phrase such as '80 choices' for each response column, checking it against any category labels."""
    said = []
    for index in table.columns_with("response"):
        column = table.columns[index]
        given = sorted(distinct_texts(table, index))
        categories = categories_of(table)
        if len(categories) > 1:
            check_responses(column, given, categories, None)
            check_categories(table)
        count = int(np.isfinite(table.values[:, index]).sum())
        said.append(plural(count, "choice" if are_choices(column, given, categories or [""], None) else "rating"))
    return said
