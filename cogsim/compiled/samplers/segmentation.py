"""Where words end in unbroken speech (Goldwater, Griffiths & Johnson 2009). A decision is one word or two.

Every stretch of an utterance has a number, the same wherever it is spelt the same, so no kernel compares letters.
"""

from typing import Any, NamedTuple

import numpy as np

from cogsim.compiled.moves.slice_sampling import SliceSampler
from cogsim.compiled.priors.chinese_restaurant_franchise import NONE, OPEN, Franchise
from cogsim.compiled.priors.crp import CRP, UNCOUNTED
from cogsim.compiled.runtime.decision_record import CHANCE, EXTRA, Cursor, DecisionRecord, random_index
from cogsim.compiled.runtime.fast_logs import quick_log
from cogsim.compiled.runtime.jit import entry_point, hot, inlined, with_methods
from cogsim.compiled.runtime.sweep_loop import COUNT_TRACE, LOG_JOINT_TRACE, sweep_on

BOUNDARY = 0
PAUSE = 0  # the word between utterances, of no letters
TOKENS, FINALS = range(2)  # Unigrams.totals
# A trace is the number of word types, the log joint, and then these.
FOUND_TOKENS, RIGHT_TOKENS, RIGHT_BOUNDARIES, RIGHT_TYPES, TOKEN_F = range(2, 7)
HOTTEST, FAINTEST = 10.0, -150.0


@with_methods
class Speech(NamedTuple):
    """Symbols in one row, with a blank before and after each utterance."""

    blank: np.ndarray
    places: np.ndarray  # the symbols that a boundary may follow
    first_span: np.ndarray  # of each symbol: those that begin there follow, by length
    spans: np.ndarray
    base: np.ndarray  # by length: α P₀(word), but at least e to the FAINTEST, so that a few can be multiplied
    log_rest: np.ndarray  # what that leaves out, which matters only for a word that has no uses
    true_lengths: np.ndarray  # of the word that ends at each symbol, if one does. These three only give the scores
    true_words: np.ndarray  # by number
    true_tokens: int

    @hot
    def word(self, first: int, last: int) -> int:
        return PAUSE if self.blank[first] else int(self.spans[self.first_span[first] + last - first])


@inlined
def start_of(ends: np.ndarray, symbol: int) -> int:
    """Of the word that holds it. A blank is a word by itself."""
    while not ends[symbol - 1]:
        symbol -= 1
    return symbol


@inlined
def end_of(ends: np.ndarray, symbol: int) -> int:
    while not ends[symbol]:
        symbol += 1
    return symbol


@inlined
def cooled_choice(log_odds: float, coolness: float, record: DecisionRecord, rng: np.random.Generator) -> int:
    """Two words, or one. The odds are for two."""
    for option in range(2):
        record.table[option, CHANCE] = coolness * log_odds * option
        record.table[option, EXTRA] = coolness
    return record.either(coolness * log_odds, rng)


@with_methods
class Unigrams(NamedTuple):
    """P(w) = (n_w + α P₀(w)) / (n + α), and the utterance then ends with a chance that is Beta(ρ/2, ρ/2)."""

    prior: CRP  # of the tokens among the words
    rho: float
    uses: np.ndarray  # of each word
    totals: np.ndarray

    @hot
    def count_word(self, word: int, final: int, sign: int) -> None:
        self.uses[np.uint64(word)] += sign
        self.totals[TOKENS] += sign
        self.totals[FINALS] += sign * final

    @hot
    def next_word(
        self, speech: Speech, uses: int, length: int, final: int, tokens: int, finals: int
    ) -> tuple[float, float, float]:
        """The chance of the utterance's ending after this word, or not, as it does; the word's; and its log rest."""
        ending = ((finals if final else tokens - finals) + self.rho / 2) / (tokens + self.rho)
        return (
            ending,
            (uses + speech.base[length]) / self.prior.total_weight(tokens, UNCOUNTED),
            speech.log_rest[length] * (uses == 0),
        )

    def recount_words(self, speech: Speech, lasts: np.ndarray, words: np.ndarray) -> float:
        """Returns the log joint. Whatever was counted is these words, and they come back in turn."""
        for word in words:
            self.uses[word] = 0
        self.totals[TOKENS] = self.totals[FINALS] = 0
        total = 0.0
        for place in range(1, len(words)):
            if words[place] != PAUSE:
                final, length = int(words[place + 1] == PAUSE), lasts[place] - lasts[place - 1]
                uses, tokens, finals = self.uses[words[place]], self.totals[TOKENS], self.totals[FINALS]
                ending, chance, log_rest = self.next_word(speech, uses, length, final, tokens, finals)
                total += quick_log(ending * chance) + log_rest
                self.count_word(words[place], final, 1)
        return total

    @hot
    def cut_or_join(
        self,
        speech: Speech,
        ends: np.ndarray,
        first: int,
        at: int,
        last: int,
        coolness: float,
        record: DecisionRecord,
        rng: Any,
    ) -> None:
        """Counts are written only when the cut changes, which is seldom, so that the processor can run ahead."""
        whole, left, right = speech.word(first, last), speech.word(first, at), speech.word(at + 1, last)
        final, cut, twice = int(speech.blank[last + 1]), int(ends[at] > 0), int(left == right)
        tokens, finals, own = self.totals[TOKENS] - 1 - cut, self.totals[FINALS] - final, cut + cut * twice
        uses = self.uses[np.uint64(whole)] - 1 + cut
        ending, chance, log_rest = self.next_word(speech, uses, last - first + 1, final, tokens, finals)
        uses = self.uses[np.uint64(left)] - own
        first_ending, first_chance, first_rest = self.next_word(speech, uses, at - first + 1, 0, tokens, finals)
        uses = self.uses[np.uint64(right)] - own + twice
        then_ending, then_chance, then_rest = self.next_word(speech, uses, last - at, final, tokens + 1, finals)
        endings, chances, log_rests = first_ending * then_ending, first_chance * then_chance, first_rest + then_rest
        if record.is_last() or at == speech.places[-1]:  # a call may end here, and these four logs are only for show
            record.offer(0, 0, quick_log(ending), quick_log(chance) + log_rest)
            record.offer(1, 1, quick_log(endings), quick_log(chances) + log_rests)
        log_odds = quick_log(endings * chances / (ending * chance)) + log_rests - log_rest
        if cooled_choice(log_odds, coolness, record, rng) != cut:
            ends[at], sign = 1 - cut, 1 - 2 * cut
            self.count_word(whole, final, -sign)
            self.count_word(left, 0, sign)
            self.count_word(right, final, sign)


@with_methods
class Bigrams(NamedTuple):
    """Each word is a restaurant, whose customers are the words that follow it. A customer is its last symbol."""

    dish_prior: CRP  # of all the tables among the words
    table_prior: CRP  # of the words that follow one word, among its tables
    franchise: Franchise
    said: np.ndarray  # scratch: for one word and for two, the words in a row, from the one before to the one after
    lengths: np.ndarray
    eaten: np.ndarray
    seatings: np.ndarray

    def recount_words(self, speech: Speech, lasts: np.ndarray, words: np.ndarray) -> float:
        franchise, total = self.franchise, 0.0
        franchise.close_all()
        for place in range(1, len(words)):
            word = words[place]
            tables, servings = franchise.books[OPEN], franchise.servings[word]
            total += franchise.resume(lasts[place], words[place - 1], word, self.table_prior)
            if franchise.books[OPEN] > tables:
                length = 0 if word == PAUSE else lasts[place] - lasts[place - 1]
                total += quick_log((servings + speech.base[length]) / self.dish_prior.total_weight(tables, UNCOUNTED))
                total += speech.log_rest[length] * (servings == 0)
        return total

    @hot
    def cut_or_join(
        self,
        speech: Speech,
        ends: np.ndarray,
        first: int,
        at: int,
        last: int,
        coolness: float,
        record: DecisionRecord,
        rng: Any,
    ) -> None:
        franchise, said, lengths, after = self.franchise, self.said, self.lengths, end_of(ends, last + 1)
        if ends[at]:
            franchise.leave(at)
        franchise.leave(last)
        franchise.leave(after)
        for cut in range(2):
            said[cut, 0] = PAUSE if speech.blank[first - 1] else speech.word(start_of(ends, first - 1), first - 1)
            said[cut, 1], lengths[cut, 1] = speech.word(first, at if cut else last), (at if cut else last) - first + 1
            said[cut, 2], lengths[cut, 2] = speech.word(at + 1, last), last - at
            said[cut, 2 + cut] = speech.word(last + 1, after)
            lengths[cut, 2 + cut] = 0 if speech.blank[after] else after - last
            record.offer(cut, cut, 0.0, self.log_phrase(speech, cut))
        cut = ends[at] = cooled_choice(record.table[1, CHANCE] - record.table[0, CHANCE], coolness, record, rng)
        seating, mark = 0, rng.random() * self.seatings[cut, (4 << cut) - 1]
        while self.seatings[cut, seating] <= mark:
            seating += 1
        for place in range(1, 3 + cut):
            before, word = said[cut, place - 1], said[cut, place]
            beside = NONE if seating >> (place - 1) & 1 else random_index(franchise.eating(before, word), rng)
            franchise.join((at, last, after)[place - cut], before, word, beside)

    @hot
    def log_phrase(self, speech: Speech, cut: int) -> float:
        """Of the words in turn, summed over which of them open tables. `seatings` gets the running sum, by bit mask."""
        franchise, said, count, log_common, common = self.franchise, self.said[cut], 2 + cut, 0.0, 1.0
        for place in range(count):
            before, word, known = said[place], said[place + 1], franchise.servings[said[place + 1]] > 0
            guests, self.eaten[place] = franchise.guests[before], franchise.eating(before, word)
            for earlier in range(place):
                guests += said[earlier] == before
                known |= said[earlier + 1] == word
                self.eaten[place] += said[earlier] == before and said[earlier + 1] == word
            common *= self.table_prior.total_weight(guests, UNCOUNTED)
            log_common += 0.0 if known else speech.log_rest[self.lengths[cut, place + 1]]
        total = 0.0
        for seating in range(1 << count):
            chance, tables = 1.0, self.dish_prior.total_weight(franchise.books[OPEN], UNCOUNTED)
            for place in range(count):
                if not seating >> place & 1:
                    chance *= self.eaten[place]
                elif chance:
                    servings = franchise.servings[said[place + 1]]
                    for earlier in range(place):
                        servings += seating >> earlier & 1 and said[earlier + 1] == said[place + 1]
                    weight = servings + speech.base[self.lengths[cut, place + 1]]
                    chance, tables = (
                        chance * self.table_prior.weight_of_new_cluster(UNCOUNTED) * weight / tables,
                        tables + 1,
                    )
            total += chance
            self.seatings[cut, seating] = total
        return log_common + quick_log(total / common)


@with_methods
class Listener(NamedTuple):
    speech: Speech
    ends: np.ndarray  # 1 at the last symbol of each word, and at each blank
    lexicon: Any
    slice_sampler: SliceSampler  # none is learnt
    cursor: Cursor
    age: np.ndarray  # one value: sweeps of cooling so far, and one more once it is over
    cooling: int  # how many there are to be
    built: np.ndarray
    met: np.ndarray  # scratch from here on: by word
    lasts: np.ndarray  # for each word in turn, the pauses included: its last symbol, and its number
    words: np.ndarray

    def fill_caches(self) -> None:
        if not self.built[0]:
            count = self.list_words()
            self.lexicon.recount_words(self.speech, self.lasts[:count], self.words[:count])
            self.built[0] = 1

    @hot
    def has_room(self) -> bool:
        return True

    @hot
    def coolness(self) -> float:
        """One over the temperature. It rises evenly."""
        return 1.0 if self.age[0] >= self.cooling else (1 + (HOTTEST - 1) * self.age[0] / self.cooling) / HOTTEST

    @hot
    def decide(self, move: int, index: int, record: DecisionRecord, rng: np.random.Generator) -> int:
        at = self.speech.places[index]
        first, last = start_of(self.ends, at), end_of(self.ends, at + 1)
        record.step.move = BOUNDARY
        record.step.first_symbol = first
        record.step.boundary = at
        record.step.last_symbol = last
        record.step.previous = self.ends[at]
        self.lexicon.cut_or_join(self.speech, self.ends, first, at, last, self.coolness(), record, rng)
        return 1

    def list_words(self) -> int:
        count = 0
        for symbol in range(len(self.ends)):
            self.lasts[count] = symbol
            count += self.ends[symbol]
        for place in range(1, count):
            self.words[place] = self.speech.word(self.lasts[place - 1] + 1, self.lasts[place])
        return count

    def close_sweep(self, trace: np.ndarray, draws: tuple[np.ndarray], sweep: int) -> None:
        speech, count = self.speech, self.list_words()
        for index, at in enumerate(speech.places):
            draws[0][sweep, index] = self.ends[at]
        trace[LOG_JOINT_TRACE] = self.lexicon.recount_words(speech, self.lasts[:count], self.words[:count])
        self.age[0] += 0 < self.cooling >= self.age[0]
        for place in range(1, count):
            word, last = self.words[place], self.lasts[place]
            if word != PAUSE:
                trace[COUNT_TRACE] += not self.met[word]
                trace[RIGHT_TYPES] += speech.true_words[word] > self.met[word]
                trace[FOUND_TOKENS] += 1
                trace[RIGHT_TOKENS] += speech.true_lengths[last] == last - self.lasts[place - 1]
                trace[RIGHT_BOUNDARIES] += (speech.true_lengths[last] > 0) & (self.words[place + 1] != PAUSE)
                self.met[word] = 1
        for word in self.words[:count]:
            self.met[word] = 0
        trace[TOKEN_F] = 2 * trace[RIGHT_TOKENS] / (trace[FOUND_TOKENS] + speech.true_tokens)


@entry_point
def advance(state: Listener, record: DecisionRecord, draws: tuple[np.ndarray], rng: np.random.Generator) -> None:
    sweep_on(state, record, draws, rng)
