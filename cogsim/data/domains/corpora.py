"""Documents as bags of words: from running text, a list of counts, or a table of counts or features."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from cogsim.data.columns import Column
from cogsim.data.domains import tuples
from cogsim.data.io.formats import running_text
from cogsim.data.table import Table
from cogsim.errors import InputError, listed, plural

MOST_TOKENS = 10_000_000
DOCUMENTS, WORDS = ("doc", "document"), ("word", "term", "token", "feature")  # headings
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


def as_list(data: Table) -> Table | None:
    """As the columns document, word and perhaps count, if that is what it has."""
    if data.label is not None or len(data.columns) > tuples.MOST_AXES:
        return None
    data = tuples.in_long_form(data)
    stems, columns = [tuples.stem(column) for column in data.columns], data.columns
    documents, words = ([at for at, stem in enumerate(stems) if stem in own] for own in (DOCUMENTS, WORDS))
    if len(documents) == len(words) == 1 and (len(columns) == 2 or stems[-1] in tuples.VALUES):
        return data.with_columns([*documents, *words, *[-1] * (len(columns) > 2)])
    if not 2 <= len(columns) <= 3 or (len(columns) == 3 and columns[2].levels):
        return None
    if words in ([0], [1]):
        return data.with_columns([1 - words[0], *words, *range(2, len(columns))])
    single_words = bool(columns[1].levels) and not any(" " in level for level in columns[1].levels)
    return data if single_words and len(columns) == 3 else None


@lru_cache(maxsize=2)
def is_documents(data: Table) -> bool:
    """Text, or counts with no label. Whatever else is items in categories."""
    if data.label is not None and not all(column.levels or column.role for column in data.columns):
        return False
    if as_list(data) is not None or running_text.text_column(data) is not None:
        return True
    if len(data.columns) == 1 and data.reading.get("lines"):
        return True
    unlabelled = data.label is None and data.pixel_count == len(data.columns)
    return unlabelled and bool(len(data)) and not ((data.values < 0) | (data.values % 1 > 0)).any()


@lru_cache(maxsize=2)
def corpus_in(data: Table, tidy: bool) -> Corpus:
    if (listing := as_list(data)) is not None:
        return from_list(listing)
    if (texts := running_text.text_column(data)) is not None:
        return from_texts(data, texts, tidy)
    labels = [index for index, column in enumerate(data.columns) if column.role == "label"]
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
    notes += running_text.rest_unused(data, texts)
    return bagged(data, None, vocabulary, words, owners, np.ones(len(words)), notes, "word")


def from_list(data: Table) -> Corpus:
    counts = tuples.counts_in(data, [2], "a count")[:, 0] if len(data.columns) == 3 else np.ones(len(data))
    whole = ~np.isnan(data.values).any(1)
    (names, owners), (vocabulary, words) = (
        tuples.named_codes(data.with_rows(np.flatnonzero(whole)), at) for at in (0, 1)
    )
    first_rows = np.flatnonzero(whole)[np.unique(owners, return_index=True)[1]]
    documents = Table(np.bincount(owners, counts[whole])[:, None], (Column("words"),), names, source=data.source)
    document, word = data.column_names[:2]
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
