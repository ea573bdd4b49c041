"""Conditioning designs in the field's shorthand, to and from a table of trials.

    ABA: 20 A+ in X; 50 A- in Y; test A in X
    partial: 5 (A+, A-); 16 A-

A line is a group, semicolons part its phases, and commas part trials that take turns.
"""

import re
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cogsim.data.columns import Column
from cogsim.data.domains.trials.conditioning import GROUP, OUTCOME, PHASE, Trials
from cogsim.data.domains.trials.cues import CONTEXT, cues_in, is_lone_cue
from cogsim.data.headings import CUE_NAMES, bare
from cogsim.data.io.decoding import text_in
from cogsim.data.io.report import ReadReport
from cogsim.data.table import Table
from cogsim.errors import InputError

SUFFIXES = (".design",)
RESERVED = (GROUP, "subject", "participant", "animal", PHASE, OUTCOME, "trial", "block", "session")  # are no cues
MOST_TRIALS = 100_000
LONGEST_TURN = 24  # trials in a repeated stretch, when a table is written as shorthand
DASHES = str.maketrans("−–—", "---")
WHOLE_PHASE = re.compile(
    r"(?P<test>(?i:test)\b)?\s*(?:(?P<count>[0-9]{1,9})\s*(?:[x×*](?=[\s(A-Z]))?)?\s*"
    r"(?:\((?P<several>[^()]*)\)\s*(?:(?i:in)\s+(?P<context>\w+))?|(?P<plain>[^()]*))"
)
ONE_TRIAL = re.compile(r"(?P<cues>[\w\s]*?)\s*(?P<sign>[+-])?\s*(?:(?<!\w)(?i:in)\s+(?P<context>\w+))?")
HOW = "Write a phase like 20 AB+ in X, 5 (A+, A-) or test A."


class Trial(NamedTuple):
    cues: tuple[str, ...]
    context: str
    outcome: float  # NaN on a test


def read_file(path: Path, report: ReadReport) -> Table:
    if not len(trials := parse(text_in(path, report))):
        raise InputError(f"{report.source} has no trials. {HOW}")
    return replace(trials, source=report.source, reading=report.reading())


def parse(text: str) -> Table:
    rows: list[tuple[int, int, Trial]] = []
    groups: list[str] = []
    for number, line in enumerate(text.translate(DASHES).splitlines(), 1):
        if not (line := line.partition("#")[0].strip()):
            continue
        name, _, phases = (part.strip() for part in line.rpartition(":"))
        try:
            if ":" in name or ";" in name:
                raise InputError("Only a group has a name and a colon, and each group begins a line.")
            if name and name in groups:
                raise InputError(f"There is already a group called '{name}'.")
            groups.append(name)
            for phase, words in enumerate(list(filter(None, map(str.strip, phases.split(";")))) or [""], 1):
                rows += [(len(groups) - 1, phase, trial) for trial in phase_of(words, MOST_TRIALS - len(rows))]
        except InputError as error:
            raise InputError(f"Line {number}: {error}") from None
    return table_of(rows, [name or f"group {index + 1}" for index, name in enumerate(groups)] if groups != [""] else [])


def phase_of(words: str, most: int) -> list[Trial]:
    found = WHOLE_PHASE.fullmatch(" ".join(words.split()))
    if not found:
        raise InputError(f"Cannot read '{words}'. {HOW}")
    context, trials = found["context"] or "", list[Trial]()
    for each in reversed(re.split("[,/]", found["plain"] if found["several"] is None else found["several"])):
        trials.insert(0, trial_of(each.strip(), bool(found["test"]), context))
        context = found["context"] or trials[0].context  # one that is named holds for the trials before it too
    count = int(found["count"] or 1)
    if not 0 < count * len(trials) <= most:
        raise InputError(f"A phase has at least one trial, and a design at most {MOST_TRIALS:,}.")
    return trials * count


def trial_of(words: str, test: bool, context: str) -> Trial:
    found = ONE_TRIAL.fullmatch(words)
    if not words or not found:
        raise InputError(f"Cannot read '{words}'. {HOW}" if words else f"A trial is missing. {HOW}")
    if test == bool(found["sign"]):
        slip = "is a test, which has no + or -" if test else "needs + or -, or 'test' before it"
        raise InputError(f"'{words}' {slip}.")
    for word in found["cues"].split():
        if word[0].isdigit() or word.lower() in ("in", "and", "test", *RESERVED):
            raise InputError(f"'{word}' cannot be a cue, in '{words}'. Part phases with a semicolon. {HOW}")
    outcome = np.nan if test else float(found["sign"] == "+")
    return Trial(tuple(cues_in(found["cues"])), found["context"] or context, outcome)


def table_of(rows: list[tuple[int, int, Trial]], groups: list[str]) -> Table:
    cues = list(dict.fromkeys(cue for *_, trial in rows for cue in trial.cues))
    contexts = list(dict.fromkeys(trial.context for *_, trial in rows if trial.context))
    columns = (
        Column(GROUP, "categorical", levels=tuple(groups)),
        Column(PHASE),
        *(Column(name, "categorical", "stimulus") for name in (*cues, *(CONTEXT + context for context in contexts))),
        Column(OUTCOME, "categorical", "outcome"),
    )
    values = [
        [group, phase, *(cue in trial.cues for cue in cues), *(c == trial.context for c in contexts), trial.outcome]
        for group, phase, trial in rows
    ]
    table = Table(np.reshape(values, (len(rows), len(columns))), columns, source="your design")
    for index in table.columns_with("stimulus"):
        if bare(columns[index].name) in CUE_NAMES or (is_lone_cue(table, index) and 0 in table.values[:, index]):
            # In a file, its 1 and 0 could name two cues. Here they cannot.
            table = table.with_column(index, replace(columns[index], kind="continuous", kind_is_declared=True))
    return table if groups else table.without_columns([0])


def write(table: Table) -> str | None:
    """None if the shorthand cannot say it all, as with a cue of strength 0.5."""
    if not len(table):
        return ""
    try:
        trials = Trials(table)
        text = "\n".join(line_of(trials, name, rows) for name, rows in zip(trials.groups, trials.rows, strict=True))
        again = Trials(parse(text))
    except InputError:
        return None
    return text if contents(again) == contents(trials) else None


def contents(trials: Trials) -> list[object]:
    return [
        (
            trials.group[row],
            str(trials.y[row]),
            {cue: x for cue, x in zip(trials.cues, trials.x[row], strict=True) if x},
        )
        for row in np.concatenate(trials.rows)
    ]


def line_of(trials: Trials, name: str, rows: np.ndarray) -> str:
    phases = []
    for (_, test), stretch in groupby(rows.tolist(), lambda row: (trials.phase[row], bool(np.isnan(trials.y[row])))):
        kinds, start = [trials.kinds[row] for row in stretch], 0
        while start < len(kinds):
            length, count = longest_repeat(kinds, start)
            turn = ", ".join(kinds[start : start + length])
            counted = turn if count == 1 else f"{count} {turn}" if length == 1 else f"{count} ({turn})"
            phases.append("test " * test + counted)
            start += length * count
    return f"{name}: " * bool(name) + "; ".join(phases)


def longest_repeat(kinds: list[str], start: int) -> tuple[int, int]:
    """The length and the count of the repeated stretch that covers the most."""
    best = (len(kinds), 1) if len(set(kinds)) == len(kinds) <= LONGEST_TURN else (1, 1)
    for length in range(1, min(LONGEST_TURN, (len(kinds) - start) // 2) + 1):
        turn, count = kinds[start : start + length], 1
        while kinds[start + count * length : start + (count + 1) * length] == turn:
            count += 1
        if count > 1 and length * count > best[0] * best[1]:
            best = length, count
    return best
