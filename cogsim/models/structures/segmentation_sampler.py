"""Finding words in unbroken speech (Goldwater, Griffiths & Johnson 2009)."""

from collections import Counter
from collections.abc import Mapping
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from cogsim import compiled
from cogsim.analysis.log_weights import normalise_log_weights
from cogsim.data.domains.speech import utterances_in
from cogsim.data.io.formats import running_text
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.protocol import Inputs
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError
from cogsim.figures.short_names import shortened
from cogsim.models.base import decisions
from cogsim.models.base.markov_chain import Sampler, SamplerState, checked, decisions_until
from cogsim.models.structures.params import SegmentationParams
from cogsim.parts.partition_priors import ChineseRestaurantProcess, concentration

if TYPE_CHECKING:
    from cogsim.compiled.runtime.decision_record import DecisionRecord

USUAL = {1: {"alpha": 20.0, "stop": 0.5}, 2: {"alpha": 3000.0, "stop": 0.2}}  # the paper's, by order
SCORED, MEASURES = ("token", "boundary", "lexicon"), ("precision", "recall", "f")
OUTCOMES = {  # by whether there was a boundary, and whether there is one now
    (False, False): "It stays one word",
    (False, True): "It was cut in two",
    (True, False): "The two words became one",
    (True, True): "They stay two words",
}


class Segmentation(Sampler):
    component_noun = "word"
    measured = ("tokens", "right_tokens", "right_boundaries", "right_types", "token_f")

    def __init__(self, data: Table, inputs: Inputs, params: SegmentationParams) -> None:
        super().__init__(data, inputs, params)
        self.speech, self.params = utterances_in(data), params
        self.settings = {
            name: usual if (own := getattr(params, name)) == "auto" else own
            for name, usual in USUAL[params.order].items()
        }
        self.cooling = params.cooling * params.anneal
        self.notes += running_text.unused_columns_notes(data, running_text.text_column(data) or [])
        self.spaced = bool(self.speech.true_ends[self.speech.boundary_sites].any())
        if not self.spaced:
            self.notes.append("The text has no spaces, so the scores take each utterance to be one word.")
        self.watch("types", ())
        self.traces = {"token_f": "token F"} if self.spaced else {}
        self.traces = {**self.traces, "types": "words in the lexicon", "log_joint": "log joint"}
        self.ranges = {**self.ranges, "boundaries": (0, 1)}
        self.dimensions, self.draw_bytes = {"boundaries": ("place",)}, len(self.speech.boundary_sites)
        self.method = "Boundaries were sampled one at a time by collapsed Gibbs sampling" + (
            f", cooling from a temperature of 10 over {params.cooling:,} sweeps." if params.anneal else "."
        )

    @cached_property
    def true_words(self) -> np.ndarray:
        found = np.zeros(self.speech.spans.max() + 1, np.uint8)
        found[self.speech.words_in(self.speech.true_ends)[2]] = 1
        return found

    @cached_property
    def true_lexicon(self) -> Counter[str]:
        return self.lexicon(self.speech.true_ends)

    @cached_property
    def heard(self) -> "compiled.samplers.segmentation.Speech":
        """For bigrams, half of the base measure is the pause between utterances, whose length is 0."""
        speech, alpha, stop = self.speech, self.settings["alpha"], self.settings["stop"]
        lengths = np.arange(speech.symbols_to_end.max() + 1)
        log_base = np.log(stop) + (lengths - 1) * np.log1p(-stop) - lengths * np.log(speech.codes.max())
        log_base = np.r_[0, log_base[1:]] + np.log(alpha / self.params.order)
        known = speech.is_separator, speech.boundary_sites, speech.first_span, speech.spans
        (firsts, lasts, _), true_lengths = speech.words_in(speech.true_ends), np.zeros(len(speech.text), np.int32)
        true_lengths[lasts], kept = lasts - firsts + 1, np.maximum(log_base, compiled.samplers.segmentation.FAINTEST)
        return compiled.samplers.segmentation.Speech(
            *known, np.exp(kept), log_base - kept, true_lengths, self.true_words, len(lasts)
        )

    def start(self, rng: np.random.Generator) -> Arrays:
        """Boundaries at random, and for bigrams every word at a table of its own."""
        boundaries = (rng.random(len(self.speech.boundary_sites)) < 0.5).astype(np.uint8)
        core = {"boundaries": boundaries, "age": np.array(0), **self.at_the_start()}
        tables = np.where(self._customers(boundaries), np.arange(len(self.speech.text)), -1).astype(np.int32)
        return core | ({"seats": tables} if self.params.order == 2 else {})

    def _customers(self, boundaries: np.ndarray) -> np.ndarray:
        return np.r_[False, self.speech.ends_of(boundaries)[1:] > 0]

    def slots_used(self, core: Arrays) -> int:
        return 0

    def allocate(self, core: Arrays, capacity: int) -> Any:
        module, count, size = compiled.samplers.segmentation, len(self.true_words), len(self.speech.text)
        boundaries = checked(core, "boundaries", self.speech.boundary_sites.shape, 0, 1)
        word_prior = ChineseRestaurantProcess(concentration("alpha", "α", self.settings["alpha"])).compiled_alone()
        if self.params.order == 1:
            lexicon: Any = module.Unigrams(
                word_prior, self.params.rho, np.zeros(count, np.int32), np.zeros(2, np.int64)
            )
        else:
            if ((checked(core, "seats", (size,), -1, size - 1) >= 0) != self._customers(boundaries)).any():
                raise InputError("The saved run is damaged: its 'seats' do not fit its words.")
            franchise = compiled.priors.chinese_restaurant_franchise.empty_franchise(core["seats"], count, count)
            scratch = *np.zeros((2, 2, 4), np.int64), np.zeros(3), np.zeros((2, 8))
            in_context = ChineseRestaurantProcess(concentration("alpha_context", "α₁", self.params.alpha_context))
            lexicon = module.Bigrams(word_prior, in_context.compiled_alone(), franchise, *scratch)
        return module.Listener(
            self.heard,
            self.speech.ends_of(boundaries),
            lexicon,
            self.values_for(core).slice_sampler({}),
            self.cursor_in(core, len(boundaries)),
            np.array([min(int(checked(core, "age", (), 0, 2**62)), self.cooling + self.params.anneal)]),
            self.cooling,
            np.zeros(1, np.int64),
            np.zeros(count, np.uint8),
            *np.zeros((2, size), np.int64),
        )

    def structure(self, compiled_state: Any) -> Arrays:
        core = {"boundaries": compiled_state.ends[self.speech.boundary_sites], "age": np.array(compiled_state.age[0])}
        return core | ({"seats": compiled_state.lexicon.franchise.table_of.copy()} if self.params.order == 2 else {})

    def call_kernel(self, state: SamplerState, record: "DecisionRecord", rng: np.random.Generator) -> Arrays:
        boundaries = np.empty((record.sweeps, len(self.speech.boundary_sites)), dtype=np.uint8)
        compiled.samplers.segmentation.advance(state.compiled, record, (boundaries,), rng)
        return {"boundaries": boundaries[: record.made[compiled.runtime.decision_record.SWEEPS]].copy()}

    def describe_next_decision(self, state: SamplerState) -> str:
        heat = f", T = {1 / state.compiled.coolness():.3g}" * bool(state.compiled.age[0] < self.cooling)
        return f"boundary {state.compiled.cursor.at[-1] + 1:,} of {len(self.speech.boundary_sites):,}{heat}"

    def decisions_to_skip(self, state: SamplerState, event: str, item: int) -> int:
        utterance = np.searchsorted(self.speech.rows, item)
        return decisions_until(
            state, int(np.searchsorted(self.speech.boundary_sites, self.speech.separators[utterance]))
        )

    def resolved_params(self, state: SamplerState) -> dict[str, Any]:
        return dict(self.settings)

    def warm_up_sweeps(self, core: Arrays) -> int:
        return max(0, self.cooling - int(core["age"]))

    def warnings(self, state: SamplerState) -> list[str]:
        if self.cooling and state.compiled.age[0] <= self.cooling:
            return [
                f"The chains cool for {self.cooling:,} sweeps. Until that is over, results are not the posterior's."
            ]
        return []

    def lexicon(self, ends: np.ndarray) -> Counter[str]:
        firsts, lasts, words = self.speech.words_in(ends)
        _, places, counts = np.unique(words, return_index=True, return_counts=True)
        spelt = (self.speech.text[firsts[at] : lasts[at] + 1] for at in places.tolist())
        return Counter(dict(zip(spelt, counts.tolist(), strict=True)))

    def counts_for(self, ends: np.ndarray) -> Arrays:
        """What the traces would have of one segmentation."""
        firsts, lasts, words = self.speech.words_in(ends)
        right = self.heard.true_lengths[lasts] == lasts - firsts + 1
        return {
            "tokens": np.array(len(words)),
            "types": np.array(len(types := np.unique(words))),
            "right_tokens": right.sum(),
            "right_boundaries": (ends & self.speech.true_ends)[self.speech.boundary_sites].sum(),
            "right_types": self.true_words[types].sum(),
        }

    def scores(self, traces: Arrays) -> dict[str, float]:
        """Each is the mean over sweeps. Where nothing was found, or is to be, it is 0."""
        utterances, tokens = len(self.speech.rows), int((self.speech.true_ends > self.speech.is_separator).sum())
        found: dict[str, tuple[Any, Any, int]] = {
            "token": (traces["right_tokens"], traces["tokens"], tokens),
            "boundary": (traces["right_boundaries"], traces["tokens"] - utterances, tokens - utterances),
            "lexicon": (traces["right_types"], traces["types"], int(self.true_words.sum())),
        }
        return {
            f"{scored}_{measure}": float(np.mean(right / np.maximum(among, 0.5)))
            for scored, (right, proposed, true) in found.items()
            for measure, among in zip(MEASURES, (proposed, true, (proposed + true) / 2), strict=True)
        }

    def summarise(self, state: SamplerState, sample: Sample) -> Mapping[str, Result]:
        scores = cache(lambda: self.scores(sample.traces))

        @cache
        def best() -> np.ndarray:
            return self.speech.ends_of(sample.best("boundaries"))

        def segmented() -> list[str]:
            spaced = "".join(symbol + " " * end for symbol, end in zip(self.speech.text, best().tolist(), strict=True))
            found = dict(zip(self.speech.rows.tolist(), spaced.strip().split("\n"), strict=True))
            return [found.get(row, "").strip() for row in range(len(self.data))]

        keys = (f"{scored}_{measure}" for scored in SCORED for measure in MEASURES)
        return {
            "boundaries": Result(lambda: sample.pooled("boundaries").mean(0), ("place", 1)),
            **{key: Result(partial(lambda key: scores()[key], key)) for key in keys},
            "lexicon": Result(lambda: dict(self.lexicon(best()).most_common())),
            "segmented": Result(segmented, ("item", self.data.row_names)),
        }

    def explain(self, record: "DecisionRecord") -> Decision:
        step = decisions.step_info(record)
        first, at, last, chosen = step.first_symbol, step.boundary, step.last_symbol, step.chosen
        if step.move != compiled.samplers.segmentation.BOUNDARY:
            return decisions.sweep_cut_short()
        left, right = (
            shortened(each, 20) for each in (self.speech.text[first : at + 1], self.speech.text[at + 1 : last + 1])
        )
        (log_ending, log_words, coolness, log_chances), options = record.table[:2].T, (left + right, f"{left} {right}")
        chances, unigrams = normalise_log_weights(log_chances), self.params.order == 1
        extreme = log_words.max() < -decisions.LARGEST_LOG
        table = {"endings": np.exp(log_ending)} if unigrams else {}
        table |= {"words": np.exp(log_words - extreme * log_words.max()), "chance": chances}
        did = OUTCOMES[bool(step.previous), bool(chosen)]
        legend = (
            "Words: the chance of each, from its other uses or else its spelling. Endings: that the utterance goes on, "
            "or ends, after each. The chance goes with their product."
            if unigrams
            else "Words: the chance of each after the one before, and of the word that follows them."
        )
        if extreme:
            legend += " They are given relative to the better."
        if coolness[0] < 1:
            legend += f" At a temperature of {1 / coolness[0]:.3g}, it is raised to the power {coolness[0]:.3g}."
        return Decision(
            f"One word or two: {left}·{right}",
            options,
            tuple(table),
            np.column_stack(list(table.values())),
            chosen,
            f"{did}. That had a chance of {decisions.percent(chances[chosen])}.",
            legend,
            log_chances,
            items=(self.speech.row_at(at),),
            features=(first, at, last),
        )
