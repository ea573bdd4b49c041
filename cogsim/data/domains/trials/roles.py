"""Gives a role, such as participant, stimulus or response, to each column of a table of trials.

A role that the user declared always holds. A column that can be read in only one way is given that role. Any other is
put in doubt, which means that the user is asked about it, with a suggestion.
"""

from functools import lru_cache

from cogsim.data import headings
from cogsim.data.cells import lost_digits_message
from cogsim.data.columns import Role
from cogsim.data.domains.trials import learner_signs, stimulus_signs
from cogsim.data.domains.trials.columns import (
    LEARNER_ROLES,
    SINGLE_COLUMN_ROLES,
    RoleAssignment,
    Task,
    TrialColumns,
    distinct_texts,
)
from cogsim.data.table import Table
from cogsim.errors import InputError, quoted_list


@lru_cache(maxsize=4)
def assign_roles(
    table: Table, task: Task, needs_response: bool = False, all_stimuli_named: bool = False
) -> RoleAssignment:
    """Work out each column's role (stimulus, response, …) in a table of trials, with any questions for the user.

    The columns keep their order, and one whose role is unclear is given the role that is suggested for it.
    `needs_response` requires a column of responses. `all_stimuli_named` says that only the columns declared as stimuli
    can be stimuli.
    """
    columns = TrialColumns(table, task, all_stimuli_named)
    if columns.undecided:
        assign_by_heading(columns)
    check_single_column_roles(columns)
    if needs_response and not columns.with_role("response"):
        suggest_column(columns, "response", "may be the response, as no column is headed 'response'")
    find_feedback(columns)
    if len(columns.declared) < len(columns.headings):
        learner_signs.doubt_learners(columns)
        if task == "items":
            find_items(columns)
        else:
            find_stimuli(columns)
        columns.assign("ignore", *columns.undecided)
        if task == "conditioning" and not columns.stimuli:
            learner_signs.doubt_fresh_starts(columns)
    elif task == "functions":
        find_function_output(columns)
    stimulus_signs.doubt_ambiguous_cells(columns)
    check_readable(columns)
    return RoleAssignment(columns.table, columns.doubts, columns.missing_roles)


def assign_by_heading(columns: TrialColumns) -> None:
    """Decide what columns are for from standard headings, such as 'subject', 'trial' or 'response', without asking."""
    listed_roles = headings.ROLES_IN_CONDITIONING if columns.task == "conditioning" else headings.ROLES_IN_OTHER_TRIALS
    for role in dict.fromkeys(listed_roles.values()):
        open_columns = columns.candidates if role == "stimulus" else columns.undecided
        headed = [index for index in open_columns if listed_roles.get(columns.bare_headings[index]) == role]
        if role in SINGLE_COLUMN_ROLES:
            assign_single_column_role(columns, role, headed)
        elif role in LEARNER_ROLES and columns.with_role(role):  # another column has been declared to have it
            columns.non_stimuli.update(headed)
        elif role == "stimulus":
            # If two columns seem to name the cues, such as 'cue' and 'stimulus', the second may name their pictures.
            naming = [index for index in headed if columns.bare_headings[index] in headings.CUE_HEADINGS]
            columns.assign(role, *(index for index in headed if index not in naming[1:]))
        else:
            columns.assign(role, *headed)


def assign_single_column_role(columns: TrialColumns, role: Role, headed: list[int]) -> None:
    """Choose the column for a role that only one can have, such as the response, from those `headed` like it.

    A column that was declared to have the role keeps it. Failing that, the one headed with the role's own name gets it.
    If that does not decide it, the user is asked. The user is also asked about any column that was not chosen and would
    otherwise be a stimulus.
    """
    if headed and not columns.with_role(role):
        by_own_name = [index for index in headed if columns.bare_headings[index] == role]
        if len(headed) == 1 or len(by_own_name) == 1:
            columns.assign(role, (by_own_name or headed)[0])
        else:
            columns.add_doubt((by_own_name or headed)[0], f"is one of several that are headed as the {role}", role)
    for index in [index for index in headed if index in columns.candidates]:
        holder = columns.headings[columns.with_role(role)[0]]
        columns.add_doubt(index, f"is headed as the {role}, but that is '{holder}'", "ignore")


def check_single_column_roles(columns: TrialColumns) -> None:
    """Raise an InputError if several columns have a role that only one can have, such as the response."""
    for role in SINGLE_COLUMN_ROLES:
        if len(columns.with_role(role)) > 1:
            names = quoted_list([columns.headings[index] for index in columns.with_role(role)])
            raise InputError(f"In {columns.table.source}, {names} all have the role '{role}', which only one can have.")


def suggest_column(columns: TrialColumns, role: Role, reason: str) -> None:
    """Suggest to the user which column is the required `role`, such as the outcome, or record that there is none.

    It is chosen from the columns whose headings hint at the role. One that varies is preferred, and then the one with
    the fewest empty cells. `reason` is shown to the user.
    """
    if hinted := columns.hinted(role):
        likeliest = max(
            hinted, key=lambda index: (len(distinct_texts(columns.table, index)) > 1, -columns.fraction_missing(index))
        )
        columns.add_doubt(likeliest, reason, role)
    else:
        columns.missing_roles.append(role)


def find_feedback(columns: TrialColumns) -> None:
    """Find the column of feedback, which is the label in category learning and the outcome in other tasks.

    A column that is marked as either label or outcome is accepted, and is marked as the one that the task needs.
    """
    if columns.task in ("items", "flips"):
        return
    wanted: Role = "label" if columns.task == "categories" else "outcome"
    found = sorted(
        columns.with_role("label", "outcome"),
        key=lambda index: (index not in columns.declared, index not in columns.with_role(wanted)),
    )
    for rival in found[1:]:
        if rival in columns.declared:
            names = quoted_list([columns.headings[index] for index in found])
            raise InputError(f"{names} cannot both be the feedback. Give one of them another role.")
        columns.add_doubt(rival, f"is headed as the feedback, but that is '{columns.headings[found[0]]}'", "ignore")
    if found:
        columns.assign(wanted, found[0])
    elif columns.task == "conditioning":
        suggest_column(columns, "outcome", "may be the outcome, as no column is called 'outcome'")
    elif columns.task == "categories":
        find_label(columns)


def find_label(columns: TrialColumns) -> None:
    """Find the column of category labels when no heading or declaration identifies it.

    The last stimulus column is taken without asking if it alone holds every value that the responses take, and is not a
    copy of them. Otherwise the user is asked about the likeliest column, if there is one.
    """
    table = columns.table
    responses = columns.with_role("response")
    stimuli = columns.stimuli
    if not stimuli or len({*stimuli, *columns.undecided}) < 2:
        return
    response_values = {text for index in responses for text in distinct_texts(table, index)}
    like_responses = [
        index
        for index in sorted({*stimuli, *columns.undecided})
        if response_values and response_values <= distinct_texts(table, index)
    ]
    if (
        len(stimuli) > 1
        and len(like_responses) == 1
        and like_responses[0] == stimuli[-1]
        and not columns.structure.determines(responses, stimuli[-1])
    ):
        columns.assign("label", stimuli[-1])
        return
    hinted = columns.hinted("label")
    possible = [*hinted, *(index for index in reversed(like_responses) if index in columns.undecided)]
    if possible:
        likeliest = max(possible, key=lambda index: (index in hinted) + (index in like_responses))
        columns.add_doubt(likeliest, "may be the category that was given as feedback", "label")
    elif stimuli[1:] and stimuli[-1] in columns.undecided and table.columns[stimuli[-1]].is_categorical:
        suggestion = "label" if len(distinct_texts(table, stimuli[-1])) == len(response_values) > 1 else "ignore"
        columns.add_doubt(stimuli[-1], "may be a feature, or the category that was given as feedback", suggestion)


def find_items(columns: TrialColumns) -> None:
    """Ask the user about a column that may say which item each response is to, if none is yet known to say so.

    Without such a column, responses are matched to the stimuli by their order, which may be wrong.
    """
    structure = columns.structure
    for index in columns.undecided:
        if columns.with_role("item") or structure.is_constant_for_each_learner(index) or structure.counts_up(index):
            continue
        is_naming = bool(columns.table.columns[index].levels) or structure.is_numbering(index)
        is_shared = structure.count_distinct(structure.learner_columns) > 1 and structure.is_met_by_every_learner(index)
        if is_shared or (is_naming and structure.count_distinct([*structure.learner_columns, index]) > 2):
            columns.add_doubt(
                index, "may name the item that each response is to. If it is ignored, they go in order", "item"
            )


def find_stimuli(columns: TrialColumns) -> None:
    """Take the columns whose purpose is undecided as stimuli, but ask the user about those that do not look it."""
    if columns.task != "conditioning":
        leave_out_constants(columns)
    stimulus_signs.doubt_records(columns)
    if columns.task == "functions":
        find_function_output(columns)
    stimulus_signs.doubt_features(columns)
    stimulus_signs.doubt_copies_of_the_label(columns)
    if columns.task == "conditioning":
        stimulus_signs.doubt_only_cue(columns)
    for index in columns.with_role("item"):
        if not columns.stimuli or not only_names_stimuli(columns, index):
            columns.assign("stimulus", index)
    columns.assign("stimulus", *columns.candidates)


def leave_out_constants(columns: TrialColumns) -> None:
    """Ignore the columns that never change for a learner, such as age, since they cannot tell stimuli apart.

    They are kept if nothing else would be left to describe the stimuli.
    """
    unreadable = columns.table.reading.get("unreadable", {})
    readable = [index for index in columns.candidates if columns.headings[index] not in unreadable]
    constant = [index for index in readable if columns.structure.is_constant_for_each_learner(index)]
    if len(constant) < len(columns.stimuli) or columns.with_role("item"):
        columns.assign("ignore", *constant)


def find_function_output(columns: TrialColumns) -> None:
    """In function learning, choose the column that holds y, if none is marked as the outcome yet.

    It is the last column that the learner is shown. If several could be y, the user is asked.
    """
    shown = sorted([*columns.stimuli, *columns.with_role("item")])
    if columns.with_role("outcome") or len(shown) < 2:
        return
    if len(shown) == 2 or not columns.candidates:
        columns.assign("outcome", (columns.candidates or shown)[-1])
        return
    before_response = [index for index in columns.candidates if index < min(columns.with_role("response"), default=0)]
    columns.add_doubt((before_response or columns.candidates)[-1], "may be y, but so may the other columns", "outcome")


def only_names_stimuli(columns: TrialColumns, item: int) -> bool:
    """True if the column `item` merely names the stimuli, and is not itself one of their features.

    Numbers under a heading such as 'stimulus' count as a feature, unless the other features determine them.
    """
    is_no_feature = item in columns.declared or item in columns.non_stimuli or columns.table.columns[item].levels
    return bool(is_no_feature) or columns.structure.determines(columns.stimuli, item)


def check_readable(columns: TrialColumns) -> None:
    """Raise an InputError if a column that is used could not be read, or if participants' codes lost their digits.

    Digits are lost when a code such as 007 is read as a number.
    """
    reading = columns.table.reading
    asked = [doubt.heading for doubt in columns.doubts]
    for column in columns.table.columns:
        if column.role != "ignore" and column.name in reading.get("unreadable", {}):
            raise InputError(reading["unreadable"][column.name])
        if column.role == "participant" and column.name in set(reading.get("codes_read_as_numbers", ())) - set(asked):
            raise InputError(lost_digits_message(column.name, columns.table.source))
