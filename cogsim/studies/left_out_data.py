"""A recipe's tables: as it holds them or, where they were left out, found again among the user's files."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from cogsim.data.domains.stimuli import stimuli_in
from cogsim.data.domains.trials import with_cues_spelt_out
from cogsim.data.io.options import Options
from cogsim.data.io.report import ReadReport
from cogsim.data.reading import Source, as_table, cells_in, finished
from cogsim.data.released import kind_and_role_from
from cogsim.data.table import Table
from cogsim.engine import project, recipe
from cogsim.engine.archive import Json
from cogsim.engine.integrity import check_table
from cogsim.errors import InputError, listed


class DataLeftOut(InputError):
    pass


@dataclass(frozen=True)
class Offered:
    """What the user has given, with how to read any files among it, and the tables that happen to be open."""

    given: Sequence[Table | Path] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    open_tables: Sequence[Table] = ()

    def table_of(self, written: Json, format_version: int) -> Table:
        if "digest" not in written:
            table = (project.table_from_format_2 if format_version == 1 else project.table_from_json)(written)
        else:
            table = self._with_digest(written)
            columns = (
                [kind_and_role_from(*each) for each in written["roles"]] if format_version == 1 else written["columns"]
            )
            changed = (replace(column, **saved) for column, saved in zip(table.columns, columns, strict=True))
            table = replace(table, columns=tuple(changed))
        check_table(table)
        return table

    def _with_digest(self, written: Json) -> Table:
        problems: list[InputError] = []
        for data in (*self.given, *self.open_tables):
            try:
                for table in self._readings(data, written):
                    if recipe.digest(table) == written["digest"]:
                        return table
            except InputError as problem:
                problems += [problem] if isinstance(data, Path) else []
        names = [data.name if isinstance(data, Path) else data.source for data in self.given]
        tried = f"{problems[0]} " if problems else f"The cells of {listed(names)} are not the same. " if names else ""
        raise DataLeftOut(f"The data were left out of this figure. {tried}It needs '{written['source']}'.")

    def _readings(self, data: Table | Path, written: Json) -> Iterator[Table]:
        options = self.options if isinstance(data, Path) else {}
        if "headings" in written:
            yield (table := responses_as_recorded(data, options, written))
            yield with_cues_spelt_out(table)
            return
        yield (table := as_table(data, options))
        for kind in ("points", "relations"):  # the two that take something other than the table as it is read
            with suppress(InputError):
                yield stimuli_in(table, kind, False)


def responses_as_recorded(data: Table | Path, options: Mapping[str, Any], written: Json) -> Table:
    """The recipe knows which columns were used and how, so the user need not declare them again."""
    columns = dict(zip(written["headings"], written["columns"], strict=True))
    declared = {
        name: f"{each['kind'] if each['kind_is_declared'] else ''} {each['role']}" for name, each in columns.items()
    }
    source = Source.of(data)
    report = ReadReport(source.name, Options.parse({**options, "columns": declared}), wants_responses=True)
    table = finished(cells_in(source, report), report)
    return replace(table.with_columns([table.column_names.index(name) for name in columns]), names=())
