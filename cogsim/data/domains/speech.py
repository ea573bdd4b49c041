"""Utterances for word segmentation, as unbroken strings of symbols.

A span is any stretch of symbols within an utterance, and so a possible word. Spans that are spelt alike share an id, so
that the sampler can count words without comparing strings.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from cogsim import progress
from cogsim.data.io.formats import running_text
from cogsim.data.table import Table
from cogsim.errors import InputError

MAX_SPANS = 20_000_000
SEPARATOR = "\n"  # the symbol that stands between utterances
# The syllables of the four words of an artificial language, after Saffran, Aslin & Newport (1996)
SAFFRAN_WORDS = (("tu", "pi", "ro"), ("go", "la", "bu"), ("bi", "da", "ku"), ("pa", "do", "ti"))


@dataclass(frozen=True, eq=False)
class Utterances:
    """A corpus of utterances, joined into one string of symbols, with the indices that word segmentation needs."""

    text: str  # has no spaces, and has the separator before and after each utterance
    true_ends: np.ndarray  # for each symbol, 1 if it is a separator or ends a word as the user typed it
    rows: np.ndarray  # each utterance's row in the table

    @cached_property
    def codes(self) -> np.ndarray:
        """Each symbol of the text as an index into the sorted alphabet."""
        return np.unique(np.fromiter(map(ord, self.text), int, len(self.text)), return_inverse=True)[1]

    @cached_property
    def is_separator(self) -> np.ndarray:
        """For each symbol, True if it is the separator, which stands at each end of an utterance."""
        return np.asarray(self.codes == self.codes[0])

    @cached_property
    def separators(self) -> np.ndarray:
        """The positions in the text of the separators: before the first utterance, and after each."""
        return np.flatnonzero(self.is_separator)

    @cached_property
    def boundary_sites(self) -> np.ndarray:
        """The positions of the symbols that a word boundary might follow: all but the last of each utterance."""
        return np.flatnonzero(~(self.is_separator[:-1] | self.is_separator[1:]))

    @cached_property
    def symbols_to_end(self) -> np.ndarray:
        """For each position, the number of symbols from there to the end of its utterance. It is 0 at a separator."""
        symbols = np.arange(len(self.text))
        return np.asarray(self.separators[np.searchsorted(self.separators, symbols)] - symbols)

    @cached_property
    def first_span(self) -> np.ndarray:
        """For each position, the index in `spans` of the shortest span that starts there. Longer ones follow it."""
        return np.cumsum(self.symbols_to_end) - self.symbols_to_end

    @cached_property
    def spans(self) -> np.ndarray:
        """The word id, from 1, of every stretch of symbols within an utterance. Stretches spelt alike share an id.

        The stretch of n symbols from position i is at `first_span[i] + n - 1`. Ids are given one length at a time,
        since a stretch is identified by the stretch that is one symbol shorter and by its last symbol.
        """
        spans = np.zeros(self.symbols_to_end.sum(), np.int32)
        starts = np.flatnonzero(self.symbols_to_end)
        next_id = 1
        prefixes = np.zeros(len(starts), int)
        alphabet_size = self.codes.max() + 1
        for offset in range(self.symbols_to_end.max()):
            progress.report("Listing the possible words")
            distinct, prefixes = np.unique(prefixes * alphabet_size + self.codes[starts + offset], return_inverse=True)
            spans[self.first_span[starts] + offset] = next_id + prefixes
            next_id += len(distinct)
            can_grow = self.symbols_to_end[starts] > offset + 1
            starts, prefixes = starts[can_grow], prefixes[can_grow]
        return spans

    def ends_of(self, boundaries: np.ndarray) -> np.ndarray:
        """Expand a segmentation, with a 1 or 0 for each possible boundary, to a 1 at every symbol that ends a word.

        Separators, and the last symbol of each utterance, always have a 1.
        """
        ends = np.ones(len(self.text), np.uint8)
        ends[self.boundary_sites] = boundaries
        return ends

    def words_in(self, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the first position, last position and id of every word, given a 1 in `ends` where each word ends."""
        lasts = np.flatnonzero(ends)
        firsts = np.r_[0, lasts[:-1] + 1]
        is_word = ~self.is_separator[lasts]
        firsts, lasts = firsts[is_word], lasts[is_word]
        return firsts, lasts, self.spans[self.first_span[firsts] + lasts - firsts]

    def row_at(self, symbol: int) -> int:
        """Return the table's row for the utterance that holds the symbol at this position in the text."""
        return int(self.rows[np.searchsorted(self.separators, symbol) - 1])


@lru_cache(maxsize=2)
def utterances_in(data: Table) -> Utterances:
    """Read an utterance from each row of text. Its spaces are removed, and remembered as the true word boundaries."""
    if (texts := running_text.text_column(data)) is None:
        raise InputError(f"{data.source} is a table, but utterances are text, one a line. Read it with lines=true.")
    rows = [row for row, text in enumerate(texts) if text.strip()]
    words = [SEPARATOR, *(word for row in rows for word in (*texts[row].split(), SEPARATOR))]
    true_ends = np.zeros(sum(map(len, words)), np.uint8)
    true_ends[np.cumsum([len(word) for word in words]) - 1] = 1
    utterances = Utterances("".join(words), true_ends, np.array(rows))
    if not len(utterances.boundary_sites):
        raise InputError(f"{data.source} has no utterance of two symbols or more, so there is nothing to segment.")
    span_count = utterances.symbols_to_end.sum()
    if span_count > MAX_SPANS:
        raise InputError(
            f"{data.source} has {span_count:,} stretches that could be words, and cogsim takes {MAX_SPANS:,}. "
            f"Break up its long lines: the longest has {utterances.symbols_to_end.max():,} symbols."
        )
    return utterances


def syllable_stream(tokens: int = 45, pause: int = 0, seed: int = 1) -> tuple[Table, dict[str, Table]]:
    """Generate a stream of four three-syllable words in random order, after Saffran, Aslin & Newport (1996).

    Each word occurs `tokens` times, and never twice in a row. An utterance ends after every `pause` words, or never if
    that is 0. The result is the table of utterances and an empty dict of further inputs.
    """
    rng = np.random.default_rng(seed)
    remaining = np.full(len(SAFFRAN_WORDS), tokens)
    order: list[int] = []
    while remaining.any():
        allowed = remaining.copy()
        if order:
            allowed[order[-1]] = 0
        # A word that makes up over half of what remains must come next, or it would later have to follow itself.
        must_come_next = 2 * allowed > remaining.sum()
        weights = must_come_next if must_come_next.any() else allowed
        order.append(rng.choice(len(remaining), p=weights / weights.sum()))
        remaining[order[-1]] -= 1
    words = ["".join(SAFFRAN_WORDS[word]) for word in order]
    words_per_line = pause or max(len(words), 1)
    lines = [" ".join(words[start : start + words_per_line]) for start in range(0, len(words), words_per_line)]
    return running_text.from_lines(lines, "a stream"), {}
