"""Checks for signs that a column of a table of trials is not a stimulus, or that its cells are ambiguous.

To doubt a column is to record a question for the user about it, with a suggested role.
"""

from itertools import product

import numpy as np

from cogsim.data.domains.trials.columns import TrialColumns
from cogsim.data.domains.trials.cues import (
    CONTEXT_PREFIX,
    cues_in,
    has_column_of_cue_names,
    is_only_cue_column,
    is_presence_column,
)
from cogsim.data.domains.trials.structure import MIN_TRIALS
from cogsim.data.headings import CUE_HEADINGS

MIN_STIMULI = 4  # fewer distinct stimuli than this cannot show a pattern
MIN_MATCHING_FRACTION = 0.9  # a column is a shifted copy of the responses if this fraction of its cells match


def doubt_records(columns: TrialColumns) -> None:
    """Ask the user about columns that may record how a trial went, such as its time, and not what was shown.

    Nothing is asked if the task needs all the columns that could still be stimuli.
    """
    needed = 2 if columns.task == "functions" else 1
    outcomes = columns.with_role("outcome") if columns.task == "functions" else []
    if len([*columns.stimuli, *columns.with_role("item"), *outcomes]) <= needed:
        return
    signs = (
        check_unreadable,
        check_counts_up,
        check_never_changes,
        check_follows_response,
        check_is_next_response,
        check_marks_changes,
        check_mostly_empty,
        check_headed_as_record,
    )
    for index in reversed(columns.candidates):  # if two columns say the same, the later is more likely the copy
        if reason := next(filter(None, (sign(columns, index) for sign in signs)), ""):
            columns.add_doubt(index, reason, "ignore")


def doubt_only_cue(columns: TrialColumns) -> None:
    """In a table of responses in conditioning, ask about the one column that could be a cue, unless it looks like one.

    People may have been shown no cue at all, and only predicted a number. The column is then some other record.
    """
    if len(columns.stimuli) != 1 or not columns.candidates or not columns.with_role("response"):
        return
    (index,) = columns.candidates
    structure = columns.structure
    signs = (check_counts_up, check_is_next_response, check_marks_changes, check_headed_as_record)
    if reason := next(filter(None, (sign(columns, index) for sign in signs)), ""):
        columns.add_doubt(index, reason, "ignore")
    elif not (columns.table.columns[index].levels or structure.is_whole_numbers(index)):
        is_unlike_a_cue = structure.has_long_stretches(index) or structure.has_a_long_right_tail(index)
        reason = "may be the strength of the only cue, or a record of trials that had no cue"
        columns.add_doubt(index, reason, "ignore" if is_unlike_a_cue else "continuous stimulus")


def check_unreadable(columns: TrialColumns, index: int) -> str:
    """If the column's cells could not be read, return that as a reason to doubt that it is a stimulus. Otherwise ""."""
    problem = columns.table.reading.get("unreadable", {}).get(columns.headings[index], "")
    return f"cannot be read. {problem.removesuffix('.')}" if problem else ""


def check_counts_up(columns: TrialColumns, index: int) -> str:
    """Return a reason to doubt that the column is a stimulus if it rises like a counter or a clock, or else ""."""
    if columns.structure.counts_up(index):
        return "counts up from trial to trial, so it may be a counter or a clock"
    return ""


def check_never_changes(columns: TrialColumns, index: int) -> str:
    """In conditioning, return a reason to doubt that the column is a cue if it never changes for a learner, or else "".

    A column that looks like a cue present on every trial is allowed. In other tasks, constant columns have already been
    left out.
    """
    table = columns.table
    structure = columns.structure
    heading = columns.headings[index]
    if columns.task != "conditioning" or not structure.is_constant_for_each_learner(index):
        return ""
    is_named_as_cue = len(heading) == 1 or heading.startswith(CONTEXT_PREFIX)
    if is_presence_column(table, index) and (is_named_as_cue or structure.count_distinct([index]) == 1):
        return ""
    return "never changes for a learner, so it may be no cue"


def check_follows_response(columns: TrialColumns, index: int) -> str:
    """Return a reason to doubt that the column is a stimulus if the response determines it, or else "".

    The response may determine it alone, or together with the feedback, as it does accuracy.
    """
    table = columns.table
    structure = columns.structure
    if structure.is_constant_for_each_learner(index):
        return ""
    for response in columns.with_role("response"):
        reason = f"is a function of the response '{columns.headings[response]}'"
        are_numbers = not (table.columns[index].levels or table.columns[response].levels)
        if are_numbers and structure.follows_linearly(index, response):
            return reason
        if structure.has_many_values(response):
            continue
        if structure.is_function_of(index, [*structure.learner_columns, response]):
            return reason
        for feedback in columns.with_role("label", "outcome"):
            if structure.is_function_of(index, [response, feedback]) and not structure.determines([feedback], index):
                return f"{reason} and the feedback, as accuracy is"
    return ""


def check_is_next_response(columns: TrialColumns, index: int) -> str:
    """Return a reason to doubt that the column is a stimulus if it holds the next trial's rating, or else ""."""
    before, after = columns.structure.consecutive_rows
    for response in filter(columns.structure.has_many_values, columns.with_role("response")):
        differences = columns.table.values[before, index] - columns.table.values[after, response]
        differences = differences[~np.isnan(differences)]
        if len(differences) >= MIN_TRIALS and np.mean(differences == 0) >= MIN_MATCHING_FRACTION:
            return f"holds the next trial's '{columns.headings[response]}', and would give it away"
    return ""


def check_marks_changes(columns: TrialColumns, index: int) -> str:
    """Return a reason to doubt that the column is a stimulus if it marks where an ignored one changes, or else "".

    Such a pair is the experimenter's record of a hidden state, such as the true mean, and of its change points.
    """
    structure = columns.structure
    is_marked = columns.table.values[structure.consecutive_rows[1], index] == 1
    for other in columns.with_role("ignore"):
        if np.array_equal(is_marked, structure.changes(other)) and structure.has_long_stretches(other):
            return f"is 1 just where '{columns.headings[other]}' changes, so it may mark changes that were not shown"
    return ""


def check_headed_as_record(columns: TrialColumns, index: int) -> str:
    """Return a reason to doubt that the column is a stimulus if it is headed like a response, time or
    accuracy, or "".
    """
    is_hinted = index in (*columns.hinted("ignore"), *columns.hinted("response"))
    return "is headed as a record of how the trial went" if is_hinted else ""


def check_mostly_empty(columns: TrialColumns, index: int) -> str:
    """Return a reason to doubt that the column is a stimulus if over half of its cells are empty, or else ""."""
    return "is empty on most rows" if columns.fraction_missing(index) > 0.5 else ""


def doubt_features(columns: TrialColumns) -> None:
    """Ask about the columns that do not behave like features of a fixed set of stimuli that are shown repeatedly."""
    structure = columns.structure
    items = columns.with_role("item")
    if items and structure.mostly_repeat(items) and columns.task != "functions":
        for index in columns.candidates:
            if not structure.determines([*structure.learner_columns, *items], index):
                columns.add_doubt(index, f"has several values for one '{columns.headings[items[0]]}'", "ignore")
        return
    if len(columns.stimuli) + sum(not columns.table.columns[index].levels for index in items) < 2:
        return
    varied = [index for index in columns.candidates if keeps_stimuli_from_repeating(columns, index)]
    # If every stimulus column has many values, the stimuli were more likely drawn at random.
    all_are_varied = varied == columns.stimuli and not items
    for index in varied:
        reason = "has many values, with which the stimuli seldom repeat. It may be a clock or a reaction time"
        columns.add_doubt(
            index, reason, "stimulus" if all_are_varied and not structure.has_a_long_right_tail(index) else "ignore"
        )
    while doubt_one_misfit(columns):
        pass


def doubt_one_misfit(columns: TrialColumns) -> bool:
    """Ask the user about the first supposed stimulus column that does not behave like a feature of recurring stimuli.

    Return whether there was one. Once that column is left out, the others may show a pattern that it hid, so the caller
    repeats this.
    """
    for index in columns.candidates:
        others = [other for other in columns.stimuli if other != index]
        if columns.task == "conditioning" and has_column_of_cue_names(columns.table):
            reason = "stands beside the column of cues, so it may be a further cue, or none"
        elif others and only_names_the_stimuli(columns, index, others):
            reason = "has one value for each stimulus, so it may only name them"
        elif others and spoils_the_balance(columns, index, others):
            reason = "varies at random where the others make a balanced design, as a rating would"
        else:
            continue
        columns.add_doubt(index, reason, "ignore")
        return True
    return False


def doubt_copies_of_the_label(columns: TrialColumns) -> None:
    """Ask about the columns that merely repeat the category label, and so would give the answer away.

    A real feature may determine the category, as in Shepard's type I. But then the other features do not determine it.
    """
    table = columns.table
    structure = columns.structure
    for label, index in product(columns.with_role("label"), reversed(columns.candidates)):
        others = [other for other in columns.stimuli if other != index]
        learners = structure.learner_columns
        if not (others or columns.with_role("item")) or not structure.is_function_of(index, [*learners, label]):
            continue
        has_same_texts = (
            bool(table.columns[index].levels) and table.columns[index].levels == table.columns[label].levels
        )
        if has_same_texts or structure.determines([*learners, *others], index):
            columns.add_doubt(index, f"repeats '{columns.headings[label]}', and would give it away", "ignore")


def keeps_stimuli_from_repeating(columns: TrialColumns, index: int) -> bool:
    """True if the column has so many values that, if it counted as a feature, the same stimulus would seldom recur."""
    structure = columns.structure
    others = [other for other in columns.stimuli if other != index]
    is_fixed_by_the_others = structure.determines(others, index)
    if structure.mostly_repeat(columns.stimuli):
        return structure.has_many_values(index) and not is_fixed_by_the_others
    has_several_uneven = structure.count_distinct([index]) > MIN_STIMULI and not structure.is_balanced([index])
    return structure.has_many_values(index) or (has_several_uneven and not is_fixed_by_the_others)


def only_names_the_stimuli(columns: TrialColumns, index: int, others: list[int]) -> bool:
    """True if the column has one name or number for each combination of the `others`, and so adds nothing to them."""
    structure = columns.structure.where_known(index)
    count = structure.count_distinct([index])
    if columns.task == "conditioning" or count < MIN_STIMULI:
        return False
    is_naming = bool(columns.table.columns[index].levels) or structure.is_numbering(index)
    return is_naming and structure.count_distinct(others) == structure.count_distinct([index, *others]) == count


def spoils_the_balance(columns: TrialColumns, index: int, others: list[int]) -> bool:
    """True if the combinations of the `others` occur equally often, but no longer do once this column is included."""
    structure = columns.structure
    if structure.count_distinct(others) < MIN_STIMULI or (
        columns.task == "conditioning" and is_presence_column(columns.table, index)
    ):
        return False
    return (
        structure.mostly_repeat(others)
        and structure.is_balanced(others)
        and not structure.is_balanced([*others, index])
    )


def doubt_ambiguous_cells(columns: TrialColumns) -> None:
    """Ask about stimulus columns, and outcomes in conditioning, whose cells could be read in more than one way."""
    table = columns.table
    for index in [index for index in columns.with_role("stimulus") if not table.columns[index].kind_is_declared]:
        if columns.task == "conditioning" and columns.bare_headings[index] != "context":
            if table.columns[index].levels:
                doubt_compounds(columns, index)
            else:
                doubt_codes_of_cues(columns, index)
        elif columns.task == "categories" and columns.structure.is_digits_of_features(index):
            reason = "has codes whose digits may each be a feature. If it is one measurement, say 'continuous'"
            columns.add_doubt(index, reason, "stimulus", option="split")
    if columns.task != "conditioning":
        return
    for index in columns.with_role("outcome"):
        if not (table.columns[index].kind_is_declared or table.columns[index].levels) and table.levels(index) == [1, 2]:
            reason = "holds 1 and 2. If one of them means no outcome, map it to 0 (option codes), and the other to 1"
            columns.add_doubt(index, reason, "continuous outcome")


def doubt_compounds(columns: TrialColumns, index: int) -> None:
    """Ask about a column of text in which a word in capitals may be a compound of cues, like AB, or one cue, like RED.

    Under a heading such as 'cue', the word is taken as a compound if it has two letters or contains another of the
    column's values, and is otherwise asked about. Under any other heading, only one that contains another is asked
    about.
    """
    parts = {level: set(cues_in(level)) for level in columns.table.columns[index].levels}
    for level in [level for level in parts if len(cues_in(level)) > 1]:
        has_another_within = any(other < parts[level] for other in parts.values())
        is_plain_compound = has_another_within or len(level) == 2
        if columns.bare_headings[index] in CUE_HEADINGS:
            is_in_doubt = not is_plain_compound
            suggestion = "categorical stimulus"
        else:
            is_in_doubt = has_another_within
            suggestion = "text stimulus"
        if is_in_doubt:
            columns.add_doubt(
                index, f"has '{level}', which may be a compound (text) or one cue (categorical)", suggestion
            )
            return


def doubt_codes_of_cues(columns: TrialColumns, index: int) -> None:
    """Ask about a numeric column whose numbers may either name different cues or give the strength of one cue."""
    table = columns.table
    if not is_presence_column(table, index):
        if columns.structure.is_whole_numbers(index) or columns.bare_headings[index] in CUE_HEADINGS:
            reason = "holds numbers, which may name cues (categorical) or be strengths (continuous)"
            columns.add_doubt(index, reason, "categorical stimulus")
        return
    may_name_cues = columns.bare_headings[index] in CUE_HEADINGS or (
        is_only_cue_column(table, index) and len(columns.headings[index]) > 1
    )
    if may_name_cues and 0 in table.values[:, index] and 1 in table.values[:, index]:
        reason = "holds 0 and 1, which may be two cues (categorical) or one that comes and goes (continuous)"
        columns.add_doubt(index, reason, "categorical stimulus")
