"""The figures of a study or of a replication, as sources for the panels of an exported figure."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from cogsim.engine.storage.archive import Json
from cogsim.engine.storage.result_sums import ResultSums
from cogsim.figures import Figure
from cogsim.figures.sources import FinishedFigures, TableWriter

if TYPE_CHECKING:  # it is slow to import, and the window needs this module at its start
    from cogsim.studies.study import Study


class StudyFigures(FinishedFigures):
    """A study's figures, with the study and a few sums of its results, by which they are made again and checked."""

    def __init__(self, study: "Study", figures: Mapping[str, Figure], sums: ResultSums) -> None:
        super().__init__(study.declared.title or "Study", figures)
        self.study, self.sums = study, sums
        self.tables = list(study.tables.values())

    def recipe_contents(self, write_table: TableWriter) -> Json:
        return self.study.to_json(write_table) | {"results": self.sums}


class ReplicationFigures(FinishedFigures):
    """The figures of the replication with this name, which are named "1", "2" and so on."""

    def __init__(self, name: str, title: str, figures: Mapping[str, Figure], sums: ResultSums, about: str) -> None:
        super().__init__(title, figures, about)
        self.name, self.sums = name, sums

    def recipe_contents(self, write_table: TableWriter) -> Json:
        return {"replication": self.name, "results": self.sums}
