"""A table of conditioning trials, sorted into its cues, its outcome, and its groups and phases."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from cogsim.data.cells import coded_as_text
from cogsim.data.domains.trials.columns import LEARNER_ROLES
from cogsim.data.domains.trials.cues import CONTEXT, PRESENCE, cues_in, is_lone_cue, is_presence
from cogsim.data.domains.trials.questions import settled
from cogsim.data.domains.trials.roles import assign_roles
from cogsim.data.headings import CUE_NAMES, bare
from cogsim.data.table import Table
from cogsim.errors import InputError, listed

GROUP, PHASE, OUTCOME = "group", "phase", "outcome"


def is_design(data: Table) -> bool:
    return {PHASE, OUTCOME} <= set(map(bare, data.column_names))


def with_cues_spelt_out(data: Table) -> Table:
    """Numbers that name cues become texts, and the rest are strengths. Any part of the rows then reads as the whole."""
    for index in data.columns_with("stimulus"):
        column, heading = data.columns[index], bare(data.columns[index].name)
        if column.levels:
            continue
        is_named = column.is_categorical and column.kind_is_declared
        if is_presence(data, index):  # among other cues, a categorical 1 and 0 is still one that comes and goes
            is_named = is_named and (heading in (*CUE_NAMES, "context") or is_lone_cue(data, index))
        elif heading == "context":
            is_named = is_named or not column.kind_is_declared
        if is_named:
            data = coded_as_text(data, index)
        elif not is_presence(data, index):
            data = data.with_column(index, replace(column, kind="continuous", kind_is_declared=True))
    return data


class Trials:
    """A column of text, such as a context, becomes one cue for each of its texts. A test trial has no outcome."""

    def __init__(self, data: Table) -> None:
        self.data = data = with_cues_spelt_out(settled(assign_roles(data, "conditioning")))
        (self.outcome,) = data.columns_with("outcome")
        self.y = self._outcomes()
        self.group, self.groups = self._numbered(data.columns_with(*LEARNER_ROLES))
        self.phase = self._numbered([at for at in data.columns_with("ignore") if bare(data.column_names[at]) == PHASE])[
            0
        ]
        found = {index: self._cues_of(index) for index in data.columns_with("stimulus")}
        self.cues = [cue for cues in found.values() for cue in cues]
        self.sources = [index for index, cues in found.items() for _ in cues]  # each cue's column in the table
        if not self.cues:
            raise InputError(f"{data.source} has no cues. Give each a column, with 1 where it is present.")
        self.x = np.array([x for cues in found.values() for x in cues.values()], dtype=float).T

    def _outcomes(self) -> np.ndarray:
        column, said = self.data.columns[self.outcome], self._presence(self.outcome)
        if column.levels and said is None:
            raise InputError(
                f"In {self.data.source}, the outcome '{column.name}' holds {listed(column.levels, 4)}, but must be "
                "numbers, or yes and no. Say what each means with the option codes."
            )
        return self.data.values[:, self.outcome] if said is None else said

    def _presence(self, index: int) -> np.ndarray | None:
        """A column of words such as yes and no, as 1 and 0."""
        meanings = [PRESENCE.get(level.lower()) for level in self.data.columns[index].levels]
        if not meanings or None in meanings:
            return None
        return np.array([*meanings, np.nan])[np.nan_to_num(self.data.values[:, index], nan=-1).astype(int)]

    def _cues_of(self, index: int) -> dict[str, np.ndarray]:
        column, values, heading = (
            self.data.columns[index],
            self.data.values[:, index],
            bare(self.data.column_names[index]),
        )
        has_compounds = column.kind == "text" or (heading in CUE_NAMES and not column.kind_is_declared)
        if not has_compounds and heading != "context" and (said := self._presence(index)) is not None:
            return {column.name: said}
        if not column.levels:
            return {column.name: values}
        cues: dict[str, np.ndarray] = {}
        for level in self.data.levels(index):
            text = column.text(level)
            named = [CONTEXT + text if heading == "context" else f"{column.name}={text}"]
            for cue in cues_in(text) if has_compounds else named:
                cues[cue] = cues.get(cue, False) | (values == level)
        unknown = np.isnan(values) & (not has_compounds and heading not in CUE_NAMES)  # a trial may well have no cue
        return {cue: np.where(unknown, np.nan, present) for cue, present in cues.items()}

    def _numbered(self, columns: list[int]) -> tuple[np.ndarray, list[str]]:
        """Each row's group or phase, by first appearance, and their names."""
        parts = [[self.data.text(row, index) for row in range(len(self.data))] for index in columns]
        for index, texts in zip(columns, parts, strict=True):
            if any(texts) and not all(texts):
                raise InputError(f"{self.data.cell_name(texts.index(''), index)} is empty. Give one on every trial.")
        names = [" ".join(texts[row] for texts in parts) for row in range(len(self.data))]
        numbers = {name: number for number, name in enumerate(dict.fromkeys(names or [""]))}
        return np.array([numbers[name] for name in names], dtype=int), list(numbers)

    def doubts(self) -> list[str]:
        """The cues, and readings that the author of the table may not have meant."""
        x, cues, said = np.nan_to_num(self.x), np.array(self.cues), [f"Cues: {listed(self.cues)}."]
        if graded := cues[((x != 0) & (x != 1)).any(0)].tolist():
            said.append(f"Taken as a cue's strength: {listed(graded)}.")
        novel = cues[x.any(0) & ~x[~np.isnan(self.y)].any(0)].tolist()
        if novel := [cue for cue in novel if not cue.startswith(CONTEXT)]:
            said.append(f"Met only in tests: {listed(novel)}.")
        return said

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
        joined = "".join(cues) if all(map(str.isalpha, cues)) and cues_in("".join(cues)) == cues else " ".join(cues)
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
        self.data.with_columns([*self.sources, self.outcome]).refuse(wrong, needs)
