"""Converts conditioning designs between the field's shorthand and a table of trials.

    ABA: 20 A+ in X; 50 A- in Y; test A in X
    partial: 5 (A+, A-); 16 A-
    spaced: 3 A+ every 5; wait 24; test A

Each line is one group. Semicolons separate its phases, and commas separate trials that alternate within a phase. A+ is
cue A with the outcome, A- is cue A without it, and 'in X' gives the context. A trial comes one unit of time after the
one before, unless its phase says 'every 5'. 'wait 24' puts the next trial 24 units after the last.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cogsim.data.columns import Column
from cogsim.data.domains.trials.conditioning import GROUP, OUTCOME, PHASE, TIME, Trials
from cogsim.data.domains.trials.cues import CONTEXT_PREFIX, cues_in, is_only_cue_column
from cogsim.data.headings import CUE_HEADINGS, normalised_heading
from cogsim.data.io.decoding import read_decoded
from cogsim.data.io.report import ReadReport
from cogsim.data.table import Table
from cogsim.errors import InputError

SUFFIXES = (".design",)
RESERVED_WORDS = (
    GROUP,
    "subject",
    "participant",
    "animal",
    PHASE,
    OUTCOME,
    "trial",
    "block",
    "session",
)  # cannot name a cue
MAX_TRIALS = 100_000
MAX_CYCLE_LENGTH = 24  # the longest cycle of trials that is looked for when a table is written as shorthand
DASHES = str.maketrans("−–—", "---")
PHASE_PATTERN = re.compile(
    r"(?P<test>(?i:test)\b)?\s*(?:(?P<count>[0-9]{1,9})\s*(?:[x×*](?=[\s(A-Z]))?)?\s*"
    r"(?:\((?P<several>[^()]*)\)\s*(?:(?i:in)\s+(?P<context>\w+))?|(?P<plain>[^()]*))"
)
TRIAL_PATTERN = re.compile(r"(?P<cues>[\w\s]*?)\s*(?P<sign>[+-])?\s*(?:(?<!\w)(?i:in)\s+(?P<context>\w+))?")
DURATION = r"(?P<time>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]+)?)"
WAIT_PATTERN = re.compile(rf"wait\s*{DURATION}", re.IGNORECASE)
EVERY_PATTERN = re.compile(rf"\s*\bevery\s+{DURATION}$", re.IGNORECASE)
MIN_DURATION, MAX_DURATION = 1e-4, 1e8
GAP_DIGITS = 9  # significant digits, to which the times between trials are written and compared
SYNTAX_HINT = "Write a phase like 20 AB+ in X, 5 (A+, A-) or test A, and a pause like wait 24."


class Trial(NamedTuple):
    """One conditioning trial: the cues that are present, the context ("" for none) and the outcome, 1 or 0."""

    cues: tuple[str, ...]
    context: str
    outcome: float  # NaN on a test
    gap: float = 1.0  # the time since the trial before


def read_file(path: Path, report: ReadReport) -> Table:
    """Read a file that holds a conditioning design in shorthand, and return its table of trials."""
    if not len(trials := parse(read_decoded(path, report))):
        raise InputError(f"{report.source} has no trials. {SYNTAX_HINT}")
    return replace(trials, source=report.source, reading=report.reading())


def parse(text: str) -> Table:
    """Parse a conditioning design such as "ABA: 20 A+ in X; test A" into a table with a row for each trial.

    Each line is one group, and anything after # is a comment.
    """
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
            phase_texts = [words.strip() for words in phases.split(";") if words.strip()]
            for phase, trials in enumerate(parse_phases(phase_texts, MAX_TRIALS - len(rows)), 1):
                rows += [(len(groups) - 1, phase, trial) for trial in trials]
        except InputError as error:
            raise InputError(f"Line {number}: {error}") from None
    if groups == [""]:  # a single group without a name needs no column
        return build_table(rows, [])
    return build_table(rows, [name or f"group {index + 1}" for index, name in enumerate(groups)])


def parse_phases(texts: list[str], max_trials: int) -> Iterator[list[Trial]]:
    """Parse one group's phases and the waits between them, and yield each phase's trials."""
    waited, is_first = 0.0, True
    for words in texts or [""]:  # an empty phase is refused with a message
        if wait := WAIT_PATTERN.fullmatch(words):
            waited += duration_in(wait)
            continue
        every = EVERY_PATTERN.search(words)
        if not every and re.search(r"(?i)\b(wait|every)\s+[-.0-9]", words):
            raise InputError(
                f"Cannot read the time in '{words}'. Write it like wait 24, or 5 A+ every 2, with no unit."
            )
        trials = parse_phase(words[: every.start()] if every else words, max_trials)
        if every:
            trials = [trial._replace(gap=duration_in(every)) for trial in trials]
        if waited and is_first:
            break
        if waited or is_first:
            trials[0] = trials[0]._replace(gap=waited or 1.0)
        yield trials
        waited, is_first, max_trials = 0.0, False, max_trials - len(trials)
    if waited:
        raise InputError("A wait goes between two phases.")


def duration_in(match: re.Match[str]) -> float:
    if not MIN_DURATION <= float(match["time"]) <= MAX_DURATION:
        raise InputError(f"In '{match[0].strip()}', the time must be from {MIN_DURATION:g} to {MAX_DURATION:,.0f}.")
    return float(match["time"])


def parse_phase(words: str, max_trials: int) -> list[Trial]:
    """Parse one phase, such as "5 (A+, B-) in X", into all its trials in order. More than `max_trials` are refused."""
    match = PHASE_PATTERN.fullmatch(" ".join(words.split()))
    if not match:
        raise InputError(f"Cannot read '{words}'. {SYNTAX_HINT}")
    context = match["context"] or ""
    cycle = match["plain"] if match["several"] is None else match["several"]
    trials: list[Trial] = []
    # The trials are parsed from the last, because a context also applies to the trials before it that name none.
    for each in reversed(re.split("[,/]", cycle)):
        trials.insert(0, parse_trial(each.strip(), bool(match["test"]), context))
        context = match["context"] or trials[0].context
    count = int(match["count"] or 1)
    if not 0 < count * len(trials) <= max_trials:
        raise InputError(f"A phase has at least one trial, and a design at most {MAX_TRIALS:,}.")
    return trials * count


def parse_trial(words: str, is_test: bool, context: str) -> Trial:
    """Parse one trial, such as "AB+ in X". A test trial has no + or -. `context` applies if the trial names none."""
    match = TRIAL_PATTERN.fullmatch(words)
    if not words or not match:
        raise InputError(f"Cannot read '{words}'. {SYNTAX_HINT}" if words else f"A trial is missing. {SYNTAX_HINT}")
    if is_test == bool(match["sign"]):
        fault = "is a test, which has no + or -" if is_test else "needs + or -, or 'test' before it"
        raise InputError(f"'{words}' {fault}.")
    for word in match["cues"].split():
        if word[0].isdigit() or word.lower() in ("in", "and", "test", *RESERVED_WORDS):
            raise InputError(f"'{word}' cannot be a cue, in '{words}'. Separate phases with a semicolon. {SYNTAX_HINT}")
    outcome = np.nan if is_test else float(match["sign"] == "+")
    return Trial(tuple(cues_in(match["cues"])), match["context"] or context, outcome)


def build_table(rows: list[tuple[int, int, Trial]], groups: list[str]) -> Table:
    """Build a table from (group index, phase number, trial) rows, with a column of 1 and 0 for each cue and context.

    `groups` names the groups. If it is empty, the table has no column for the group.
    """
    cues = list(dict.fromkeys(cue for *_, trial in rows for cue in trial.cues))
    contexts = list(dict.fromkeys(trial.context for *_, trial in rows if trial.context))
    columns = (
        Column(GROUP, "categorical", levels=tuple(groups)),
        Column(PHASE),
        *(
            Column(name, "categorical", "stimulus")
            for name in (*cues, *(CONTEXT_PREFIX + context for context in contexts))
        ),
        Column(OUTCOME, "categorical", "outcome"),
    )
    values = [
        [
            group,
            phase,
            *(cue in trial.cues for cue in cues),
            *(each == trial.context for each in contexts),
            trial.outcome,
        ]
        for group, phase, trial in rows
    ]
    table = Table(np.reshape(values, (len(rows), len(columns))), columns, source="your design")
    for index in table.columns_with("stimulus"):
        if normalised_heading(columns[index].name) in CUE_HEADINGS or (
            is_only_cue_column(table, index) and 0 in table.values[:, index]
        ):
            # In a file, this column's 1 and 0 might name two cues. Declaring its kind saves asking the user.
            table = table.with_column(index, replace(columns[index], kind="continuous", kind_is_declared=True))
    if any(trial.gap != 1 for *_, trial in rows):
        table = with_times(table, [trial.gap for *_, trial in rows])
    return table if groups else table.without_columns([0])


def with_times(table: Table, gaps: list[float]) -> Table:
    """Return a design's table with a column of time after the phase, given each trial's time since the one before."""
    if TIME in table.column_names:
        raise InputError(f"'{TIME}' cannot be a cue in a design that has waits.")
    times = np.array(gaps)
    for group in np.unique(table.values[:, 0]):
        rows = table.values[:, 0] == group
        times[rows] = np.r_[0, times[rows][1:].cumsum()]
    timed = table.with_new_column(Column(TIME, "time", kind_is_declared=True)).with_cells(slice(None), -1, times)
    return timed.with_columns([0, 1, -1, *range(2, len(table.columns))])


def write(table: Table) -> str | None:
    """Write a table of conditioning trials in shorthand that `parse` reads back as the same trials.

    Return None if the shorthand cannot express the table, as with a cue of strength 0.5.
    """
    if not len(table):
        return ""
    try:
        trials = Trials(table)
        gaps, groups = gaps_before(trials), zip(trials.groups, trials.rows, strict=True)
        text = "\n".join(write_group(trials, name, rows, gaps) for name, rows in groups)
        reparsed = Trials(parse(text))
    except InputError:
        return None
    return text if comparable_trials(reparsed) == comparable_trials(trials) else None


def comparable_trials(trials: Trials) -> list[object]:
    """Return each trial's group, gap, outcome and cues, one group after another, so that designs can be compared."""
    gaps = gaps_before(trials)
    return [
        (
            trials.group[row],
            gaps[row],
            str(trials.y[row]),
            {cue: x for cue, x in zip(trials.cues, trials.x[row], strict=True) if x},
        )
        for row in np.concatenate(trials.rows)
    ]


def gaps_before(trials: Trials) -> list[str]:
    """Return, as text, the time between each trial and the one before it. It is "" for a group's first trial."""
    gaps = [""] * len(trials.y)
    for rows in trials.rows:
        since_last = np.ones(len(rows) - 1) if trials.times is None else np.diff(trials.times[rows])
        for row, gap in zip(rows[1:].tolist(), since_last.tolist(), strict=True):
            gaps[row] = f"{gap:.{GAP_DIGITS}g}"
    return gaps


def evenly_spaced_stretches(rows: list[int], gaps: list[str]) -> Iterator[list[int]]:
    """Divide consecutive trials into stretches, within each of which the same time passes between every two."""
    stretch: list[int] = []
    for row in rows:
        if len(stretch) > 1 and gaps[row] != gaps[stretch[1]]:
            yield stretch
            stretch = []
        stretch.append(row)
    yield stretch


def write_group(trials: Trials, name: str, rows: np.ndarray, gaps: list[str]) -> str:
    """Write the trials in `rows`, which are those of the group called `name`, as one line of shorthand."""
    phases = []
    for (_, is_test), in_phase in groupby(
        rows.tolist(), lambda row: (trials.phase[row], bool(np.isnan(trials.y[row])))
    ):
        for stretch in evenly_spaced_stretches(list(in_phase), gaps):
            trial_types = [trials.trial_types[row] for row in stretch]
            start = 0
            while start < len(trial_types):
                length, count = longest_repeat(trial_types, start)
                phase = ", ".join(trial_types[start : start + length])
                if count > 1:
                    phase = f"{count} {phase}" if length == 1 else f"{count} ({phase})"
                spacing = gaps[stretch[1]] if length * count > 1 else "1"
                if spacing != "1":
                    phase += f" every {spacing}"
                if gaps[stretch[start]] not in ("", spacing):
                    phases.append(f"wait {gaps[stretch[start]]}")
                phases.append(f"test {phase}" if is_test else phase)
                start += length * count
    line = "; ".join(phases)
    return f"{name}: {line}" if name else line


def longest_repeat(trial_types: list[str], start: int) -> tuple[int, int]:
    """Find the repeating cycle that covers the most trials from `start`, and return its length and its repetitions.

    For example, A+ B- A+ B- A+ B- gives (2, 3). A short list of trials that all differ counts as a single cycle.
    """
    best = (len(trial_types), 1) if len(set(trial_types)) == len(trial_types) <= MAX_CYCLE_LENGTH else (1, 1)
    for length in range(1, min(MAX_CYCLE_LENGTH, (len(trial_types) - start) // 2) + 1):
        cycle = trial_types[start : start + length]
        count = 1
        while trial_types[start + count * length : start + (count + 1) * length] == cycle:
            count += 1
        if count > 1 and length * count > best[0] * best[1]:
            best = length, count
    return best
