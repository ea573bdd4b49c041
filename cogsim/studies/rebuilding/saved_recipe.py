"""The recipe of a figure or a project, read from its file, with all its tables at hand."""

import io
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

from cogsim import models
from cogsim.data.io.report import parsing
from cogsim.data.table import Table
from cogsim.engine.posterior import summary_if_any
from cogsim.engine.reopening import reopened_from_file
from cogsim.engine.storage import private_data, project, recipe
from cogsim.engine.storage.agreement import arithmetic
from cogsim.engine.storage.archive import Json
from cogsim.engine.storage.integrity import check_table, require
from cogsim.engine.storage.project import entry_of
from cogsim.engine.storage.result_sums import SUMS_IN_FORMAT_1, Sketches, sketch
from cogsim.errors import InputError
from cogsim.figures.export import embed_recipe
from cogsim.figures.page import Page
from cogsim.studies.rebuilding.left_out_data import DataSearch, LeftOut, Offered


@dataclass(frozen=True)
class SavedRecipe:
    path: Path
    contents: Json
    found: dict[str, Table]  # the tables that were left out of it, by their digests
    results: Sketches
    page: Page
    notes: list[str]

    @classmethod
    def open(cls, path: Path, offered: Offered) -> "SavedRecipe":
        contents: Json = {"format_version": recipe.RECIPE.version, "written_by": version("cogsim")} | contents_in(path)
        with project.opening(path), parsing("Its recipe is damaged, and", "one"):
            results = {str(key): [float(number) for number in sums] for key, sums in contents["results"].items()}
            require(all(len(sums) in (SUMS_IN_FORMAT_1, len(sketch(0))) for sums in results.values()), "results")
            page = Page(**contents.get("page", {}))
            wanted = [LeftOut(each, contents["format_version"]) for each in tables_of(contents) if "digest" in each]
        if contents["format_version"] == 1 and page.data:  # which was then the default, and so no one's choice
            page = replace(page, data=None)
        search = DataSearch(path, offered)
        with parsing(f"The recipe of {path} is damaged, and", "one"):
            found = search.tables(wanted)
            return cls(path, private_data.with_texts_restored(contents, found), found, results, page, search.notes)

    @property
    def is_released(self) -> bool:
        """Whether cogsim 0.1.0 wrote it."""
        return bool(self.contents["format_version"] == 1)

    @property
    def is_same_arithmetic(self) -> bool:
        """As on this computer. Projects, and the figures of 0.1.0, do not say."""
        return bool(self.contents.get("arithmetic") == arithmetic())

    @property
    def files(self) -> list[Path]:
        """All that it is made again from."""
        return [self.path, *(file for table in self.found.values() for file in table.origin.files)]

    def table(self, written: Json) -> Table:
        if "digest" in written:
            table = LeftOut(written, self.contents["format_version"]).as_it_was_taken(self.found[written["digest"]])
        elif self.is_released:
            table = project.table_from_format_2(written, models.find)
        else:
            table = project.table_from_json(written)
        check_table(table)
        return table


def tables_of(contents: Json) -> list[Json]:
    if "run" in contents:
        return [contents["run"]["data"], *contents["run"]["inputs"].values()]
    return list(contents.get("tables", {}).values())


def contents_in(path: Path) -> Json:
    if path.suffix.lower() == project.SUFFIX:
        saved = project.read(path, models.find)
        run = reopened_from_file(saved.entries[saved.active], path)
        return recipe.contents_of(entry_of(run.chains), run.algorithm, summary_if_any(run.chains), recipe.whole_table)
    with project.opening(path):
        if not embed_recipe.is_figure(path):
            raise InputError("Only a project, or a PDF, SVG or PNG figure from cogsim, can be rebuilt.")
        path.open("rb").close()
        with parsing("It is damaged, and", "a figure"):
            packed = embed_recipe.recipe_in(path)
        if not packed:
            raise InputError("It has no recipe. Use the file as cogsim exported it: other programs may drop that.")
        with parsing("Its recipe is damaged, and", "one"):
            return recipe.RECIPE.unpack(io.BytesIO(packed))
