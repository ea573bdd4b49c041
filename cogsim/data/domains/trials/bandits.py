"""Refuses the trials of a bandit task, in which the participant's choice decides what they learn about.

cogsim's learners are shown a stimulus and predict its feedback. None of them chooses among actions, so a fit to such
trials would run, and mean nothing.
"""

import numpy as np

from cogsim.data.domains.trials.columns import distinct_texts
from cogsim.data.domains.trials.questions import inline_toml
from cogsim.data.domains.trials.structure import MAX_LEVELS, MIN_TRIALS, TrialStructure
from cogsim.data.table import Table
from cogsim.errors import InputError, quoted_list

OUTSIDE_THESE_MODELS = "Bandit tasks, in which a choice decides what is learnt about, are outside these models."
MIN_PARTICIPANTS = 3  # fewer than this might each give one fixed answer to each stimulus, from the first trial on


def refuse_choices_without_cues(table: Table) -> None:
    """Raise an InputError if a table of trials has no stimulus, and its responses are choices.

    A few whole numbers may number a bandit's arms, so they count as choices unless they are declared continuous.
    """
    if table.columns_with("stimulus"):
        return
    for index in table.columns_with("response"):
        column, given = table.columns[index], sorted(distinct_texts(table, index))
        if column.kind_is_declared or column.levels:
            are_choices = column.is_categorical or bool(column.levels)
        else:
            are_choices = TrialStructure(table).is_whole_numbers(index) and 1 < len(given) <= MAX_LEVELS
        if are_choices:
            advice = "If something was shown before each response, give its column the role 'stimulus'."
            if not column.levels:
                declaration = inline_toml({column.name: "continuous"})
                advice += f" If the responses predict a number, declare them continuous: columns = {declaration}."
            raise InputError(
                f"In {table.source}, the responses in '{column.name}' are choices among {quoted_list(given, 4)}, and "
                f"there is no cue. {OUTSIDE_THESE_MODELS} {advice}"
            )


def refuse_response_as_stimulus(table: Table) -> None:
    """Raise an InputError if a stimulus column of a table of responses is a copy of the response.

    A copy under other names is refused only if several participants all have it. A participant who is always right may
    also repeat a stimulus, but then repeats the feedback too, and is not refused.
    """
    (response,) = table.columns_with("response")
    structure = TrialStructure(table)
    answered = structure.where_known(response)
    if len(answered.table) < MIN_TRIALS or answered.count_distinct([response]) < 2:
        return
    has_several_participants = answered.count_distinct(table.columns_with("participant")) >= MIN_PARTICIPANTS
    for index in table.columns_with("stimulus"):
        # Rows with no response count here: what was shown even then cannot be a record of the response.
        if not (
            have_same_cells(table, index, response)
            or (has_several_participants and are_one_to_one(structure, index, response))
        ):
            continue
        if not any(is_always_right(answered, response, each) for each in table.columns_with("label", "outcome")):
            raise InputError(
                f"In {table.source}, the stimulus '{table.column_names[index]}' is a copy of the response "
                f"'{table.column_names[response]}', so the models would be shown what they are to predict. "
                f"{OUTSIDE_THESE_MODELS} If the column only records the response, give it the role 'ignore'."
            )


def is_always_right(answered: TrialStructure, response: int, feedback: int) -> bool:
    """True if the response matches the feedback, perhaps under other names, on every trial that has feedback."""
    known = answered.where_known(feedback)
    return have_same_cells(known.table, response, feedback) or are_one_to_one(known, response, feedback)


def have_same_cells(table: Table, first: int, second: int) -> bool:
    """True if two columns read the same on every row, and are empty on the same rows."""
    if not (table.columns[first].levels or table.columns[second].levels):
        return np.array_equal(table.values[:, first], table.values[:, second], equal_nan=True)
    return table.texts(first) == table.texts(second)


def are_one_to_one(structure: TrialStructure, first: int, second: int) -> bool:
    """True if each of two columns determines the other, so that they differ only in what their values are called."""
    return structure.is_function_of(first, [second]) and structure.determines([first], second)
