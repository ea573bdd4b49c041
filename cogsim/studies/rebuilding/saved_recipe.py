"""Reading a figure's or project's recipe (the record of how it was made), and finding any tables withheld from it."""

import io
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

from cogsim import models
from cogsim.data.io.report import translating_parse_errors
from cogsim.data.table import Table
from cogsim.engine.posterior import summary_if_any
from cogsim.engine.reopening import checked_run_from_entry
from cogsim.engine.replay import RecordedEdit
from cogsim.engine.storage import private_data, project, recipe
from cogsim.engine.storage.agreement import arithmetic_digest
from cogsim.engine.storage.archive import Json
from cogsim.engine.storage.integrity import check_table, require
from cogsim.engine.storage.project import entry_of
from cogsim.engine.storage.result_sums import SUMS_IN_FORMAT_1, ResultSums, sums_of
from cogsim.engine.storage.table_changes import stimuli_with_changes_applied
from cogsim.errors import InputError
from cogsim.figures.composition_json import observed_tables
from cogsim.figures.export import embed_recipe
from cogsim.figures.page import PageSettings
from cogsim.output_folder import PROJECT_SUFFIX
from cogsim.studies.rebuilding.withheld_data import DataSearch, OfferedData, WithheldTable


@dataclass(frozen=True)
class SavedRecipe:
    """The record of how a saved figure or project was made, with every table that is needed to make it again."""

    path: Path
    contents: Json
    found_tables: dict[str, Table]  # the tables that were withheld from it, by their digests
    page: PageSettings
    notes: list[str]  # tell the user where the withheld tables were found

    @classmethod
    def open(cls, path: Path, offered: OfferedData) -> "SavedRecipe":
        """Read how the figure or project at `path` was made. Raise InputError if it is damaged or lacks its data.

        `offered` says where to look for data that were withheld from the file.
        """
        heading: Json = {"format_version": recipe.RECIPE_ARCHIVE.version, "written_by": version("cogsim")}
        return cls.of_contents(heading | read_recipe(path), path, offered)

    @classmethod
    def of_contents(cls, contents: Json, path: Path, offered: OfferedData) -> "SavedRecipe":
        """Check a recipe that has been unpacked from the file at `path`, and find the data that it withheld."""
        with project.naming_file_in_errors(path), translating_parse_errors("Its recipe is damaged, and", "one"):
            page = PageSettings(**contents.get("page", {}))
            wanted = [
                WithheldTable(each, contents["format_version"]) for each in table_entries(contents) if "digest" in each
            ]
        if contents["format_version"] == 1 and page.data:  # that was the default then, not the user's choice
            page = replace(page, data=None)
        search = DataSearch(path, offered)
        with translating_parse_errors(f"The recipe of {path} is damaged, and", "one"):
            found = search.tables(wanted)
            return cls(path, private_data.with_texts_restored(contents, found), found, page, search.notes)

    @property
    def parts(self) -> list["SavedRecipe"]:
        """The recipe of each run, study or replication that the figure is drawn from."""
        heading = {key: self.contents.get(key) for key in ("format_version", "arithmetic")}
        return [self, *(replace(self, contents=heading | part) for part in self.contents.get("further", ()))]

    @property
    def results(self) -> ResultSums:
        """A few sums of each of the original's results."""
        results = {str(key): [float(number) for number in sums] for key, sums in self.contents["results"].items()}
        require(all(len(sums) in (SUMS_IN_FORMAT_1, len(sums_of(0))) for sums in results.values()), "results")
        return results

    @property
    def is_format_1(self) -> bool:
        """Whether the recipe is in format 1, which cogsim 0.1.0 wrote."""
        return bool(self.contents["format_version"] == 1)

    @property
    def is_same_arithmetic(self) -> bool:
        """Whether the original was computed with the same floating-point arithmetic as this computer's.

        This is False for projects and for the figures of cogsim 0.1.0, which do not record it.
        """
        return bool(self.contents.get("arithmetic") == arithmetic_digest())

    @property
    def files(self) -> list[Path]:
        """All the files that rebuilding reads: the figure or project, and those that held its withheld tables."""
        return [self.path, *(file for table in self.found_tables.values() for file in table.origin.files)]

    def edits(self) -> list[RecordedEdit]:
        """Return the edits that were made to the saved run's stimuli, in order."""
        edits = []
        stimuli = self.contents["run"]
        for written in self.contents.get("edits", ()):
            stimuli = stimuli_with_changes_applied(written, stimuli)
            inputs = {role: self.table(each) for role, each in stimuli["inputs"].items()}
            data = self.table(stimuli["data"])
            edits.append(RecordedEdit(data, inputs, written["rows"], bool(written["keep_estimates"])))
        return edits

    def table(self, written: Json) -> Table:
        """Return the table that a figure's JSON describes, whether it was embedded, or withheld and then found."""
        if "digest" in written:
            table = WithheldTable(written, self.contents["format_version"]).with_recorded_columns(
                self.found_tables[written["digest"]]
            )
        elif self.is_format_1:
            table = project.table_from_format_2(written, models.find)
        else:
            table = project.table_from_json(written)
        check_table(table)
        return table


def table_entries(contents: Json) -> list[Json]:
    """Return the JSON of each table in a saved figure: those of its runs and studies, and any laid over it."""
    observed = observed_tables(contents["figure"]) if "figure" in contents else []
    return [*(table for part in (contents, *contents.get("further", ())) for table in tables_of_part(part)), *observed]


def tables_of_part(contents: Json) -> list[Json]:
    if "run" in contents:
        stages = [contents["run"], *contents.get("edits", ())]
        tables = [table for stage in stages for table in (stage["data"], *stage["inputs"].values())]
        if participant := contents["run"].get("participant"):
            return [table | {"taken_from": participant["taken_from"]} for table in (*tables, participant["responses"])]
        return tables
    return list(contents.get("tables", {}).values())


def read_recipe(path: Path) -> Json:
    """Return the record of how to remake a figure, from its file or, for a project, made from the run that it shows."""
    if path.suffix.lower() == PROJECT_SUFFIX:
        saved = project.read(path, models.find)
        run = checked_run_from_entry(saved.entries[saved.active], path)
        return recipe.contents_of(
            entry_of(run.chains), run.algorithm, summary_if_any(run.chains), recipe.write_whole_table
        )
    with project.naming_file_in_errors(path):
        if not embed_recipe.has_figure_suffix(path):
            raise InputError("Only a project, or a PDF, SVG or PNG figure from cogsim, can be rebuilt.")
        path.open("rb").close()  # so that an unreadable file is not reported as a damaged one
        with translating_parse_errors("It is damaged, and", "a figure"):
            packed = embed_recipe.recipe_in(path)
        if not packed:
            raise InputError("It has no recipe. Use the file as cogsim exported it: other programs may drop that.")
        with translating_parse_errors("Its recipe is damaged, and", "one"):
            return recipe.RECIPE_ARCHIVE.unpack(io.BytesIO(packed))
