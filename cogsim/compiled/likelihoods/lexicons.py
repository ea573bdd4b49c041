"""Two models of how the words of unbroken speech follow one another (Goldwater, Griffiths & Johnson 2009).

`UnigramLexicon` and `BigramLexicon` each give the probability of some words given all the others, and keep the counts
that it needs. samplers/segmentation.py uses them to decide whether the symbols around a site are one word or two.

Every stretch of an utterance has a word id, which is the same wherever the spelling is, so no code here compares
letters. A token is one occurrence of a word.
"""

from typing import NamedTuple, Protocol

import numpy as np

from cogsim.compiled.priors.chinese_restaurant_franchise import NONE, TABLES_IN_USE, Franchise
from cogsim.compiled.priors.crp import CRP, UNCOUNTED
from cogsim.compiled.runtime.decision_record import EXTRA, LOG_WEIGHT, DecisionRecord, random_index
from cogsim.compiled.runtime.fast_logs import quick_log
from cogsim.compiled.runtime.jit import hot, inlined, with_methods

ONE_WORD, TWO_WORDS = range(2)  # the options at a site. Each is also the number of boundaries that it puts there
PAUSE = 0  # the word id of the separator between utterances, which counts as a word of length 0
TOKENS, FINAL_TOKENS = range(2)  # the entries of UnigramLexicon.totals
PRECEDING_WORD, FIRST_WORD, SECOND_WORD = range(3)  # the first columns of BigramLexicon.phrases
MIN_LOG_BASE_WEIGHT = -150.0  # the floor on log α P₀(word), so that a few weights can be multiplied without underflow


@with_methods
class Speech(NamedTuple):
    """The utterances as one row of symbols, with a separator before and after each, and the base measure P₀ of words.

    The last three fields describe the true segmentation. They are used only for scores, never for sampling.
    """

    is_separator: np.ndarray  # for each symbol
    boundary_sites: np.ndarray  # the positions of the symbols that a boundary may follow
    first_span: np.ndarray  # for each symbol, where the stretches that begin with it are in `spans`, shortest first
    spans: np.ndarray  # the word id of every stretch of an utterance
    base_weights: np.ndarray  # by a word's length: α P₀(word), but no less than exp(MIN_LOG_BASE_WEIGHT)
    # By length: the log of a further factor for a word that has no other tokens. It undoes that floor and, in a heated
    # replica, makes new words cheaper.
    log_new_word_factors: np.ndarray
    true_lengths: np.ndarray  # the length of the true word that ends at each symbol, or 0 if none does
    is_true_word: np.ndarray  # by word id
    true_token_count: int

    @hot
    def word_id(self, first: int, last: int) -> int:
        """Return the id of the word made of the symbols from `first` to `last` inclusive, or PAUSE for a separator."""
        return PAUSE if self.is_separator[first] else int(self.spans[self.first_span[first] + last - first])


@inlined
def word_start(ends: np.ndarray, symbol: int) -> int:
    """Return the position at which the word that holds this symbol begins. `ends` is 1 wherever a word ends."""
    while not ends[symbol - 1]:
        symbol -= 1
    return symbol


@inlined
def word_end(ends: np.ndarray, symbol: int) -> int:
    """Return the position of the last symbol of the word that holds this symbol. `ends` is 1 wherever a word ends."""
    while not ends[symbol]:
        symbol += 1
    return symbol


@inlined
def annealed_choice(
    log_odds: float, inverse_temperature: float, record: DecisionRecord, rng: np.random.Generator
) -> int:
    """Draw ONE_WORD or TWO_WORDS, with the odds of two words raised to the power `inverse_temperature`."""
    for option in range(2):  # record log weights relative to ONE_WORD, which is option 0
        record.table[option, LOG_WEIGHT] = inverse_temperature * log_odds * option
        record.table[option, EXTRA] = inverse_temperature
    return record.choose_by_log_odds(inverse_temperature * log_odds, rng)


class Lexicon(Protocol):
    """A model of how words follow one another, which keeps the counts of the words in the present segmentation."""

    def recount_words(self, speech: Speech, token_ends: np.ndarray, token_words: np.ndarray) -> float:
        """Count a segmentation's tokens afresh, one after another, and return its log joint probability.

        The arrays have each token's last symbol and word id, in order and with the pauses included. Any counts that
        the lexicon already holds must be those of this same segmentation.
        """

    def sample_boundary(
        self,
        speech: Speech,
        ends: np.ndarray,
        first: int,
        site: int,
        last: int,
        inverse_temperature: float,
        record: DecisionRecord,
        rng: np.random.Generator,
    ) -> None:
        """Draw whether the symbols from `first` to `last` are one word, or two with a boundary after `site`.

        The choice is written to `ends[site]`, and the counts are brought up to date.
        """

    # A move on many sites at once calls the rest. In each, the symbols from `first` to `last` lie around `site`.

    def remove_words(self, speech: Speech, ends: np.ndarray, first: int, site: int, last: int) -> None:
        """Take the one word or two that the symbols now make out of the counts, with any word that depends on them."""

    def log_probability_of_words(
        self, speech: Speech, ends: np.ndarray, first: int, site: int, last: int, option: int
    ) -> float:
        """Return the log probability of putting back what `remove_words` took, as ONE_WORD or as TWO_WORDS."""

    def add_words(
        self, speech: Speech, ends: np.ndarray, first: int, site: int, last: int, option: int, rng: np.random.Generator
    ) -> None:
        """Put the symbols back as this option says, straight after `log_probability_of_words` has weighed it."""

    def remember_tables(self, ends: np.ndarray, site: int, last: int) -> None:
        """Before a proposal, note whatever `restore_words` will need to know about these symbols' words."""

    def restore_words(self, speech: Speech, ends: np.ndarray, places: np.ndarray, cut: int, end: int) -> None:
        """After a proposal is rejected, and its words are removed, count the words that `ends` marks as they were.

        Each of `places` is a first symbol. Its site is `cut` symbols further on, and its last symbol `end` further on.
        """


@with_methods
class UnigramLexicon(NamedTuple):
    """The `Lexicon` in which words are drawn independently from a Dirichlet process. After n tokens,

        P(the next word is w) = (n_w + α P₀(w)) / (n + α),
        P(the utterance ends after it) = (n_final + ρ/2) / (n + ρ),

    where n_w of the tokens are the word w, and n_final ended an utterance. The second line sums out a probability of
    ending that is Beta(ρ/2, ρ/2). Source: Goldwater, Griffiths & Johnson (2009).
    """

    prior: CRP  # divides the tokens among the words, with concentration α
    rho: float
    word_counts: np.ndarray  # n_w, by word id
    totals: np.ndarray  # n and n_final

    @hot
    def count_word(self, word: int, is_final: int, sign: int) -> None:
        """Count one more token of this word (+1) or one fewer (-1). `is_final` is 1 if it ends its utterance, or 0."""
        self.word_counts[np.uint64(word)] += sign
        self.totals[TOKENS] += sign
        self.totals[FINAL_TOKENS] += sign * is_final  # in the inner loop, this is quicker than a branch

    @hot
    def predict_token(
        self, speech: Speech, word_count: int, length: int, is_final: int, tokens: int, final_tokens: int
    ) -> tuple[float, float, float]:
        """Return three factors of the probability that the next token is a certain word, of this length.

        It follows `tokens` others, of which `word_count` were the same word and `final_tokens` ended an utterance. The
        factors are the probability that the utterance then ends or goes on, as `is_final` says; the probability of
        the word; and the log of any further factor for a new word.
        """
        same_ending = final_tokens if is_final else tokens - final_tokens
        p_ending = (same_ending + self.rho / 2) / (tokens + self.rho)
        p_word = (word_count + speech.base_weights[length]) / self.prior.total_weight(tokens, UNCOUNTED)
        log_correction = speech.log_new_word_factors[length] * (word_count == 0)  # quicker than a branch
        return p_ending, p_word, log_correction

    def recount_words(self, speech: Speech, token_ends: np.ndarray, token_words: np.ndarray) -> float:
        for word in token_words:
            self.word_counts[word] = 0
        self.totals[TOKENS] = self.totals[FINAL_TOKENS] = 0
        total = 0.0
        for token in range(1, len(token_words)):
            word = token_words[token]
            if word != PAUSE:
                is_final = int(token_words[token + 1] == PAUSE)
                length = token_ends[token] - token_ends[token - 1]
                p_ending, p_word, log_correction = self.predict_token(
                    speech, self.word_counts[word], length, is_final, self.totals[TOKENS], self.totals[FINAL_TOKENS]
                )
                total += quick_log(p_ending * p_word) + log_correction
                self.count_word(word, is_final, 1)
        return total

    @hot
    def sample_boundary(
        self,
        speech: Speech,
        ends: np.ndarray,
        first: int,
        site: int,
        last: int,
        inverse_temperature: float,
        record: DecisionRecord,
        rng: np.random.Generator,
    ) -> None:
        """Draw whether the symbols from `first` to `last` are one word, or two with a boundary after `site`.

        The odds of two words are P(left word) · P(right word | left word) / P(whole word), given all the other tokens.
        The counts are written only when the boundary changes, which is seldom, so that the processor can run ahead.
        """
        whole, left, right = speech.word_id(first, last), speech.word_id(first, site), speech.word_id(site + 1, last)
        # These three are 0 or 1. For speed, the present tokens are left out of the counts by arithmetic, not branches.
        is_final = int(speech.is_separator[last + 1])
        had_boundary = int(ends[site] > 0)
        halves_match = int(left == right)
        tokens = self.totals[TOKENS] - 1 - had_boundary
        final_tokens = self.totals[FINAL_TOKENS] - is_final
        own_tokens_of_half = had_boundary + had_boundary * halves_match

        count = self.word_counts[np.uint64(whole)] - 1 + had_boundary
        one_ending, one_word, one_correction = self.predict_token(
            speech, count, last - first + 1, is_final, tokens, final_tokens
        )
        count = self.word_counts[np.uint64(left)] - own_tokens_of_half
        left_ending, left_word, left_correction = self.predict_token(
            speech, count, site - first + 1, 0, tokens, final_tokens
        )
        count = self.word_counts[np.uint64(right)] - own_tokens_of_half + halves_match  # it comes after the left word
        right_ending, right_word, right_correction = self.predict_token(
            speech, count, last - site, is_final, tokens + 1, final_tokens
        )
        two_endings = left_ending * right_ending
        two_words = left_word * right_word
        two_corrections = left_correction + right_correction

        # These four logs only explain a decision, so they are taken only where a call to the sampler may end.
        if record.is_last_decision() or site == speech.boundary_sites[-1]:
            record.offer(ONE_WORD, ONE_WORD, quick_log(one_ending), quick_log(one_word) + one_correction)
            record.offer(TWO_WORDS, TWO_WORDS, quick_log(two_endings), quick_log(two_words) + two_corrections)
        log_odds = quick_log(two_endings * two_words / (one_ending * one_word)) + two_corrections - one_correction
        chosen = annealed_choice(log_odds, inverse_temperature, record, rng)
        if chosen != had_boundary:
            ends[site] = chosen
            sign = 1 if chosen == TWO_WORDS else -1
            self.count_word(whole, is_final, -sign)
            self.count_word(left, 0, sign)
            self.count_word(right, is_final, sign)

    def count_words(self, speech: Speech, ends: np.ndarray, first: int, site: int, last: int, sign: int) -> None:
        """Add to the counts (+1) the one word or two that `ends` makes of these symbols, or take them away (-1)."""
        if ends[site]:
            self.count_word(speech.word_id(first, site), 0, sign)
            first = site + 1
        self.count_word(speech.word_id(first, last), int(speech.is_separator[last + 1]), sign)

    @hot
    def remove_words(self, speech: Speech, ends: np.ndarray, first: int, site: int, last: int) -> None:
        self.count_words(speech, ends, first, site, last, -1)

    @hot
    def log_probability_of_words(
        self, speech: Speech, ends: np.ndarray, first: int, site: int, last: int, option: int
    ) -> float:
        """Return the log probability of the symbols as ONE_WORD, or as TWO_WORDS that must differ from each other."""
        tokens, final_tokens = self.totals[TOKENS], self.totals[FINAL_TOKENS]
        probability, log_corrections = 1.0, 0.0
        for word in range(option + 1):
            word_last = last if word == option else site
            count = self.word_counts[speech.word_id(first, word_last)]
            is_final = int(speech.is_separator[word_last + 1])
            p_ending, p_word, log_correction = self.predict_token(
                speech, count, word_last - first + 1, is_final, tokens + word, final_tokens
            )
            probability *= p_ending * p_word
            log_corrections += log_correction
            first = site + 1
        return quick_log(probability) + log_corrections

    @hot
    def add_words(
        self, speech: Speech, ends: np.ndarray, first: int, site: int, last: int, option: int, rng: np.random.Generator
    ) -> None:
        ends[site] = option
        self.count_words(speech, ends, first, site, last, 1)

    @hot
    def remember_tables(self, ends: np.ndarray, site: int, last: int) -> None:
        """Do nothing, since this model has no tables to keep."""

    def restore_words(self, speech: Speech, ends: np.ndarray, places: np.ndarray, cut: int, end: int) -> None:
        for first in places:
            self.count_words(speech, ends, first, first + cut, first + end, 1)


@with_methods
class BigramLexicon(NamedTuple):
    """The `Lexicon` in which each word depends on the one before it, under a hierarchical Dirichlet process.

        P(w | the word before is v) = (n_vw + α₁ P₁(w)) / (n_v + α₁),   where   P₁(w) = (m_w + α P₀(w)) / (m + α).

    In the Chinese restaurant franchise, the word v is a restaurant. Its n_v customers are the tokens that follow it,
    and their dishes are their words. Of all m tables, m_w have the word w. A customer's id is the position of its
    token's last symbol. Source: Goldwater, Griffiths & Johnson (2009).
    """

    dish_prior: CRP  # divides all the tables among the words, with concentration α
    table_prior: CRP  # divides the tokens that follow one word among its tables, with concentration α₁
    franchise: Franchise
    # Scratch from here on. For each option at a site: the preceding word, the one word or two, and the following word.
    phrases: np.ndarray
    phrase_lengths: np.ndarray  # the lengths of those words
    bigram_counts: np.ndarray  # n_vw for each bigram of one phrase
    cumulative_weights: np.ndarray  # for each option, a running sum over the ways in which its tokens can open tables
    old_tables: np.ndarray  # by customer, its table before a proposal
    reopened_tables: np.ndarray  # by a table's id before a proposal, its id once the proposal has been undone

    def recount_words(self, speech: Speech, token_ends: np.ndarray, token_words: np.ndarray) -> float:
        franchise = self.franchise
        franchise.reset_franchise_counts()
        total = 0.0
        for token in range(1, len(token_words)):
            previous, word = token_words[token - 1], token_words[token]
            tables, word_tables = franchise.counters[TABLES_IN_USE], franchise.tables_per_dish[word]
            total += franchise.recount_customer(token_ends[token], previous, word, self.table_prior)
            if franchise.counters[TABLES_IN_USE] > tables:  # the token opened a table, whose word is drawn from P₁
                length = 0 if word == PAUSE else token_ends[token] - token_ends[token - 1]
                weight = word_tables + speech.base_weights[length]
                total += quick_log(weight / self.dish_prior.total_weight(tables, UNCOUNTED))
                if word_tables == 0:
                    total += speech.log_new_word_factors[length]
        return total

    @hot
    def sample_boundary(
        self,
        speech: Speech,
        ends: np.ndarray,
        first: int,
        site: int,
        last: int,
        inverse_temperature: float,
        record: DecisionRecord,
        rng: np.random.Generator,
    ) -> None:
        """Draw whether the symbols from `first` to `last` are one word, or two with a boundary after `site`.

        The following word's probability depends on the choice too, so its token leaves the franchise with theirs. The
        boundary is drawn with the tables of these tokens summed out, and their tables are then drawn given it.
        """
        self.remove_words(speech, ends, first, site, last)
        for option in range(2):
            record.offer(option, option, 0.0, self.log_probability_of_words(speech, ends, first, site, last, option))
        log_odds = record.table[TWO_WORDS, LOG_WEIGHT] - record.table[ONE_WORD, LOG_WEIGHT]
        self.add_words(
            speech, ends, first, site, last, annealed_choice(log_odds, inverse_temperature, record, rng), rng
        )

    @hot
    def remove_words(self, speech: Speech, ends: np.ndarray, first: int, site: int, last: int) -> None:
        if ends[site]:
            self.franchise.remove_customer(site)
        self.franchise.remove_customer(last)
        self.franchise.remove_customer(word_end(ends, last + 1))

    @hot
    def write_phrase(self, speech: Speech, ends: np.ndarray, first: int, site: int, last: int, option: int) -> None:
        """Fill this option's row of `phrases` and of `phrase_lengths`, for the symbols from `first` to `last`."""
        phrases, lengths = self.phrases, self.phrase_lengths
        following_end = word_end(ends, last + 1)
        if speech.is_separator[first - 1]:
            phrases[option, PRECEDING_WORD] = PAUSE
        else:
            phrases[option, PRECEDING_WORD] = speech.word_id(word_start(ends, first - 1), first - 1)
        first_word_end = site if option == TWO_WORDS else last
        phrases[option, FIRST_WORD] = speech.word_id(first, first_word_end)
        lengths[option, FIRST_WORD] = first_word_end - first + 1
        following = SECOND_WORD  # the column of the following word
        if option == TWO_WORDS:
            phrases[option, SECOND_WORD] = speech.word_id(site + 1, last)
            lengths[option, SECOND_WORD] = last - site
            following += 1
        phrases[option, following] = speech.word_id(last + 1, following_end)
        lengths[option, following] = 0 if speech.is_separator[following_end] else following_end - last

    @hot
    def log_probability_of_words(
        self, speech: Speech, ends: np.ndarray, first: int, site: int, last: int, option: int
    ) -> float:
        self.write_phrase(speech, ends, first, site, last, option)
        return self.log_predictive_of_phrase(speech, option)

    @hot
    def add_words(
        self, speech: Speech, ends: np.ndarray, first: int, site: int, last: int, option: int, rng: np.random.Generator
    ) -> None:
        franchise = self.franchise
        ends[site] = option
        # Draw which tokens open tables, as a bit for each token. Each of the others joins a table by its size.
        token_count = 3 if option == TWO_WORDS else 2
        uniform = rng.random() * self.cumulative_weights[option, (1 << token_count) - 1]
        new_tables = 0
        while self.cumulative_weights[option, new_tables] <= uniform:
            new_tables += 1
        customers = site, last, word_end(ends, last + 1)
        first_customer = 0 if option == TWO_WORDS else 1  # with one word, no token ends at the site
        for token in range(token_count):
            previous, word = self.phrases[option, token], self.phrases[option, token + 1]
            opens_table = new_tables >> token & 1
            beside = NONE if opens_table else random_index(franchise.customers_eating(previous, word), rng)
            franchise.add_customer(customers[first_customer + token], previous, word, beside)

    def remember_tables(self, ends: np.ndarray, site: int, last: int) -> None:
        for customer in (site, last, word_end(ends, last + 1)):
            self.old_tables[customer] = self.franchise.table_of[customer]

    def restore_words(self, speech: Speech, ends: np.ndarray, places: np.ndarray, cut: int, end: int) -> None:
        """Seat the tokens as they were before the proposal. A table that had been left empty may get a new id."""
        franchise = self.franchise
        for first in places:
            for customer in (first + cut, first + end, word_end(ends, first + end + 1)):
                table = self.old_tables[customer]
                if table != NONE:
                    self.reopened_tables[table] = table if franchise.tables[table].customers else NONE
        for first in places:
            site, last = first + cut, first + end
            option = int(ends[site])
            self.write_phrase(speech, ends, first, site, last, option)
            customers = site, last, word_end(ends, last + 1)
            for token in range(option + 2):
                customer = customers[1 - option + token]
                old = self.old_tables[customer]
                if self.reopened_tables[old] == NONE:
                    franchise.add_customer(customer, self.phrases[option, token], self.phrases[option, token + 1], NONE)
                    self.reopened_tables[old] = franchise.table_of[customer]
                else:
                    franchise.table_of[customer] = self.reopened_tables[old]
                    franchise.count_customer(self.reopened_tables[old], 1)

    @hot
    def log_predictive_of_phrase(self, speech: Speech, option: int) -> float:
        """Return the log probability of the words of `phrases[option]` after its first, each given the one before.

        Each token either joins a table or opens one, which changes the probability of the later tokens. So this sums
        over all the combinations, each of which is a number with a bit set for every token that opens a table. The
        running sum is left in `cumulative_weights[option]`, so that a combination can be drawn from it.
        """
        franchise, phrase = self.franchise, self.phrases[option]
        token_count = 3 if option == TWO_WORDS else 2
        # These two factors are the same in every combination.
        denominator = 1.0
        log_correction = 0.0
        for token in range(token_count):
            previous, word = phrase[token], phrase[token + 1]
            is_known_word = franchise.tables_per_dish[word] > 0
            customers = franchise.restaurant_sizes[previous]
            self.bigram_counts[token] = franchise.customers_eating(previous, word)
            for earlier in range(token):  # the phrase's own earlier tokens count too
                same_restaurant, same_word = phrase[earlier] == previous, phrase[earlier + 1] == word
                if same_restaurant:
                    customers += 1
                if same_word:
                    is_known_word = True
                if same_restaurant and same_word:
                    self.bigram_counts[token] += 1
            denominator *= self.table_prior.total_weight(customers, UNCOUNTED)
            if not is_known_word:
                log_correction += speech.log_new_word_factors[self.phrase_lengths[option, token + 1]]

        total = 0.0
        for new_tables in range(1 << token_count):
            weight = 1.0
            all_tables = self.dish_prior.total_weight(franchise.counters[TABLES_IN_USE], UNCOUNTED)  # m + α
            for token in range(token_count):
                opens_table = new_tables >> token & 1
                if not opens_table:
                    weight *= self.bigram_counts[token]
                elif weight:
                    word = phrase[token + 1]
                    word_tables = franchise.tables_per_dish[word]
                    for earlier in range(token):
                        if new_tables >> earlier & 1 and phrase[earlier + 1] == word:
                            word_tables += 1
                    word_weight = word_tables + speech.base_weights[self.phrase_lengths[option, token + 1]]
                    weight = (
                        weight * self.table_prior.weight_of_new_cluster(UNCOUNTED, UNCOUNTED) * word_weight / all_tables
                    )
                    all_tables += 1
            total += weight
            self.cumulative_weights[option, new_tables] = total
        return log_correction + quick_log(total / denominator)
