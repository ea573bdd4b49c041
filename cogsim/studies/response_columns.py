"""Which column of a user's table of responses is which. Every guess is noted."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cogsim.data.table import Table
from cogsim.engine.protocol import Model
from cogsim.errors import InputError, listed, unknown
from cogsim.studies.declaration import Responses

USUAL_HEADINGS = {
    "response": ("response",),
    "participant": ("participant", "subject", "animal", "participant_id", "subject_id", "id"),
    "condition": ("condition",),
    "item": ("item", "stimulus"),
    "label": ("label", "category", "class", "feedback"),
}
COUNTERS = ("session", "block", "trial")  # from the slowest
COUNTER = re.compile(rf"({'|'.join(COUNTERS)})(?:[ _.-]?(?:index|number|num|no|n))?")
BOOKKEEPING = ("rt", "correct", "accuracy")  # like counters, never taken for stimuli unless named


def has_heading(table: Table, *usual: str) -> bool:
    headings = {name.strip().casefold() for name in (table.names_heading, *table.column_names)}
    return any(name.casefold() in headings for name in usual if name)


def is_responses(table: Table) -> bool:
    """Whether it looks like a record of people's responses, trial by trial. A lone 'response' may be a function's y."""
    beside = (*USUAL_HEADINGS["participant"], *USUAL_HEADINGS["label"], *BOOKKEEPING, "trial")
    return has_heading(table, *USUAL_HEADINGS["response"]) and has_heading(table, *set(beside) - {"id"})


class ResponseColumns:
    """With `own_trials`, the columns that have no other role are the stimuli."""

    def __init__(self, table: Table, declared: Responses, models: Sequence[Model], own_trials: bool) -> None:
        self.table = table.with_names_as_column() if table.names_heading else table
        self._headings = [name.strip().casefold() for name in self.table.column_names]
        found = {role: self._find(getattr(declared, role), USUAL_HEADINGS[role]) for role in USUAL_HEADINGS}
        self.roles = {role: index for role, index in found.items() if index is not None}
        if self.table.label is not None and not declared.label:
            self.roles["label"] = self.table.label
        if not own_trials:
            self.roles.pop("label", None)
        named = [index for name in declared.stimuli if (index := self._find(name)) is not None]
        self.stimuli = (named or self._the_rest(models)) if own_trials else []
        if (label := self.roles.get("label")) is not None:
            self.stimuli = [*(index for index in self.stimuli if index != label), label]
        if own_trials and not self.stimuli:
            raise InputError(f"{table.source} has no columns of stimuli. Add them, or give the study its data.")

    def _find(self, given: str, usual: Sequence[str] = ()) -> int | None:
        if given and given.casefold() not in self._headings:
            raise unknown(f"column of {self.table.source}", given, self.table.column_names)
        wanted = [given.casefold()] if given else usual
        return next((self._headings.index(name) for name in wanted if name in self._headings), None)

    def _the_rest(self, models: Sequence[Model]) -> list[int]:
        """Less the item, where that only names the others. In conditioning it holds the cues."""
        spoken_for = [self.roles.get(role) for role in ("response", "participant", "condition", "label")]
        rest = [
            index
            for index, heading in enumerate(self._headings)
            if index not in spoken_for and heading not in BOOKKEEPING and not COUNTER.fullmatch(heading)
        ]
        item, ends_with_y = self.roles.get("item"), any(m.training_range for m in models) and "label" not in self.roles
        features = [index for index in rest[: len(rest) - ends_with_y] if index != item]
        if item is None or not features or any(model.stimuli == "trials" for model in models):
            return rest
        names_them = self.table.columns[item].levels or self._determine(features, item)
        return [index for index in rest if index != item or not names_them]

    def _determine(self, columns: Sequence[int], other: int) -> bool:
        cells = np.nan_to_num(self.table.values[:, [*columns, other]], nan=np.inf)
        return len(np.unique(cells, axis=0)) == len(np.unique(cells[:, :-1], axis=0))

    def texts(self, role: str) -> list[str]:
        table, column = self.table, self.roles.get(role)
        texts = ["" if column is None else table.text(row, column) for row in range(len(table))]
        if column is not None and role != "response" and not all(texts):
            raise InputError(f"{table.cell_name(texts.index(''), column)} is empty. Give one in every row.")
        return texts

    def only(self, columns: Sequence[int]) -> Table:
        kept = tuple(self.table.columns[index] for index in columns)
        return replace(self.table, values=self.table.values[:, list(columns)], columns=kept, names=(), reading={})

    def in_use(self) -> Table:
        """A table of responses may hold much that is private, and a figure's recipe needs none of it."""
        return self.only(sorted({*self.roles.values(), *self.stimuli}))

    def trials(self) -> Table:
        trials = self.only(self.stimuli)
        label = replace(trials.columns[-1], discrete=True, purpose="label")
        return trials.with_column(len(self.stimuli) - 1, label) if "label" in self.roles else trials

    def notes(self, sittings: Sequence[Sequence[int]]) -> list[str]:
        """`sittings` has the rows of each."""
        names, label = self.table.column_names, self.roles.get("label")
        roles = {role: index for role, index in self.roles.items() if role != "item" or not self.stimuli}
        said = [f"The columns taken were {', '.join(f'{names[index]!r} as {role}' for role, index in roles.items())}."]
        if self.stimuli:
            said.append(f"The models were shown {listed([names[index] for index in self.stimuli], 30)}, row by row.")
        for index in self.stimuli[:-1] if label is not None else ():
            if label is not None and self._determine([index], label) and self._determine([label], index):
                said.append(f"'{names[index]}' gives the label away. If it is no part of the stimulus, leave it out.")
        counters = {found[1]: index for index, name in enumerate(self._headings) if (found := COUNTER.fullmatch(name))}
        if "trial" in counters and (self.stimuli or "item" not in self.roles):
            counts = self.table.values[:, [counters[name] for name in reversed(COUNTERS) if name in counters]]
            if any((np.diff(np.lexsort(counts[rows].T)) < 0).any() for rows in sittings):
                said.append(
                    f"The trials were taken in the file's order, which is not that of '{names[counters['trial']]}'."
                )
        aside = [name for index, name in enumerate(names) if index not in (*self.stimuli, self.roles["response"])]
        return said + [doubt for doubt in self.table.doubts() if not any(f"'{name}'" in doubt for name in aside)]
