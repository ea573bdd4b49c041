"""What a figure carries so that it can be made again: data alone, never code. See docs/saved-files.md."""

import io
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial

from cogsim.data.domains.used_columns import used_input, used_stimuli
from cogsim.data.table import Table
from cogsim.engine.protocol import Algorithm
from cogsim.engine.replay import actions_of
from cogsim.engine.storage import private_data
from cogsim.engine.storage.agreement import arithmetic
from cogsim.engine.storage.archive import Archive, Json
from cogsim.engine.storage.project import Entry, setup_to_json, table_to_json
from cogsim.engine.storage.result_sums import sketches_of
from cogsim.engine.summary import Summary
from cogsim.figures.page import Page
from cogsim.recent_files import remember_data

RECIPE = Archive("cogsim recipe", "recipe.json", version=2)
MOST_BYTES = 6 * 10**6  # as text it is a third longer, and XML readers stop at ten million
TOO_LARGE = "The data are too large for the figure's recipe, and were left out of it."
# It is given a table, and a way to cut that down to the columns that were used.
TableWriter = Callable[[Table, Callable[[], Table]], Json]


@dataclass(frozen=True)
class Recipe:
    contents: Callable[[TableWriter], Json]
    tables: Sequence[Table] = ()

    @property
    def has_stimuli(self) -> bool:
        return any(table.columns for table in self.tables)

    @property
    def has_private_data(self) -> bool:
        return any(table.columns and table.origin.is_private for table in self.tables)

    def packed(self, page: Page) -> tuple[bytes, str]:
        """With anything that the user should be told."""
        left_out = [table for table in self.tables if is_to_be_left_out(table, page.data)]

        def written(table: Table, used_part: Callable[[], Table]) -> Json:
            if is_to_be_left_out(table, page.data):
                return private_data.described(table)
            return table_to_json(used_part() if table.origin.is_private else table)

        contents, file = private_data.with_references(self.contents(written), left_out), io.BytesIO()
        RECIPE.pack(file, {"page": asdict(page), "arithmetic": arithmetic(), **contents})
        if page.data is not False and file.tell() > MOST_BYTES:
            return self.packed(replace(page, data=False))[0], TOO_LARGE
        for table in left_out:
            remember_data(table.origin.paths)
        return file.getvalue(), ""


def is_to_be_left_out(table: Table, with_data: bool | None) -> bool:
    if not table.columns:
        return False
    return table.origin.is_private if with_data is None else not with_data


def whole_table(table: Table, used_part: Callable[[], Table]) -> Json:
    return table_to_json(table)


def of_run(entry: Entry, algorithm: Algorithm[object], summary: Summary | None, layout: Json) -> Recipe:
    return Recipe(
        lambda written: contents_of(entry, algorithm, summary, written) | {"layout": layout}, entry.setup.tables
    )


def contents_of(entry: Entry, algorithm: Algorithm[object], summary: Summary | None, written: TableWriter) -> Json:
    setup = replace(entry.setup, params=entry.legs[0].params)
    data = written(setup.data, partial(used_stimuli, setup.data, [setup.kind], bool(setup.model.training_range)))
    inputs = {role: written(each, partial(used_input, each, role, setup.data)) for role, each in setup.inputs.items()}
    return {
        "run": setup_to_json(setup) | {"data": data, "inputs": inputs},
        "actions": actions_of(entry, algorithm.one_pass),
        "results": sketches_of(entry, algorithm, summary),
    }
