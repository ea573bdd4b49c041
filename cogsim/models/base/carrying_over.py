"""Helpers with which a Markov chain keeps its state when its stimuli are edited. See `Algorithm.after_edit`."""

from collections.abc import Sequence

import numpy as np

from cogsim.data.domains.corpora import Corpus
from cogsim.data.matching import NEW, matched


def with_ids_below(ids: np.ndarray, limit: int) -> np.ndarray:
    """Return the ids of clusters or the like, with any that are `limit` or more replaced by the lowest free ones.

    The arrays for a few items have room for only a few ids. The other ids, and so their colours, stay as they are.
    """
    renumbered = ids.copy()
    free = np.setdiff1d(np.arange(limit), ids)
    for too_high, replacement in zip(np.unique(ids[ids >= limit]), free, strict=False):
        renumbered[ids == too_high] = replacement
    return renumbered


def earlier_indices(names: Sequence[str], earlier_names: Sequence[str]) -> np.ndarray:
    """Return the index of each name among the earlier names. A name that is new gets the first's, 0."""
    return np.maximum(matched(names, earlier_names), 0)


def earlier_tokens(corpus: Corpus, earlier: Corpus, earlier_documents: np.ndarray) -> np.ndarray:
    """Return for each token of an edited corpus the token of the earlier one whose state it takes.

    That is the same word in the same document or, failing that, the same word anywhere, or else any in the document.
    """
    words = matched(corpus.vocabulary, earlier.vocabulary)[corpus.words]
    documents = earlier_documents[corpus.token_documents]
    in_same_document = matched(
        zip(documents.tolist(), words.tolist(), strict=True),
        zip(earlier.token_documents.tolist(), earlier.words.tolist(), strict=True),
    )
    first_token_of_word = np.zeros(len(earlier.vocabulary), dtype=int)
    occurring, first_tokens = np.unique(earlier.words, return_index=True)
    first_token_of_word[occurring] = first_tokens
    first_in_document = np.minimum(earlier.first_token[documents], len(earlier.words) - 1)
    stand_ins = np.where(words == NEW, first_in_document, first_token_of_word[words])
    return np.where(in_same_document == NEW, stand_ins, in_same_document)
