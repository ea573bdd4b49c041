"""What the models of documents share: a sample's topics, and their figure."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cogsim.analysis.partitions import largest
from cogsim.data.domains.corpora import Corpus
from cogsim.figures import Axis, Figure, Mark, Shapes, Tone
from cogsim.figures.marks import boxes
from cogsim.figures.short_names import shortened
from cogsim.models.drawing.shared_views import grid
from cogsim.models.drawing.sorted_tables import labels

MOST_TOPICS, LONGEST_WORD = 12, 14
FEWEST_WORDS, MOST_WORDS, WORDS_DOWN = 3, 6, 12  # in a list; and in all the lists of one column
HEADING = 2.6  # lines, with the gap above it
LETTER, PANE_ASPECT = 0.68, 1.6  # widths over heights


class WordList(NamedTuple):
    name: str
    size: str  # in words, such as '6 documents'
    tallies: np.ndarray
    tone: Tone


def tallied(corpus: Corpus, topics: np.ndarray, count: int) -> np.ndarray:
    """Topics × vocabulary, from each token's topic. One below 0 is in none."""
    size, placed = len(corpus.vocabulary), topics >= 0
    places = topics[placed].astype(np.int64) * size + corpus.words[placed]
    return np.bincount(places, minlength=count * size).reshape(count, size)


def top_words(corpus: Corpus, tallies: np.ndarray, most: int) -> list[str]:
    return [corpus.vocabulary[word] for word in largest(tallies, most)]


def word_lists(corpus: Corpus, lists: Sequence[WordList], title: str, caption: str) -> Figure:
    """The commonest words of each, on bars for their counts. The grid is the one that allows the largest type."""
    shown = lists[:MOST_TOPICS]
    tops = [top_words(corpus, each.tallies, MOST_WORDS) for each in shown]
    words = [[shortened(word, LONGEST_WORD, corpus.vocabulary) for word in own] for own in tops]
    letters = max(len(text) for each, own in zip(shown, words, strict=True) for text in (each.name, each.size, *own))
    column, row, columns, rows = grid(len(shown), LETTER * letters / (MOST_WORDS + HEADING), PANE_ASPECT)
    kept = int(np.clip(WORDS_DOWN // rows, FEWEST_WORDS, MOST_WORDS))
    marks, texts, sizes = list[Mark](), list[tuple[float, float, str]](), list[tuple[float, float, str]]()
    for each, own, left, top in zip(shown, words, column, (kept + HEADING) * row, strict=False):
        counts = each.tallies[largest(each.tallies, kept)]
        y, ends = top + 2 + np.arange(len(counts)), left + 0.94 * counts / counts.max(initial=1)
        marks.append(Shapes(boxes(left, y - 0.45, ends, y + 0.45), 0.25, False, tone=each.tone))
        texts += [(left, top, each.name), *((left, line, word) for line, word in zip(y, own, strict=False))]
        sizes.append((left, top + 1, each.size.ljust(letters)))  # padded, to be no larger than the rest
    marks += [labels(texts, anchor="right", room=(0.84, 0.95))]
    marks += [labels(sizes, anchor="right", room=(0.84, 0.95), tone="muted")]
    hidden = f"; {len(lists) - len(shown)} smaller not shown" * (len(lists) > len(shown))
    return Figure(title, Axis("", (0, columns)), Axis("", ((kept + HEADING) * rows - 1, -0.7)), marks, caption + hidden)
