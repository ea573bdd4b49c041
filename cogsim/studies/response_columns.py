"""Which column of a user's table of responses is which. Every guess is noted."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cogsim.data.table import Table
from cogsim.engine.protocol import Model
from cogsim.errors import InputError, listed, unknown
from cogsim.studies.declaration import Responses
from cogsim.studies.headings import COUNTERS, TELLING, USUAL, first_called, heading_for, is_bookkeeping


def has_heading(table: Table, wanted: str) -> bool:
    return heading_for((table.names_heading, *table.column_names), wanted, "response") is not None


def is_responses(table: Table) -> bool:
    """Whether it looks like a record of people's responses, trial by trial. A lone 'response' may be a function's y."""
    return (
        has_heading(table, "response") and first_called((table.names_heading, *table.column_names), TELLING) is not None
    )


class ResponseColumns:
    """With `own_trials`, the columns that have no other role are the stimuli."""

    def __init__(self, table: Table, declared: Responses, models: Sequence[Model], own_trials: bool) -> None:
        self.table = table.with_names_as_column() if table.names_heading else table
        found = {role: self._find(getattr(declared, role), role) for role in USUAL}
        self.roles = {role: index for role, index in found.items() if index is not None}
        if self.table.label is not None and not declared.label:
            self.roles["label"] = self.table.label
        if not own_trials:
            self.roles.pop("label", None)
        named = [index for name in declared.stimuli if (index := self._find(name)) is not None]
        self._guessed, self._of_functions = not named, any(model.training_range for model in models)
        self.stimuli = (named or self._the_rest(models)) if own_trials else []
        if (label := self.roles.get("label")) is not None:
            self.stimuli = [*(index for index in self.stimuli if index != label), label]
        if own_trials and not self.stimuli:
            raise InputError(f"{table.source} has no columns of stimuli. Add them, or give the study its data.")

    def _find(self, given: str, role: str = "") -> int | None:
        if (found := heading_for(self.table.column_names, given, role)) is None and given:
            raise unknown(f"column of {self.table.source}", given, self.table.column_names)
        return found

    def _the_rest(self, models: Sequence[Model]) -> list[int]:
        """Less the item, where that only names the others. In conditioning it holds the cues."""
        spoken_for = [self.roles.get(role) for role in ("response", "participant", "condition", "label")]
        rest = [
            index
            for index, heading in enumerate(self.table.column_names)
            if index not in spoken_for and not is_bookkeeping(heading)
        ]
        if not (of_cues := any(model.stimuli == "trials" for model in models)):  # a cue may be given to only some
            rest = [index for index in rest if not self._is_personal(index)] or rest
        item, ends_with_y = self.roles.get("item"), self._of_functions and "label" not in self.roles
        features = [index for index in rest[: len(rest) - ends_with_y] if index != item]
        if item is None or not features or of_cues:
            return rest
        names_them = self.table.columns[item].levels or self._determine(features, item)
        return [index for index in rest if index != item or not names_them]

    def _is_personal(self, column: int) -> bool:
        """As age is, which tells no category from another."""
        if not self.roles.keys() >= {"participant", "label"}:
            return False
        return self._determine([self.roles["participant"]], column) and not self._determine([], column)

    def _determine(self, columns: Sequence[int], other: int) -> bool:
        cells = np.nan_to_num(self.table.values[:, [*columns, other]], nan=np.inf)
        return len(np.unique(cells, axis=0)) == (len(np.unique(cells[:, :-1], axis=0)) if columns else 1)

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

    def _strays(self) -> list[str]:
        """A doubt about any column that was taken for a feature, but is not fixed by the item as the others are."""
        item, names = self.roles.get("item"), self.table.column_names
        features = [index for index in self.stimuli if index not in (item, self.roles.get("label"))]
        if item is None or item in self.stimuli or not self._guessed:
            return []
        keys = [self.roles[role] for role in ("participant", "condition", "item") if role in self.roles]
        loose = [names[index] for index in features if not self._determine(keys, index)]
        doubt = f"One '{names[item]}' has several values of {listed(loose)}. Leave out what is no part of the stimulus."
        return [doubt] * (0 < len(loose) < len(features))

    def notes(self, sittings: Sequence[Sequence[int]]) -> list[str]:
        """`sittings` has the rows of each."""
        names, label = self.table.column_names, self.roles.get("label")
        roles = {role: index for role, index in self.roles.items() if role != "item" or not self.stimuli}
        said = [f"The columns taken were {', '.join(f'{names[index]!r} as {role}' for role, index in roles.items())}."]
        if self.stimuli:
            said.append(f"The models were shown {listed([names[index] for index in self.stimuli], 30)}, row by row.")
        used = {*self.stimuli, *self.roles.values()}
        if self.stimuli and self._guessed and (unused := [name for at, name in enumerate(names) if at not in used]):
            said.append(f"They were not shown {listed(unused, 12)}.")
        for index in self.stimuli[:-1] if label is not None and not self._of_functions else ():
            if label is not None and self._determine([index], label) and self._determine([label], index):
                said.append(f"'{names[index]}' gives the label away. If it is no part of the stimulus, leave it out.")
        said += self._strays()
        counters = {name: at for name, usual in COUNTERS.items() if (at := first_called(names, usual)) is not None}
        if "trial" in counters and (self.stimuli or "item" not in self.roles):
            counts = self.table.values[:, [counters[name] for name in reversed(COUNTERS) if name in counters]]
            if any((np.diff(np.lexsort(counts[rows].T)) < 0).any() for rows in sittings):
                said.append(
                    f"The trials were taken in the file's order, which is not that of '{names[counters['trial']]}'."
                )
        aside = [name for index, name in enumerate(names) if index not in (*self.stimuli, self.roles["response"])]
        return said + [doubt for doubt in self.table.doubts() if not any(f"'{name}'" in doubt for name in aside)]
