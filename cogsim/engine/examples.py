"""The examples and the notes page that come with a model."""

import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from cogsim.data.domains.notations import NOTATIONS
from cogsim.data.generators.catalogue import GENERATORS
from cogsim.data.origin import EXAMPLE
from cogsim.data.reading import read
from cogsim.data.table import Table, nothing
from cogsim.engine.protocol import Model
from cogsim.engine.setup import Setup
from cogsim.errors import unknown
from cogsim.resources import FOLDER


@dataclass(frozen=True, eq=False)
class Example:
    model: Model
    name: str
    title: str
    about: str  # says where its numbers come from
    file: str = ""
    inputs: dict[str, str] = field(default_factory=dict)  # a file for each role
    label: str = ""  # the column that has that role
    text: str = ""  # in place of a file, the stimuli as typed in the model's editor
    generator: str = ""  # or generated,
    options: dict[str, Any] = field(default_factory=dict)  # with these in place of the generator's defaults
    params: dict[str, Any] = field(default_factory=dict)
    views: Sequence[str] = ()  # to open on, where the model's first do not show its point

    def setup(self) -> Setup:
        data, inputs = self._tables()
        setup = Setup(self.model, replace(data, source=self.title), self.model.params.parse(self.params), inputs)
        return setup.with_origin(EXAMPLE)

    def _tables(self) -> tuple[Table, dict[str, Table]]:
        if self.generator:
            generator = GENERATORS[self.generator]
            return generator.make(**{name: each.default for name, each in generator.options.items()} | self.options)
        inputs = {role: bundled(file, self.model.folder) for role, file in self.inputs.items()}
        if not self.file:
            return NOTATIONS[self.model.stimuli].parse(self.text) if self.text else nothing(), inputs
        return bundled(self.file, self.model.folder, columns={self.label: "label"} if self.label else {}), inputs


def bundled(file: str, folder: Path = FOLDER, **options: Any) -> Table:
    return read(
        folder / "examples" / file,
        separator="," if file.endswith(".csv") else None,
        lines=file.endswith(".txt") or None,
        **options,
    )


def examples(model: Model) -> dict[str, Example]:
    """The first is the one that the window opens on."""
    declared = tomllib.loads((model.folder / "examples" / f"{model.name}.toml").read_text(encoding="utf-8-sig"))
    return {name: Example(model, name, **fields) for name, fields in declared.items()}


def find_example(model: Model, name: str) -> Example:
    known = examples(model)
    if name not in known:
        raise unknown(f"example of {model.name}", name, known)
    return known[name]


@cache
def example_tables(model: Model) -> set[tuple[str, tuple[str, ...]]]:
    """The digest and the headings of each."""
    return {(table.digest, table.column_names) for each in examples(model).values() for table in each.setup().tables}


def is_bundled(table: Table, find_model: Callable[[str], Model]) -> bool:
    names = sorted(file.stem for file in (FOLDER / "examples").glob("*.toml"))
    return any((table.digest, table.column_names) in example_tables(find_model(name)) for name in names)


def notes_page(model: Model) -> str:
    """Markdown, with each equation alone on a line between $$ marks."""
    return (model.folder / "notes" / f"{model.name}.md").read_text(encoding="utf-8-sig")
