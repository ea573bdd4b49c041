"""The examples and the notes page that come with a model."""

import tomllib
from dataclasses import dataclass, field, replace
from typing import Any

from cogsim.data.reading import read
from cogsim.engine.protocol import Model
from cogsim.engine.setup import Setup
from cogsim.errors import unknown
from cogsim.resources import FOLDER


@dataclass(frozen=True)
class Example:
    model: Model
    name: str
    title: str
    about: str  # says where its numbers come from
    file: str
    params: dict[str, Any] = field(default_factory=dict)

    def setup(self) -> Setup:
        data = replace(read(FOLDER / "examples" / self.file, separator=","), source=self.title)
        return Setup(self.model, data, self.model.params.parse(self.params))


def examples(model: Model) -> dict[str, Example]:
    """The first is the one that the window opens on."""
    declared = tomllib.loads((FOLDER / "examples" / f"{model.name}.toml").read_text(encoding="utf-8"))
    return {name: Example(model, name, **fields) for name, fields in declared.items()}


def find_example(model: Model, name: str) -> Example:
    known = examples(model)
    if name not in known:
        raise unknown(f"example of {model.name}", name, known)
    return known[name]


def notes_page(model: Model) -> str:
    """Markdown, with each equation alone on a line between $$ marks."""
    return (FOLDER / "notes" / f"{model.name}.md").read_text(encoding="utf-8")
