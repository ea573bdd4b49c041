"""A table of conditioning trials, sorted into its cues, its outcome, and its groups and phases."""

from functools import cached_property

import numpy as np

from cogsim.data.table import Table
from cogsim.errors import InputError

GROUP, PHASE, TRIAL, OUTCOME = RESERVED = ("group", "phase", "trial", "outcome")
CONTEXT = "in "  # begins the name of a context's column


def is_design(data: Table) -> bool:
    return {PHASE, OUTCOME} <= {name.strip().lower() for name in data.column_names}


class Trials:
    """A column of text, such as a context, becomes one cue for each of its texts. A test trial has no outcome."""

    def __init__(self, data: Table) -> None:
        self.data, headings = data, [name.strip().lower() for name in data.column_names]
        outcomes = [index for index, column in enumerate(data.columns) if column.purpose == "outcome"]
        outcomes = outcomes or [index for index, heading in enumerate(headings) if heading == OUTCOME]
        if len(outcomes) != 1:
            raise InputError(f"{data.source} needs one column that is called 'outcome', or is given that role.")
        self.outcome = outcomes[0]
        others = [index for index in range(len(headings)) if index != self.outcome]
        self.y = data.without_columns(others).numbers("an outcome")[:, 0]
        self.group, self.groups = self._numbered(headings, GROUP)
        self.phase = self._numbered(headings, PHASE)[0]
        self.cues: list[str] = []
        self.sources: list[int] = []  # each cue's column in the table
        columns = []
        for index in (index for index in others if headings[index] not in RESERVED):
            column, values = data.columns[index], data.values[:, index]
            prefix = CONTEXT if headings[index] == "context" else ""
            levels = data.levels(index) if column.levels else []
            self.cues += [prefix + column.text(level) for level in levels] if column.levels else [column.name]
            columns += [values == level for level in levels] if column.levels else [values]
            self.sources += [index] * (len(columns) - len(self.sources))
        if not columns:
            raise InputError(f"{data.source} has no cues. Give each a column, with 1 where it is present.")
        self.x = np.array(columns, dtype=float).T

    def _numbered(self, headings: list[str], heading: str) -> tuple[np.ndarray, list[str]]:
        """Each row's group or phase, by first appearance, and their names."""
        if heading not in headings:
            return np.zeros(len(self.data), dtype=int), [""]
        index = headings.index(heading)
        texts = [self.data.text(row, index) for row in range(len(self.data))]
        if any(texts) and not all(texts):
            raise InputError(f"{self.data.cell_name(texts.index(''), index)} is empty. Give every trial its {heading}.")
        numbers = {text: number for number, text in enumerate(dict.fromkeys(texts))}
        return np.array([numbers[text] for text in texts], dtype=int), list(numbers)

    @cached_property
    def rows(self) -> list[np.ndarray]:
        """Of each group."""
        return [np.flatnonzero(self.group == number) for number in range(len(self.groups))]

    @cached_property
    def kinds(self) -> list[str]:
        """Each trial in the field's shorthand, such as 'AB+ in X'."""
        return [self._kind(x, y) for x, y in zip(self.x, self.y, strict=True)]

    def _kind(self, x: np.ndarray, y: float) -> str:
        present = [cue for cue, value in zip(self.cues, x, strict=True) if value and not np.isnan(value)]
        cues = [cue for cue in present if not cue.startswith(CONTEXT)]
        sign = "" if np.isnan(y) else "+" if y else "-"
        joined = ("" if all(len(cue) == 1 and cue.isupper() for cue in cues) else " ").join(cues)
        return " ".join([joined + sign, *(cue for cue in present if cue not in cues)]).strip()

    @cached_property
    def names(self) -> list[str]:
        names = [""] * len(self.data)
        for group, rows in zip(self.groups, self.rows, strict=True):
            for number, row in enumerate(rows.tolist(), 1):
                kind = "test " * bool(np.isnan(self.y[row])) + self.kinds[row]
                names[row] = f"{group + ', ' if group else ''}trial {number} ({kind})"
        return names

    def refuse(self, wrong: np.ndarray, needs: str) -> None:
        """`wrong` marks cells of the cues and then of the outcome."""
        for row, place in np.argwhere(wrong)[:1]:
            column = [*self.sources, self.outcome][place]
            holds = f"holds {text}" if (text := self.data.text(row, column)) else "is empty"
            raise InputError(f"{self.data.cell_name(row, column)} {holds}, but {needs}.")
