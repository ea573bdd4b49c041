"""A lesson and its file, which is TOML and holds no code. docs/lessons.md describes the format."""

import tomllib
from pathlib import Path
from typing import Self

import tomli_w
from pydantic import BaseModel, ConfigDict, Field, model_validator

from cogsim.engine.storage.project import naming_file_in_errors
from cogsim.errors import InputError, validated
from cogsim.files import replacing
from cogsim.lessons.demonstration import Demonstration
from cogsim.resources import FOLDER

LESSON_SUFFIX = ".lesson"
FORMAT_VERSION = 1


class Page(Demonstration):
    """A few sentences, something to do, and the board to do it on.

    A page that was made in the window has its run and board in `recipe`, and none of a demonstration's own fields.
    """

    title: str
    text: str = ""
    task: str = ""  # what the reader is asked to do
    recipe: str = ""  # in base64
    pinned: tuple[str, ...] = ()  # likewise, the recipe of the run in each panel that is pinned

    @model_validator(mode="after")
    def _has_a_run(self) -> Self:
        if bool(self.model) == bool(self.recipe):
            raise ValueError("a page needs either a model or a recipe")
        return self


class Lesson(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    title: str
    about: str = ""
    pages: tuple[Page, ...] = Field(min_length=1)


def read_lesson(path: Path) -> Lesson:
    """Read a lesson's file, or raise an InputError that says what is wrong with it."""
    with naming_file_in_errors(path):
        try:
            fields = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except UnicodeDecodeError:
            raise InputError("A lesson must be saved as UTF-8 text.") from None
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"It is not valid TOML: {error}.") from None
        if (found := fields.pop("format", FORMAT_VERSION)) != FORMAT_VERSION:
            raise InputError(f"It is in format {found}, and this cogsim reads lessons of format {FORMAT_VERSION}.")
        return validated(Lesson, fields, "the lesson")


def write_lesson(lesson: Lesson, path: Path) -> None:
    fields = {"format": FORMAT_VERSION} | lesson.model_dump(exclude_defaults=True)
    with replacing(path) as file:
        file.write_text(tomli_w.dumps(fields, multiline_strings=True), encoding="utf-8")


def bundled_lessons() -> list[Path]:
    """Return the files of the lessons that come with cogsim, in the order in which they are best taken."""
    return sorted((FOLDER / "lessons").glob(f"*{LESSON_SUFFIX}"))
