"""Reading a study back from a figure's recipe or from a project."""

from collections.abc import Callable

from cogsim.data.table import Table
from cogsim.engine.storage.archive import Json
from cogsim.errors import validated
from cogsim.studies.declaration import Declaration
from cogsim.studies.rebuilding.format_1 import study_from_format_1
from cogsim.studies.study import Study


def saved_study(contents: Json, read_table: Callable[[Json], Table], is_format_1: bool = False) -> Study:
    tables = {key: read_table(each) for key, each in contents["tables"].items()}
    if is_format_1:
        return study_from_format_1(contents["study"], tables)
    declared = validated(Declaration, contents["study"], "the recipe")
    return Study(declared, tables, first_release_defaults=bool(contents.get("first_release_defaults")))
