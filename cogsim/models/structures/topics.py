"""What the models of documents share: a sample's topics, and their figure."""

from collections.abc import Mapping

import numpy as np

from cogsim.analysis.partitions import largest
from cogsim.data.corpora import Corpus
from cogsim.figures import Axis, Figure, Mark, Shapes, Text, Tone
from cogsim.figures.figure import shortened
from cogsim.figures.marks import boxes
from cogsim.models.views import grid

MOST_TOPICS, WORDS_SHOWN = 12, 6


def tallied(corpus: Corpus, topics: np.ndarray, count: int) -> np.ndarray:
    """Topics × vocabulary, from each token's topic. One below 0 is in none."""
    size, placed = len(corpus.vocabulary), topics >= 0
    places = topics[placed].astype(np.int64) * size + corpus.words[placed]
    return np.bincount(places, minlength=count * size).reshape(count, size)


def top_words(corpus: Corpus, tallies: np.ndarray, most: int) -> list[str]:
    return [corpus.vocabulary[word] for word in largest(tallies, most)]


def word_lists(
    corpus: Corpus, lists: Mapping[str, tuple[np.ndarray, Tone]], title: str, caption: str, in_a_row: bool = False
) -> Figure:
    """A heading and the commonest words of each, with bars for their counts."""
    shown, height = dict(list(lists.items())[:MOST_TOPICS]), WORDS_SHOWN + 1.8
    column, row, columns, rows = grid(len(shown), 0.7, 4.0 if in_a_row else 1.9)
    marks: list[Mark] = []
    for (heading, (tallies, tone)), left, top in zip(shown.items(), column, height * row, strict=False):
        words = largest(tallies, WORDS_SHOWN)
        y, texts = top + 1 + np.arange(len(words)), [shortened(corpus.vocabulary[word], 14) for word in words]
        ends = left + 0.05 + 0.9 * tallies[words] / tallies.max(initial=1)
        marks += [
            Shapes(boxes(left + 0.05, y - 0.45, ends, y + 0.45), 0.25, False, tone=tone),
            Text(np.full(len(y), left + 0.5), y, texts, room=(0.9, 0.95)),
            Text(np.array([left + 0.5]), np.array([top]), [heading], room=(0.95, 0.95), tone="muted"),
        ]
    hidden = f"; {len(lists) - len(shown)} smaller ones not shown" * (len(lists) > len(shown))
    return Figure(title, Axis("", (0, columns)), Axis("", (height * rows - 1, -0.7)), marks, caption + hidden)
