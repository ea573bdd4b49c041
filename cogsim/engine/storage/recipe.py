"""The recipe that an exported figure carries, from which its run and the figure can be made again.

A recipe holds only data, never code. docs/saved-files.md describes its format.
"""

import io
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial

from cogsim.data.domains.used_columns import used_input, used_stimuli
from cogsim.data.table import Table
from cogsim.engine.protocol import Algorithm, Inputs
from cogsim.engine.replay import actions_of, edits_of
from cogsim.engine.storage import private_data
from cogsim.engine.storage.agreement import arithmetic_digest
from cogsim.engine.storage.archive import ArchiveFormat, Json
from cogsim.engine.storage.project import ProjectEntry, setup_to_json, table_to_json
from cogsim.engine.storage.result_sums import result_sums_of
from cogsim.engine.storage.table_changes import stimuli_as_changes
from cogsim.engine.summary import Summary
from cogsim.figures.composition import Composition
from cogsim.figures.composition_json import composition_to_json
from cogsim.figures.page import PageSettings
from cogsim.figures.sources import TableWriter
from cogsim.recent_files import remember_data

RECIPE_ARCHIVE = ArchiveFormat("cogsim recipe", "recipe.json", version=2)
MAX_BYTES = 6 * 10**6  # in base64 a recipe is a third longer, and XML readers stop at ten million characters
TOO_LARGE = "The data are too large for the figure's recipe, and were left out of it."
WITH_EARLIER_STIMULI = (
    "The recipe also has your data as they were before you edited them, with any rows that you deleted. "
    "To leave those out, restart the run and export again."
)


@dataclass(frozen=True)
class Recipe:
    """What is needed to make a figure again, before it is decided which of its tables may go into the file."""

    contents: Callable[[TableWriter], Json]  # builds the recipe's JSON, writing each table with the given function
    tables: Sequence[Table] = ()
    has_edits: bool = False  # whether its tables include stimuli as they were before the user edited them

    @property
    def has_stimuli(self) -> bool:
        return any(table.columns for table in self.tables)

    @property
    def has_private_data(self) -> bool:
        return any(table.columns and table.origin.is_private for table in self.tables)

    def packed(self, page: PageSettings) -> tuple[bytes, str]:
        """Return the record of how to remake a figure as a zip file's bytes, and any warning for the user (or "").

        `page.data` decides which data tables are included. All are withheld if they would make the recipe too large.
        """
        left_out = [table for table in self.tables if is_to_be_left_out(table, page.data)]

        def write_table(table: Table, used_part: Callable[[], Table]) -> Json:
            if is_to_be_left_out(table, page.data):
                return private_data.placeholder_for(table)
            return table_to_json(used_part() if table.origin.is_private else table)

        contents = private_data.with_references(self.contents(write_table), left_out)
        file = io.BytesIO()
        RECIPE_ARCHIVE.pack(file, {"page": asdict(page), "arithmetic": arithmetic_digest(), **contents})
        if page.data is not False and file.tell() > MAX_BYTES:
            return self.packed(replace(page, data=False))[0], TOO_LARGE
        for table in left_out:
            remember_data(table.origin.paths)
        return file.getvalue(), WITH_EARLIER_STIMULI if page.data and self.has_edits and self.has_private_data else ""


def is_to_be_left_out(table: Table, with_data: bool | None) -> bool:
    """Return whether this table is withheld from a saved figure. With `with_data=None`, only private tables are."""
    if not table.columns:
        return False
    return table.origin.is_private if with_data is None else not with_data


def write_whole_table(table: Table, used_part: Callable[[], Table]) -> Json:
    """Return a table as JSON with all its columns. This is the `TableWriter` that withholds nothing."""
    return table_to_json(table)


def recipe_of_figure(composition: Composition) -> Recipe:
    """Return the record from which a figure can be made again: each of its sources, and its panels."""
    sources = composition.sources

    def contents(write_table: TableWriter) -> Json:
        first, *further = (source.recipe_contents(write_table) for source in sources)
        described = {"figure": composition_to_json(composition, sources, write_table)}
        return first | ({"further": further} if further else {}) | described

    return Recipe(contents, composition.tables, any(source.has_edits for source in sources))


def recipe_of_run(entry: ProjectEntry, layout: Json) -> Recipe:
    """Return the record from which a run can be made again for a lesson. `layout` is where it goes on the board."""
    return Recipe(
        lambda write_table: contents_of(entry, entry.setup.algorithm(), None, write_table) | {"layout": layout},
        entry.tables,
        any(segment.edit for segment in entry.segments),
    )


def contents_of(
    entry: ProjectEntry, algorithm: Algorithm[object], summary: Summary | None, write_table: TableWriter
) -> Json:
    """Return the JSON from which a run can be made again and checked.

    It holds the run's first set-up, the calls and edits that repeat it, and a few sums of each result.
    """
    setup = entry.first_setup
    model = setup.model
    all_params = [setup.params, *(segment.params for segment in entry.segments)]
    uses_time = model.uses_time is not None and any(map(model.uses_time, all_params))

    def written_stimuli(data: Table, inputs: Inputs) -> Json:
        used = partial(used_stimuli, data, [model.kind_of(data)], bool(model.training_range), uses_time)
        further = {role: write_table(each, partial(used_input, each, role, data)) for role, each in inputs.items()}
        return {"data": write_table(data, used), "inputs": further}

    stimuli = first_stimuli = written_stimuli(setup.data, setup.inputs)
    edits = []
    for edit in edits_of(entry):
        earlier, stimuli = stimuli, written_stimuli(edit.data, edit.inputs)
        edits.append(stimuli_as_changes(stimuli, earlier) | {"rows": edit.rows, "keep_estimates": edit.keep_estimates})
    run = setup_to_json(setup) | first_stimuli
    if setup.participant:
        run["participant"] = setup.participant.to_json(lambda responses: write_table(responses, lambda: responses))
    return {
        "run": run,
        "actions": actions_of(entry, algorithm.one_pass),
        **({"edits": edits} if edits else {}),
        "results": result_sums_of(entry, algorithm, summary),
    }
