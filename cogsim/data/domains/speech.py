"""Utterances as unbroken strings of symbols, with a number for every stretch that could be a word."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from cogsim import progress
from cogsim.data.io.formats import running_text
from cogsim.data.table import Table
from cogsim.errors import InputError

MOST_SPANS = 20_000_000
BLANK = "\n"
SAFFRAN = (("tu", "pi", "ro"), ("go", "la", "bu"), ("bi", "da", "ku"), ("pa", "do", "ti"))


@dataclass(frozen=True, eq=False)
class Utterances:
    text: str  # with no spaces, and a blank before and after each utterance
    true_ends: np.ndarray  # whether a word, or a blank, ends at each symbol
    rows: np.ndarray  # of the table, for each utterance

    @cached_property
    def codes(self) -> np.ndarray:
        return np.unique(np.fromiter(map(ord, self.text), int, len(self.text)), return_inverse=True)[1]

    @cached_property
    def blank(self) -> np.ndarray:
        return np.asarray(self.codes == self.codes[0])

    @cached_property
    def blanks(self) -> np.ndarray:
        return np.flatnonzero(self.blank)

    @cached_property
    def places(self) -> np.ndarray:
        """The symbols that a boundary may follow."""
        return np.flatnonzero(~(self.blank[:-1] | self.blank[1:]))

    @cached_property
    def reach(self) -> np.ndarray:
        """From each symbol to the end of its utterance."""
        symbols = np.arange(len(self.text))
        return np.asarray(self.blanks[np.searchsorted(self.blanks, symbols)] - symbols)

    @cached_property
    def first_span(self) -> np.ndarray:
        return np.cumsum(self.reach) - self.reach

    @cached_property
    def spans(self) -> np.ndarray:
        """Numbered from 1, a length at a time: each is a shorter one and one more symbol."""
        spans, starts, count = np.zeros(self.reach.sum(), np.int32), np.flatnonzero(self.reach), 1
        shorter, symbols = np.zeros(len(starts), int), self.codes.max() + 1
        for length in range(self.reach.max()):
            progress.report("Listing the possible words")
            kinds, shorter = np.unique(shorter * symbols + self.codes[starts + length], return_inverse=True)
            spans[self.first_span[starts] + length] = count + shorter
            longer, count = self.reach[starts] > length + 1, count + len(kinds)
            starts, shorter = starts[longer], shorter[longer]
        return spans

    def ends_of(self, boundaries: np.ndarray) -> np.ndarray:
        ends = np.ones(len(self.text), np.uint8)
        ends[self.places] = boundaries
        return ends

    def words_in(self, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The first symbol, the last symbol and the number of each word."""
        lasts = np.flatnonzero(ends)
        firsts, spoken = np.r_[0, lasts[:-1] + 1], ~self.blank[lasts]
        firsts, lasts = firsts[spoken], lasts[spoken]
        return firsts, lasts, self.spans[self.first_span[firsts] + lasts - firsts]

    def row_at(self, symbol: int) -> int:
        return int(self.rows[np.searchsorted(self.blanks, symbol) - 1])


@lru_cache(maxsize=2)
def utterances_in(data: Table) -> Utterances:
    if (texts := running_text.text_column(data)) is None:
        raise InputError(f"{data.source} is a table, but utterances are text, one a line. Read it with lines=true.")
    rows = [row for row, text in enumerate(texts) if text.strip()]
    words = [BLANK, *(word for row in rows for word in (*texts[row].split(), BLANK))]
    true_ends = np.zeros(sum(map(len, words)), np.uint8)
    true_ends[np.cumsum([len(word) for word in words]) - 1] = 1
    found = Utterances("".join(words), true_ends, np.array(rows))
    if not len(found.places):
        raise InputError(f"{data.source} has no utterance of two symbols or more, so there is nothing to segment.")
    if found.reach.sum() > MOST_SPANS:
        raise InputError(
            f"{data.source} has {found.reach.sum():,} stretches that could be words, and cogsim takes {MOST_SPANS:,}. "
            f"Break up its long lines: the longest has {found.reach.max():,} symbols."
        )
    return found


def syllable_stream(tokens: int = 45, pause: int = 0, seed: int = 1) -> tuple[Table, dict[str, Table]]:
    """Each of four words so many times, never twice running. A line ends after every `pause` words, or never."""
    rng, left, order = np.random.default_rng(seed), np.full(len(SAFFRAN), tokens), [-1]
    while left.any():
        allowed = left * (np.arange(len(left)) != order[-1])
        pressing = 2 * allowed > left.sum()  # or it could not be kept apart from itself to the end
        weights = pressing if pressing.any() else allowed
        order.append(rng.choice(len(left), p=weights / weights.sum()))
        left[order[-1]] -= 1
    words, each = ["".join(SAFFRAN[word]) for word in order[1:]], pause or len(order)
    return running_text.from_lines(
        [" ".join(words[at : at + each]) for at in range(0, len(words), each)], "a stream"
    ), {}
