"""Finding the tables that were left out of a recipe, by their digests."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

from cogsim import models, progress
from cogsim.data import reading
from cogsim.data.domains.stimuli import stimuli_in
from cogsim.data.domains.trials.conditioning import with_cues_spelt_out
from cogsim.data.io import tabulating
from cogsim.data.io.formats import images
from cogsim.data.io.options import Options
from cogsim.data.io.report import ReadReport
from cogsim.data.origin import Origin
from cogsim.data.reading import Source, cells_in, finished
from cogsim.data.released import digest_as_released, kind_and_role_from
from cogsim.data.table import Table
from cogsim.engine.storage import project
from cogsim.engine.storage.archive import Json
from cogsim.errors import InputError, listed, plural
from cogsim.recent_files import recent_data
from cogsim.studies.study import Study

STUDY_SUFFIX = ".toml"
MOST_TRIED = 40  # files that the user has not named, for each table
# A file is tried only if it is not far larger than the one that was read: so many times its size, and a margin.
SIZE_FACTOR, SIZE_MARGIN, BYTES_A_CELL = 4, 100_000, 10


class DataLeftOut(InputError):
    pass


@dataclass(frozen=True)
class Offered:
    """What the user has given, with how to read it, and what else the window knows of."""

    given: Sequence[Source] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    open_tables: Sequence[Table] = ()
    recent: Sequence[Path] = ()  # projects and studies


class LeftOut:
    """One table, as a recipe describes it. Format 1 has its file's name, and a digest of its cells alone."""

    def __init__(self, written: Json, format_version: int) -> None:
        self.written, self.is_released = written, format_version == 1
        self.columns = (
            [kind_and_role_from(*each) for each in written["roles"]] if self.is_released else written["columns"]
        )
        self.origin = Origin() if self.is_released else Origin.from_json(written["origin"])

    def __str__(self) -> str:
        if self.is_released:
            return f"'{self.written['source']}'"
        rows, shape = self.written["rows"], self.written.get("image_shape")
        size = plural(rows, "image") if shape else f"{plural(rows, 'row')} and {plural(len(self.columns), 'column')}"
        whence = {"file": "a file", "array": "an array or a table in a script", "clipboard": "the clipboard"}
        if self.origin.file_count > 1:
            return f"{size}, from {self.origin.file_count:,} files"
        return f"{size}, from {whence[self.origin.kind]}" if self.origin.kind in whence else size

    def found_in(self, source: Source, given_options: Mapping[str, Any]) -> Table | None:
        """If it cannot be read in any way, the first refusal is raised."""
        problems, was_read = list[InputError](), False
        for table in tables_in(source):
            was_read = True
            if (found := self._if_same(table)) is not None:
                return found
        for options in self._ways_to_read(given_options) if holds_data(source) else ():
            try:
                table, was_read = self._read(source, options), True
            except InputError as problem:
                problems.append(problem)
                continue
            if (found := self._if_same(table)) is not None:
                return found
        if problems and not was_read:
            raise problems[0]
        return None

    def _ways_to_read(self, given: Mapping[str, Any]) -> list[dict[str, Any]]:
        """As it was read; as that, for a file that has since been saved in another format; and as the user says."""
        recorded, given = dict(self.origin.options), {name: value for name, value in given.items() if value != {}}
        of_any_table = {name: value for name, value in recorded.items() if name in tabulating.OPTIONS}
        ways = [recorded | given, of_any_table | given, given]
        return [options for place, options in enumerate(ways) if options not in ways[:place]]

    def _read(self, source: Source, options: Mapping[str, Any]) -> Table:
        headings = self.written.get("headings", ())
        if headings:  # of responses, of which the recipe knows the columns that were used and how
            declared = [f"{each['kind'] if each['kind_is_declared'] else ''} {each['role']}" for each in self.columns]
            options = {**options, "columns": options.get("columns", {}) | dict(zip(headings, declared, strict=True))}
        report = ReadReport(source.name, Options.parse(options), lenient=True, wants_responses=bool(headings))
        table = finished(cells_in(source, report), report)
        if headings and set(headings) <= set(table.column_names):
            return replace(table.with_columns(list(map(table.column_names.index, headings))), names=())
        return table

    def _if_same(self, table: Table) -> Table | None:
        for each in as_models_take(table):
            if (digest_as_released(each) if self.is_released else each.digest) == self.written["digest"]:
                return each
        return None

    def as_it_was_taken(self, found: Table) -> Table:
        """Two conditions of a study may take the same cells in different ways, as with different labels."""
        columns = (replace(column, **saved) for column, saved in zip(found.columns, self.columns, strict=True))
        taken_as = {"taken_as": self.written["taken_as"]} if "taken_as" in self.written else {}
        origin = replace(found.origin, kind=self.origin.kind)  # what was private stays so
        return replace(found, columns=tuple(columns), reading=found.reading | taken_as, origin=origin)

    def likeliest(self, candidates: Sequence[Sequence[Path]]) -> list[Sequence[Path]]:
        """Those that could hold it, with the nearest to its size first."""
        if self.is_released:
            return [paths for paths in candidates if paths[0].name == self.written["source"]]
        wanted = self.origin.file_bytes or BYTES_A_CELL * self.written["rows"] * len(self.columns)
        most_files, sized = SIZE_FACTOR * max(self.origin.file_count, 1), list[tuple[int, int, Sequence[Path]]]()
        for paths in candidates:
            with suppress(OSError):
                files = list(islice(files_under(paths), most_files + 1))
                size = sum(file.stat().st_size for file in files)
                is_image = paths[0].suffix.lower() in images.SUFFIXES
                is_like = "image_shape" in self.written or not is_image
                if is_like and 0 < len(files) <= most_files and size <= SIZE_FACTOR * wanted + SIZE_MARGIN:
                    sized.append((abs(size - wanted), len(sized), paths))
        return [paths for *_, paths in sorted(sized)[:MOST_TRIED]]


def holds_data(source: Source) -> bool:
    return not source.paths or source.paths[0].suffix.lower() not in (project.SUFFIX, STUDY_SUFFIX)


def tables_in(source: Source) -> list[Table]:
    """Those that need no reading: a table itself, or the tables of a project or a study."""
    if isinstance(source.data, Table):
        return [source.data]
    if holds_data(source):
        return []
    file = source.paths[0]
    if file.suffix.lower() == STUDY_SUFFIX:
        tables = list(Study.from_file(file).tables.values())
    else:
        tables = [table for entry in project.read(file, models.find).entries for table in entry.setup.tables]
    return [replace(each, origin=replace(each.origin, files=(file, *each.origin.files))) for each in tables]


def as_models_take(table: Table) -> Iterator[Table]:
    yield table
    for kind, learns_functions in (("points", False), ("points", True), ("relations", False)):
        with suppress(InputError):
            if (taken := stimuli_in(table, kind, learns_functions)) is not table:
                yield taken
    if table.columns_with("response"):
        yield with_cues_spelt_out(table)


def files_under(paths: Sequence[Path]) -> Iterator[Path]:
    """Of the kinds that cogsim reads."""
    for path in paths:
        inside = (Path(folder, name) for folder, _, names in os.walk(path) for name in names)
        yield from (file for file in inside if file.suffix.lower() in reading.SUFFIXES) if path.is_dir() else [path]


class DataSearch:
    """In turn: what the user gave, open tables, projects beside the figure, files beside it, and recent files."""

    def __init__(self, figure: Path, offered: Offered) -> None:
        self._figure, self._offered = figure, offered
        self.notes: list[str] = []

    def tables(self, wanted: Sequence[LeftOut]) -> dict[str, Table]:
        """By their digests. Whatever the user gave must be one of them, or it would pass for the figure's data."""
        found = dict[str, Table]()
        for source in self._offered.given if wanted else ():
            matches, problem = self._matches(source, wanted)
            if not matches:
                why = problem or f"'{source.name}' is not the same in every cell, heading and row name."
                raise DataLeftOut(f"The data were left out of this figure. {why} It needs {needs(wanted)}.")
            found |= matches
        for each in wanted:
            if each.written["digest"] not in found and (table := self._sought(each)) is not None:
                found[each.written["digest"]] = table
        if lacking := [each for each in wanted if each.written["digest"] not in found]:
            raise DataLeftOut(
                "The data were left out of this figure, and are not beside it or among the recent files. "
                f"Whoever made it has them. It needs {needs(lacking)}."
            )
        return found

    def _matches(self, source: Source, wanted: Sequence[LeftOut]) -> tuple[dict[str, Table], InputError | None]:
        matches, refusal = dict[str, Table](), None
        for each in wanted:
            try:
                if (table := each.found_in(source, self._offered.options)) is not None:
                    matches[each.written["digest"]] = table
            except InputError as problem:
                refusal = refusal or problem
        return matches, refusal

    def _sought(self, wanted: LeftOut) -> Table | None:
        for source in self._places(wanted):
            progress.report("Looking for the data")
            with suppress(InputError), progress.watching(progress.keeping_to_itself()):
                if (table := wanted.found_in(source, {})) is not None:
                    note = f"The data were found in {listed([str(path) for path in source.paths], 2)}."
                    if source.paths and note not in self.notes:
                        self.notes.append(note)
                    return table
        return None

    def _places(self, wanted: LeftOut) -> Iterator[Source]:
        yield from (Source(data=table) for table in self._offered.open_tables)
        folder, beside = self._figure.parent, list[Path]()
        with suppress(OSError):
            beside = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
        yield from (Source([path]) for path in beside if path.suffix.lower() == project.SUFFIX)
        files = [path for path in beside if path.suffix.lower() in reading.SUFFIXES or path.is_dir()]
        if not wanted.is_released and wanted.origin.file_count <= 1:
            files = [path for path in files if not path.is_dir()]
        elif not wanted.is_released:
            files.append(folder)
        recent = recent_data()
        data_files = [*([path] for path in files), *(paths for paths in recent if holds_data(Source(paths)))]
        yield from map(Source, wanted.likeliest(data_files))
        studies = [path for path in beside if path.suffix.lower() == STUDY_SUFFIX]
        others = [paths[0] for paths in recent if not holds_data(Source(paths))]
        yield from (Source([path]) for path in dict.fromkeys([*studies, *others, *self._offered.recent]))


def needs(wanted: Sequence[LeftOut]) -> str:
    return "; and ".join(dict.fromkeys(map(str, wanted)))
