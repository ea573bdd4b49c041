"""Documents as bags of words: from running text, a list of counts, or a table of counts or features."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from cogsim.data import lines, tuples
from cogsim.data.table import Column, Table
from cogsim.errors import InputError, listed, plural

MOST_TOKENS = 10_000_000
WORDS = ("word", "term", "token", "feature")  # headings
EDGES = re.compile(r"^[\W_]+|[\W_]+$")


@dataclass(frozen=True, eq=False)
class Corpus:
    documents: Table  # a row each
    first_rows: np.ndarray | None  # of the stimuli, for each document, unless it has the one row
    vocabulary: tuple[str, ...]  # the words that occur
    words: np.ndarray  # of each token, by document and then by word
    owners: np.ndarray
    notes: tuple[str, ...] = ()
    noun: str = "word"

    @cached_property
    def first_token(self) -> np.ndarray:
        return np.searchsorted(self.owners, np.arange(len(self.documents) + 1))

    def name(self, document: int) -> str:
        return self.documents.item(document, "document")


def is_list_of_counts(data: Table) -> bool:
    """A document, a word, and perhaps a count."""
    columns = tuples.with_names_listed(data).columns
    if not 2 <= len(columns) <= 3 or (len(columns) == 3 and columns[2].levels) or data.label is not None:
        return False
    headed = [tuples.stem(column) in WORDS for column in columns[:2]].count(True) == 1
    single_words = bool(columns[1].levels) and not any(" " in level for level in columns[1].levels)
    return headed or (single_words and len(columns) == 3)


def is_documents(data: Table) -> bool:
    """Text, or counts with no label. Whatever else is items in categories."""
    if data.label is not None and not all(column.levels or column.purpose for column in data.columns):
        return False
    if is_list_of_counts(data) or lines.text_column(data) is not None:
        return True
    if len(data.columns) == 1 and data.reading.get("lines"):
        return True
    unlabelled = data.label is None and data.pixel_count == len(data.columns)
    return unlabelled and bool(len(data)) and not ((data.values < 0) | (data.values % 1 > 0)).any()


@lru_cache(maxsize=2)
def corpus_in(data: Table, tidy: bool) -> Corpus:
    if is_list_of_counts(data):
        return from_list(tuples.with_names_listed(data))
    if (texts := lines.text_column(data)) is not None:
        return from_texts(data, texts, tidy)
    labels = [index for index, column in enumerate(data.columns) if column.purpose == "label"]
    table = data.without_columns(labels)
    counts = tuples.counts_in(table, slice(None), "a model of documents")
    notes = [f"The label {listed([data.columns[at].name for at in labels])} is not used."] * bool(labels)
    notes += tuples.could_be_listed(table, "head its columns document, word and count")
    if gaps := int(np.isnan(counts).sum()):
        notes.append(f"{plural(gaps, 'missing cell')}: left out of the bags, as a 0 is.")
    owners, words = np.nonzero(counts > 0)
    noun = "feature" if np.nanmax(counts, initial=0) <= 1 else "word"
    return bagged(data, None, table.column_names, words, owners, counts[owners, words], notes, noun)


def from_texts(data: Table, texts: list[str], tidy: bool) -> Corpus:
    typed = [text.split() for text in texts]
    spelling = {word: EDGES.sub("", word).lower() if tidy else word for text in typed for word in text}
    vocabulary = tuple(filter(None, dict.fromkeys(spelling.values())))
    codes = {word: code for code, word in enumerate(vocabulary)}
    tokens = [(row, codes[spelling[word]]) for row, text in enumerate(typed) for word in text if spelling[word]]
    owners, words = np.array(tokens, dtype=int).reshape(-1, 2).T
    notes = ["Words were put in lower case, and lost the punctuation at their ends. tidy=false keeps them as typed."]
    notes = notes * any(word != tidied for word, tidied in spelling.items())
    notes += lines.rest_unused(data, texts)
    return bagged(data, None, vocabulary, words, owners, np.ones(len(words)), notes, "word")


def from_list(data: Table) -> Corpus:
    counts = tuples.counts_in(data, [2], "a count")[:, 0] if len(data.columns) == 3 else np.ones(len(data))
    whole = ~np.isnan(data.values).any(1)
    places = (1, 0) if tuples.stem(data.columns[0]) in WORDS else (0, 1)
    (names, owners), (vocabulary, words) = (
        tuples.named_codes(data.with_rows(np.flatnonzero(whole)), at) for at in places
    )
    first_rows = np.flatnonzero(whole)[np.unique(owners, return_index=True)[1]]
    documents = Table(np.bincount(owners, counts[whole])[:, None], (Column("words"),), names, source=data.source)
    document, word = (data.columns[at].name for at in places)
    counted = f", and '{data.columns[-1].name}' its count" * (len(data.columns) == 3)
    notes = [f"{data.source} was read as a list, in which '{document}' is the document, '{word}' the word{counted}."]
    if gaps := int((~whole).sum()):
        notes.append(f"{plural(gaps, 'row')} left out, for a missing cell such as a word spelt 'null' or 'na'.")
    return bagged(documents, first_rows, vocabulary, words, owners, counts[whole], notes, "word")


def bagged(
    documents: Table,
    first_rows: np.ndarray | None,
    vocabulary: tuple[str, ...],
    words: np.ndarray,
    owners: np.ndarray,
    counts: np.ndarray,
    notes: list[str],
    noun: str,
) -> Corpus:
    if not 0 < counts.sum() <= MOST_TOKENS:
        raise InputError(f"{documents.source} has {counts.sum():,.0f} words. It needs from 1 to {MOST_TOKENS:,}.")
    order = np.lexsort((words, owners))
    words, owners = (np.repeat(each[order], counts[order].astype(int)) for each in (words, owners))
    used, words = np.unique(words, return_inverse=True)
    kept = tuple(vocabulary[word] for word in used)
    return Corpus(documents, first_rows, kept, words.astype(np.uint32), owners.astype(np.uint32), tuple(notes), noun)
