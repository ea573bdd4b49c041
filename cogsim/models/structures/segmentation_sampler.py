"""The Markov chain of word segmentation: its start, its compiled state, its scores and its explanations.

segmentation.py states the model, and compiled/samplers/segmentation.py makes the moves.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from cogsim import compiled
from cogsim.analysis.log_weights import normalise_log_weights
from cogsim.data.domains.speech import utterances_in
from cogsim.data.io.formats import running_text
from cogsim.data.matching import NEW, matched
from cogsim.data.table import Table
from cogsim.engine.decision import Decision, percent
from cogsim.engine.protocol import Inputs, Structure
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError
from cogsim.figures.short_names import shortened
from cogsim.models.base import decisions
from cogsim.models.base.markov_chain import Sampler, SamplerState, checked_array, decisions_until
from cogsim.models.structures.params import SegmentationParams
from cogsim.parts.partition_priors import ChineseRestaurantProcess, concentration

if TYPE_CHECKING:
    from cogsim.compiled.likelihoods.lexicons import BigramLexicon, Speech, UnigramLexicon
    from cogsim.compiled.runtime.decision_record import DecisionRecord
    from cogsim.compiled.samplers.segmentation import Occurrences, SegmentationState

ChainState = SamplerState["SegmentationState"]

# What 'auto' stands for in the unigram and the bigram model, from Goldwater, Griffiths & Johnson (2009).
DEFAULTS_BY_ORDER = {1: {"alpha": 20.0, "stop": 0.5}, 2: {"alpha": 3000.0, "stop": 0.2}}
SCORED_UNITS = ("token", "boundary", "lexicon")
MEASURES = ("precision", "recall", "f")
OUTCOMES = {  # by whether there was a boundary, and whether there is one now
    (False, False): "It stays one word",
    (False, True): "It was cut in two",
    (True, False): "The two words became one",
    (True, True): "They stay two words",
}


class SegmentationSampler(Sampler["SegmentationState"]):
    """Collapsed Gibbs sampling of word boundaries, with annealing (Goldwater, Griffiths & Johnson 2009).

    A sweep visits each site between two symbols of an utterance in `data`. It chooses between one word w and the two
    words w₁ w₂ that a boundary there would make, given all the other words, at a temperature T that cools from 10 to 1:

        P(boundary) / P(no boundary) = (P(w₁, w₂ | the rest) / P(w | the rest)) ^ (1 / T)

    It then proposes to change, all together, the sites that would make the same two words (Liang, Jordan & Klein 2010).

    The latent state has a 1 or a 0 for each site under "boundaries", and the number of sweeps of cooling so far under
    "age". The bigram model adds "seats": each word token's table in the Chinese restaurant franchise, which is stored
    at the token's last symbol, with -1 at the other symbols.

    Any spaces in the text are hidden from the model, and mark the true words that it is scored against.
    """

    auxiliary_arrays = ("cursor", "age", "seats")
    component_noun = "word"
    extra_traces = ("tokens", "right_tokens", "right_boundaries", "right_types", "token_f")

    def __init__(self, data: Table, inputs: Inputs, params: SegmentationParams) -> None:
        super().__init__(data, inputs, params)
        self.params = params
        self.speech = utterances_in(data)
        # These are "alpha" and "stop", with numbers in place of 'auto'.
        self.resolved_settings = dict(DEFAULTS_BY_ORDER[params.order])
        if params.alpha != "auto":
            self.resolved_settings["alpha"] = params.alpha
        if params.stop != "auto":
            self.resolved_settings["stop"] = params.stop
        self.cooling_sweeps = params.cooling if params.anneal else 0
        self.notes += running_text.unused_columns_notes(data, running_text.text_column(data) or [])
        self.has_spaces = bool(self.speech.true_ends[self.speech.boundary_sites].any())
        if not self.has_spaces:
            self.notes.append("The text has no spaces, so the scores take each utterance to be one word.")
        self.declare_traces("types", ())
        score_trace = {"token_f": "token F"} if self.has_spaces else {}
        self.traces = {**score_trace, "types": "words in the lexicon", "log_joint": "log joint"}
        self.ranges = {**self.ranges, "boundaries": (0, 1)}
        self.dimensions = {"boundaries": ("place",)}
        self.draw_bytes = len(self.speech.boundary_sites)
        work_per_site = (70 if params.order == 1 else 400) * (3 if params.type_moves else 1)
        self.sweep_work = work_per_site * len(self.speech.boundary_sites)
        self.method = "Boundaries were sampled one at a time by collapsed Gibbs sampling" + (
            f", cooling from a temperature of 10 over {params.cooling:,} sweeps." if params.anneal else "."
        )
        if params.type_moves:
            self.method += (
                " Each sweep also made Metropolis-Hastings proposals to change all the boundaries of one type together "
                "(after Liang, Jordan & Klein, 2010)."
            )

    @cached_property
    def is_true_word(self) -> np.ndarray:
        """For the id of every possible word, 1 if it is a word of the text as the user spaced it, and otherwise 0."""
        is_true = np.zeros(self.speech.spans.max() + 1, np.uint8)
        _, _, words = self.speech.words_in(self.speech.true_ends)
        is_true[words] = 1
        return is_true

    @cached_property
    def true_lexicon(self) -> Counter[str]:
        """The words of the text as the user spaced it, each with its number of uses."""
        return self.lexicon_of(self.speech.true_ends)

    def log_spellings(self) -> np.ndarray:
        """Return log P₀(w), the probability of spelling a given word w, for each length L that a word could have.

            P₀(w) = p# (1 − p#)^(L − 1) / S^L

        where S is the size of the alphabet and p# is the parameter `stop`. The separator has the length 0, and gets 0.
        """
        stop = self.resolved_settings["stop"]
        alphabet_size = self.speech.codes.max()  # one of the codes, which start at 0, is the separator's
        lengths = np.arange(self.speech.symbols_to_end.max() + 1)
        log_base = np.log(stop) + (lengths - 1) * np.log1p(-stop) - lengths * np.log(alphabet_size)
        return np.asarray(np.r_[0, log_base[1:]])

    def log_base_weights(self) -> np.ndarray:
        """Return log(α P₀(w)), the weight of coining a given word w, for each length that a word could have.

        In the bigram model these are halved, and the other half of P₀ goes to the separator, which counts as a word of
        length 0. A separator stands before the first utterance, between utterances, and after the last.
        """
        alpha = self.resolved_settings["alpha"]
        return np.asarray(self.log_spellings() + np.log(alpha / 2 if self.params.order == 2 else alpha))

    @cached_property
    def compiled_speech(self) -> "Speech":
        """The utterances, the weights of new words and the true words, in the form that the compiled sampler reads."""
        speech = self.speech
        log_weights = self.log_base_weights()
        # A long word's weight would underflow, so it is raised to a floor, and the difference is kept as a log.
        floored = np.maximum(log_weights, compiled.likelihoods.lexicons.MIN_LOG_BASE_WEIGHT)
        firsts, lasts, _ = speech.words_in(speech.true_ends)
        true_lengths = np.zeros(len(speech.text), np.int32)
        true_lengths[lasts] = lasts - firsts + 1
        return compiled.likelihoods.lexicons.Speech(
            is_separator=speech.is_separator,
            boundary_sites=speech.boundary_sites,
            first_span=speech.first_span,
            spans=speech.spans,
            base_weights=np.exp(floored),
            log_new_word_factors=log_weights - floored,
            true_lengths=true_lengths,
            is_true_word=self.is_true_word,
            true_token_count=len(lasts),
        )

    @cached_property
    def occurrences(self) -> "Occurrences":
        """Where each possible word is spelt in the text. Only moves on whole types need that."""
        spans = self.speech.spans if self.params.type_moves else self.speech.spans[:0]
        symbols = np.arange(len(self.speech.text), dtype=np.int32)
        return compiled.samplers.segmentation.Occurrences(
            first_entry=np.r_[0, np.bincount(spans).cumsum()].astype(np.int32),
            starts=np.repeat(symbols, self.speech.symbols_to_end)[np.argsort(spans, kind="stable")],
        )

    def start(self, rng: np.random.Generator) -> Arrays:
        """Start with boundaries at random."""
        boundaries = (rng.random(len(self.speech.boundary_sites)) < 0.5).astype(np.uint8)
        return self._variables_with(boundaries, age=np.array(0)) | self.initial_cursor_and_values()

    def _variables_with(self, boundaries: np.ndarray, age: np.ndarray) -> Arrays:
        """Return latent variables with these boundaries and, in the bigram model, each token at a table of its own."""
        variables = {"boundaries": boundaries, "age": age}
        if self.params.order == 2:
            tables = np.where(self._needs_table(boundaries), np.arange(len(self.speech.text)), -1)
            variables["seats"] = tables.astype(np.int32)
        return variables

    def _needs_table(self, boundaries: np.ndarray) -> np.ndarray:
        """Return, for each symbol, whether it ends a token that needs a CRP table in the bigram model.

        The text has a separator before the first utterance, between utterances, and after the last. Every word needs a
        table, and so does every separator except the first, which follows no word.
        """
        return np.r_[False, self.speech.ends_of(boundaries)[1:] > 0]

    def variables_after_edit(self, earlier: Self, latent_state: Arrays, earlier_rows: np.ndarray) -> Arrays:
        """Keep the boundaries in each utterance that is spelt as before. Any other begins as one word."""
        earlier_ends = earlier.speech.ends_of(latent_state["boundaries"])
        ends = np.zeros(len(self.speech.text), dtype=np.uint8)
        spans, earlier_spans = ([slice(*each) for each in pairwise(one.speech.separators)] for one in (self, earlier))
        same_utterances = matched(
            (self.speech.text[span] for span in spans), (earlier.speech.text[span] for span in earlier_spans)
        )
        for span, same in zip(spans, same_utterances, strict=True):
            if same != NEW:
                ends[span] = earlier_ends[earlier_spans[same]]
        return self._variables_with(ends[self.speech.boundary_sites], latent_state["age"])

    def slots_used(self, latent_state: Arrays) -> int:
        return 0  # every possible word has its own counts from the start, so the arrays never need to grow

    def _empty_word_model(self, latent_state: Arrays, boundaries: np.ndarray) -> "UnigramLexicon | BigramLexicon":
        """Return the compiled unigram or bigram model, with no words counted yet."""
        possible_words = len(self.is_true_word)
        word_prior = ChineseRestaurantProcess(
            concentration("alpha", "α", self.resolved_settings["alpha"])
        ).compiled_alone()
        if self.params.order == 1:
            return compiled.likelihoods.lexicons.UnigramLexicon(
                prior=word_prior,
                rho=self.params.rho,
                word_counts=np.zeros(possible_words, np.int32),
                totals=np.zeros(2, np.int64),
            )
        symbols = len(self.speech.text)
        tables = checked_array(latent_state, "seats", (symbols,), -1, symbols - 1)
        if ((tables >= 0) != self._needs_table(boundaries)).any():
            raise InputError("The saved run is damaged: its 'seats' do not fit its words.")
        context_prior = ChineseRestaurantProcess(concentration("alpha_context", "α₁", self.params.alpha_context))
        return compiled.likelihoods.lexicons.BigramLexicon(
            dish_prior=word_prior,
            table_prior=context_prior.compiled_alone(),
            franchise=compiled.priors.chinese_restaurant_franchise.empty_franchise(
                tables, possible_words, possible_words
            ),
            phrases=np.zeros((2, 4), np.int64),
            phrase_lengths=np.zeros((2, 4), np.int64),
            bigram_counts=np.zeros(3),
            cumulative_weights=np.zeros((2, 8)),
            old_tables=np.zeros(symbols, np.int32),
            reopened_tables=np.zeros(symbols, np.int32),
        )

    def build_compiled_state(self, latent_state: Arrays, capacity: int) -> "SegmentationState":
        boundaries = checked_array(latent_state, "boundaries", self.speech.boundary_sites.shape, 0, 1)
        speech = self.compiled_speech
        # The count stops one sweep after the cooling ends.
        max_age = self.cooling_sweeps + 1 if self.params.anneal else 0
        return compiled.samplers.segmentation.SegmentationState(
            speech=speech._replace(log_new_word_factors=speech.log_new_word_factors.copy()),
            log_floor_corrections=speech.log_new_word_factors,
            log_spellings=self.log_spellings(),
            ends=self.speech.ends_of(boundaries),
            lexicon=self._empty_word_model(latent_state, boundaries),
            occurrences=self.occurrences,
            slice_sampler=self.values_in_latent_state(latent_state).slice_sampler({}),
            cursor=self.restore_cursor(latent_state, len(boundaries), len(boundaries) * self.params.type_moves),
            sweeps_annealed=np.array([min(int(checked_array(latent_state, "age", (), 0, 2**62)), max_age)]),
            annealing_length=self.cooling_sweeps,
            is_counted=np.zeros(1, np.int64),
            word_seen=np.zeros(len(self.is_true_word), np.uint8),
            token_ends=np.zeros(len(self.speech.text), np.int64),
            token_words=np.zeros(len(self.speech.text), np.int64),
            places=np.zeros(len(self.speech.text), np.int64),
            old_boundaries=np.zeros(len(self.speech.text), np.uint8),
        )

    def latent_variables(self, compiled_state: "SegmentationState") -> Arrays:
        arrays = {
            "boundaries": compiled_state.ends[self.speech.boundary_sites],
            "age": np.array(compiled_state.sweeps_annealed[0]),
        }
        word_model = compiled_state.lexicon
        if isinstance(word_model, compiled.likelihoods.lexicons.BigramLexicon):
            arrays["seats"] = word_model.franchise.table_of.copy()
        return arrays

    def advance_compiled(self, state: ChainState, record: "DecisionRecord", rng: np.random.Generator) -> Arrays:
        boundaries = np.empty((record.sweeps, len(self.speech.boundary_sites)), dtype=np.uint8)
        compiled.samplers.segmentation.advance(state.compiled, record, (boundaries,), rng)
        return {"boundaries": boundaries[: record.made[compiled.runtime.decision_record.SWEEPS]].copy()}

    def structures(self, draws: Arrays) -> Mapping[str, Structure]:
        return {"boundaries": Structure("boundaries", draws["boundaries"])}

    def describe_next_decision(self, state: ChainState) -> str:
        _, move, index = state.compiled.cursor.at
        if move == compiled.samplers.segmentation.BOUNDARY:
            description = f"boundary {index + 1:,} of {len(self.speech.boundary_sites):,}"
        else:
            description = "words everywhere at once"
        if state.compiled.sweeps_annealed[0] < self.cooling_sweeps:
            description += f", T = {1 / state.compiled.inverse_temperature():.3g}"
        return description

    def decisions_to_skip(self, state: ChainState, event: str, item: int) -> int:
        _, move, _ = state.compiled.cursor.at
        if move != compiled.samplers.segmentation.BOUNDARY:
            return 0
        utterance = np.searchsorted(self.speech.rows, item)
        first_site = np.searchsorted(self.speech.boundary_sites, self.speech.separators[utterance])
        return decisions_until(state, int(first_site))

    def resolved_params(self, state: ChainState) -> dict[str, Any]:
        return dict(self.resolved_settings)

    def warm_up_sweeps(self, latent_state: Arrays) -> int:
        return max(0, self.cooling_sweeps - int(latent_state["age"]))

    def warnings(self, state: ChainState) -> list[str]:
        if self.cooling_sweeps and state.compiled.sweeps_annealed[0] <= self.cooling_sweeps:
            sweeps = self.cooling_sweeps
            return [f"The chains cool for {sweeps:,} sweeps. Until that is over, results are not the posterior's."]
        return []

    def lexicon_of(self, ends: np.ndarray) -> Counter[str]:
        """Return the words of a segmentation, each with its number of uses. `ends` has a 1 where each word ends."""
        firsts, lasts, words = self.speech.words_in(ends)
        _, first_uses, counts = np.unique(words, return_index=True, return_counts=True)
        spellings = (self.speech.text[firsts[token] : lasts[token] + 1] for token in first_uses.tolist())
        return Counter(dict(zip(spellings, counts.tolist(), strict=True)))

    def score_counts(self, ends: np.ndarray) -> Arrays:
        """Count one segmentation's word tokens and types, and its correct tokens, boundaries and types, for `scores`.

        `ends` has a 1 where each word ends. The sampler records the same counts as traces after each sweep.
        """
        firsts, lasts, words = self.speech.words_in(ends)
        types = np.unique(words)
        is_correct_token = self.compiled_speech.true_lengths[lasts] == lasts - firsts + 1
        return {
            "tokens": np.array(len(words)),
            "types": np.array(len(types)),
            "right_tokens": is_correct_token.sum(),
            "right_boundaries": (ends & self.speech.true_ends)[self.speech.boundary_sites].sum(),
            "right_types": self.is_true_word[types].sum(),
        }

    def scores(self, traces: Arrays) -> dict[str, float]:
        """Return the precision, recall and F score of the word tokens, the boundaries and the lexicon.

            precision = correct / proposed,   recall = correct / true,   F = correct / the mean of proposed and true

        `traces` has the counts of each sweep, and each score is a mean over the sweeps. A ratio of 0 to 0 counts as 0.
        """
        utterances = len(self.speech.rows)
        true_tokens = int((self.speech.true_ends > self.speech.is_separator).sum())
        counts: dict[str, tuple[np.ndarray, np.ndarray, int]] = {
            "token": (traces["right_tokens"], traces["tokens"], true_tokens),
            "boundary": (traces["right_boundaries"], traces["tokens"] - utterances, true_tokens - utterances),
            "lexicon": (traces["right_types"], traces["types"], int(self.is_true_word.sum())),
        }
        return {
            f"{unit}_{measure}": float(np.mean(correct / np.maximum(denominator, 0.5)))
            for unit, (correct, proposed, true) in counts.items()
            for measure, denominator in zip(MEASURES, (proposed, np.array(true), (proposed + true) / 2), strict=True)
        }

    def spaced_rows(self, ends: np.ndarray) -> list[str]:
        """Return each row's utterance with spaces between its words. `ends` has a 1 where each word ends."""
        symbols = zip(self.speech.text, ends.tolist(), strict=True)
        text = "".join(f"{symbol} " if is_end else symbol for symbol, is_end in symbols)
        by_row = dict(zip(self.speech.rows.tolist(), text.strip().split("\n"), strict=True))
        return [by_row.get(row, "").strip() for row in range(len(self.data))]

    def summarise(self, state: ChainState, sample: Sample) -> Mapping[str, Result]:
        scores = cache(lambda: self.scores(sample.traces))
        best_ends = cache(lambda: self.speech.ends_of(sample.best("boundaries")))

        def score_result(key: str) -> Result:
            return Result(lambda: scores()[key])

        score_keys = (f"{unit}_{measure}" for unit in SCORED_UNITS for measure in MEASURES)
        return {
            "boundaries": Result(lambda: sample.pooled("boundaries").mean(0), ("place", 1)),
            **{key: score_result(key) for key in score_keys},
            "lexicon": Result(lambda: dict(self.lexicon_of(best_ends()).most_common())),
            "segmented": Result(lambda: self.spaced_rows(best_ends()), ("item", self.data.row_names)),
        }

    def explain(self, record: "DecisionRecord") -> Decision:
        """Describe for the user the sampler's last choice of whether a stretch of text is one word or two.

        In the result, `features` are three positions in the text: the first symbol of the words, the symbol that the
        boundary would follow, and the last symbol.
        """
        step = decisions.step_info(record)
        if step.move == compiled.samplers.segmentation.WHOLE_TYPE:
            return self._explain_move_on_type(record)
        if step.move != compiled.samplers.segmentation.BOUNDARY:
            return decisions.explain_sweep_cut_short()
        first, site, last = step.first_symbol, step.boundary, step.last_symbol
        left, right = self._words_around(first, site, last)
        log_endings, log_words, inverse_temperatures, log_weights = record.table[:2].T
        probabilities = normalise_log_weights(log_weights)

        table = {}
        if self.params.order == 1:
            table["endings"] = np.exp(log_endings)
            legend = (
                "Words: the chance of each, from its other uses or else its spelling. Endings: that the utterance goes "
                "on, or ends, after each. The chance goes with their product."
            )
        else:
            legend = "Words: the chance of each after the one before, and of the word that follows them."
        if log_words.max() < -decisions.MAX_LOG_FIT:  # both probabilities are too small to show
            log_words = log_words - log_words.max()
            legend += " They are given relative to the better."
        table["words"] = np.exp(log_words)
        table["chance"] = probabilities
        power = inverse_temperatures[0]
        if power < 1:
            legend += f" At a temperature of {1 / power:.3g}, it is raised to the power {power:.3g}."

        outcome = OUTCOMES[bool(step.previous), bool(step.chosen)]
        return Decision(
            f"One word or two: {left}·{right}",
            (left + right, f"{left} {right}"),
            tuple(table),
            np.column_stack(list(table.values())),
            step.chosen,
            f"{outcome}. That had a chance of {percent(probabilities[step.chosen])}.",
            legend,
            log_weights,
            items=(self.speech.row_at(site),),
            features=(first, site, last),
        )

    def _words_around(self, first: int, site: int, last: int) -> tuple[str, str]:
        """Return the two words that a boundary after `site` makes of these symbols, shortened if they are long."""
        return shortened(self.speech.text[first : site + 1], 20), shortened(self.speech.text[site + 1 : last + 1], 20)

    def _explain_move_on_type(self, record: "DecisionRecord") -> Decision:
        """Describe a proposal to change together all the sites that would make the same two words."""
        step = decisions.step_info(record)
        if not step.options:
            return decisions.explain_without_options(
                "Cut or join a word everywhere?", "Every pair of words that occurs in several places has had its turn."
            )
        first, site, last = step.first_symbol, step.boundary, step.last_symbol
        left, right = self._words_around(first, site, last)
        if step.proposed >= step.previous:
            verb, subject = "cut", f"Cut {left}{right} into {left} + {right}?"
        else:
            verb, subject = "join", f"Join {left} + {right} into {left}{right}?"
        decision = decisions.explain_metropolis_step(record, subject, verb, features=(first, site, last))
        counts = (
            f"Of the {step.count:,} places where it occurs, {step.previous:,} had a cut, and the proposal cuts "
            f"{step.proposed:,}."
        )
        return replace(decision, outcome=f"{counts} {decision.outcome}")
