"""The roles in a table of trials. What is declared holds, what has one reading is taken, and the rest is asked."""

from functools import lru_cache

from cogsim.data import headings
from cogsim.data.cells import digits_were_lost
from cogsim.data.columns import Role
from cogsim.data.domains.trials import learner_signs, stimulus_signs
from cogsim.data.domains.trials.columns import LEARNER_ROLES, LONE_ROLES, Assignment, Task, TrialColumns, texts_of
from cogsim.data.table import Table
from cogsim.errors import InputError, listed


@lru_cache(maxsize=4)
def assign_roles(table: Table, task: Task, needs_response: bool = False, all_stimuli_named: bool = False) -> Assignment:
    """The columns keep their places. One that is in doubt is given the role that is suggested for it."""
    columns = TrialColumns(table, task, all_stimuli_named)
    if columns.undecided:
        take_headings(columns)
    check_lone_roles(columns)
    if needs_response and not columns.having("response"):
        suggest(columns, "response", "may be the response, as no column is headed 'response'")
    find_feedback(columns)
    if len(columns.declared) < len(columns.headings):
        learner_signs.doubt_learners(columns)
        find_items(columns) if task == "items" else find_stimuli(columns)
        columns.give("ignore", *columns.undecided)
    elif task == "functions":
        find_y(columns)
    stimulus_signs.doubt_meanings(columns)
    check_readable(columns)
    return Assignment(columns.table, columns.doubts, columns.lacking)


def take_headings(columns: TrialColumns) -> None:
    listed_roles = headings.IN_CONDITIONING if columns.task == "conditioning" else headings.IN_OTHER_TRIALS
    for role in dict.fromkeys(listed_roles.values()):
        open_columns = columns.candidates if role == "stimulus" else columns.undecided
        headed = [index for index in open_columns if listed_roles.get(columns.bare_headings[index]) == role]
        if role in LONE_ROLES:
            take_lone_role(columns, role, headed)
        elif role in LEARNER_ROLES and columns.having(role):  # another column has been declared to have it
            columns.set_aside.update(headed)
        elif role == "stimulus":  # of two that name the cues, such as 'cue' and 'stimulus', one may be their pictures
            naming = [index for index in headed if columns.bare_headings[index] in headings.CUE_NAMES]
            columns.give(role, *(index for index in headed if index not in naming[1:]))
        else:
            columns.give(role, *headed)


def take_lone_role(columns: TrialColumns, role: Role, headed: list[int]) -> None:
    """The declared column has it, or else the one that bears the role's own name. Any rival is in doubt."""
    if headed and not columns.having(role):
        by_own_name = [index for index in headed if columns.bare_headings[index] == role]
        if len(headed) == 1 or len(by_own_name) == 1:
            columns.give(role, (by_own_name or headed)[0])
        else:
            columns.doubt((by_own_name or headed)[0], f"is one of several that are headed as the {role}", role)
    for index in [index for index in headed if index in columns.candidates]:
        holder = columns.headings[columns.having(role)[0]]
        columns.doubt(index, f"is headed as the {role}, but that is '{holder}'", "ignore")


def check_lone_roles(columns: TrialColumns) -> None:
    for role in [role for role in LONE_ROLES if len(columns.having(role)) > 1]:
        names = listed([columns.headings[index] for index in columns.having(role)])
        raise InputError(f"In {columns.table.source}, {names} all have the role '{role}', which only one can have.")


def suggest(columns: TrialColumns, role: Role, reason: str) -> None:
    if hinted := columns.hinted(role):
        likeliest = max(
            hinted, key=lambda index: (len(texts_of(columns.table, index)) > 1, -columns.share_missing(index))
        )
        columns.doubt(likeliest, reason, role)
    else:
        columns.lacking.append(role)


def find_feedback(columns: TrialColumns) -> None:
    """That is the label in category learning, and elsewhere the outcome. Either role can stand in for the other."""
    if columns.task in ("items", "flips"):
        return
    wanted: Role = "label" if columns.task == "categories" else "outcome"
    found = sorted(
        columns.having("label", "outcome"),
        key=lambda index: (index not in columns.declared, index not in columns.having(wanted)),
    )
    for rival in found[1:]:
        if rival in columns.declared:
            names = listed([columns.headings[index] for index in found])
            raise InputError(f"{names} cannot both be the feedback. Give one of them another role.")
        columns.doubt(rival, f"is headed as the feedback, but that is '{columns.headings[found[0]]}'", "ignore")
    if found:
        columns.give(wanted, found[0])
    elif columns.task == "conditioning":
        suggest(columns, "outcome", "may be the outcome, as no column is called 'outcome'")
    elif columns.task == "categories":
        find_label(columns)


def find_label(columns: TrialColumns) -> None:
    """It is plainly the last of the stimuli, if that alone has the responses' own values and is no copy of them."""
    table, responses, stimuli = columns.table, columns.having("response"), columns.stimuli
    if not stimuli or len({*stimuli, *columns.undecided}) < 2:
        return
    given = {text for index in responses for text in texts_of(table, index)}
    like_responses = [
        index for index in sorted({*stimuli, *columns.undecided}) if given and given <= texts_of(table, index)
    ]
    if (
        len(stimuli) > 1
        and len(like_responses) == 1
        and like_responses[0] == stimuli[-1]
        and not columns.structure.determines(responses, stimuli[-1])
    ):
        columns.give("label", stimuli[-1])
        return
    hinted = columns.hinted("label")
    possible = [*hinted, *(index for index in reversed(like_responses) if index in columns.undecided)]
    if possible:
        likeliest = max(possible, key=lambda index: (index in hinted) + (index in like_responses))
        columns.doubt(likeliest, "may be the category that was given as feedback", "label")
    elif stimuli[1:] and stimuli[-1] in columns.undecided and table.columns[stimuli[-1]].is_categorical:
        suggestion = "label" if len(texts_of(table, stimuli[-1])) == len(given) > 1 else "ignore"
        columns.doubt(stimuli[-1], "may be a feature, or the category that was given as feedback", suggestion)


def find_items(columns: TrialColumns) -> None:
    """With no column of items, responses are matched to the stimuli by their order, which one may show to be wrong."""
    structure = columns.structure
    for index in columns.undecided:
        if columns.having("item") or structure.is_constant_for_each_learner(index) or structure.counts_up(index):
            continue
        is_naming = bool(columns.table.columns[index].levels) or structure.is_numbering(index)
        is_shared = structure.count(structure.learner_columns) > 1 and structure.is_met_by_every_learner(index)
        if is_shared or (is_naming and structure.count([*structure.learner_columns, index]) > 2):
            columns.doubt(
                index, "may name the item that each response is to. If it is ignored, they go in order", "item"
            )


def find_stimuli(columns: TrialColumns) -> None:
    if columns.task != "conditioning":
        leave_out_constants(columns)
    stimulus_signs.doubt_records(columns)
    if columns.task == "functions":
        find_y(columns)
    stimulus_signs.doubt_features(columns)
    stimulus_signs.doubt_copies_of_the_label(columns)
    for index in columns.having("item"):
        if not columns.stimuli or not only_names_stimuli(columns, index):
            columns.give("stimulus", index)
    columns.give("stimulus", *columns.candidates)


def leave_out_constants(columns: TrialColumns) -> None:
    """What never changes for a learner, as age does not, tells no stimulus from another."""
    unreadable = columns.table.reading.get("unreadable", {})
    readable = [index for index in columns.candidates if columns.headings[index] not in unreadable]
    constant = [index for index in readable if columns.structure.is_constant_for_each_learner(index)]
    if len(constant) < len(columns.stimuli) or columns.having("item"):
        columns.give("ignore", *constant)


def find_y(columns: TrialColumns) -> None:
    """Failing an outcome, it is the last column that is shown."""
    shown = sorted([*columns.stimuli, *columns.having("item")])
    if columns.having("outcome") or len(shown) < 2:
        return
    if len(shown) == 2 or not columns.candidates:
        columns.give("outcome", (columns.candidates or shown)[-1])
        return
    before_response = [index for index in columns.candidates if index < min(columns.having("response"), default=0)]
    columns.doubt((before_response or columns.candidates)[-1], "may be y, but so may the other columns", "outcome")


def only_names_stimuli(columns: TrialColumns, item: int) -> bool:
    """Numbers under a heading such as 'stimulus' are a feature, unless the other features settle them."""
    is_no_feature = item in columns.declared or item in columns.set_aside or columns.table.columns[item].levels
    return bool(is_no_feature) or columns.structure.determines(columns.stimuli, item)


def check_readable(columns: TrialColumns) -> None:
    reading, asked = columns.table.reading, [doubt.heading for doubt in columns.doubts]
    for column in columns.table.columns:
        if column.role != "ignore" and column.name in reading.get("unreadable", {}):
            raise InputError(reading["unreadable"][column.name])
        if column.role == "participant" and column.name in set(reading.get("codes_read_as_numbers", ())) - set(asked):
            raise InputError(digits_were_lost(column.name, columns.table.source))
