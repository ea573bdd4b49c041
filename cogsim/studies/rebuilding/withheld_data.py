"""Finding the tables that were withheld from a saved figure, usually for privacy, by their digests (hashes)."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from cogsim import models, progress
from cogsim.data import reading
from cogsim.data.domains.stimuli import stimuli_in
from cogsim.data.domains.trials.conditioning import with_explicit_cues
from cogsim.data.io import tabulating
from cogsim.data.io.formats import images
from cogsim.data.io.options import ReadOptions
from cogsim.data.io.report import ReadReport
from cogsim.data.legacy_roles import legacy_column_fields, legacy_digest
from cogsim.data.origin import Origin
from cogsim.data.reading import DataSource, finish_table, load_cells
from cogsim.data.table import Table
from cogsim.engine.storage import project
from cogsim.engine.storage.archive import Json
from cogsim.errors import InputError, plural, quoted_list
from cogsim.fitting.session_tables import tables_of_sessions
from cogsim.output_folder import PROJECT_SUFFIX
from cogsim.recent_files import recent_data
from cogsim.studies.rebuilding.project_figures import figures_from_json
from cogsim.studies.study import Study

STUDY_SUFFIX = ".toml"
MAX_FILES_TRIED = 40  # for each table, at most this many files that the user has not named are tried
# A file is tried only if its size is at most SIZE_FACTOR times the original's, plus SIZE_MARGIN bytes.
SIZE_FACTOR = 4
SIZE_MARGIN = 100_000
BYTES_PER_CELL = 10  # for estimating the original's size, if the recipe does not record it


class DataLeftOut(InputError):
    """Raised when the data needed to rebuild a figure were withheld from its file, and cannot be found.

    `found` has those of its tables that were found, so that the user need not offer them again.
    """

    def __init__(self, message: str, found: Iterable[Table] = ()) -> None:
        super().__init__(message)
        self.found = list(found)


@dataclass(frozen=True)
class OfferedData:
    """Where to look for data withheld from a saved figure: what the user named, open tables and recent files."""

    given: Sequence[DataSource] = ()
    options: Mapping[str, Any] = field(default_factory=dict)  # how to read the given sources
    open_tables: Sequence[Table] = ()
    recent: Sequence[Path] = ()  # the files of recent projects and studies


class WithheldTable:
    """A saved figure's description of a table that was withheld from it, by which the table can be recognised.

    `written` is that description, as JSON. In format 1 (cogsim 0.1.0) it has the name of the table's file, and a hash
    of the cells alone.
    """

    def __init__(self, written: Json, format_version: int) -> None:
        self.written = written
        self.is_format_1 = format_version == 1
        self.columns = (
            [legacy_column_fields(*each) for each in written["roles"]] if self.is_format_1 else written["columns"]
        )
        self.origin = Origin() if self.is_format_1 else Origin.from_json(written["origin"])
        # If it may be one participant's part of a table of everyone's responses, this describes that table.
        self.whole = WithheldTable(written["taken_from"], format_version) if "taken_from" in written else None

    def __str__(self) -> str:
        if self.is_format_1:
            return f"'{self.written['source']}'"
        if self.whole and self.whole.origin == self.origin:
            return str(self.whole)
        rows, shape = self.written["rows"], self.written.get("image_shape")
        size = plural(rows, "image") if shape else f"{plural(rows, 'row')} and {plural(len(self.columns), 'column')}"
        origins = {"file": "a file", "array": "an array or a table in a script", "clipboard": "the clipboard"}
        if self.origin.file_count > 1:
            return f"{size}, from {self.origin.file_count:,} files"
        return f"{size}, from {origins[self.origin.kind]}" if self.origin.kind in origins else size

    def find_among(self, tables: Sequence[Table]) -> Table | None:
        """Return the one of these tables that was withheld, in the form that it then had, or None."""
        unconverted = [table for table in tables if table.digest == self.written["digest"]]
        forms = (self._matching_form(table) for table in unconverted or tables)
        found = next((form for form in forms if form is not None), None)
        if found is None and self.whole:
            return self._part_of(self.whole.find_among(tables))
        return found

    def _part_of(self, whole_table: Table | None) -> Table | None:
        """Return the withheld table if it is one participant's part of this table of everyone's responses."""
        if whole_table is None or self.whole is None:
            return None
        forms = map(self._matching_form, tables_of_sessions(self.whole.with_recorded_columns(whole_table)))
        return next((form for form in forms if form is not None), None)

    def find_in(self, source: DataSource, given_options: Mapping[str, Any]) -> Table | None:
        """Look in a file or an array of data for the table that was withheld from a saved figure. Return it, or None.

        If the source cannot be read in any of the ways that are tried, raise the first error.
        """
        with suppress(InputError):  # the source may still be the table itself
            if self.whole and (part := self._part_of(self.whole.find_in(source, given_options))) is not None:
                return part
        was_read = isinstance(source.data, Table)
        if was_read and (found := self._matching_form(source.data)) is not None:
            return found
        problems: list[InputError] = []
        for options in self._ways_to_read(given_options):
            try:
                table = self._read(source, options)
            except InputError as problem:
                problems.append(problem)
                continue
            was_read = True
            if (found := self._matching_form(table)) is not None:
                return found
        if problems and not was_read:
            raise problems[0]
        return None

    def _ways_to_read(self, given: Mapping[str, Any]) -> list[dict[str, Any]]:
        """Return the distinct sets of options to try in reading a file, each with those `given` by the user added.

        They are the options that the withheld table was first read with; those of them that suit any format, in case
        the file has been converted; and none.
        """
        recorded = dict(self.origin.options)
        given = {name: value for name, value in given.items() if value != {}}
        of_any_table = {name: value for name, value in recorded.items() if name in tabulating.OPTIONS}
        ways = [recorded | given, of_any_table | given, given]
        return [options for place, options in enumerate(ways) if options not in ways[:place]]

    def _read(self, source: DataSource, options: Mapping[str, Any]) -> Table:
        """Read a source with these options. A table of responses keeps only the columns that the saved figure lists."""
        headings = self.written.get("headings", ())
        if headings:  # a table of responses, for which the recipe records the columns that were used, and their roles
            declared = [f"{each['kind'] if each['kind_is_declared'] else ''} {each['role']}" for each in self.columns]
            columns = options.get("columns", {}) | dict(zip(headings, declared, strict=True))
            for heading, each in zip(headings, self.columns, strict=True):
                if each["role"] == "ignore":  # it splits the predictive check, and reading must not drop it
                    del columns[heading]
            options = {**options, "columns": columns}
        report = ReadReport(source.name, ReadOptions.parse(options), lenient=True, wants_responses=bool(headings))
        table = finish_table(load_cells(source, report), report)
        if headings and set(headings) <= set(table.column_names):
            return replace(table.with_columns(list(map(table.column_names.index, headings))), names=())
        return table

    def _matching_form(self, table: Table) -> Table | None:
        """Return `table`, as it is or as a model would convert it, if that has the withheld table's hash, or None."""
        for each in converted_forms(table):
            if (legacy_digest(each) if self.is_format_1 else each.digest) == self.written["digest"]:
                return each
        return None

    def with_recorded_columns(self, found: Table) -> Table:
        """Return the `found` table with its columns' saved kinds (such as categorical) and roles (such as label).

        They may differ from those just read, since two conditions of a study can use the same values in different ways,
        as with other labels.
        """
        columns = (replace(column, **saved) for column, saved in zip(found.columns, self.columns, strict=True))
        taken_as = {"taken_as": self.written["taken_as"]} if "taken_as" in self.written else {}
        origin = replace(found.origin, kind=self.origin.kind)  # what was private stays so
        return replace(found, columns=tuple(columns), reading=found.reading | taken_as, origin=origin)

    def likeliest_candidates(self, candidates: Sequence[Sequence[Path]]) -> list[Sequence[Path]]:
        """Return the candidates (each a list of paths) that could hold the withheld table, closest in size first."""
        if self.is_format_1:
            return [paths for paths in candidates if paths[0].name == self.written["source"]]
        expected_size = self.origin.file_bytes or BYTES_PER_CELL * self.written["rows"] * len(self.columns)
        max_files = SIZE_FACTOR * max(self.origin.file_count, 1)
        ranked: list[tuple[int, int, Sequence[Path]]] = []
        for paths in candidates:
            with suppress(OSError):
                files = list(islice(files_under(paths), max_files + 1))
                size = sum(file.stat().st_size for file in files)
                is_image = paths[0].suffix.lower() in images.SUFFIXES
                is_right_kind = "image_shape" in self.written or not is_image
                if is_right_kind and 0 < len(files) <= max_files and size <= SIZE_FACTOR * expected_size + SIZE_MARGIN:
                    ranked.append((abs(size - expected_size), len(ranked), paths))
        return [paths for *_, paths in sorted(ranked)[:MAX_FILES_TRIED]]


def holds_data(source: DataSource) -> bool:
    """Return whether a source is itself data, rather than the file of a project or a study."""
    return not source.paths or source.paths[0].suffix.lower() not in (PROJECT_SUFFIX, STUDY_SUFFIX)


def tables_in(file: Path) -> list[Table]:
    """Return the tables of a project or a study."""
    if file.suffix.lower() == STUDY_SUFFIX:
        tables = list(Study.from_file(file).tables.values())
    else:
        saved = project.read(file, models.find)
        with project.naming_file_in_errors(file), project.treating_errors_as_damage():
            tables = [table for figure in figures_from_json(saved.figures).values() for table in figure.tables]
        tables = [*(table for entry in saved.entries for table in entry.tables), *tables]
    return [replace(each, origin=replace(each.origin, files=(file, *each.origin.files))) for each in tables]


def converted_forms(table: Table) -> Iterator[Table]:
    """Yield a table, and then each form that a model or a fit may have converted it to before it was hashed."""
    yield table
    for kind, learns_functions, keeps_time in (
        ("points", False, False),
        ("points", False, True),
        ("points", True, False),
        ("relations", False, False),
    ):
        with suppress(InputError):
            if (taken := stimuli_in(table, kind, learns_functions, keeps_time)) is not table:
                yield taken
    if table.columns_with("response"):
        yield with_explicit_cues(table)


def files_under(paths: Sequence[Path]) -> Iterator[Path]:
    """Yield each path that is not a folder and, from anywhere within each folder, the files that cogsim can read."""
    for path in paths:
        if path.is_dir():
            inside = (Path(folder, name) for folder, _, names in os.walk(path) for name in names)
            yield from (file for file in inside if file.suffix.lower() in reading.SUFFIXES)
        else:
            yield path


class DataSearch:
    """A search for the tables that were withheld from a saved figure. Its `notes` tell the user where they were found.

    It looks in turn at what the user gave, open tables, projects beside the figure, files beside it, and recent files.
    """

    def __init__(self, figure: Path, offered: OfferedData) -> None:
        self._figure, self._offered = figure, offered
        self._tables_by_file: dict[Path, list[Table]] = {}  # those of each project or study that has been read
        self.notes: list[str] = []

    def tables(self, wanted: Sequence[WithheldTable]) -> dict[str, Table]:
        """Find the `wanted` tables, which were withheld from a saved figure, and return them keyed by their hashes.

        Raise DataLeftOut if any cannot be found. Every source that the user gave must match one of them, or the user
        would take it to be the figure's data.
        """
        if not wanted:
            return {}
        wanted = list({each.written["digest"]: each for each in wanted}.values())
        found: dict[str, Table] = {}
        for source in self._offered.given:
            matches, refusal = self._matches(source, wanted)
            problem = str(refusal or "")
            if not matches and len(source.paths) == 1 and source.paths[0].is_dir():
                matches, problem = self._matches_within(source.paths[0], wanted), "Nothing in that folder has them."
            if not matches:
                why = problem or f"'{source.name}' is not the same in every cell, heading and row name."
                raise DataLeftOut(f"The data were left out of this figure. {why} It needs {describe_tables(wanted)}.")
            found |= matches
        for each in wanted:
            if each.written["digest"] not in found and (table := self._search_for(each)) is not None:
                found[each.written["digest"]] = table
        if lacking := [each for each in wanted if each.written["digest"] not in found]:
            message = "The data were left out of this figure, and are not beside it or among the recent files."
            if found:
                message = (
                    f"The data were left out of this figure, and {len(found)} of its {len(wanted)} tables can be found."
                )
            needs = f"It {'still ' if found else ''}needs {describe_tables(lacking)}."
            raise DataLeftOut(f"{message} Whoever made it has them. {needs}", found.values())
        return found

    def _matches_within(self, folder: Path, wanted: Sequence[WithheldTable]) -> dict[str, Table]:
        """Return the withheld tables that a folder's projects and files hold, keyed by their hashes."""
        found = {each.written["digest"]: self._first_match(each, sources_in(folder, each, ())) for each in wanted}
        return {digest: table for digest, table in found.items() if table is not None}

    def _matches(
        self, source: DataSource, wanted: Sequence[WithheldTable]
    ) -> tuple[dict[str, Table], InputError | None]:
        """Return the withheld tables that a source holds, keyed by their hashes, and any first error in reading it."""
        matches: dict[str, Table] = {}
        refusal = None
        for each in wanted:
            try:
                if (table := self._find(each, source, self._offered.options)) is not None:
                    matches[each.written["digest"]] = table
            except InputError as problem:
                refusal = refusal or problem
        return matches, refusal

    def _find(self, wanted: WithheldTable, source: DataSource, options: Mapping[str, Any]) -> Table | None:
        """Look for a withheld table in one source. A project is read once, however many edits need a table from it."""
        if holds_data(source):
            return wanted.find_in(source, options)
        file = source.paths[0]
        if file not in self._tables_by_file:
            self._tables_by_file[file] = tables_in(file)
        return wanted.find_among(self._tables_by_file[file])

    def _search_for(self, wanted: WithheldTable) -> Table | None:
        """Look for a withheld table in places that the user did not name, and note where it is. Return it, or None."""
        if (open_table := wanted.find_among(self._offered.open_tables)) is not None:
            return open_table
        recent = recent_data()
        files = [paths for paths in recent if holds_data(DataSource(paths))]
        others = [*(paths[0] for paths in recent if paths not in files), *self._offered.recent]
        nearby = sources_in(self._figure.parent, wanted, files)
        return self._first_match(wanted, chain(nearby, (DataSource([path]) for path in dict.fromkeys(others))))

    def _first_match(self, wanted: WithheldTable, sources: Iterable[DataSource]) -> Table | None:
        for source in sources:
            progress.report("Looking for the data")
            with suppress(InputError), progress.watching(progress.hiding_subtasks()):
                if (table := self._find(wanted, source, {})) is not None:
                    note = f"The data were found in {quoted_list([str(path) for path in source.paths], 2)}."
                    if note not in self.notes:
                        self.notes.append(note)
                    return table
        return None


def sources_in(folder: Path, wanted: WithheldTable, further_files: Iterable[Sequence[Path]]) -> Iterator[DataSource]:
    """Yield what might hold a withheld table, in a folder or among further files, in the order in which to try it."""
    inside: list[Path] = []
    with suppress(OSError):
        inside = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    yield from (DataSource([path]) for path in inside if path.suffix.lower() == PROJECT_SUFFIX)
    files = [path for path in inside if path.suffix.lower() in reading.SUFFIXES or path.is_dir()]
    if not wanted.is_format_1 and wanted.origin.file_count <= 1:
        files = [path for path in files if not path.is_dir()]
    elif not wanted.is_format_1:
        files.append(folder)
    yield from map(DataSource, wanted.likeliest_candidates([*([path] for path in files), *further_files]))
    yield from (DataSource([path]) for path in inside if path.suffix.lower() == STUDY_SUFFIX)


def describe_tables(wanted: Sequence[WithheldTable]) -> str:
    """Return a description of these tables, for the message that tells the user which data are needed."""
    return "; and ".join(dict.fromkeys(map(str, wanted)))
