"""A table of conditioning trials, sorted into its cues, its outcome, and its groups and phases."""

import re
from functools import cached_property

import numpy as np

from cogsim.data.table import Table
from cogsim.errors import InputError, listed

GROUP, PHASE, OUTCOME = "group", "phase", "outcome"
LEARNERS = (GROUP, "subject", "participant", "animal")  # headings that tell one learner from another
RESERVED = (*LEARNERS, PHASE, OUTCOME, "trial", "block", "session")
COMPOUNDS = ("cue", "cues", "cs", "stimulus", "stimuli")  # headings of texts such as AB
PRESENCE = {"yes": 1, "no": 0, "y": 1, "n": 0, "present": 1, "absent": 0, "on": 1, "off": 0, "+": 1, "-": 0}
CONTEXT = "in "  # begins the name of a context's column


def is_design(data: Table) -> bool:
    return {PHASE, OUTCOME} <= set(headings_of(data))


def headings_of(data: Table) -> list[str]:
    return [name.strip().lower() for name in data.column_names]


def cues_in(words: str) -> list[str]:
    """Capitals are a cue each, as are A1 and CS1. Any other word is one cue."""
    split = (re.findall("(?:CS|[A-Z])[0-9]*", w) if re.fullmatch("[A-Z][A-Z0-9]*", w) else [w] for w in words.split())
    return [cue for cues in split for cue in cues]


class Trials:
    """A column of text, such as a context, becomes one cue for each of its texts. A test trial has no outcome."""

    def __init__(self, data: Table) -> None:
        if data.names_heading.strip().lower() in (*LEARNERS, *COMPOUNDS, "context"):
            data = data.with_names_as_column()
        self.data, headings = data, headings_of(data)
        outcomes = [index for index, column in enumerate(data.columns) if column.purpose == "outcome"]
        for name in (OUTCOME, "us", "reward"):
            outcomes = outcomes or [index for index, heading in enumerate(headings) if heading == name]
        if len(outcomes) != 1:
            raise InputError(f"{data.source} needs one column that is called 'outcome', or is given that role.")
        self.outcome = outcomes[0]
        others = [index for index in range(len(headings)) if index != self.outcome]
        said = self._presence(self.outcome)
        self.y = data.without_columns(others).numbers("an outcome")[:, 0] if said is None else said
        self.group, self.groups = self._numbered([index for index in others if headings[index] in LEARNERS])
        self.phase = self._numbered([index for index in others if headings[index] == PHASE])[0]
        found = {index: self._cues_of(index, headings[index]) for index in others if headings[index] not in RESERVED}
        self.cues = [cue for cues in found.values() for cue in cues]
        self.sources = [index for index, cues in found.items() for _ in cues]  # each cue's column in the table
        if not self.cues:
            raise InputError(f"{data.source} has no cues. Give each a column, with 1 where it is present.")
        self.x = np.array([x for cues in found.values() for x in cues.values()], dtype=float).T

    def _presence(self, index: int) -> np.ndarray | None:
        """A column of words such as yes and no, as 1 and 0."""
        meanings = [PRESENCE.get(level.lower()) for level in self.data.columns[index].levels]
        if not meanings or None in meanings:
            return None
        return np.array([*meanings, np.nan])[np.nan_to_num(self.data.values[:, index], nan=-1).astype(int)]

    def _cues_of(self, index: int, heading: str) -> dict[str, np.ndarray]:
        column, values = self.data.columns[index], self.data.values[:, index]
        if heading not in (*COMPOUNDS, "context") and (said := self._presence(index)) is not None:
            return {column.name: said}
        if not column.levels and (heading != "context" or set(self.data.levels(index)) <= {0, 1}):
            return {column.name: values}
        cues: dict[str, np.ndarray] = {}
        for level in self.data.levels(index):
            text = column.text(level)
            named = [CONTEXT + text if heading == "context" else f"{column.name}={text}"]
            for cue in cues_in(text) if heading in COMPOUNDS else named:
                cues[cue] = cues.get(cue, False) | (values == level)
        unknown = np.isnan(values) & (heading not in COMPOUNDS)  # a trial may well have no cue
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
            said.append(f"Taken as a cue's strength: {listed(graded)}. Give any other column the role 'ignore'.")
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
