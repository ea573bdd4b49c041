"""Documents as bags of words, read from running text, from a list of counts, or from a matrix of counts or features."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from cogsim.data.columns import Column
from cogsim.data.domains import tuples
from cogsim.data.io.formats import running_text
from cogsim.data.table import Table
from cogsim.errors import InputError, plural, quoted_list

MAX_TOKENS = 10_000_000
DOCUMENT_HEADINGS = ("doc", "document")
WORD_HEADINGS = ("word", "term", "token", "feature")
OUTER_PUNCTUATION = re.compile(r"^[\W_]+|[\W_]+$")  # punctuation at either end of a word


@dataclass(frozen=True, eq=False)
class Corpus:
    """A set of documents as bags of words. A token is one occurrence of a word in a document."""

    documents: Table  # one row for each document
    first_rows: np.ndarray | None  # each document's first row in the user's table; None if each has just one row
    vocabulary: tuple[str, ...]  # the words that occur
    words: np.ndarray  # each token's index in the vocabulary; tokens are sorted by document and then by word
    token_documents: np.ndarray  # each token's document
    notes: tuple[str, ...] = ()  # for the user, on how the table was read
    noun: str = "word"  # what to call a word on screen: "word" or "feature"

    @cached_property
    def first_token(self) -> np.ndarray:
        """The index of each document's first token, followed by the total number of tokens."""
        return np.searchsorted(self.token_documents, np.arange(len(self.documents) + 1))

    def name(self, document: int) -> str:
        """Return what to call the document with this index in a sentence, such as 'document 3'."""
        return self.documents.item(document, "document")


def as_word_list(data: Table) -> Table | None:
    """Return the table with the columns document, word and perhaps count, in that order, if it is such a list.

    Return None if it is laid out in any other way.
    """
    if data.label is not None or len(data.columns) > tuples.MAX_AXES:
        return None
    data = tuples.in_long_form(data)
    columns = data.columns
    stems = [tuples.heading_stem(column) for column in columns]
    documents = [index for index, stem in enumerate(stems) if stem in DOCUMENT_HEADINGS]
    words = [index for index, stem in enumerate(stems) if stem in WORD_HEADINGS]
    if len(documents) == len(words) == 1:
        if len(columns) == 2:
            return data.with_columns([*documents, *words])
        if stems[-1] in tuples.VALUE_HEADINGS:
            return data.with_columns([*documents, *words, -1])
    if not 2 <= len(columns) <= 3 or (len(columns) == 3 and columns[2].levels):
        return None
    if words in ([0], [1]):
        return data.with_columns([1 - words[0], *words, *range(2, len(columns))])
    single_words = bool(columns[1].levels) and not any(" " in level for level in columns[1].levels)
    return data if single_words and len(columns) == 3 else None


@lru_cache(maxsize=2)
def is_documents(data: Table) -> bool:
    """True if the table holds documents, as text or as unlabelled counts, rather than items in categories."""
    if data.label is not None and not all(column.levels or column.role for column in data.columns):
        return False
    if as_word_list(data) is not None or running_text.text_column(data) is not None:
        return True
    if len(data.columns) == 1 and data.reading.get("lines"):
        return True
    unlabelled = data.label is None and data.pixel_count == len(data.columns)
    return unlabelled and bool(len(data)) and not ((data.values < 0) | (data.values % 1 > 0)).any()


@lru_cache(maxsize=2)
def corpus_in(data: Table, tidy: bool) -> Corpus:
    """Read a corpus from a list of words, a column of texts, or a matrix of counts, whichever the table is.

    With `tidy`, the words of a text are put in lower case and lose the punctuation at their ends.
    """
    if (listing := as_word_list(data)) is not None:
        return from_list(listing)
    if (texts := running_text.text_column(data)) is not None:
        return from_texts(data, texts, tidy)
    return from_matrix(data)


def from_matrix(data: Table) -> Corpus:
    """Build a corpus from a matrix of counts, with a row for each document and a column for each word or feature."""
    labels = [index for index, column in enumerate(data.columns) if column.role == "label"]
    table = data.without_columns(labels)
    counts = tuples.counts_in(table, slice(None), "a model of documents")
    notes = []
    if labels:
        notes.append(f"The label {quoted_list([data.columns[index].name for index in labels])} is not used.")
    notes += tuples.notes_if_maybe_list(table, "head its columns document, word and count")
    if missing := int(np.isnan(counts).sum()):
        notes.append(f"{plural(missing, 'missing cell')}: left out of the bags, as a 0 is.")
    document_indices, words = np.nonzero(counts > 0)
    noun = "feature" if np.nanmax(counts, initial=0) <= 1 else "word"
    return build_corpus(
        data, None, table.column_names, words, document_indices, counts[document_indices, words], notes, noun
    )


def from_texts(data: Table, texts: list[str], tidy: bool) -> Corpus:
    """Build a corpus from one text for each row of `data`, split into words at spaces. See `corpus_in` for `tidy`."""
    typed = [text.split() for text in texts]
    spelling = {word: OUTER_PUNCTUATION.sub("", word).lower() if tidy else word for text in typed for word in text}
    vocabulary = tuple(filter(None, dict.fromkeys(spelling.values())))
    codes = {word: code for code, word in enumerate(vocabulary)}
    tokens = [(row, codes[spelling[word]]) for row, text in enumerate(typed) for word in text if spelling[word]]
    document_indices, words = np.array(tokens, dtype=int).reshape(-1, 2).T
    notes = []
    if any(word != tidied for word, tidied in spelling.items()):
        notes.append(
            "Words were put in lower case, and lost the punctuation at their ends. tidy=false keeps them as typed."
        )
    notes += running_text.unused_columns_notes(data, texts)
    return build_corpus(data, None, vocabulary, words, document_indices, np.ones(len(words)), notes, "word")


def from_list(data: Table) -> Corpus:
    """Build a corpus from a table with the columns document, word and perhaps count. Incomplete rows are left out."""
    counts = tuples.counts_in(data, [2], "a count")[:, 0] if len(data.columns) == 3 else np.ones(len(data))
    is_complete = ~np.isnan(data.values).any(1)
    complete_rows = data.with_rows(np.flatnonzero(is_complete))
    names, document_indices = tuples.names_and_codes(complete_rows, 0)
    vocabulary, words = tuples.names_and_codes(complete_rows, 1)
    first_rows = np.flatnonzero(is_complete)[np.unique(document_indices, return_index=True)[1]]
    documents = Table(
        np.bincount(document_indices, counts[is_complete])[:, None], (Column("words"),), names, source=data.source
    )
    document, word = data.column_names[:2]
    counted = f", and '{data.columns[-1].name}' its count" if len(data.columns) == 3 else ""
    notes = [f"{data.source} was read as a list, in which '{document}' is the document, '{word}' the word{counted}."]
    if incomplete := int((~is_complete).sum()):
        notes.append(f"{plural(incomplete, 'row')} left out, for a missing cell such as a word spelt 'null' or 'na'.")
    return build_corpus(documents, first_rows, vocabulary, words, document_indices, counts[is_complete], notes, "word")


def build_corpus(
    documents: Table,
    first_rows: np.ndarray | None,
    vocabulary: tuple[str, ...],
    words: np.ndarray,
    document_indices: np.ndarray,
    counts: np.ndarray,
    notes: list[str],
    noun: str,
) -> Corpus:
    """Build a `Corpus` from parallel arrays, which say that a word occurs in a document so many times.

    Entry i stands for `counts[i]` tokens of `vocabulary[words[i]]` in the document `document_indices[i]`. Words that
    never occur are dropped from the vocabulary. The other arguments become the corpus's fields of the same name.
    """
    if not 0 < counts.sum() <= MAX_TOKENS:
        raise InputError(f"{documents.source} has {counts.sum():,.0f} words. It needs from 1 to {MAX_TOKENS:,}.")
    order = np.lexsort((words, document_indices))
    words, document_indices = (np.repeat(each[order], counts[order].astype(int)) for each in (words, document_indices))
    used, words = np.unique(words, return_inverse=True)
    kept = tuple(vocabulary[word] for word in used)
    return Corpus(
        documents, first_rows, kept, words.astype(np.uint32), document_indices.astype(np.uint32), tuple(notes), noun
    )
