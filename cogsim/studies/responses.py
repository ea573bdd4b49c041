"""A user's table of responses, sorted by participant and condition, and lined up with a model's predictions."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cogsim.data.cells import is_number
from cogsim.data.table import Table
from cogsim.data.trials import PRESENCE
from cogsim.errors import InputError, listed, plural, unknown
from cogsim.studies.declaration import Responses
from cogsim.studies.learners import Reading

USUAL_HEADINGS = {
    "response": ("response",),
    "participant": ("participant", "subject", "animal", "participant_id", "subject_id", "id"),
    "condition": ("condition",),
    "item": ("item", "stimulus"),
    "label": ("label", "category", "class", "feedback"),
}
BOOKKEEPING = ("trial", "block", "session", "rt", "correct", "accuracy")  # never taken for stimuli unless named


@dataclass(frozen=True, eq=False)
class Sitting:
    """One participant in one condition, for whom a fresh learner is run."""

    participant: str
    condition: str
    stimuli: Table | None = None  # the trials that they met; None where the condition gives the stimuli
    answers: Table | None = None  # one column; None for a simulated participant, who answers everything
    items: Sequence[str] | None = None  # what each answer is to; None for the measure's rows, in order
    order: int = 0  # the learner whose order of the condition's stimuli they met

    @property
    def answered(self) -> np.ndarray:
        assert self.answers is not None
        return np.flatnonzero(~np.isnan(self.answers.values[:, 0]))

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
        else:
            meanings = {level: 1} if level else PRESENCE | {"0": 0, "1": 1}
            places = {text: meanings.get(text if level else text.lower(), 0 if level else -1) for text in set(texts)}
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


def sittings_in(table: Table, declared: Responses, conditions: Sequence[str], notes: list[str]) -> list[Sitting]:
    """With no conditions of the study's own, the table's other columns are the stimuli, trial by trial."""
    table = table.with_names_as_column() if table.names_heading else table
    found = {role: column_for(role, getattr(declared, role), table) for role in USUAL_HEADINGS}
    if (response := found["response"]) is None:
        raise unknown(f"column of {table.source}", declared.response, table.column_names)
    if len(conditions) > 1 and found["condition"] is None:
        raise InputError(
            f"{table.source} needs a column 'condition', to say which of {listed(conditions)} a row is in."
        )
    texts = {role: texts_of(table, found[role]) for role in ("participant", "condition", *["item"] * bool(conditions))}
    stimuli = None if conditions else stimuli_in(table, declared, found, notes)
    groups, answers = defaultdict(list), only(table, [response])
    for row, key in enumerate(zip(texts["participant"], texts["condition"], strict=True)):
        groups[key].append(row)
    sittings = []
    for (participant, condition), rows in groups.items():
        if conditions:
            condition = conditions[place_of(condition, conditions, "condition") if conditions[1:] else 0]
        items = [texts["item"][row] for row in rows] if conditions and found["item"] is not None else None
        trials, own = stimuli and stimuli.with_rows(np.array(rows)), answers.with_rows(np.array(rows))
        sittings.append(Sitting(participant, condition, trials, own, items))
    if blank := int(np.isnan(answers.values).sum()):
        notes.append(f"{plural(blank, 'row')} with no response: shown to the model, and not scored.")
    return sittings


def column_for(role: str, given: str, table: Table) -> int | None:
    headings = [name.strip().casefold() for name in table.column_names]
    if given and given.casefold() not in headings and role != "response":
        raise unknown(f"column of {table.source}", given, table.column_names)
    wanted = [given.casefold()] if given else USUAL_HEADINGS[role]
    return next((headings.index(name) for name in wanted if name in headings), None)


def texts_of(table: Table, column: int | None) -> list[str]:
    texts = ["" if column is None else table.text(row, column) for row in range(len(table))]
    if column is not None and not all(texts):
        raise InputError(f"{table.cell_name(texts.index(''), column)} is empty. Give one in every row.")
    return texts


def only(table: Table, columns: Sequence[int]) -> Table:
    kept = tuple(table.columns[index] for index in columns)
    return replace(table, values=table.values[:, list(columns)], columns=kept, names=(), reading={})


def stimuli_in(table: Table, declared: Responses, found: dict[str, int | None], notes: list[str]) -> Table:
    spoken_for = [found[role] for role in ("response", "participant", "condition")]
    others = [i for i, name in enumerate(table.column_names) if i not in spoken_for and name.lower() not in BOOKKEEPING]
    if found["item"] is not None and len(set(others) - {found["item"], found["label"]}) > 1:  # it only names them
        others = [index for index in others if index != found["item"]]
    named = [column_for("stimuli", name, table) for name in declared.stimuli]
    columns = [index for index in named if index is not None] or others
    if (label := found["label"]) is not None:
        table = table.with_column(label, replace(table.columns[label], discrete=True, purpose="label"))
        columns = [*(index for index in columns if index != label), label]
    if not columns:
        raise InputError(f"{table.source} has no columns of stimuli. Add them, or give the study its data.")
    stimuli = only(table, columns)
    notes.append(
        f"The models were shown the columns {listed(stimuli.column_names)}, row by row. 'stimuli' names others."
    )
    return stimuli
