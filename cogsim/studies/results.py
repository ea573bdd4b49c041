"""The results of a study: its tables, its figures, the settings that failed, and a way to repeat any of its runs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from cogsim.data.io.writing import write_csv
from cogsim.engine.convergence import RHAT_COLUMN
from cogsim.engine.exported import exported
from cogsim.engine.reporting.run_report import as_plain_json
from cogsim.engine.run import Run
from cogsim.engine.setup import Setup, checked_integer
from cogsim.errors import InputError, quoted_list, unknown_name_error
from cogsim.figures import Figure
from cogsim.figures.composition import Composition, composition_of_views
from cogsim.figures.page import FORMATS
from cogsim.figures.sources import FinishedFigures, Source
from cogsim.files import AnyPath, replacing
from cogsim.fitting.responses import index_of_name
from cogsim.output_folder import OutputFolder, Writers
from cogsim.studies.tidy import Tidy, rows_of, tidy

UNPRINTED_TABLES = ("learners", "trials", "draws")  # the tables that are too long to print
MAX_NAMES_LISTED = 30  # of participants or conditions, in an error


class SessionName(NamedTuple):
    """Names one participant's responses in one condition. Either is empty if the study does not tell any apart."""

    participant: str
    condition: str


class FittedRuns(Protocol):
    """The runs behind a fit or a recovery, in which one cell may cover several participants and conditions."""

    def sessions_of(self, cell: int) -> list[SessionName]:
        """Return the sessions that a cell was fitted to."""

    def has_responses(self, cell: int) -> bool:
        """Return whether a cell's runs come with a participant's responses."""

    def setup_in(self, cell: int, learner: int, session: int) -> Setup:
        """Return the set-up of one of a cell's sessions, by its index, at the fitted values."""


@dataclass(frozen=True, eq=False)
class Results:
    """What `cogsim.study` returns.

    Its public parts are `tables`, `figures`, `failures`, `notes`, `methods`, `run` and `save`.
    """

    tables: Mapping[str, Tidy]
    figures: Mapping[str, Figure]
    failures: Sequence[Mapping[str, Any]]
    setup_of: Callable[[int, int], Setup]  # gives the set-up of a cell and a learner, both counted from 1
    cells: int
    sweeps: int
    notes: Sequence[str] = field(default_factory=list)
    title: str = ""
    methods: str = ""  # a paragraph for a paper
    source: Source = field(default_factory=lambda: FinishedFigures("", {}))  # the figures, for panels to refer to
    files: Sequence[Path] = ()  # the files that the study was read from
    # For a fit only. Gives the same results, with the participants in its figures named (True) or numbered (False).
    with_participants_named: Callable[[bool], "Results"] | None = None
    fitted_runs: FittedRuns | None = None  # for a fit or a recovery only

    @property
    def tables_with_failures(self) -> dict[str, Tidy]:
        """The study's tables, together with a table "failures" if any fit or combination of settings failed."""
        tables = dict(self.tables)
        if self.failures:
            tables["failures"] = tidy(self.failures)
        return tables

    @property
    def has_verdict(self) -> bool:
        """Whether the first note is a fit's or a recovery's verdict on its models."""
        return bool({"baseline", "confusion"} & self.tables.keys()) or "criterion" in self.tables.get("comparison", ())

    @property
    def rhat_by_cell(self) -> dict[int, float]:
        """The largest R-hat in each cell whose model has Markov chains, by the cell's number."""
        pairs = [
            pair
            for table in self.tables.values()
            if RHAT_COLUMN in table and "cell" in table
            for pair in zip(table[RHAT_COLUMN], table["cell"], strict=True)
            if pair[0]
        ]
        return {cell: rhat for rhat, cell in sorted(pairs)}  # a cell's largest comes last

    def run(
        self, cell: int, learner: int = 1, *, condition: str | int | None = None, participant: str | int | None = None
    ) -> Run:
        """Run one simulated learner again and return the finished run.

        `cell` numbers the fit or the combination of settings, as in the column "cell" of the study's tables. In a
        fit or a recovery, `condition` names one of the participant's conditions, and `participant` names one of a group
        that was fitted together. By default each is the first.
        """
        cell, learner = checked_integer("cell", cell, 1, self.cells), checked_integer("learner", learner, 1)
        if self.fitted_runs:
            session = index_of_session(self.fitted_runs.sessions_of(cell), participant, condition)
            run = Run(self.fitted_runs.setup_in(cell, learner, session))
        elif condition is None and participant is None:
            run = Run(self.setup_of(cell, learner))
        else:
            raise InputError(
                "Only a fit or a recovery takes a condition or a participant. In this study each cell has one "
                "condition, so choose the cell that has the one you want."
            )
        run.sweep(self.sweeps)
        return run

    def save(self, folder: AnyPath, format: str = "pdf", *, data: bool | None = None, force: bool = False) -> None:
        """Write a CSV file for each table, the methods, any notes, and each figure in `format`, into a folder.

        `data` says whether the data are embedded in the figures' files for rebuilding them. With None, private data are
        withheld. A file that cogsim did not write is replaced only with `force`, and a file that the study was read
        from is never replaced.
        """
        if format not in FORMATS:
            raise unknown_name_error("format for figures", format, FORMATS)
        OutputFolder(folder, self.files, force).write(self.writers(format, data))

    def writers(self, format: str, data: bool | None) -> Writers:
        """Return the name of each file that `save` writes, with the function that writes it to a path."""
        tables = {f"{name}.csv": partial(write_tidy, table) for name, table in self.tables_with_failures.items()}
        figures = {
            f"{name}.{format}": partial(exported(self.composition([name])).save, data=data) for name in self.figures
        }
        texts = {"methods.txt": partial(write_lines, [self.methods])}
        if self.notes:
            texts["notes-on-results.txt"] = partial(write_lines, self.notes)
        return {**tables, **texts, **figures}

    def composition(self, names: Sequence[str], columns: int = 0) -> Composition:
        """Return the named figures as the panels of one. 0 `columns` means automatic."""
        return composition_of_views(self.source, names, columns)

    def report(self) -> dict[str, Any]:
        """Return the title, tables, failures and notes as plain JSON, which is what `cogsim study --json` prints."""
        tables = {name: rows_of(table) for name, table in self.tables.items() if name not in UNPRINTED_TABLES}
        return as_plain_json({"title": self.title, "tables": tables, "failures": self.failures, "notes": self.notes})

    def __repr__(self) -> str:
        return f"<{self.title}: tables {', '.join(self.tables)}; figures {', '.join(self.figures)}>"


def index_of_session(
    sessions: Sequence[SessionName], participant: str | int | None, condition: str | int | None
) -> int:
    """Return the index of a cell's first session with this participant and condition. None stands for any."""
    participants = [each.participant for each in sessions]
    whose = participants[0] if participant is None else name_among(participant, participants, "participant")
    conditions = [each.condition for each in sessions if participant is None or each.participant == whose]
    if condition is None:
        return participants.index(whose)
    wanted = name_among(condition, conditions, "condition")
    if participant is None:
        return conditions.index(wanted)
    return sessions.index(SessionName(whose, wanted))


def name_among(wanted: str | int, names: Sequence[str], noun: str) -> str:
    """Return the name that the user means, or raise an InputError that lists them all. `noun` is what they name."""
    known = list(dict.fromkeys(filter(None, names)))
    try:
        return known[index_of_name(str(wanted), known, noun)]
    except InputError:
        advice = (
            f"Choose from {quoted_list(known, MAX_NAMES_LISTED)}." if known else f"It has none, so leave {noun} out."
        )
        raise InputError(f"This cell has no {noun} called '{wanted}'. {advice}", noun) from None


def write_lines(lines: Sequence[str], path: Path) -> None:
    with replacing(path) as file:
        file.write_text("".join(f"{line}\n" for line in lines), "utf-8", newline="\n")


def write_tidy(table: Tidy, path: Path) -> None:
    write_csv(path, [list(table), *zip(*as_plain_json(table).values(), strict=True)])


class OutputNames(NamedTuple):
    """The names of all the tables and figures that a study might give, which are known before it is run."""

    tables: Sequence[str]
    figures: Sequence[str]

    def files(self, format: str) -> list[str]:
        """Return the names of all the files that saving the results might write, with figures in this format."""
        tables = [f"{name}.csv" for name in (*self.tables, "failures")]
        return [*tables, "methods.txt", "notes-on-results.txt", *(f"{name}.{format}" for name in self.figures)]


def numbered_names(name: str, count: int) -> list[str]:
    """Return "name-1", "name-2" and so on, up to `count`."""
    return [f"{name}-{number}" for number in range(1, count + 1)]
