"""A user's table of responses, sorted by participant and condition, and lined up with a model's predictions."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cogsim.data.cells import is_number
from cogsim.data.domains.trials.cues import PRESENCE
from cogsim.data.table import Table
from cogsim.errors import InputError, listed, plural, unknown
from cogsim.fitting.measures import Reading
from cogsim.fitting.response_columns import ResponseColumns


@dataclass(frozen=True, eq=False)
class Sitting:
    """One participant in one condition, for whom a fresh learner is run."""

    participant: str
    condition: str
    stimuli: Table | None = None  # the trials that they met; None where the condition gives the stimuli
    answers: Table | None = None  # one column; None for a simulated participant, who answers everything
    items: Sequence[str] | None = None  # what each answer is to; None for the measure's rows, in order
    given: Sequence[str] = ()  # every response that anyone gave
    order: int = 0  # the learner whose order of the condition's stimuli they met

    @property
    def answered(self) -> np.ndarray:
        assert self.answers is not None
        return np.flatnonzero(~np.isnan(self.answers.values[:, 0]))

    @property
    def unanswered(self) -> int:
        return len(self.answers or ()) - len(self.answered)

    def rows_in(self, reading: Reading) -> np.ndarray:
        """The measure's row for each answer."""
        if self.answers is None:
            return np.arange(len(reading.rows))
        if self.items is None:
            if len(reading.rows) != len(self.answers):
                raise InputError(
                    f"The measure has {plural(len(reading.rows), 'row')}, but the responses {len(self.answers):,}. "
                    "Give a row for each, left empty where there was none, or add a column 'item' that names them."
                )
            return self.answered
        return np.array([place_of(self.items[row], reading.rows, "item") for row in self.answered], dtype=int)

    def choices(self, options: Sequence[str], level: str) -> np.ndarray:
        """Each answer's place among the options. A lone prediction is of `level`, or else of 1 or yes."""
        assert self.answers is not None
        texts = [self.answers.text(row, 0) for row in self.answered]
        if len(options) > 1:
            places = {text: place_of(text, options, "response that the model can give") for text in set(texts)}
        elif level:
            places = {text: int(at == place_of(level, self.given, "level")) for at, text in enumerate(self.given)}
        else:
            places = {text: (PRESENCE | {"0": 0, "1": 1}).get(text.lower(), -1) for text in self.given}
        if strange := sorted(text for text, place in places.items() if place < 0):
            raise InputError(f"The responses include {listed(strange, 3)}. Say which is predicted with 'level'.")
        return np.array([places[text] for text in texts], dtype=float)

    def numbers(self) -> np.ndarray:
        assert self.answers is not None
        return self.answers.numbers("this response rule")[self.answered, 0]


def place_of(text: str, names: Sequence[object], noun: str) -> int:
    """A spreadsheet turns 0110 into 110, and 'a' is 'A' if there is no other."""
    known = [str(name) for name in names]
    for key in (str, lambda name: float(name) if is_number(name) else name.casefold()):
        if len(found := [place for place, name in enumerate(known) if key(name) == key(text)]) == 1:
            return found[0]
    raise InputError(f"Several rows are called '{text}'.") if found else unknown(noun, text, known)


def sittings_in(columns: ResponseColumns, conditions: Sequence[str]) -> tuple[list[Sitting], list[str]]:
    """With notes on how the table was taken."""
    if len(conditions) > 1 and not columns.table.columns_with("condition"):
        source = columns.table.source
        raise InputError(f"{source} needs a column 'condition', to say which of {listed(conditions)} a row is in.")
    answers, stimuli = columns.only([columns.response]), columns.only(columns.shown) if columns.shown else None
    items = columns.texts("item") if columns.table.columns_with("item") else None
    given, groups, sittings = sorted(set(columns.texts("response")) - {""}), defaultdict(list), []
    for row, key in enumerate(zip(columns.texts("participant"), columns.texts("condition"), strict=True)):
        groups[key].append(row)
    for (participant, condition), rows in groups.items():
        if conditions:
            condition = conditions[place_of(condition, conditions, "condition") if conditions[1:] else 0]
        trials, own = stimuli and stimuli.with_rows(np.array(rows)), answers.with_rows(np.array(rows))
        sittings.append(Sitting(participant, condition, trials, own, items and [items[row] for row in rows], given))
    blank = sum(each.unanswered for each in sittings)
    notes = [f"{plural(blank, 'row')} with no response: shown to the model, and not scored."] * bool(blank)
    if unmet := [name for name in conditions if name not in {each.condition for each in sittings}]:
        notes.append(f"There are no responses in {listed(unmet)}, so the fit takes no account of that.")
    return sittings, [*columns.notes(), *notes]
