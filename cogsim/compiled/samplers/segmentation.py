"""Collapsed Gibbs sampling of the word boundaries in unbroken speech (Goldwater, Griffiths & Johnson 2009).

A sweep visits each site at which a boundary could be. With the other boundaries fixed, the symbols around the site are
either one word or two, and one of those is drawn in proportion to its probability given all the other words, which
likelihoods/lexicons.py computes. While the chain is annealed, the odds are raised to a power below 1.

One site at a time, a word that is used in many places can hardly be cut in two, since each use is held in place by all
the others. So the sweep then proposes to change all the sites of one *type* together (`resample_type`). Sites are of
one type if they would make the same two words. Source: Liang, Jordan & Klein (2010).

models/structures/segmentation_sampler.py builds the state and explains each decision.
"""

from typing import NamedTuple

import numpy as np

from cogsim.compiled.likelihoods.lexicons import ONE_WORD, PAUSE, TWO_WORDS, Lexicon, Speech, word_end, word_start
from cogsim.compiled.moves.slice_sampling import SliceSampler
from cogsim.compiled.moves.split_merge import AT_RANDOM, allocate_item
from cogsim.compiled.runtime.decision_record import Cursor, DecisionRecord
from cogsim.compiled.runtime.jit import entry_point, hot, inlined, subroutine, with_methods
from cogsim.compiled.runtime.sweep_loop import COUNT_TRACE, LOG_JOINT_TRACE, run_sweeps

BOUNDARY, WHOLE_TYPE = range(2)  # the moves of a sweep
# A sweep's trace has the number of distinct words, the log joint, and then these scores against the true words.
FOUND_TOKENS, RIGHT_TOKENS, RIGHT_BOUNDARIES, RIGHT_TYPES, TOKEN_F = range(2, 7)
START_TEMPERATURE = 10.0  # of annealing


class Occurrences(NamedTuple):
    """Where in the text each possible word is spelt, whether or not it is a word there now."""

    first_entry: np.ndarray  # by word id, where its entries begin in `starts`; and last the total
    starts: np.ndarray  # the position of the first symbol of every stretch, sorted by word id and then by position


@with_methods
class SegmentationState(NamedTuple):
    """A segmentation of the speech into words, with the lexicon's counts and the progress of annealing.

    It is a `ChainState`, and runtime/sweep_loop.py says what the methods of one do.
    """

    speech: Speech
    log_floor_corrections: np.ndarray  # by a word's length: `speech.log_new_word_factors` when it is not heated
    log_spellings: np.ndarray  # by a word's length: log P₀(word)
    ends: np.ndarray  # 1 at the last symbol of each word, and at each separator, which is a word by itself
    lexicon: Lexicon
    occurrences: Occurrences  # it is empty if no moves are made on whole types
    slice_sampler: SliceSampler  # it is empty, as this model learns no hyperparameter
    cursor: Cursor
    sweeps_annealed: np.ndarray  # one value: the sweeps of annealing so far, and one more once it is over
    annealing_length: int  # how many sweeps of annealing there are to be; 0 for none
    is_counted: np.ndarray  # one value: whether the lexicon has counted the words
    word_seen: np.ndarray  # scratch from here on: a mark for each word id. It is left all 0
    token_ends: np.ndarray  # the last symbol of each token in turn, the pauses included
    token_words: np.ndarray  # the word id of each of those tokens
    places: np.ndarray  # the first symbol of each stretch that has a site of the present type
    old_boundaries: np.ndarray  # whether each of those sites had a boundary before the proposal

    def fill_caches(self) -> None:
        if not self.is_counted[0]:
            count = self.list_tokens()
            self.lexicon.recount_words(self.speech, self.token_ends[:count], self.token_words[:count])
            self.is_counted[0] = 1

    def log_joint_term(self, term: int) -> float:
        """Return the log likelihood that heating raises to a power: that of spelling each distinct word once."""
        count = self.list_tokens()
        total = 0.0
        for token in range(1, count):
            word = self.token_words[token]
            if word != PAUSE and not self.word_seen[word]:
                self.word_seen[word] = 1
                total += self.log_spellings[self.token_ends[token] - self.token_ends[token - 1]]
        for word in self.token_words[:count]:
            self.word_seen[word] = 0
        return total

    @hot
    def has_room(self) -> bool:
        return True

    @hot
    def inverse_temperature(self) -> float:
        """Return the power that a decision's odds are raised to. Annealing raises it evenly from 0.1 to 1."""
        if self.sweeps_annealed[0] >= self.annealing_length:
            return 1.0
        rise = (START_TEMPERATURE - 1) * self.sweeps_annealed[0] / self.annealing_length
        return float((1 + rise) / START_TEMPERATURE)

    @hot
    def decide(self, move: int, index: int, record: DecisionRecord, rng: np.random.Generator) -> int:
        if move == WHOLE_TYPE:
            return resample_next_type(self, index, record, rng)
        site = self.speech.boundary_sites[index]
        first, last = word_start(self.ends, site), word_end(self.ends, site + 1)
        record.step.move = BOUNDARY
        record.step.first_symbol = first
        record.step.boundary = site
        record.step.last_symbol = last
        record.step.previous = self.ends[site]
        self.lexicon.sample_boundary(self.speech, self.ends, first, site, last, self.inverse_temperature(), record, rng)
        return 1

    def list_tokens(self) -> int:
        """Fill `token_ends` and `token_words` from the present boundaries, and return the number of tokens.

        The pauses count as tokens, so the first and the last are both pauses.
        """
        count = 0
        for symbol in range(len(self.ends)):
            # For speed there is no branch: the entry is overwritten until a word ends, and `count` moves on.
            self.token_ends[count] = symbol
            count += self.ends[symbol]
        for token in range(1, count):
            self.token_words[token] = self.speech.word_id(self.token_ends[token - 1] + 1, self.token_ends[token])
        return count

    def close_sweep(self, trace: np.ndarray, draws: tuple[np.ndarray], sweep: int) -> None:
        """Record a finished sweep, and move the annealing on by one step.

        `draws` gets a 1 or 0 for each possible word boundary. The trace gets the number of distinct words, the log
        joint, and the scores against the true segmentation.
        """
        (drawn_boundaries,) = draws
        for index, site in enumerate(self.speech.boundary_sites):
            drawn_boundaries[sweep, index] = self.ends[site]
        count = self.list_tokens()
        token_ends, token_words = self.token_ends[:count], self.token_words[:count]
        trace[LOG_JOINT_TRACE] = self.lexicon.recount_words(self.speech, token_ends, token_words)
        self.score_tokens(count, trace)
        if self.annealing_length > 0 and self.sweeps_annealed[0] <= self.annealing_length:
            self.sweeps_annealed[0] += 1

    def score_tokens(self, count: int, trace: np.ndarray) -> None:
        """Compare the `count` listed tokens with the true segmentation, and write the scores into a sweep's trace.

        A token is right if a true word has the same two ends. A boundary counts only within an utterance. A type, or
        distinct word, is right if it occurs anywhere among the true words.
        """
        speech = self.speech
        for token in range(1, count):
            word, last = self.token_words[token], self.token_ends[token]
            if word == PAUSE:
                continue
            trace[FOUND_TOKENS] += 1
            if not self.word_seen[word]:
                self.word_seen[word] = 1
                trace[COUNT_TRACE] += 1
                if speech.is_true_word[word]:
                    trace[RIGHT_TYPES] += 1
            # These two run for every token and are hard to predict, so they add a boolean instead of branching.
            trace[RIGHT_TOKENS] += speech.true_lengths[last] == last - self.token_ends[token - 1]
            trace[RIGHT_BOUNDARIES] += (speech.true_lengths[last] > 0) & (self.token_words[token + 1] != PAUSE)
        for word in self.token_words[:count]:
            self.word_seen[word] = 0
        trace[TOKEN_F] = 2 * trace[RIGHT_TOKENS] / (trace[FOUND_TOKENS] + speech.true_token_count)


@entry_point
def advance(
    state: SegmentationState, record: DecisionRecord, draws: tuple[np.ndarray], rng: np.random.Generator
) -> None:
    """Run the sampler for as many steps or sweeps as `record` asks for, saving each sweep's boundaries in `draws`."""
    for length, log_spelling in enumerate(state.log_spellings):
        log_heating = (record.likelihood_power - 1) * log_spelling
        state.speech.log_new_word_factors[length] = state.log_floor_corrections[length] + log_heating
    run_sweeps(state, record, draws, rng)


@subroutine
def resample_next_type(state: SegmentationState, index: int, record: DecisionRecord, rng: np.random.Generator) -> int:
    """Find the next type that has several sites, from site number `index` on, and propose to change them together.

    A type has its turn at its first site. Returns how far the cursor must move to be past that site.
    """
    speech, sites = state.speech, state.speech.boundary_sites
    record.step.move = WHOLE_TYPE
    record.step.options = 0
    for following in range(index, len(sites)):
        site = sites[following]
        first, last = word_start(state.ends, site), word_end(state.ends, site + 1)
        # If the two words are the same, changing one site could change the type of another, so they are left out.
        if speech.word_id(first, site) != speech.word_id(site + 1, last):
            count = list_places_of_type(state, first, site, last)
            if count > 1:
                resample_type(state, count, site - first, last - first, record, rng)
                return following - index + 1
    return len(sites) - index


@inlined
def list_places_of_type(state: SegmentationState, first: int, site: int, last: int) -> int:
    """List in `state.places` where the stretch from `first` to `last` is either one word, or two cut as at `site`.

    Returns their number, or 0 if this place is not the first of them. A place that directly follows a listed one is
    left out, because in the bigram model each would be the other's context.
    """
    ends, occurrences = state.ends, state.occurrences
    word, cut, end = state.speech.word_id(first, last), site - first, last - first
    count = 0
    for entry in range(occurrences.first_entry[word], occurrences.first_entry[word + 1]):
        start = occurrences.starts[entry]
        if not (ends[start - 1] and ends[start + end]):
            continue
        if word_end(ends, start) < start + cut or word_end(ends, start + cut + 1) < start + end:
            continue  # it has a boundary at some other site
        if start < first:
            return 0
        if count == 0 or start > state.places[count - 1] + end + 1:
            state.places[count] = start
            count += 1
    return count


@subroutine
def resample_type(
    state: SegmentationState, count: int, cut: int, end: int, record: DecisionRecord, rng: np.random.Generator
) -> None:
    """Propose new boundaries for the first `count` of `state.places`, and accept or reject them together.

    Each place has its site `cut` symbols after its start, and its last symbol `end` after it. The words of all the
    places are taken out of the lexicon. The first place is then put back the other way, and each of the others is
    drawn in turn, given those before it. This is the sequential allocation of a split-merge move.
    """
    speech, ends, lexicon, places = state.speech, state.ends, state.lexicon, state.places
    power = state.inverse_temperature()
    log_fit, log_proposal = 0.0, 0.0
    record.step.previous = record.step.proposed = 0
    for place in range(count):
        state.old_boundaries[place] = ends[places[place] + cut]
        lexicon.remember_tables(ends, places[place] + cut, places[place] + end)
    for turn in range(2 * count):
        is_leaving = turn < count
        place = count - 1 - turn if is_leaving else turn - count
        first, site, last = places[place], places[place] + cut, places[place] + end
        if is_leaving:
            lexicon.remove_words(speech, ends, first, site, last)
        one = power * lexicon.log_probability_of_words(speech, ends, first, site, last, ONE_WORD)
        two = power * lexicon.log_probability_of_words(speech, ends, first, site, last, TWO_WORDS)
        old = int(state.old_boundaries[place])
        if place == 0:
            option, log_probability = old if is_leaving else 1 - old, 0.0
        else:
            option, log_probability = allocate_item(two - one, old if is_leaving else AT_RANDOM, rng)
        sign = -1.0 if is_leaving else 1.0
        log_fit += sign * (two if option == TWO_WORDS else one)
        log_proposal -= sign * log_probability
        if is_leaving:
            record.step.previous += option
        else:
            record.step.proposed += option
            lexicon.add_words(speech, ends, first, site, last, option, rng)

    record.step.count = count
    record.step.first_symbol = places[0]
    record.step.boundary = places[0] + cut
    record.step.last_symbol = places[0] + end
    if not record.accept(0.0, log_fit, log_proposal, rng):
        for first in places[:count]:
            lexicon.remove_words(speech, ends, first, first + cut, first + end)
        for place in range(count):
            ends[places[place] + cut] = state.old_boundaries[place]
        lexicon.restore_words(speech, ends, places[:count], cut, end)
