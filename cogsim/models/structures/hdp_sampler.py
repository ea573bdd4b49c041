"""The hierarchical DP: categories that share clusters (Griffiths et al. 2007), or documents that share topics."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from cogsim import compiled, progress
from cogsim.analysis import partitions
from cogsim.analysis.logs import log_sum
from cogsim.data.domains.corpora import corpus_in, is_documents
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.protocol import Inputs, Scene
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError, plural
from cogsim.models.base import decisions, partition_decisions
from cogsim.models.base.markov_chain import Held, Sampler, checked, decisions_until
from cogsim.models.base.partition_results import grouping, k_posterior
from cogsim.models.clusters.labels import Task
from cogsim.models.clusters.params import as_mixture
from cogsim.models.clusters.partition import Seated, Seating
from cogsim.models.drawing.topics import tallied, top_words
from cogsim.models.structures.params import SharedParams
from cogsim.parts import hyperparameters
from cogsim.parts.column_likelihoods import Likelihood
from cogsim.parts.hyperparameters import Hyper
from cogsim.parts.posterior_predictive import replica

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

    def set_up(self, params: SharedParams, hypers: Sequence[Hyper], drawn: str, axis: str) -> None:
        own = Hyper("alpha", "α", params.alpha, 1.0, "gamma"), Hyper("gamma", "γ", params.gamma, 1.0, "gamma")
        self.watch(f"{self.part}s", (*hypers, *own))
        self.drawn, self.draw_bytes = drawn, 4 * len(self.groups) + 256
        self.ranges = {**self.ranges, drawn: (0, len(self.groups)), "tables": (0, len(self.groups))}
        self.dimensions = {drawn: (axis,), "tables": (self.part,)}

    @abstractmethod
    def dishes(self, prior: np.ndarray, capacity: int) -> tuple[Any, float]:
        """Empty, and the constant that their likelihood leaves out."""

    @abstractmethod
    def customer(self, index: int) -> tuple[str, int]:
        """What to call one, and its row."""

    def start(self, rng: np.random.Generator) -> Arrays:
        """At random among more dishes than are likely to last, as they die more readily than they are born."""
        count = len(self.groups)
        dishes = partitions.without_gaps(rng.integers(0, 1 + int(2 * np.log(count)), count))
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
        hyper, count = hyperparameters.for_kernels(self.hypers, core), len(self.groups)
        return compiled.samplers.hdp.Shared(
            core[self.drawn].astype(np.int64),
            self.groups,
            compiled.priors.chinese_restaurant_franchise.empty_franchise(
                core["seats"], len(self.group_names), capacity
            ),
            *self.dishes(hyper.values, capacity),
            hyper,
            self.cursor_in(core, count, count, len(hyper.learnt)),
            *(np.zeros(size, dtype=np.int64) for size in (1, count + 1, count)),
        )

    def structure(self, record: Any) -> Arrays:
        return {self.drawn: record.assignment.astype(np.int32), "seats": record.franchise.table_of.copy()}

    def call_kernel(
        self, state: Held, tape: "compiled.runtime.decision_record.Tape", rng: np.random.Generator
    ) -> Arrays:
        dishes, tables = (np.empty((tape.sweeps, size), dtype=np.int32) for size in (len(self.groups), state.capacity))
        compiled.samplers.hdp.advance(state.record, tape, (dishes, tables), rng)
        dishes = dishes[: tape.made[compiled.runtime.decision_record.SWEEPS]].copy()
        return {self.drawn: dishes, "tables": tables[: len(dishes), : dishes.max(initial=0) + 1].copy()}

    def next_up(self, state: Held) -> str:
        _, move, index = state.record.cursor.at
        if move == compiled.samplers.hdp.RESEAT:
            return f"customer {index + 1:,} of {len(self.groups):,}"
        return "the tables' dishes" if move == compiled.samplers.hdp.REORDER else "hyperparameters"

    def turn_of(self, item: int) -> slice:
        return slice(item, item + 1)

    def parts(self, state: Held, item: int | None = None) -> np.ndarray:
        return np.flatnonzero(np.bincount(state.record.assignment[slice(None) if item is None else self.turn_of(item)]))

    def decisions_before(self, state: Held, event: str, item: int) -> int:
        reseating = state.record.cursor.at[1] == compiled.samplers.hdp.RESEAT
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
        drawn = partitions.spread(sample.pooled(self.drawn), max(MOST_COMPARED, 10**5 // len(self.groups)))
        for done, dishes in enumerate(drawn):
            progress.report("Comparing groups", done, len(drawn))
            eaten = self.eaten(dishes, count)
            shares = eaten / np.maximum(eaten.sum(1, keepdims=True), 1)
            total += shares @ shares.T
        return total / len(drawn)

    def summarise(self, state: Held, sample: Sample) -> Mapping[str, Result]:
        groups = self.group_noun, self.group_names
        return {
            **k_posterior(sample, self.counted),
            "overlap": Result(partial(self.overlap, sample), groups, groups, True),
            **self.learnt_means(sample),
        }

    def explain(self, tape: "compiled.runtime.decision_record.Tape") -> Decision:
        (move, _, _, (first, _, more, _)), module = decisions.facts(tape), compiled.samplers.hdp
        if move >= module.LEARN:
            return decisions.redrawn(tape, self.hypers[first]) if move == module.LEARN else decisions.sweep_cut_short()
        (name, row), noun = self.customer(first), self.part
        if move == module.RESEAT:
            legend = (
                f"Prior: the {noun}'s customers in this {self.group_noun}, and α times its share of all tables. "
                "Fit: how well its customers, in every group, predict this one."
            )
            made = partition_decisions.reseated(tape, name, noun, legend=legend, items=(row,), features=(first,))
            return replace(made, outcome=f"{made.outcome} It {'opened a table' if more else 'joined a table'}.")
        legend = f"Prior: the {noun}'s share of the other tables, or γ's. Fit: how well it predicts the whole table."
        made = partition_decisions.reseated(
            tape, f"the table of {name}", noun, legend=legend, items=(row,), features=(first,)
        )
        return replace(made, subject=f"A dish for the table of {name} ({plural(more, 'customer')})")


class SharedClusters(Franchised, Seated):
    part, group_noun = "cluster", "category"

    def __init__(self, data: Table, inputs: Inputs, params: SharedParams) -> None:
        super().__init__(data, inputs, params)
        self.data = data = data.labelled()
        if (label := data.label) is None or len(data.columns) < 2:
            raise InputError(
                f"hdp takes documents, or items with a category. Give a column of {data.source} the role 'label'."
            )
        for row in np.flatnonzero(np.isnan(data.values[:, label]))[:1]:
            raise InputError(f"{data.cell_name(row, label)} is empty. Give it a category, or make it a test row.")
        self.task = Task(data, inputs, None, self.notes)
        self.groups, self.group_names = data.codes(label)[0].astype(np.int64), self.task.names
        self.likelihood = Likelihood(data.without_columns([label]), as_mixture(params))
        self.notes += self.likelihood.notes()
        self.set_up(params, self.likelihood.hypers, "assignment", "item")

    def dishes(self, prior: np.ndarray, capacity: int) -> tuple[Any, float]:
        cells = self.likelihood.cells
        return compiled.likelihoods.clusters.uncorrelated_clusters(cells, prior, capacity), float(cells.log_unit.sum())

    def customer(self, index: int) -> tuple[str, int]:
        return self.data.item(index), index

    def resolved(self, state: Held) -> dict[str, Any]:
        return self.likelihood.resolved_with(self.learnt_now(state), self.values(state))

    def replicas(self, state: Held, sample: Sample, rng: np.random.Generator) -> Iterator[np.ndarray]:
        for draw in sample.at_random(rng):
            cells, values = self.data.values.copy(), self.values_in(draw)
            cells[:, self.task.features] = replica(self.likelihood, draw["assignment"], values, rng)
            yield cells

    def predict(self, sample: Sample, queries: np.ndarray) -> np.ndarray:
        """log P(label) p(features | label), where each row comes once for each label, and P(label) ∝ its items + 1."""
        labels, values = len(self.group_names), self.values_in(sample.all_pooled())
        rows, dishes = queries[::labels, self.task.features], sample.pooled("assignment")
        slots, out = sample.pooled("tables").shape[1] + 1, np.full((len(rows), labels), -np.inf)
        clusters = compiled.likelihoods.clusters.uncorrelated_clusters(
            self.likelihood.cells_with(rows), values[0].copy(), slots + 1
        )
        each = 1 + FITS_A_CALL // (len(self.data) + slots * len(rows))
        for start in range(0, len(dishes), each):
            progress.report("Predicting", start, len(dishes))
            some = np.arange(start, min(start + each, len(dishes)))
            fits = np.empty((len(some), slots, len(rows)))
            compiled.samplers.hdp.log_fits(clusters, dishes[some].astype(np.int64), values[some], fits)
            best = fits.max((0, 1))
            with np.errstate(divide="ignore"):
                found = np.log(np.einsum("dgk,dkq->qg", self.chances_in(sample, some), np.exp(fits - best)))
            out = np.logaddexp(out, found + best[:, None])
        log_shares = np.log(np.bincount(self.groups, minlength=labels) + 1.0)
        return np.ravel(out + log_shares - log_sum(log_shares) - np.log(len(dishes)))

    def log_joint(self, scene: Scene, queries: np.ndarray) -> np.ndarray:
        assert scene.summary is not None
        return self.predict(scene.summary.sample, queries)

    def summarise(self, state: Held, sample: Sample) -> Mapping[str, Result]:
        return {
            **grouping(partial(sample.pooled, "assignment"), ("item", self.data.row_names)),
            **super().summarise(state, sample),
            **self.task.test_results(partial(self.predict, sample)),
        }

    def seating(self, scene: Scene) -> Seating:
        record = scene.state.record
        return Seating(
            record.assignment.copy(), self.values(scene.state)["gamma"], record.hyper.values.copy(), scene.caption
        )


class SharedTopics(Franchised):
    part, group_noun = "topic", "document"

    def __init__(self, data: Table, inputs: Inputs, params: SharedParams) -> None:
        super().__init__(data, inputs, params)
        if inputs:
            raise InputError(f"Test rows are for items with a category, and {data.source} was taken as documents.")
        self.corpus = corpus = corpus_in(data, params.tidy)
        self.data, self.presented = corpus.documents, corpus.first_rows
        self.groups, self.group_names = corpus.owners.astype(np.int64), self.data.row_names
        self.notes += corpus.notes
        if len(data.columns) > 3:
            self.notes.append("The rows were taken as documents. For categories, give a column the role 'label'.")
        self.set_up(params, [Hyper("eta", "η", params.eta, 0.1)], "token_topics", "token")

    def dishes(self, prior: np.ndarray, capacity: int) -> tuple[Any, float]:
        return compiled.likelihoods.relation_cells.empty_topics(
            self.corpus.words, len(self.corpus.vocabulary), prior, capacity
        ), 0.0

    def customer(self, index: int) -> tuple[str, int]:
        document = int(self.groups[index])
        return f"'{self.corpus.vocabulary[self.corpus.words[index]]}' in {self.corpus.name(document)}", document

    def turn_of(self, item: int) -> slice:
        return slice(*self.corpus.first_token[item : item + 2])

    def summarise(self, state: Held, sample: Sample) -> Mapping[str, Result]:
        corpus, items, words = self.corpus, ("item", self.data.row_names), (self.corpus.noun, self.corpus.vocabulary)

        @cache
        def best() -> tuple[np.ndarray, np.ndarray]:
            """Its topics are numbered from the largest."""
            dishes = partitions.by_size(sample.best(self.drawn))
            return tallied(corpus, dishes, dishes.max() + 1), self.eaten(dishes, dishes.max() + 1)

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
