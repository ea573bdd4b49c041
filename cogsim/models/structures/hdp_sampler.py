"""The Markov chains of the hierarchical Dirichlet process, for items in categories and for documents.

hdp.py states the model, and compiled/samplers/hdp.py makes the moves.
"""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any, Self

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
    from cogsim.compiled.likelihoods.clusters import Clusters
    from cogsim.compiled.likelihoods.topics import Topics
    from cogsim.compiled.runtime.decision_record import DecisionRecord
    from cogsim.compiled.samplers.hdp import Shared

ChainState = SamplerState["Shared"]

FITS_A_CALL = 10**6  # the likelihoods that one compiled call computes; the user can cancel only between calls
MOST_COMPARED = 100  # the groups' overlap uses this many draws, or more if there are few customers


class Franchised(Sampler["Shared"]):
    """Collapsed Gibbs sampling of the hierarchical Dirichlet process, in the Chinese restaurant franchise.

    Each customer belongs to a group and sits at one of its tables, and each table has a dish. A subclass says what
    these stand for: items in categories that share clusters, or word tokens in documents that share topics. A sweep
    draws a dish and a table for each customer x of each group j, and then a dish for each whole table:

        P(the customer has dish k | the rest) ∝ (nⱼₖ + α βₖ) · p(x | the other customers of dish k)
        P(the table has dish k | the rest) ∝ βₖ · p(the table's customers | the other customers of dish k)

    nⱼₖ counts the group's other customers with dish k, and βₖ is in proportion to the tables that have it, or to γ for
    a new dish. Source: Teh, Jordan, Beal & Blei (2006).

    The latent state has each customer's dish, and each customer's table under "seats". A draw has the dishes, and the
    number of tables that have each dish under "tables".
    """

    events = ("birth", "death")
    method = "Seats and each table's dish were sampled by collapsed Gibbs sampling in the Chinese restaurant franchise."
    groups: np.ndarray  # each customer's group
    group_names: Sequence[str]
    group_noun: str  # "category" or "document"
    drawn: str  # the key of the customers' dishes, in the latent state and in the draws

    def set_up(
        self, params: SharedParams, hyperparameters: Sequence[Hyperparameter], dish_key: str, customer_axis: str
    ) -> None:
        """Declare the priors, the traces and the draws. A subclass calls this once it has set `groups`.

        `hyperparameters` are those of the likelihood. `dish_key` names the array of the customers' dishes, and
        `customer_axis` names its axis.
        """
        self.table_prior = ChineseRestaurantProcess(concentration("alpha", "α", params.alpha))
        self.dish_prior = ChineseRestaurantProcess(concentration("gamma", "γ", params.gamma))
        self.watch(f"{self.component_noun}s", (*hyperparameters, self.table_prior.alpha, self.dish_prior.alpha))
        self.drawn = dish_key
        self.draw_bytes = 4 * len(self.groups) + 256
        self.ranges = {**self.ranges, dish_key: (0, len(self.groups)), "tables": (0, len(self.groups))}
        self.dimensions = {dish_key: (customer_axis,), "tables": (self.component_noun,)}

    @abstractmethod
    def dishes(self, values: HyperparameterValues, capacity: int) -> tuple["Clusters | Topics", float]:
        """Return `capacity` empty clusters or topics, and the constant that their log likelihood leaves out."""

    @abstractmethod
    def customer(self, index: int) -> tuple[str, int]:
        """Return what to call the item or word token with this index on screen, and the row of the data it is in."""

    def start(self, rng: np.random.Generator) -> Arrays:
        """Give the customers dishes at random, and give each group one table for each dish that it has.

        There are more dishes than are likely to last, since the sampler removes a dish more readily than it adds one.
        """
        customers = len(self.groups)
        dishes = partitions.relabel_consecutively(rng.integers(0, 1 + int(2 * np.log(customers)), customers))
        tables = np.unique(self.groups * customers + dishes.astype(np.int64), return_inverse=True)[1]
        return {self.drawn: dishes, "seats": tables.astype(np.int32), **self.at_the_start()}

    def slots_used(self, latent_state: Arrays) -> int:
        customers = len(self.groups)
        dishes = checked(latent_state, self.drawn, (customers,), 0, customers)
        tables = checked(latent_state, "seats", (customers,), 0, customers - 1).astype(int)
        # Everyone at a table must have the same dish and group, so each is compared with one customer of that table.
        one_at_table = np.zeros(customers, int)
        one_at_table[tables] = np.arange(customers)
        if any((each != each[one_at_table[tables]]).any() for each in (dishes, self.groups)):
            raise InputError("The saved run is damaged: its 'seats' do not fit its data.")
        return int(dishes.max()) + 1

    def allocate(self, latent_state: Arrays, capacity: int) -> "Shared":
        customers = len(self.groups)
        values = self.values_for(latent_state)
        slice_sampler = values.slice_sampler(
            {
                compiled.samplers.hdp.TABLE_PRIOR: self.table_prior.hyperparameters,
                compiled.samplers.hdp.DISH_PRIOR: self.dish_prior.hyperparameters,
            }
        )
        dishes, log_constant = self.dishes(values, capacity)
        return compiled.samplers.hdp.Shared(
            assignment=latent_state[self.drawn].astype(np.int64),
            groups=self.groups,
            franchise=compiled.priors.chinese_restaurant_franchise.empty_franchise(
                latent_state["seats"], len(self.group_names), capacity
            ),
            table_prior=self.table_prior.compiled_alone(values),
            dish_prior=self.dish_prior.compiled_alone(values),
            dishes=dishes,
            log_constant=log_constant,
            slice_sampler=slice_sampler,
            cursor=self.cursor_in(latent_state, customers, customers, len(slice_sampler.learnt)),
            top=np.zeros(1, dtype=np.int64),
            neighbours=np.zeros(customers + 1, dtype=np.int64),
            heads=np.zeros(customers, dtype=np.int64),
        )

    def structure(self, compiled_state: "Shared") -> Arrays:
        return {
            self.drawn: compiled_state.assignment.astype(np.int32),
            "seats": compiled_state.franchise.table_of.copy(),
        }

    def call_kernel(self, state: ChainState, record: "DecisionRecord", rng: np.random.Generator) -> Arrays:
        dishes = np.empty((record.sweeps, len(self.groups)), dtype=np.int32)
        table_counts = np.empty((record.sweeps, state.capacity), dtype=np.int32)
        compiled.samplers.hdp.advance(state.compiled, record, (dishes, table_counts), rng)
        sweeps = record.made[compiled.runtime.decision_record.SWEEPS]
        dishes = dishes[:sweeps].copy()
        return {self.drawn: dishes, "tables": table_counts[:sweeps, : dishes.max(initial=0) + 1].copy()}

    def describe_next_decision(self, state: ChainState) -> str:
        _, move, index = state.compiled.cursor.at
        if move == compiled.samplers.hdp.RESEAT:
            return f"customer {index + 1:,} of {len(self.groups):,}"
        return "the tables' dishes" if move == compiled.samplers.hdp.REORDER else "hyperparameters"

    def turn_of(self, item: int) -> slice:
        """Return the customers that come from this row of the data: the item itself, or a document's word tokens."""
        return slice(item, item + 1)

    def component_ids(self, state: ChainState, item: int | None = None) -> np.ndarray:
        dishes = state.compiled.assignment
        if item is not None:
            dishes = dishes[self.turn_of(item)]
        return np.flatnonzero(np.bincount(dishes))

    def decisions_to_skip(self, state: ChainState, event: str, item: int) -> int:
        _, move, _ = state.compiled.cursor.at
        if move == compiled.samplers.hdp.RESEAT and event == "item":
            return decisions_until(state, self.turn_of(item).start)
        return 0

    def eaten(self, dishes: np.ndarray, dish_count: int) -> np.ndarray:
        """Count the customers of each group who have each dish, given each one's dish. Returns groups × dishes."""
        cells = self.groups * dish_count + dishes
        return np.bincount(cells, minlength=len(self.group_names) * dish_count).reshape(-1, dish_count)

    def next_dish(self, dishes: np.ndarray, table_counts: np.ndarray, alpha: float, gamma: float) -> np.ndarray:
        """Return the prior probability that the next customer of group j has dish k, as groups × (dishes + 1).

            P(k) = (nⱼₖ + α βₖ) / (nⱼ + α),   βₖ = mₖ / (m + γ)

        nⱼₖ is counted from `dishes`, which has each customer's dish, and `table_counts` has each dish's number of
        tables, mₖ. The last column is for a new dish, whose β is γ / (m + γ).
        """
        counts = self.eaten(dishes, len(table_counts) + 1)
        alpha_beta = alpha * np.r_[table_counts, gamma] / (table_counts.sum() + gamma)
        return np.asarray((counts + alpha_beta) / (counts.sum(1) + alpha)[:, None])

    def chances_in(self, sample: Sample, draws: np.ndarray) -> np.ndarray:
        """Return `next_dish_probabilities` for each of the draws with these indices, as draws × groups × dishes."""
        arguments = (sample.pooled(name)[draws] for name in (self.drawn, "tables", "alpha", "gamma"))
        return np.array([self.next_dish(*draw) for draw in zip(*arguments, strict=True)])

    def overlap(self, sample: Sample) -> np.ndarray:
        """Return how much each pair of groups shares its clusters or topics, as groups × groups.

        An entry is the posterior probability that two customers, one picked at random from each group, have one dish.
        """
        dish_count = sample.pooled("tables").shape[1]
        draws = partitions.evenly_spaced(sample.pooled(self.drawn), max(MOST_COMPARED, 10**5 // len(self.groups)))
        total = np.zeros((len(self.group_names), len(self.group_names)))
        for done, dishes in enumerate(draws):
            progress.report("Comparing groups", done, len(draws))
            counts = self.eaten(dishes, dish_count)
            shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
            total += shares @ shares.T
        return total / len(draws)

    def summarise(self, state: ChainState, sample: Sample) -> Mapping[str, Result]:
        groups = self.group_noun, self.group_names
        return {
            **k_posterior(sample, self.counted),
            "overlap": Result(partial(self.overlap, sample), groups, groups, True),
            **self.learnt_means(sample),
        }

    def explain(self, record: "DecisionRecord") -> Decision:
        """Explain the last decision. Its `features` hold the customer concerned, and its `items` that one's row."""
        step = decisions.step_info(record)
        if step.move == compiled.samplers.hdp.LEARN:
            return decisions.redrawn(record, self.hyperparameters[step.hyperparameter])
        if step.move > compiled.samplers.hdp.LEARN:
            return decisions.sweep_cut_short()
        name, row = self.customer(step.item)
        noun = self.component_noun
        if step.move == compiled.samplers.hdp.RESEAT:
            legend = (
                f"Prior: the {noun}'s customers in this {self.group_noun}, and α times its share of all tables. "
                "Fit: how well its customers, in every group, predict this one."
            )
            decision = partition_decisions.reseated(
                record, name, noun, legend=legend, items=(row,), features=(step.item,)
            )
            verb = "opened" if step.opened_table else "joined"
            return replace(decision, outcome=f"{decision.outcome} It {verb} a table.")
        legend = f"Prior: the {noun}'s share of the other tables, or γ's. Fit: how well it predicts the whole table."
        decision = partition_decisions.reseated(
            record, f"the table of {name}", noun, legend=legend, items=(row,), features=(step.item,)
        )
        return replace(decision, subject=f"A dish for the table of {name} ({plural(step.count, 'customer')})")


class SharedClusters(Franchised, Seated):
    """The HDP as a model of categories that share clusters (Griffiths, Canini, Sanborn & Navarro 2007).

    A customer is an item, its group is its category, and a dish is a cluster of a mixture over the other columns.
    `data` must give every item a category, and `inputs` may hold test rows whose categories are to be predicted.
    """

    component_noun = "cluster"
    group_noun = "category"

    def __init__(self, data: Table, inputs: Inputs, params: SharedParams) -> None:
        super().__init__(data, inputs, params)
        self.data = data = data.with_inferred_label()
        label = data.label
        if label is None or len(data.columns) < 2:
            raise InputError(
                f"hdp takes documents, or items with a category. Give a column of {data.source} the role 'label'."
            )
        unlabelled = np.flatnonzero(np.isnan(data.values[:, label]))
        if len(unlabelled):
            cell = data.cell_name(unlabelled[0], label)
            raise InputError(f"{cell} is empty. Give it a category, or make it a test row.")
        self.task = Task(data, inputs, None, self.notes)
        self.groups = data.codes(label)[0].astype(np.int64)
        self.group_names = self.task.names
        self.likelihood = TableLikelihood(data.without_columns([label]), params)
        self.notes += self.likelihood.notes()
        self.set_up(params, self.likelihood.hyperparameters, "assignment", "item")

    def dishes(self, values: HyperparameterValues, capacity: int) -> tuple["Clusters", float]:
        rows = self.likelihood.encoded
        clusters = self.likelihood.empty_clusters(rows, values, capacity, may_correlate=False)
        return clusters, float(rows.log_jacobians.sum())

    def customer(self, index: int) -> tuple[str, int]:
        return self.data.item(index), index

    def resolved_params(self, state: ChainState) -> dict[str, Any]:
        return self.likelihood.resolved(self.values(state), self.learnt_now(state))

    def posterior_predictive(self, state: ChainState, sample: Sample, rng: np.random.Generator) -> Iterator[np.ndarray]:
        for draw in sample.random_draws(rng):
            cells = self.data.values.copy()
            cells[:, self.task.features] = self.likelihood.replicate(draw["assignment"], draw, rng)
            yield cells

    def predict(self, sample: Sample, queries: np.ndarray) -> np.ndarray:
        """Return the log joint probability of the category j and the features x of each new row in `queries`.

            p(j, x) = P(j) · Σₖ P(cluster k | category j) p(x | cluster k), averaged over the draws

        P(j) is in proportion to the category's number of items plus 1. `queries` must list each row once for each
        category, in the categories' order.
        """
        categories = len(self.group_names)
        rows = queries[::categories, self.task.features]
        dishes = sample.pooled("assignment")
        drawn_values = self.values_in(sample.all_pooled())
        slots = sample.pooled("tables").shape[1] + 1  # the last stands for a new cluster
        values = HyperparameterValues(self.hyperparameters)
        clusters = self.likelihood.empty_clusters(self.likelihood.encode(rows), values, slots + 1, may_correlate=False)
        log_total = np.full((len(rows), categories), -np.inf)
        batch_size = 1 + FITS_A_CALL // (len(self.data) + slots * len(rows))
        for start in range(0, len(dishes), batch_size):
            progress.report("Predicting", start, len(dishes))
            batch = np.arange(start, min(start + batch_size, len(dishes)))
            log_likelihoods = np.empty((len(batch), slots, len(rows)))
            compiled.samplers.hdp.log_fits(
                clusters, values.array, dishes[batch].astype(np.int64), drawn_values[batch], log_likelihoods
            )
            largest = log_likelihoods.max((0, 1))  # is taken out of each row's sum, so that it does not underflow
            with np.errstate(divide="ignore"):
                # The axes are d for draws, g for categories, k for clusters and q for rows.
                sums = np.einsum("dgk,dkq->qg", self.chances_in(sample, batch), np.exp(log_likelihoods - largest))
                log_sums = np.log(sums)
            log_total = np.logaddexp(log_total, log_sums + largest[:, None])
        log_category_weights = np.log(np.bincount(self.groups, minlength=categories) + 1.0)
        return np.ravel(log_total + log_category_weights - log_sum_exp(log_category_weights) - np.log(len(dishes)))

    def log_joint(self, scene: Scene[Self, ChainState], queries: np.ndarray) -> np.ndarray:
        """Return the log joint probability of each new row's category and features. The scene must have a summary."""
        assert scene.summary is not None
        return self.predict(scene.summary.sample, queries)

    def summarise(self, state: ChainState, sample: Sample) -> Mapping[str, Result]:
        return {
            **grouping(partial(sample.pooled, "assignment"), ("item", self.data.row_names)),
            **super().summarise(state, sample),
            **self.task.test_results(partial(self.predict, sample)),
        }

    def partition_on_show(self, scene: Scene[Self, ChainState]) -> Partition:
        values = self.values(scene.state)
        assignment = scene.state.compiled.assignment.copy()
        return Partition(assignment, scene.caption, self.dish_prior.compiled(values), values)


class SharedTopics(Franchised):
    """The HDP as a model of documents that share topics (Teh, Jordan, Beal & Blei 2006).

    A customer is a word token, its group is its document, and a dish is a topic: a distribution over the words that
    occur, with a symmetric Dirichlet(η) prior. `data` holds the documents, and there may be no further `inputs`.
    """

    component_noun = "topic"
    group_noun = "document"

    def __init__(self, data: Table, inputs: Inputs, params: SharedParams) -> None:
        super().__init__(data, inputs, params)
        if inputs:
            raise InputError(f"Test rows are for items with a category, and {data.source} was taken as documents.")
        self.corpus = corpus_in(data, params.tidy)
        self.data = self.corpus.documents
        self.source_rows = self.corpus.first_rows
        self.groups = self.corpus.token_documents.astype(np.int64)
        self.group_names = self.data.row_names
        self.notes += self.corpus.notes
        if len(data.columns) > 3:
            self.notes.append("The rows were taken as documents. For categories, give a column the role 'label'.")
        self.eta = Hyperparameter("eta", "η", params.eta, 0.1)
        self.set_up(params, [self.eta], "token_topics", "token")

    def dishes(self, values: HyperparameterValues, capacity: int) -> tuple["Topics", float]:
        topics = compiled.likelihoods.topics.empty_topics(
            self.corpus.words, len(self.corpus.vocabulary), values.record_of([self.eta]), capacity
        )
        return topics, 0.0

    def customer(self, index: int) -> tuple[str, int]:
        document = int(self.groups[index])
        return f"'{self.corpus.vocabulary[self.corpus.words[index]]}' in {self.corpus.name(document)}", document

    def turn_of(self, item: int) -> slice:
        return slice(*self.corpus.first_token[item : item + 2])

    def summarise(self, state: ChainState, sample: Sample) -> Mapping[str, Result]:
        corpus = self.corpus
        items = "item", self.data.row_names
        words = corpus.noun, corpus.vocabulary

        @cache
        def best_counts() -> tuple[np.ndarray, np.ndarray]:
            """Count the best draw's tokens, as topics × words and as documents × topics, the largest topic first."""
            topics = partitions.relabel_by_size(sample.best(self.drawn))
            return topic_word_counts(corpus, topics, topics.max() + 1), self.eaten(topics, topics.max() + 1)

        def list_top_words() -> str:
            return "\n".join(
                f"{number} ({counts.sum()}): {', '.join(top_words(corpus, counts, 8))}"
                for number, counts in enumerate(best_counts()[0], 1)
            )

        return {
            **super().summarise(state, sample),
            "topic_words": Result(lambda: best_counts()[0].T, words, ("topic", 1)),
            "document_topics": Result(lambda: best_counts()[1], items, ("topic", 1)),
            "vocabulary": Result(lambda: list(corpus.vocabulary), words),
            "top_words": Result(list_top_words),
        }


def build(data: Table, inputs: Inputs, params: SharedParams) -> Franchised:
    """Return the sampler that suits the stimuli: of topics for documents, or of clusters for items in categories."""
    if is_documents(data):
        return SharedTopics(data, inputs, params)
    return SharedClusters(data, inputs, params)
