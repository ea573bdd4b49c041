"""Reads a table of conditioning trials into arrays of cues and outcomes, with each trial's group and phase."""

from dataclasses import replace
from functools import cache, cached_property, lru_cache, partial
from itertools import compress

import numpy as np

from cogsim.data.cells import with_numbers_as_levels
from cogsim.data.domains.times import check_increasing, only_time_column, times_in
from cogsim.data.domains.trials.bandits import refuse_choices_without_cues
from cogsim.data.domains.trials.columns import LEARNER_ROLES
from cogsim.data.domains.trials.cues import (
    CONSTANT_CUE,
    CONTEXT_PREFIX,
    NO_CUE_NOTE,
    PRESENCE_WORDS,
    cues_in,
    is_only_cue_column,
    is_presence_column,
)
from cogsim.data.domains.trials.questions import table_or_question
from cogsim.data.domains.trials.roles import assign_roles
from cogsim.data.headings import CUE_HEADINGS, normalised_heading
from cogsim.data.table import Table
from cogsim.errors import InputError, quoted_list

GROUP, PHASE, TIME, OUTCOME = "group", "phase", "time", "outcome"  # the headings of these columns in a design


def is_design(data: Table) -> bool:
    """True if the table has the columns 'phase' and 'outcome', as a conditioning design does."""
    return {PHASE, OUTCOME} <= set(map(normalised_heading, data.column_names))


def with_explicit_cues(data: Table) -> Table:
    """Return the table with each numeric stimulus column fixed as names of cues (text) or as strengths (continuous).

    Any subset of the rows is then read in the same way as the whole table, whichever values it happens to hold.
    """
    for index in data.columns_with("stimulus"):
        column = data.columns[index]
        heading = normalised_heading(column.name)
        if column.levels:
            continue
        names_cues = column.is_categorical and column.kind_is_declared
        if is_presence_column(data, index):
            # Beside other cues, a column of 1 and 0 is one cue that is present or absent, even if declared categorical.
            names_cues = names_cues and (heading in (*CUE_HEADINGS, "context") or is_only_cue_column(data, index))
        elif heading == "context":
            names_cues = names_cues or not column.kind_is_declared
        if names_cues:
            data = with_numbers_as_levels(data, index)
        elif not is_presence_column(data, index):
            data = data.with_column(index, replace(column, kind="continuous", kind_is_declared=True))
    return data


class Trials:
    """The trials of a conditioning experiment, as arrays that a learning model can use.

    `x` is trials × cues, with each cue's strength, and `cues` names its columns. A column of text, such as a context,
    becomes one cue for each of its texts. `y` is each trial's outcome, which is NaN on a test trial. `group` and
    `phase` number each trial's group and phase, and `groups` names the groups. If no column is a stimulus, as
    when people only predict a number, there is one cue that is present on every trial.
    """

    def __init__(self, data: Table) -> None:
        self.data = data = with_explicit_cues(table_or_question(assign_roles(data, "conditioning")))
        (self.outcome,) = data.columns_with("outcome")
        self.y = self._outcomes()
        self.group, self.groups = self._number_combinations(data.columns_with(*LEARNER_ROLES))
        phase_columns = [
            index for index in data.columns_with("ignore") if normalised_heading(data.column_names[index]) == PHASE
        ]
        self.phase, _ = self._number_combinations(phase_columns)
        self.time_columns = [index for index in data.columns_with("ignore") if data.columns[index].kind == "time"]
        by_column = {index: self._cues_of(index) for index in data.columns_with("stimulus")}
        self.has_only_constant_cue = not by_column
        if self.has_only_constant_cue:
            refuse_choices_without_cues(data)
            by_column = {self.outcome: {CONSTANT_CUE: np.ones(len(data))}}  # it has no column of its own
        self.cues = [cue for cues in by_column.values() for cue in cues]
        self.cue_columns = [index for index, cues in by_column.items() for _ in cues]  # each cue's column in the table
        if not self.cues:
            raise InputError(f"{data.source} has no cues. Give each a column, with 1 where it is present.")
        self.x = np.array([x for cues in by_column.values() for x in cues.values()], dtype=float).T

    def _outcomes(self) -> np.ndarray:
        """Return each trial's outcome as a number. Words like yes and no become 1 and 0, and other text is refused."""
        column = self.data.columns[self.outcome]
        presence = self._presence(self.outcome)
        if column.levels and presence is None:
            raise InputError(
                f"In {self.data.source}, the outcome '{column.name}' holds "
                f"{quoted_list(column.levels, 4)}, but must be "
                "numbers, or yes and no. Say what each means with the option codes."
            )
        return self.data.values[:, self.outcome] if presence is None else presence

    def _presence(self, index: int) -> np.ndarray | None:
        """Return a column of words such as yes and no as 1 and 0, or None if the column holds anything else."""
        meanings = [PRESENCE_WORDS.get(level.lower()) for level in self.data.columns[index].levels]
        if not meanings or None in meanings:
            return None
        return np.array([*meanings, np.nan])[np.nan_to_num(self.data.values[:, index], nan=-1).astype(int)]

    def _cues_of(self, index: int) -> dict[str, np.ndarray]:
        """Return the cues in one stimulus column, as a dict from each cue's name to its value on every trial."""
        column = self.data.columns[index]
        values = self.data.values[:, index]
        heading = normalised_heading(column.name)
        has_compounds = column.kind == "text" or (heading in CUE_HEADINGS and not column.kind_is_declared)
        if not has_compounds and heading != "context" and (presence := self._presence(index)) is not None:
            return {column.name: presence}
        if not column.levels:
            return {column.name: values}
        cues: dict[str, np.ndarray] = {}
        for level in self.data.levels(index):
            text = column.text(level)
            if has_compounds:
                names = cues_in(text)
            elif heading == "context":
                names = [CONTEXT_PREFIX + text]
            else:
                names = [f"{column.name}={text}"]
            for cue in names:
                cues[cue] = cues.get(cue, False) | (values == level)
        if has_compounds or heading in CUE_HEADINGS:  # here an empty cell is a trial with no cue, not a missing value
            return {cue: present.astype(float) for cue, present in cues.items()}
        return {cue: np.where(np.isnan(values), np.nan, present) for cue, present in cues.items()}

    def _number_combinations(self, columns: list[int]) -> tuple[np.ndarray, list[str]]:
        """Number the combinations of values in these columns by first appearance, such as the groups or the phases.

        Return each row's number, and the name of each combination.
        """
        if not columns:
            return np.zeros(len(self.data), dtype=int), [""]
        parts = [
            list(map(cache(self.data.columns[index].text), self.data.values[:, index].tolist())) for index in columns
        ]
        for index, texts in zip(columns, parts, strict=True):
            if any(texts) and not all(texts):
                raise InputError(f"{self.data.cell_name(texts.index(''), index)} is empty. Give one on every trial.")
        names = list(map(" ".join, zip(*parts, strict=True)))
        numbers = {name: number for number, name in enumerate(dict.fromkeys(names or [""]))}
        return np.array([numbers[name] for name in names], dtype=int), list(numbers)

    def doubts(self) -> list[str]:
        """Return notes for the user that list the cues, and point out readings of the table that may be unintended."""
        if self.has_only_constant_cue:
            return [NO_CUE_NOTE]
        x = np.nan_to_num(self.x)
        cues = np.array(self.cues)
        notes = [f"Cues: {quoted_list(self.cues)}."]
        if graded := cues[((x != 0) & (x != 1)).any(0)].tolist():
            notes.append(f"Taken as a cue's strength: {quoted_list(graded)}.")
        novel = cues[x.any(0) & ~x[~np.isnan(self.y)].any(0)].tolist()
        if novel := [cue for cue in novel if not cue.startswith(CONTEXT_PREFIX)]:
            notes.append(f"Met only in tests: {quoted_list(novel)}.")
        return notes

    @cached_property
    def rows(self) -> list[np.ndarray]:
        """For each group, the indices of its trials' rows in the table."""
        return [np.flatnonzero(self.group == number) for number in range(len(self.groups))]

    @cached_property
    def times(self) -> np.ndarray | None:
        """Each trial's time, which must increase within each group, or None if no column is declared a time."""
        column = only_time_column(self.data, self.time_columns)
        if column is None:
            return None
        times = times_in(self.data, column)
        for rows in self.rows:
            check_increasing(times[rows], self.data, column, rows)
        return times

    @cached_property
    def trial_types(self) -> list[str]:
        """Each trial's type in the usual shorthand, such as 'AB+ in X' for cues A and B, reinforced, in context X.

        Trials that have no cues and a graded outcome are told apart by that, as in 'outcome 0.35'.
        """
        if self.has_only_constant_cue and not np.isin(np.nan_to_num(self.y), (0, 1)).all():
            return ["with no cue" if np.isnan(y) else f"outcome {y:g}" for y in self.y.tolist()]
        is_present = (self.x != 0) & ~np.isnan(self.x)
        signs = np.where(np.isnan(self.y), "", np.where(self.y != 0, "+", "-"))
        return list(map(partial(trial_type, tuple(self.cues)), map(tuple, is_present.tolist()), signs.tolist()))

    @cached_property
    def names(self) -> list[str]:
        """What to call each trial in a sentence, such as 'control, trial 3 (AB+)'."""
        names = [""] * len(self.data)
        kinds = list(self.trial_types)
        for row in np.flatnonzero(np.isnan(self.y)).tolist():
            kinds[row] = f"test {kinds[row]}"
        for group, rows in zip(self.groups, self.rows, strict=True):
            opening = f"{group}, trial" if group else "trial"
            for number, row in enumerate(rows.tolist(), 1):
                names[row] = f"{opening} {number} ({kinds[row]})"
        return names

    def refuse(self, wrong: np.ndarray, needs: str) -> None:
        """Raise an InputError that names the first cell marked in `wrong`, if any is, and says what the model `needs`.

        `wrong` has a row for each trial, a column for each cue, and a last column for the outcome.
        """
        if wrong.any():
            self.data.with_columns([*self.cue_columns, self.outcome]).refuse_cells(wrong, needs)


@lru_cache(maxsize=1024)  # an experiment has few types of trial, which every participant meets
def trial_type(all_cues: tuple[str, ...], is_present: tuple[bool, ...], sign: str) -> str:
    """Write one trial in shorthand such as 'AB+ in X', given which of the cues it has and its outcome's `sign`."""
    present = list(compress(all_cues, is_present))
    cues = [cue for cue in present if not cue.startswith(CONTEXT_PREFIX)]
    contexts = [cue for cue in present if cue.startswith(CONTEXT_PREFIX)]
    can_omit_spaces = all(map(str.isalpha, cues)) and cues_in("".join(cues)) == cues
    compound = "".join(cues) if can_omit_spaces else " ".join(cues)
    return " ".join([compound + sign, *contexts]).strip()


@lru_cache(maxsize=32)
def shared_trials(data: Table) -> Trials:
    """Return a table's trials, which must not be changed. A fit builds a model on the same ones again and again."""
    return Trials(data)
