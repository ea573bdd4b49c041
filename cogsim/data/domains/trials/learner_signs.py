"""Checks for signs that a column of a table of trials tells learners apart, or that the trials are out of order.

A learner is one sequence of trials: one participant in one condition. To doubt a column is to record a question for the
user about it, with a suggested role.
"""

from typing import NamedTuple

import numpy as np

from cogsim.data.domains.trials.columns import TrialColumns
from cogsim.data.domains.trials.cues import has_column_of_cue_names, is_presence_column
from cogsim.data.domains.trials.structure import MIN_TRIALS
from cogsim.data.headings import COUNTER_HEADINGS

MAX_COUNTER_STEP = 10  # a trial counter may also count the screens between trials, but one with larger steps is a clock
POSSIBLE_MEANINGS = "It may be a participant, a problem or a phase"


class CounterColumns(NamedTuple):
    """The indices of the columns that say where a trial comes in the experiment."""

    trial: int  # the column that counts trials
    slower: list[int]  # the columns that count blocks, phases and sessions

    @property
    def all(self) -> list[int]:
        """The indices of all the counting columns, with the trial counter last."""
        return [*self.slower, self.trial]


def doubt_learners(columns: TrialColumns) -> None:
    """Ask the user about columns that may identify participants or conditions, and about the trial numbers.

    Trial numbers are questioned if they restart or are out of order. Each suggested answer is adopted before the next
    column is examined, since it may explain that column's pattern too.
    """
    heading_from_file_names = columns.table.reading.get("may_be_participant")
    for index in [index for index in columns.undecided if columns.headings[index] == heading_from_file_names]:
        columns.add_doubt(
            index,
            "is the same in several files or sheets, and is in their names, so it may be the participant",
            "participant",
        )
    while doubt_one_column(columns):
        pass
    doubt_restarts(columns)
    doubt_order(columns)


def counters_in(columns: TrialColumns) -> CounterColumns | None:
    """Find the column that counts trials, and those that count blocks, phases or sessions. None if none counts trials.

    If several columns count up, the trial counter is the one headed 'trial', or else the one with the most values.
    """
    structure = columns.structure
    unused = columns.with_role("", "ignore")
    slower = [index for index in unused if columns.bare_headings[index] in COUNTER_HEADINGS[:-1]]
    found = []
    for index in [index for index in unused if index not in slower and structure.is_whole_numbers(index)]:
        # Where the rows are sorted by trial, the counter stands still while the participants take turns.
        is_sorted = columns.bare_headings[index] == "trial" and (structure.steps(index) >= 0).all()
        is_clock = np.nanmedian(np.r_[structure.steps(index), 1]) > MAX_COUNTER_STEP
        if (structure.counts_up(index) and not is_clock) or (is_sorted and structure.count_distinct([index]) > 1):
            found.append(index)
    if not found:
        return None
    trial = max(found, key=lambda index: (columns.bare_headings[index] == "trial", structure.count_distinct([index])))
    return CounterColumns(trial, slower)


def has_participant(columns: TrialColumns) -> bool:
    """True if some column is known to identify the participant.

    A column headed 'group' counts only if the user declared it so, because a group may be one participant or many.
    """
    return any(
        columns.bare_headings[index] != "group" or index in columns.declared
        for index in columns.with_role("participant")
    )


def doubt_one_column(columns: TrialColumns) -> bool:
    """Record a question for the user about the first column that may identify participants or conditions.

    Return whether there was one. Columns that cycle through their values are looked for first, because interleaved rows
    hide the other columns' patterns.
    """
    counters = counters_in(columns)
    hinted = columns.hinted("participant")
    # The only possible stimulus is never doubted, since the learner must have been shown something.
    open_columns = [index for index in columns.undecided if [index] != columns.stimuli]
    open_columns = [index for index in open_columns if counters is None or index != counters.trial]
    for sign in (check_taking_turns, check_repeated_trials, check_long_stretches, check_repeated_names):
        for index in sorted(open_columns, key=lambda index: index not in hinted):
            if found := sign(columns, index, counters):
                reason, suggestion = found
                could_tell_learners = not (columns.structure.counts_up(index) or columns.fraction_missing(index))
                columns.add_doubt(index, reason, suggestion if could_tell_learners else "ignore")
                return True
    return False


def check_taking_turns(columns: TrialColumns, index: int, counters: CounterColumns | None) -> tuple[str, str] | None:
    """Check whether a column cycles through its values, as participants do in a file that is sorted by trial.

    If so, return a reason to ask the user about it and a suggestion of what it is for, and otherwise None. Stimuli may
    cycle too, but then the other stimulus columns, or the feedback, cycle with them.
    """
    structure = columns.structure
    if has_participant(columns) or not structure.is_cyclic(index) or may_be_one_cue(columns, index):
        return None
    others = [other for other in (*columns.stimuli, *columns.with_role("item")) if other != index]
    others = [
        other for other in others if not (structure.has_many_values(other) or structure.has_long_stretches(other))
    ]
    if others and structure.is_function_of(index, others):
        return None
    if any(structure.determines([index], other) for other in columns.with_role("label", "outcome")):
        return None
    if counters and not structure.repeats_within_learners(counters.all):
        return None
    return "takes its values in turn, as the participants do in a file that is sorted by trial", "participant"


def check_repeated_trials(columns: TrialColumns, index: int, counters: CounterColumns | None) -> tuple[str, str] | None:
    """Check whether a column explains why the same trial number, or the same item, occurs more than once.

    If so, return a reason to ask the user about it and a suggestion of what it is for, and otherwise None.
    """
    structure = columns.structure
    role = "condition" if has_participant(columns) else "participant"
    if role == "condition" and columns.with_role("label") and not changes_the_problem(columns, index):
        role = "ignore"  # the problem stays the same, so the column more likely counts blocks
    if counters and structure.repeats_within_learners(counters.all):
        counter = columns.headings[counters.trial]
        if structure.changes_only_at_restarts(index, counters.trial):
            return f"changes where '{counter}' starts again. {POSSIBLE_MEANINGS}", role
        if structure.separates(index, counters.all) and structure.mostly_repeat([index]):
            return f"tells apart rows with the same '{counter}'. {POSSIBLE_MEANINGS}", role
    items = columns.with_role("item")
    if columns.task != "items" or not items or counters or has_participant(columns):
        return None
    is_crossed = structure.count_distinct([*items, index]) == structure.count_distinct(
        items
    ) * structure.count_distinct([index])
    if structure.count_distinct([index]) > 1 and (is_crossed or structure.separates(index, items)):
        return f"tells apart rows with the same '{columns.headings[items[0]]}'. {POSSIBLE_MEANINGS}", role
    return None


def check_long_stretches(columns: TrialColumns, index: int, counters: CounterColumns | None) -> tuple[str, str] | None:
    """Check whether a column stays the same over long stretches of trials, as a participant, problem or phase does.

    If so, return a reason to ask the user about it and a suggestion of what it is for, and otherwise None. Once the
    participant and the stimuli have both been named, a column is asked about only if the stimuli or their labels change
    with it.
    """
    structure = columns.structure
    reason = f"stays the same over long stretches. {POSSIBLE_MEANINGS}"
    if not structure.has_long_stretches(index) or may_be_one_cue(columns, index):
        return None
    could_be_participant = not has_participant(columns) and structure.never_returns(index)
    is_one_sequence = counters is not None and not structure.repeats_within_learners(counters.all)
    if could_be_participant and not (is_one_sequence and columns.task == "conditioning" and is_context(columns, index)):
        return reason, "participant"
    if index in columns.candidates and any(
        structure.determines([index], label) for label in columns.with_role("label")
    ):
        return reason, "stimulus"  # as when one category is taught after another
    if changes_the_problem(columns, index):
        return reason, "condition"
    if index in columns.candidates or not has_participant(columns):
        return reason, "stimulus" if columns.task == "conditioning" and is_context(columns, index) else "ignore"
    return None


def check_repeated_names(columns: TrialColumns, index: int, counters: CounterColumns | None) -> tuple[str, str] | None:
    """Check whether a column of names, or one headed like a participant, has the same value on several rows.

    If so, return a reason to ask the user about it and a suggestion of what it is for, and otherwise None. This works
    on a table of any length, in any order.
    """
    structure = columns.structure
    is_naming = index == columns.names_column or index in columns.hinted("participant")
    if has_participant(columns) or not is_naming or structure.is_constant_for_each_learner(index):
        return None
    if not structure.repeats_within_learners([index]):
        return None
    names_stimuli = all(
        structure.determines([index], other) for other in (*columns.stimuli, *columns.with_role("item"))
    )
    return (
        "has the same name on several rows, so it may be the participant",
        "ignore" if names_stimuli else "participant",
    )


def may_be_one_cue(columns: TrialColumns, index: int) -> bool:
    """True if the column may give the presence or strength of one cue in a conditioning experiment.

    Such a column is not taken for a participant, since a cue may well be present, or half as strong, for a whole phase.
    """
    table = columns.table
    if columns.task != "conditioning" or index not in columns.candidates or has_column_of_cue_names(table):
        return False
    is_strength = not table.columns[index].levels and 0 in table.values[:, index]
    return index not in columns.hinted("participant") and (
        is_presence_column(table, index) or (is_strength and not columns.structure.is_whole_numbers(index))
    )


def is_context(columns: TrialColumns, index: int) -> bool:
    """True if the column looks like a context: a possible stimulus with up to three different texts.

    This only guides what is suggested to the user.
    """
    return index in columns.candidates and 0 < len(columns.table.columns[index].levels) <= 3


def changes_the_problem(columns: TrialColumns, index: int) -> bool:
    """True if each value of the column comes with stimuli of its own, or gives the same stimuli different labels."""
    structure = columns.structure
    labels = columns.with_role("label")
    features = [other for other in columns.stimuli if other != index and not structure.has_many_values(other)]
    features = [other for other in features if other in columns.declared or not structure.has_long_stretches(other)]
    if not labels or not features:
        return False
    known = structure.where_known(labels[0])
    keys = [*structure.learner_columns, *features]
    if known.determines(structure.learner_columns, index):
        return False
    relabels = known.determines([*keys, index], labels[0]) and not known.determines(keys, labels[0])
    return relabels or known.is_function_of(index, keys)


def doubt_restarts(columns: TrialColumns) -> None:
    """Record a question for the user if the trial numbers start again and no column explains why.

    If they start again for every participant, the restarts are taken to be blocks, and nothing is asked.
    """
    counters = counters_in(columns)
    structure = columns.structure
    if counters is None or counters.trial in columns.declared or not structure.repeats_within_learners(counters.all):
        return
    groups = structure.groups([*structure.learner_columns, *counters.all])
    repeating = np.unique(structure.learners[np.bincount(groups)[groups] > 1])
    if not has_participant(columns):
        reason = "starts again, but no column says whose trials follow. If one learner met them all, ignore it"
        columns.add_doubt(counters.trial, reason, "ignore")
    elif len(repeating) < structure.count_distinct(structure.learner_columns):
        row = int(np.argmax(structure.learners == repeating[0]))
        who = " ".join(columns.table.text(row, index) for index in structure.learner_columns)
        reason = f"starts again for '{who}' but not for everyone, as when a name was used twice. If not, ignore it"
        columns.add_doubt(counters.trial, reason, "ignore")


def doubt_fresh_starts(columns: TrialColumns) -> None:
    """Ask whether each session or block starts afresh, in trials that have no cue.

    With cues, a new problem shows itself by new cues. Without them, nothing but the user can say so.
    """
    counters = counters_in(columns)
    for heading in ("session", "block"):
        for index in columns.with_role("ignore"):
            structure = columns.structure
            if columns.bare_headings[index] != heading or index in columns.declared:
                continue
            if not structure.is_constant_for_each_learner(index):
                trials_run_on = counters is not None and not structure.repeats_within_learners([counters.trial])
                reason = "may start the task afresh (condition), or only divide one long sequence (ignore)"
                columns.add_doubt(index, reason, "ignore" if trials_run_on else "condition")


def doubt_order(columns: TrialColumns) -> None:
    """Ask whether to sort by a column of trial numbers that is not in the order of the rows.

    A model meets the trials in the file's order, which is wrong if the file has been sorted by something else.
    """
    structure = columns.structure
    if len(columns.table) < MIN_TRIALS or columns.task == "items":
        return
    headed = [index for index in columns.with_role("ignore") if columns.bare_headings[index] == "trial"]
    unheaded = [] if counters_in(columns) else [index for index in columns.undecided if structure.is_numbering(index)]
    for index in headed or unheaded:
        if index in columns.declared or [index] == columns.stimuli:
            continue
        is_once_each = structure.is_whole_numbers(index) and not structure.repeats_within_learners([index])
        if is_once_each and (structure.steps(index) < 0).any():
            reason = "is not in the order of the rows. Sort by it or, to keep the rows as they are, only ignore it"
            columns.add_doubt(index, reason, "ignore", option="sort")
            return
