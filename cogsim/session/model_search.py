"""What the start page lists: the models by question, or those that some words find. No Qt."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from cogsim import models
from cogsim.engine.examples import Example, examples
from cogsim.engine.protocol import Model


class Hit(NamedTuple):
    model: Model
    example: Example | None = None  # if the words were found there

    @property
    def title(self) -> str:
        return self.example.title if self.example else self.model.title

    @property
    def about(self) -> str:
        return f"An example of {self.model.title}. {self.example.about}" if self.example else self.model.about


def question_of(model: Model) -> str:
    return models.QUESTIONS.get(model.family, model.family)


def by_question(chosen: Iterable[Model]) -> dict[str, list[Hit]]:
    groups: dict[str, list[Hit]] = {}
    for model in chosen:
        groups.setdefault(question_of(model), []).append(Hit(model))
    return groups


def words_in(*texts: str) -> list[str]:
    return re.findall(r"\w+", " ".join(texts).casefold().replace("iz", "is"))  # in either spelling


@cache
def index() -> dict[Hit, tuple[list[str], list[str]]]:
    """The words of each title, and all the words that it answers to."""
    found = {}
    for model in models.REGISTRY.values():
        named, views = words_in(model.name, model.title), (view.title for view in model.views)
        told = words_in(model.about, model.family, question_of(model), model.citation, model.assumes, *views)
        found[Hit(model)] = named, named + told
        for example in examples(model).values():
            own = words_in(example.name, example.title)
            found[Hit(model, example)] = own, own + words_in(example.about)
    return found


def search(query: str) -> list[Hit]:
    """Each word must begin one of theirs. Titles come first, and models before examples."""

    def found_in(words: list[str]) -> bool:
        return all(any(word.startswith(wanted) for word in words) for wanted in words_in(query))

    hits = [hit for hit, (_, words) in index().items() if found_in(words)]
    return sorted(hits, key=lambda hit: (not found_in(index()[hit][0]), hit.example is not None))
