"""Counting the words in each topic of a sample, and drawing the topics as lists of words, for models of documents."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cogsim.analysis.partitions import indices_of_largest
from cogsim.data.domains.corpora import Corpus
from cogsim.figures import Axis, Figure, Mark, Shapes, Tone
from cogsim.figures.marks import boxes
from cogsim.figures.short_names import shortened
from cogsim.models.drawing.shared_views import best_grid
from cogsim.models.drawing.strips_and_labels import labels_mark

MAX_TOPICS = 12
MAX_WORD_LENGTH = 14  # in letters; a longer word is shortened
MIN_WORDS = 3  # in one topic's list
MAX_WORDS = 6  # in one topic's list
WORDS_PER_COLUMN = 12  # how many words the lists in one column of the figure aim to have between them
HEADING_LINES = 2.6  # the height of a list's heading in lines, including the space above it
LETTER_ASPECT = 0.68  # a letter's width over its height
PANE_ASPECT = 1.6  # a pane's width over its height


class WordList(NamedTuple):
    """One topic as it is to be drawn, with its heading, its colour and the counts of its words."""

    name: str
    size: str  # the topic's size in words, such as '6 documents'
    counts: np.ndarray  # how many tokens of each word in the vocabulary the topic has
    tone: Tone


def topic_word_counts(corpus: Corpus, topics: np.ndarray, count: int) -> np.ndarray:
    """Count the tokens of each word in each of `count` topics, and return them as topics × vocabulary.

    `topics` gives the topic of each token in the corpus. A token whose topic is negative is not counted.
    """
    size = len(corpus.vocabulary)
    assigned = topics >= 0
    cells = topics[assigned].astype(np.int64) * size + corpus.words[assigned]
    return np.bincount(cells, minlength=count * size).reshape(count, size)


def top_words(corpus: Corpus, counts: np.ndarray, max_words: int) -> list[str]:
    """Return a topic's commonest words, given its count of each word in the vocabulary."""
    return [corpus.vocabulary[word] for word in indices_of_largest(counts, max_words)]


def word_lists_figure(corpus: Corpus, lists: Sequence[WordList], title: str, caption: str) -> Figure:
    """Draw a grid of topics, each as a list of its commonest words written on bars that show their counts.

    Only the first `MAX_TOPICS` are drawn, in the grid that allows the largest type.
    """
    shown = lists[:MAX_TOPICS]
    commonest = [top_words(corpus, topic.counts, MAX_WORDS) for topic in shown]
    words = [[shortened(word, MAX_WORD_LENGTH, corpus.vocabulary) for word in each] for each in commonest]
    letters = max(len(text) for topic, own in zip(shown, words, strict=True) for text in (topic.name, topic.size, *own))
    column, row, columns, rows = best_grid(
        len(shown), LETTER_ASPECT * letters / (MAX_WORDS + HEADING_LINES), PANE_ASPECT
    )
    words_per_list = int(np.clip(WORDS_PER_COLUMN // rows, MIN_WORDS, MAX_WORDS))
    list_height = words_per_list + HEADING_LINES

    marks: list[Mark] = []
    texts: list[tuple[float, float, str]] = []
    sizes: list[tuple[float, float, str]] = []
    for topic, its_words, left, top in zip(shown, words, column, list_height * row, strict=False):
        counts = topic.counts[indices_of_largest(topic.counts, words_per_list)]
        y = top + 2 + np.arange(len(counts))
        ends = left + 0.94 * counts / counts.max(initial=1)
        marks.append(Shapes(boxes(left, y - 0.45, ends, y + 0.45), 0.25, False, tone=topic.tone))
        texts.append((left, top, topic.name))
        texts += [(left, line, word) for line, word in zip(y, its_words, strict=False)]
        sizes.append((left, top + 1, topic.size.ljust(letters)))  # padded, so that its type is no larger than the rest
    marks.append(labels_mark(texts, anchor="right", max_size=(0.84, 0.95)))
    marks.append(labels_mark(sizes, anchor="right", max_size=(0.84, 0.95), tone="muted"))
    if len(lists) > len(shown):
        caption += f"; {len(lists) - len(shown)} smaller not shown"
    return Figure(title, Axis("", (0, columns)), Axis("", (list_height * rows - 1, -0.7)), marks, caption)
