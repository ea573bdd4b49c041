"""The hierarchical DP: categories that share clusters (Griffiths et al. 2007), or documents that share topics."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from cogsim import compiled, progress
from cogsim.analysis import partitions
from cogsim.analysis.log_weights import log_sum_exp
from cogsim.data.domains.corpora import corpus_in, is_documents
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.protocol import Inputs, Scene
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError, plural
from cogsim.models.base import decisions, partition_decisions
from cogsim.models.base.markov_chain import Sampler, SamplerState, checked, decisions_until
from cogsim.models.base.partition_results import grouping, k_posterior
from cogsim.models.clusters.labels import Task
from cogsim.models.clusters.partition import Partition, Seated
from cogsim.models.drawing.topics import top_words, topic_word_counts
from cogsim.models.structures.params import SharedParams
from cogsim.parts.hyperparameters import Hyperparameter, HyperparameterValues
from cogsim.parts.partition_priors import ChineseRestaurantProcess, concentration
from cogsim.parts.table_likelihood import TableLikelihood

if TYPE_CHECKING:
    from cogsim.compiled.runtime.decision_record import DecisionRecord

FITS_A_CALL = 10**6  # between chances to cancel
MOST_COMPARED = 100  # draws behind the documents' overlap


class Franchised(Sampler):
    """Customers in groups, each eating a dish. A subclass says what those are."""

    events = ("birth", "death")
    method = "Seats and each table's dish were sampled by collapsed Gibbs sampling in the Chinese restaurant franchise."
    groups: np.ndarray  # each customer's
    group_names: Sequence[str]
    group_noun: str
    drawn: str  # the name of the customers' dishes among the draws

    def set_up(self, params: SharedParams, hyperparameters: Sequence[Hyperparameter], drawn: str, axis: str) -> None:
        self.table_prior = ChineseRestaurantProcess(concentration("alpha", "α", params.alpha))
        self.dish_prior = ChineseRestaurantProcess(concentration("gamma", "γ", params.gamma))
        self.watch(f"{self.component_noun}s", (*hyperparameters, self.table_prior.alpha, self.dish_prior.alpha))
        self.drawn, self.draw_bytes = drawn, 4 * len(self.groups) + 256
        self.ranges = {**self.ranges, drawn: (0, len(self.groups)), "tables": (0, len(self.groups))}
        self.dimensions = {drawn: (axis,), "tables": (self.component_noun,)}

    @abstractmethod
    def dishes(self, values: HyperparameterValues, capacity: int) -> tuple[Any, float]:
        """Empty, and the constant that their likelihood leaves out."""

    @abstractmethod
    def customer(self, index: int) -> tuple[str, int]:
        """What to call one, and its row."""

    def start(self, rng: np.random.Generator) -> Arrays:
        """At random among more dishes than are likely to last, as they die more readily than they are born."""
        count = len(self.groups)
        dishes = partitions.relabel_consecutively(rng.integers(0, 1 + int(2 * np.log(count)), count))
        tables = np.unique(self.groups * count + dishes.astype(np.int64), return_inverse=True)[1]
        return {self.drawn: dishes, "seats": tables.astype(np.int32), **self.at_the_start()}

    def slots_used(self, core: Arrays) -> int:
        count = len(self.groups)
        dishes, tables = checked(core, self.drawn, (count,), 0, count), checked(core, "seats", (count,), 0, count - 1)
        first = np.zeros(count, int)
        first[tables.astype(int)] = np.arange(count)
        if any((each != each[first[tables.astype(int)]]).any() for each in (dishes, self.groups)):
            raise InputError("The saved run is damaged: its 'seats' do not fit its data.")
        return int(dishes.max()) + 1

    def allocate(self, core: Arrays, capacity: int) -> Any:
        module, values, count = compiled.samplers.hdp, self.values_for(core), len(self.groups)
        slice_sampler = values.slice_sampler(
            {module.TABLE_PRIOR: self.table_prior.hyperparameters, module.DISH_PRIOR: self.dish_prior.hyperparameters}
        )
        return module.Shared(
            core[self.drawn].astype(np.int64),
            self.groups,
            compiled.priors.chinese_restaurant_franchise.empty_franchise(
                core["seats"], len(self.group_names), capacity
            ),
            self.table_prior.compiled_alone(values),
            self.dish_prior.compiled_alone(values),
            *self.dishes(values, capacity),
            slice_sampler,
            self.cursor_in(core, count, count, len(slice_sampler.learnt)),
            *(np.zeros(size, dtype=np.int64) for size in (1, count + 1, count)),
        )

    def structure(self, compiled_state: Any) -> Arrays:
        return {
            self.drawn: compiled_state.assignment.astype(np.int32),
            "seats": compiled_state.franchise.table_of.copy(),
        }

    def call_kernel(self, state: SamplerState, record: "DecisionRecord", rng: np.random.Generator) -> Arrays:
        dishes, tables = (
            np.empty((record.sweeps, size), dtype=np.int32) for size in (len(self.groups), state.capacity)
        )
        compiled.samplers.hdp.advance(state.compiled, record, (dishes, tables), rng)
        dishes = dishes[: record.made[compiled.runtime.decision_record.SWEEPS]].copy()
        return {self.drawn: dishes, "tables": tables[: len(dishes), : dishes.max(initial=0) + 1].copy()}

    def describe_next_decision(self, state: SamplerState) -> str:
        _, move, index = state.compiled.cursor.at
        if move == compiled.samplers.hdp.RESEAT:
            return f"customer {index + 1:,} of {len(self.groups):,}"
        return "the tables' dishes" if move == compiled.samplers.hdp.REORDER else "hyperparameters"

    def turn_of(self, item: int) -> slice:
        return slice(item, item + 1)

    def component_ids(self, state: SamplerState, item: int | None = None) -> np.ndarray:
        return np.flatnonzero(
            np.bincount(state.compiled.assignment[slice(None) if item is None else self.turn_of(item)])
        )

    def decisions_to_skip(self, state: SamplerState, event: str, item: int) -> int:
        reseating = state.compiled.cursor.at[1] == compiled.samplers.hdp.RESEAT
        return decisions_until(state, self.turn_of(item).start) if reseating and event == "item" else 0

    def eaten(self, dishes: np.ndarray, count: int) -> np.ndarray:
        """Groups × dishes: the customers."""
        places = self.groups * count + dishes
        return np.bincount(places, minlength=len(self.group_names) * count).reshape(-1, count)

    def next_dish(self, dishes: np.ndarray, tables: np.ndarray, alpha: float, gamma: float) -> np.ndarray:
        """Groups × dishes, and last a new one: (nⱼₖ + α βₖ) / (nⱼ + α)."""
        eaten = self.eaten(dishes, len(tables) + 1)
        return np.asarray(
            (eaten + alpha * np.r_[tables, gamma] / (tables.sum() + gamma)) / (eaten.sum(1) + alpha)[:, None]
        )

    def chances_in(self, sample: Sample, draws: np.ndarray) -> np.ndarray:
        drawn = zip(*(sample.pooled(name)[draws] for name in (self.drawn, "tables", "alpha", "gamma")), strict=True)
        return np.array([self.next_dish(*draw) for draw in drawn])

    def overlap(self, sample: Sample) -> np.ndarray:
        """The chance that a customer of one group, and one of another, both drawn at random, eat the same dish."""
        count, total = sample.pooled("tables").shape[1], np.zeros((len(self.group_names),) * 2)
        drawn = partitions.evenly_spaced(sample.pooled(self.drawn), max(MOST_COMPARED, 10**5 // len(self.groups)))
        for done, dishes in enumerate(drawn):
            progress.report("Comparing groups", done, len(drawn))
            eaten = self.eaten(dishes, count)
            shares = eaten / np.maximum(eaten.sum(1, keepdims=True), 1)
            total += shares @ shares.T
        return total / len(drawn)

    def summarise(self, state: SamplerState, sample: Sample) -> Mapping[str, Result]:
        groups = self.group_noun, self.group_names
        return {
            **k_posterior(sample, self.counted),
            "overlap": Result(partial(self.overlap, sample), groups, groups, True),
            **self.learnt_means(sample),
        }

    def explain(self, record: "DecisionRecord") -> Decision:
        step, module = decisions.step_info(record), compiled.samplers.hdp
        move, first = step.move, step.item
        if move >= module.LEARN:
            return (
                decisions.redrawn(record, self.hyperparameters[step.hyperparameter])
                if move == module.LEARN
                else decisions.sweep_cut_short()
            )
        (name, row), noun = self.customer(first), self.component_noun
        if move == module.RESEAT:
            legend = (
                f"Prior: the {noun}'s customers in this {self.group_noun}, and α times its share of all tables. "
                "Fit: how well its customers, in every group, predict this one."
            )
            made = partition_decisions.reseated(record, name, noun, legend=legend, items=(row,), features=(first,))
            return replace(
                made, outcome=f"{made.outcome} It {'opened a table' if step.opened_table else 'joined a table'}."
            )
        legend = f"Prior: the {noun}'s share of the other tables, or γ's. Fit: how well it predicts the whole table."
        made = partition_decisions.reseated(
            record, f"the table of {name}", noun, legend=legend, items=(row,), features=(first,)
        )
        return replace(made, subject=f"A dish for the table of {name} ({plural(step.count, 'customer')})")


class SharedClusters(Franchised, Seated):
    component_noun, group_noun = "cluster", "category"

    def __init__(self, data: Table, inputs: Inputs, params: SharedParams) -> None:
        super().__init__(data, inputs, params)
        self.data = data = data.with_inferred_label()
        if (label := data.label) is None or len(data.columns) < 2:
            raise InputError(
                f"hdp takes documents, or items with a category. Give a column of {data.source} the role 'label'."
            )
        for row in np.flatnonzero(np.isnan(data.values[:, label]))[:1]:
            raise InputError(f"{data.cell_name(row, label)} is empty. Give it a category, or make it a test row.")
        self.task = Task(data, inputs, None, self.notes)
        self.groups, self.group_names = data.codes(label)[0].astype(np.int64), self.task.names
        self.likelihood = TableLikelihood(data.without_columns([label]), params)
        self.notes += self.likelihood.notes()
        self.set_up(params, self.likelihood.hyperparameters, "assignment", "item")

    def dishes(self, values: HyperparameterValues, capacity: int) -> tuple[Any, float]:
        rows = self.likelihood.encoded
        clusters = self.likelihood.empty_clusters(rows, values, capacity, may_correlate=False)
        return clusters, float(rows.log_jacobians.sum())

    def customer(self, index: int) -> tuple[str, int]:
        return self.data.item(index), index

    def resolved_params(self, state: SamplerState) -> dict[str, Any]:
        return self.likelihood.resolved(self.values(state), self.learnt_now(state))

    def posterior_predictive(
        self, state: SamplerState, sample: Sample, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        for draw in sample.random_draws(rng):
            cells = self.data.values.copy()
            cells[:, self.task.features] = self.likelihood.replicate(draw["assignment"], draw, rng)
            yield cells

    def predict(self, sample: Sample, queries: np.ndarray) -> np.ndarray:
        """log P(label) p(features | label), where each row comes once for each label, and P(label) ∝ its items + 1."""
        labels, values = len(self.group_names), self.values_in(sample.all_pooled())
        rows, dishes = queries[::labels, self.task.features], sample.pooled("assignment")
        slots, out = sample.pooled("tables").shape[1] + 1, np.full((len(rows), labels), -np.inf)
        current = HyperparameterValues(self.hyperparameters)
        clusters = self.likelihood.empty_clusters(self.likelihood.encode(rows), current, slots + 1, may_correlate=False)
        each = 1 + FITS_A_CALL // (len(self.data) + slots * len(rows))
        for start in range(0, len(dishes), each):
            progress.report("Predicting", start, len(dishes))
            some = np.arange(start, min(start + each, len(dishes)))
            fits = np.empty((len(some), slots, len(rows)))
            compiled.samplers.hdp.log_fits(clusters, current.array, dishes[some].astype(np.int64), values[some], fits)
            best = fits.max((0, 1))
            with np.errstate(divide="ignore"):
                found = np.log(np.einsum("dgk,dkq->qg", self.chances_in(sample, some), np.exp(fits - best)))
            out = np.logaddexp(out, found + best[:, None])
        log_shares = np.log(np.bincount(self.groups, minlength=labels) + 1.0)
        return np.ravel(out + log_shares - log_sum_exp(log_shares) - np.log(len(dishes)))

    def log_joint(self, scene: Scene, queries: np.ndarray) -> np.ndarray:
        assert scene.summary is not None
        return self.predict(scene.summary.sample, queries)

    def summarise(self, state: SamplerState, sample: Sample) -> Mapping[str, Result]:
        return {
            **grouping(partial(sample.pooled, "assignment"), ("item", self.data.row_names)),
            **super().summarise(state, sample),
            **self.task.test_results(partial(self.predict, sample)),
        }

    def partition_on_show(self, scene: Scene) -> Partition:
        values, assignment = self.values(scene.state), scene.state.compiled.assignment.copy()
        return Partition(assignment, scene.caption, self.dish_prior.compiled(values), values)


class SharedTopics(Franchised):
    component_noun, group_noun = "topic", "document"

    def __init__(self, data: Table, inputs: Inputs, params: SharedParams) -> None:
        super().__init__(data, inputs, params)
        if inputs:
            raise InputError(f"Test rows are for items with a category, and {data.source} was taken as documents.")
        self.corpus = corpus = corpus_in(data, params.tidy)
        self.data, self.source_rows = corpus.documents, corpus.first_rows
        self.groups, self.group_names = corpus.token_documents.astype(np.int64), self.data.row_names
        self.notes += corpus.notes
        if len(data.columns) > 3:
            self.notes.append("The rows were taken as documents. For categories, give a column the role 'label'.")
        self.eta = Hyperparameter("eta", "η", params.eta, 0.1)
        self.set_up(params, [self.eta], "token_topics", "token")

    def dishes(self, values: HyperparameterValues, capacity: int) -> tuple[Any, float]:
        return compiled.likelihoods.topics.empty_topics(
            self.corpus.words, len(self.corpus.vocabulary), values.record_of([self.eta]), capacity
        ), 0.0

    def customer(self, index: int) -> tuple[str, int]:
        document = int(self.groups[index])
        return f"'{self.corpus.vocabulary[self.corpus.words[index]]}' in {self.corpus.name(document)}", document

    def turn_of(self, item: int) -> slice:
        return slice(*self.corpus.first_token[item : item + 2])

    def summarise(self, state: SamplerState, sample: Sample) -> Mapping[str, Result]:
        corpus, items, words = self.corpus, ("item", self.data.row_names), (self.corpus.noun, self.corpus.vocabulary)

        @cache
        def best() -> tuple[np.ndarray, np.ndarray]:
            """Its topics are numbered from the largest."""
            dishes = partitions.relabel_by_size(sample.best(self.drawn))
            return topic_word_counts(corpus, dishes, dishes.max() + 1), self.eaten(dishes, dishes.max() + 1)

        def listing() -> str:
            rows = enumerate(best()[0], 1)
            return "\n".join(f"{k} ({row.sum()}): {', '.join(top_words(corpus, row, 8))}" for k, row in rows)

        return {
            **super().summarise(state, sample),
            "topic_words": Result(lambda: best()[0].T, words, ("topic", 1)),
            "document_topics": Result(lambda: best()[1], items, ("topic", 1)),
            "vocabulary": Result(lambda: list(corpus.vocabulary), words),
            "top_words": Result(listing),
        }


def build(data: Table, inputs: Inputs, params: SharedParams) -> Franchised:
    return (SharedTopics if is_documents(data) else SharedClusters)(data, inputs, params)
