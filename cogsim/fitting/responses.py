"""Splitting a table of responses by participant and condition, and matching each response with its prediction."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from cogsim.data.cells import is_number
from cogsim.data.domains.trials.cues import PRESENCE_WORDS
from cogsim.data.table import Table
from cogsim.errors import InputError, plural, quoted_list, unknown_name_error
from cogsim.fitting.measures import Measurement
from cogsim.fitting.response_columns import ResponseColumns


@dataclass(frozen=True, eq=False)
class Session:
    """One participant's responses in one condition. A fresh learner is simulated to predict each session."""

    participant: str
    condition: str
    stimuli: Table | None = None  # the participant's own trials; None if the condition gives the stimuli
    answers: Table | None = None  # one column of responses; None for a simulated participant, who answers everything
    items: Sequence[str] | None = None  # the item that each answer is to; None if they follow the measure's rows
    distinct_responses: Sequence[str] = ()  # the distinct responses that any participant gave
    order: int = 0  # if not 0, the participant met the condition's stimuli in the order of the learner of this number
    # For each column that the predictive check is split by, its text in each row.
    splits: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @cached_property
    def split_labels(self) -> list[str]:
        """Which part of the predictive check each row is in, such as "cue = A, phase = 2", if the check is split."""
        by_column = [[f"{heading} = {text or 'empty'}" for text in texts] for heading, texts in self.splits.items()]
        return list(map(", ".join, zip(*by_column, strict=True)))

    @cached_property
    def response_texts(self) -> list[str]:
        """The responses that were given, as they were written."""
        assert self.answers is not None
        return self.answers.with_rows(self.answered_rows).texts(0)

    @property
    def answered_rows(self) -> np.ndarray:
        """The indices of the rows that have a response."""
        assert self.answers is not None
        return np.flatnonzero(~np.isnan(self.answers.values[:, 0]))

    @property
    def unanswered_count(self) -> int:
        """The number of rows that have no response."""
        return len(self.answers or ()) - len(self.answered_rows)

    def rows_in(self, measurement: Measurement) -> np.ndarray:
        """Return, for each response that was given, the row of the model's result (`measurement`) that predicts it."""
        if self.answers is None:
            return np.arange(len(measurement.rows))
        if self.items is None:
            if len(measurement.rows) != len(self.answers):
                raise InputError(
                    f"The measure has {plural(len(measurement.rows), 'row')}, but the responses {len(self.answers):,}. "
                    "Give a row for each, left empty where there was none, or add a column 'item' that names them."
                )
            return self.answered_rows
        return np.array(
            [index_of_name(self.items[row], measurement.rows, "item") for row in self.answered_rows], dtype=int
        )

    def choices(self, options: Sequence[str], level: str) -> np.ndarray:
        """Return each response as the index of the option that was chosen.

        If the model predicts just one number for each response, a response is coded 1 if it is the one that `level`
        names (by default, 1 or yes), or else 0.
        """
        texts = self.response_texts
        if len(options) > 1:
            codes = {text: index_of_name(text, options, "response that the model can give") for text in set(texts)}
        elif level:
            codes = {
                text: int(at == index_of_name(level, self.distinct_responses, "level"))
                for at, text in enumerate(self.distinct_responses)
            }
        else:
            codes = {
                text: (PRESENCE_WORDS | {"0": 0, "1": 1}).get(text.lower(), -1) for text in self.distinct_responses
            }
        if uncoded := sorted(text for text, code in codes.items() if code < 0):
            raise InputError(f"The responses include {quoted_list(uncoded, 3)}. Say which is predicted with 'level'.")
        return np.array([codes[text] for text in texts], dtype=float)

    def numbers(self) -> np.ndarray:
        """Return the responses that were given, as numbers. Raise InputError if they are not numbers."""
        assert self.answers is not None
        return self.answers.numbers("this response rule")[self.answered_rows, 0]


def index_of_name(text: str, names: Sequence[object], noun: str) -> int:
    """Return the index of the one name that `text` matches, or raise an InputError that calls it a `noun`.

    An exact match is tried first. Failing that, case is ignored and numbers are compared by value, because a
    spreadsheet turns 0110 into 110.
    """
    known = [str(name) for name in names]
    for key in (str, lambda name: float(name) if is_number(name) else name.casefold()):
        matches = [index for index, name in enumerate(known) if key(name) == key(text)]
        if len(matches) == 1:
            return matches[0]
    if matches:
        raise InputError(f"Several rows are called '{text}'.")
    raise unknown_name_error(noun, text, known)


def sessions_in(
    columns: ResponseColumns, conditions: Sequence[str], check_by: Sequence[str] = ()
) -> tuple[list[Session], list[str]]:
    """Split a table of responses into a session for each participant and condition.

    Return the sessions, and notes for the user on how the table was read. `conditions` names the study's conditions,
    and `check_by` the columns that its predictive check is split by.
    """
    if len(conditions) > 1 and not columns.table.columns_with("condition"):
        source = columns.table.source
        raise InputError(f"{source} needs a column 'condition', to say which of {quoted_list(conditions)} a row is in.")
    answers = columns.only([columns.response])
    stimuli = columns.only(columns.shown) if columns.shown else None
    items = columns.texts("item") if columns.table.columns_with("item") else None
    distinct_responses = sorted(set(columns.texts("response")) - {""})
    splits = columns.splits(check_by)
    rows_by_session = defaultdict(list)
    for row, key in enumerate(zip(columns.texts("participant"), columns.texts("condition"), strict=True)):
        rows_by_session[key].append(row)

    sessions = []
    for (participant, condition), rows in rows_by_session.items():
        if len(conditions) > 1:
            condition = conditions[index_of_name(condition, conditions, "condition")]
        elif conditions:
            condition = conditions[0]
        own_stimuli = stimuli and stimuli.with_rows(np.array(rows))
        own_answers = answers.with_rows(np.array(rows))
        own_items = items and [items[row] for row in rows]
        own_splits = {heading: [texts[row] for row in rows] for heading, texts in splits.items()}
        sessions.append(
            Session(participant, condition, own_stimuli, own_answers, own_items, distinct_responses, splits=own_splits)
        )

    notes = columns.notes()
    if blank := sum(session.unanswered_count for session in sessions):
        notes.append(f"{plural(blank, 'row')} with no response: shown to the model, and not scored.")
    if unused := [name for name in conditions if name not in {session.condition for session in sessions}]:
        notes.append(f"There are no responses in {quoted_list(unused)}, so the fit takes no account of that.")
    return sessions, notes
