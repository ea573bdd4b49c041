"""The examples that come with a model, and the page that explains it."""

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
from cogsim.data.table import Table, empty_table
from cogsim.engine.protocol import Model
from cogsim.engine.setup import Setup
from cogsim.errors import unknown_name_error
from cogsim.resources import FOLDER


@dataclass(frozen=True, eq=False)
class Example:
    """A ready-made set of stimuli and parameters for a model, as declared in the model's TOML file of examples.

    The stimuli come from one of `file`, `text` and `generator`.
    """

    model: Model
    name: str
    title: str
    about: str  # says where its numbers come from
    file: str = ""
    inputs: dict[str, str] = field(default_factory=dict)  # the file of each further input, by role
    label: str = ""  # the column of `file` that holds category labels
    text: str = ""  # the stimuli as they would be typed in the model's editor
    generator: str = ""  # the name of a generator of stimuli
    options: dict[str, Any] = field(default_factory=dict)  # values that replace the generator's defaults
    params: dict[str, Any] = field(default_factory=dict)
    # Any further values that it had in cogsim 0.1.0, which a study that was saved by that release still gets.
    first_release_params: dict[str, Any] = field(default_factory=dict)
    views: Sequence[str] = ()  # the views to open on, if the model's first few do not show the example's point
    # The window opens a model on its first example with this seed, and after this many steps, so that the next few
    # steps do something visible. Programs and commands are not affected.
    opening_seed: int | None = None
    opening_steps: int = 0

    def setup(self) -> Setup:
        data, inputs = self._tables()
        setup = Setup(self.model, replace(data, source=self.title), self.model.params.parse(self.params), inputs)
        return setup.with_origin(EXAMPLE)

    def opening_setup(self) -> Setup:
        setup = self.setup()
        return setup if self.opening_seed is None else replace(setup, seed=self.opening_seed)

    def _tables(self) -> tuple[Table, dict[str, Table]]:
        """Read or generate the example's stimuli, and any other tables that the model takes, such as test items."""
        if self.generator:
            generator = GENERATORS[self.generator]
            defaults = {name: option.default for name, option in generator.options.items()}
            return generator.make(**defaults | self.options)
        inputs = {role: read_example_file(file, self.model.folder) for role, file in self.inputs.items()}
        if self.file:
            data = read_example_file(self.file, self.model.folder, columns={self.label: "label"} if self.label else {})
        elif self.text:
            data = NOTATIONS[self.model.stimuli].parse(self.text)
        else:
            data = empty_table()
        return data, inputs


def read_example_file(file: str, folder: Path = FOLDER, **options: Any) -> Table:
    """Read a data file from the `examples` folder within `folder`, passing any options on to `read`."""
    return read(
        folder / "examples" / file,
        separator="," if file.endswith(".csv") else None,
        lines=file.endswith(".txt") or None,
        **options,
    )


def examples(model: Model) -> dict[str, Example]:
    """Return the model's examples by name. The first is the one that the window opens on."""
    declared = tomllib.loads((model.folder / "examples" / f"{model.name}.toml").read_text(encoding="utf-8-sig"))
    return {name: Example(model, name, **fields) for name, fields in declared.items()}


def first_example(model: Model) -> Example:
    return next(iter(examples(model).values()))


def find_example(model: Model, name: str) -> Example:
    known = examples(model)
    if name not in known:
        raise unknown_name_error(f"example of {model.name}", name, known)
    return known[name]


@cache
def example_table_digests(model: Model) -> set[tuple[str, tuple[str, ...]]]:
    """Return the hash of the contents, and the column names, of every table in the model's examples."""
    return {(table.digest, table.column_names) for each in examples(model).values() for table in each.setup().tables}


def is_bundled(table: Table, find_model: Callable[[str], Model]) -> bool:
    """Return whether the table equals one in the examples that come with cogsim."""
    names = sorted(file.stem for file in (FOLDER / "examples").glob("*.toml"))
    return any((table.digest, table.column_names) in example_table_digests(find_model(name)) for name in names)


def notes_page(model: Model) -> str:
    """Return the page that explains the model, as Markdown with each equation alone on a line between $$ marks."""
    return (model.folder / "notes" / f"{model.name}.md").read_text(encoding="utf-8-sig")
