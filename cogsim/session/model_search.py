"""The lists on the start page: the models grouped by the question that they answer, and the results of a search."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from cogsim import models
from cogsim.engine.examples import Example, examples
from cogsim.engine.protocol import Model


class SearchHit(NamedTuple):
    """One entry on the start page, which is a model or one of its examples."""

    model: Model
    example: Example | None = None  # None if the entry is the model itself

    @property
    def title(self) -> str:
        return self.example.title if self.example else self.model.title

    @property
    def about(self) -> str:
        return f"An example of {self.model.title}. {self.example.about}" if self.example else self.model.about

    @property
    def citation(self) -> str:
        return self.model.citation

    @property
    def thumbnail(self) -> Path:
        return self.model.folder / "thumbnails" / f"{self.model.name}.png"


def question_of(model: Model) -> str:
    """Return a model's heading on the start page: its family's research question, or else the family's name."""
    return models.QUESTIONS.get(model.family, model.family)


def by_question(chosen: Iterable[Model]) -> dict[str, list[SearchHit]]:
    """Group models under the research questions that head them on the start page, keeping their order."""
    groups: dict[str, list[SearchHit]] = {}
    for model in chosen:
        groups.setdefault(question_of(model), []).append(SearchHit(model))
    return groups


def words_in(*texts: str) -> list[str]:
    """Return the words of some texts in lower case, with 'iz' as 'is' so that British and US spellings match."""
    return re.findall(r"\w+", " ".join(texts).casefold().replace("iz", "is"))


@cache
def search_index() -> dict[SearchHit, tuple[list[str], list[str]]]:
    """Return, for every model and example, the words of its name and title, and all the words that can find it."""
    found = {}
    for model in models.REGISTRY.values():
        title_words = words_in(model.name, model.title)
        views = [view.title for view in model.views]
        other_words = words_in(model.about, model.family, question_of(model), model.citation, model.assumes, *views)
        found[SearchHit(model)] = title_words, title_words + other_words
        for example in examples(model).values():
            title_words = words_in(example.name, example.title)
            found[SearchHit(model, example)] = title_words, title_words + words_in(example.about)
    return found


def search(query: str) -> list[SearchHit]:
    """Return the models and examples in whose description every word of the query is the start of some word.

    Those that match by name or title alone come first. Within each of those two groups, models come before examples.
    """

    def found_in(words: list[str]) -> bool:
        return all(any(word.startswith(wanted) for word in words) for wanted in words_in(query))

    hits = [hit for hit, (_, words) in search_index().items() if found_in(words)]
    return sorted(hits, key=lambda hit: (not found_in(search_index()[hit][0]), hit.example is not None))
