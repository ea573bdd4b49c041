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
from cogsim.analysis.draws_used import draws_to_average
from cogsim.analysis.log_weights import log_sum_exp
from cogsim.analysis.relabelling import relabel_to_match
from cogsim.data.domains.corpora import corpus_in, is_documents
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.protocol import Inputs, Scene, Structure
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError, plural
from cogsim.models.base import decisions, partition_decisions
from cogsim.models.base.carrying_over import earlier_tokens, with_ids_below
from cogsim.models.base.markov_chain import Sampler, SamplerState, checked_array, decisions_until
from cogsim.models.base.partition_results import coassignment_and_partition, k_posterior
from cogsim.models.base.structures import coassignment_in
from cogsim.models.clusters.category_task import CategoryTask
from cogsim.models.clusters.partition import Partition, SampledPartitionsMixin
from cogsim.models.drawing.topics import top_words, topic_word_counts
from cogsim.models.structures.params import HDPParams
from cogsim.parts.hyperparameters import Hyperparameter, HyperparameterValues
from cogsim.parts.partition_priors import ChineseRestaurantProcess, concentration
from cogsim.parts.table_likelihood import TableLikelihood

if TYPE_CHECKING:
    from cogsim.compiled.likelihoods.clusters import Clusters
    from cogsim.compiled.likelihoods.topics import Topics
    from cogsim.compiled.runtime.decision_record import DecisionRecord
    from cogsim.compiled.samplers.hdp import HDPState

ChainState = SamplerState["HDPState"]

LIKELIHOODS_PER_CALL = 10**6  # the likelihoods that one compiled call computes; the user can cancel only between calls
OVERLAP_DRAWS = 100  # the groups' overlap uses this many draws, or more if there are few customers


class HDPSampler(Sampler["HDPState"]):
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

    auxiliary_arrays = ("cursor", "seats")
    events = ("birth", "death")
    method = "Seats and each table's dish were sampled by collapsed Gibbs sampling in the Chinese restaurant franchise."
    groups: np.ndarray  # each customer's group
    group_names: Sequence[str]
    group_noun: str  # "category" or "document"
    dish_key: str  # the key of the customers' dishes, in the latent state and in the draws

    def declare_priors_and_draws(
        self, params: HDPParams, hyperparameters: Sequence[Hyperparameter], dish_key: str, customer_axis: str
    ) -> None:
        """Set up the HDP's two CRP priors, the quantities traced after each sweep, and the arrays that a draw holds.

        A subclass calls this once it has set `groups`. `hyperparameters` are those of the likelihood. `dish_key` names
        the array of each item's cluster or each token's topic, and `customer_axis` names its axis.
        """
        self.table_prior = ChineseRestaurantProcess(concentration("alpha", "α", params.alpha))
        self.dish_prior = ChineseRestaurantProcess(concentration("gamma", "γ", params.gamma))
        self.declare_traces(
            f"{self.component_noun}s", (*hyperparameters, self.table_prior.alpha, self.dish_prior.alpha)
        )
        self.dish_key = dish_key
        self.draw_bytes = 4 * len(self.groups) + 256
        self.ranges = {**self.ranges, dish_key: (0, len(self.groups)), "tables": (0, len(self.groups))}
        self.dimensions = {dish_key: (customer_axis,), "tables": (self.component_noun,)}

    @abstractmethod
    def empty_dishes(self, values: HyperparameterValues, capacity: int) -> tuple["Clusters | Topics", float]:
        """Return `capacity` empty clusters or topics, and the constant that their log likelihood leaves out."""

    @abstractmethod
    def describe_customer(self, index: int) -> tuple[str, int]:
        """Return what to call the item or word token with this index on screen, and the row of the data it is in."""

    def start(self, rng: np.random.Generator) -> Arrays:
        """Give the customers dishes at random, and give each group one table for each dish that it has.

        There are more dishes than are likely to last, since the sampler removes a dish more readily than it adds one.
        """
        customers = len(self.groups)
        dishes = partitions.relabel_consecutively(rng.integers(0, 1 + int(2 * np.log(customers)), customers))
        tables = np.unique(self.groups * customers + dishes.astype(np.int64), return_inverse=True)[1]
        return {self.dish_key: dishes, "seats": tables.astype(np.int32), **self.initial_cursor_and_values()}

    def variables_after_edit(self, earlier: Self, latent_state: Arrays, earlier_rows: np.ndarray) -> Arrays:
        customers = self.earlier_customers(earlier, earlier_rows)
        dishes = with_ids_below(latent_state[self.dish_key][customers], len(customers))
        # Those who shared a table still do, unless the edit has put them in different groups.
        group_and_table = self.groups * len(earlier.groups) + latent_state["seats"][customers]
        return {self.dish_key: dishes, "seats": np.unique(group_and_table, return_inverse=True)[1].astype(np.int32)}

    def earlier_customers(self, earlier: Self, earlier_rows: np.ndarray) -> np.ndarray:
        """Return for each customer the one before an edit whose dish and table it takes. By default they are rows."""
        return earlier_rows

    def slots_used(self, latent_state: Arrays) -> int:
        customers = len(self.groups)
        dishes = checked_array(latent_state, self.dish_key, (customers,), 0, customers)
        tables = checked_array(latent_state, "seats", (customers,), 0, customers - 1).astype(int)
        # Everyone at a table must have the same dish and group, so each is compared with one customer of that table.
        one_at_table = np.zeros(customers, int)
        one_at_table[tables] = np.arange(customers)
        if any((each != each[one_at_table[tables]]).any() for each in (dishes, self.groups)):
            raise InputError("The saved run is damaged: its 'seats' do not fit its data.")
        return int(dishes.max()) + 1

    def build_compiled_state(self, latent_state: Arrays, capacity: int) -> "HDPState":
        customers = len(self.groups)
        values = self.values_in_latent_state(latent_state)
        slice_sampler = values.slice_sampler(
            {
                compiled.samplers.hdp.TABLE_PRIOR: self.table_prior.hyperparameters,
                compiled.samplers.hdp.DISH_PRIOR: self.dish_prior.hyperparameters,
            }
        )
        dishes, log_constant = self.empty_dishes(values, capacity)
        return compiled.samplers.hdp.HDPState(
            assignment=latent_state[self.dish_key].astype(np.int64),
            groups=self.groups,
            franchise=compiled.priors.chinese_restaurant_franchise.empty_franchise(
                latent_state["seats"], len(self.group_names), capacity
            ),
            table_prior=self.table_prior.compiled_alone(values),
            dish_prior=self.dish_prior.compiled_alone(values),
            dishes=dishes,
            log_constant=log_constant,
            slice_sampler=slice_sampler,
            cursor=self.restore_cursor(latent_state, customers, customers, len(slice_sampler.learnt)),
            top=np.zeros(1, dtype=np.int64),
            next_at_table=np.zeros(customers + 1, dtype=np.int64),
            first_at_table=np.zeros(customers, dtype=np.int64),
        )

    def latent_variables(self, compiled_state: "HDPState") -> Arrays:
        return {
            self.dish_key: compiled_state.assignment.astype(np.int32),
            "seats": compiled_state.franchise.table_of.copy(),
        }

    def advance_compiled(self, state: ChainState, record: "DecisionRecord", rng: np.random.Generator) -> Arrays:
        dishes = np.empty((record.sweeps, len(self.groups)), dtype=np.int32)
        table_counts = np.empty((record.sweeps, state.capacity), dtype=np.int32)
        compiled.samplers.hdp.advance(state.compiled, record, (dishes, table_counts), rng)
        sweeps = record.made[compiled.runtime.decision_record.SWEEPS]
        dishes = dishes[:sweeps].copy()
        return {self.dish_key: dishes, "tables": table_counts[:sweeps, : dishes.max(initial=0) + 1].copy()}

    def renumbered(self, latent_state: Arrays, reference: Arrays) -> Arrays:
        return latent_state | {self.dish_key: relabel_to_match(latent_state[self.dish_key], reference[self.dish_key])}

    def structures(self, draws: Arrays) -> Mapping[str, Structure]:
        return {"coassignment": coassignment_in(draws[self.dish_key])}

    def describe_next_decision(self, state: ChainState) -> str:
        _, move, index = state.compiled.cursor.at
        if move == compiled.samplers.hdp.REASSIGN:
            return f"customer {index + 1:,} of {len(self.groups):,}"
        return "the tables' dishes" if move == compiled.samplers.hdp.CHOOSE_DISH else "hyperparameters"

    def customers_of_row(self, item: int) -> slice:
        """Return the customers that come from this row of the data: the item itself, or a document's word tokens."""
        return slice(item, item + 1)

    def rows_of_option(self, state: ChainState, component: int, within: int) -> np.ndarray:
        is_member = state.compiled.assignment == component
        return np.flatnonzero([is_member[self.customers_of_row(row)].any() for row in range(len(self.data))])

    def component_ids(self, state: ChainState, item: int | None = None) -> np.ndarray:
        dishes = state.compiled.assignment
        if item is not None:
            dishes = dishes[self.customers_of_row(item)]
        return np.flatnonzero(np.bincount(dishes))

    def decisions_to_skip(self, state: ChainState, event: str, item: int) -> int:
        _, move, _ = state.compiled.cursor.at
        if move == compiled.samplers.hdp.REASSIGN and event == "item":
            return decisions_until(state, self.customers_of_row(item).start)
        return 0

    def customer_counts(self, dishes: np.ndarray, dish_count: int) -> np.ndarray:
        """Count the customers of each group who have each dish, given each one's dish. Returns groups × dishes."""
        cells = self.groups * dish_count + dishes
        return np.bincount(cells, minlength=len(self.group_names) * dish_count).reshape(-1, dish_count)

    def next_dish_probabilities(
        self, dishes: np.ndarray, table_counts: np.ndarray, alpha: float, gamma: float
    ) -> np.ndarray:
        """Return the prior probability that the next customer of group j has dish k, as groups × (dishes + 1).

            P(k) = (nⱼₖ + α βₖ) / (nⱼ + α),   βₖ = mₖ / (m + γ)

        nⱼₖ is counted from `dishes`, which has each customer's dish, and `table_counts` has each dish's number of
        tables, mₖ. The last column is for a new dish, whose β is γ / (m + γ).
        """
        counts = self.customer_counts(dishes, len(table_counts) + 1)
        alpha_beta = alpha * np.r_[table_counts, gamma] / (table_counts.sum() + gamma)
        return np.asarray((counts + alpha_beta) / (counts.sum(1) + alpha)[:, None])

    def dish_probabilities_in_draws(self, sample: Sample, draws: np.ndarray) -> np.ndarray:
        """Return the probability that a group's next item or token has each cluster or topic (dish), in these draws.

        `draws` holds indices of posterior draws, and the result is draws × groups × dishes.
        """
        arguments = (sample.pooled(name)[draws] for name in (self.dish_key, "tables", "alpha", "gamma"))
        return np.array([self.next_dish_probabilities(*draw) for draw in zip(*arguments, strict=True)])

    def group_overlap(self, sample: Sample) -> np.ndarray:
        """Return how much each pair of groups shares its clusters or topics, as groups × groups.

        An entry is the posterior probability that two customers, one picked at random from each group, have one dish.
        """
        dish_count = sample.pooled("tables").shape[1]
        draws = draws_to_average(sample.pooled(self.dish_key), max(OVERLAP_DRAWS, 10**5 // len(self.groups)))
        total = np.zeros((len(self.group_names), len(self.group_names)))
        for done, dishes in enumerate(draws):
            progress.report("Comparing groups", done, len(draws))
            counts = self.customer_counts(dishes, dish_count)
            shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
            total += shares @ shares.T
        return total / len(draws)

    def summarise(self, state: ChainState, sample: Sample) -> Mapping[str, Result]:
        groups = self.group_noun, self.group_names
        return {
            **k_posterior(sample, self.count_name),
            "overlap": Result(partial(self.group_overlap, sample), groups, groups, True),
            **self.learnt_means(sample),
        }

    def explain(self, record: "DecisionRecord") -> Decision:
        """Describe the sampler's last step for the user, such as choosing a cluster or topic for an item or a token.

        In the result, `features` holds the index of that item or word token, and `items` holds its row of the data.
        """
        step = decisions.step_info(record)
        if step.move == compiled.samplers.hdp.LEARN:
            return decisions.explain_slice_sampling(record, self.hyperparameters[step.hyperparameter])
        if step.move > compiled.samplers.hdp.LEARN:
            return decisions.explain_sweep_cut_short()
        name, row = self.describe_customer(step.item)
        noun = self.component_noun
        if step.move == compiled.samplers.hdp.REASSIGN:
            legend = (
                f"Prior: the {noun}'s customers in this {self.group_noun}, and α times its share of all tables. "
                "Likelihood: how well its customers, in every group, predict this one."
            )
            decision = partition_decisions.explain_reassignment(
                record, name, legend, noun, items=(row,), features=(step.item,)
            )
            verb = "opened" if step.opened_table else "joined"
            return replace(decision, outcome=f"{decision.outcome} It {verb} a table.")
        legend = (
            f"Prior: the {noun}'s share of the other tables, or γ's. Likelihood: how well it predicts the whole table."
        )
        decision = partition_decisions.explain_reassignment(
            record, f"the table of {name}", legend, noun, items=(row,), features=(step.item,)
        )
        return replace(decision, subject=f"A dish for the table of {name} ({plural(step.count, 'customer')})")


class HDPClusterSampler(HDPSampler, SampledPartitionsMixin):
    """The HDP as a model of categories that share clusters (Griffiths, Canini, Sanborn & Navarro 2007).

    A customer is an item, its group is its category, and a dish is a cluster of a mixture over the other columns.
    `data` must give every item a category, and `inputs` may hold test rows whose categories are to be predicted.
    """

    component_noun = "cluster"
    group_noun = "category"

    def __init__(self, data: Table, inputs: Inputs, params: HDPParams) -> None:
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
        self.task = CategoryTask(data, inputs, None, self.notes)
        self.groups = data.codes(label)[0].astype(np.int64)
        self.group_names = self.task.names
        self.likelihood = TableLikelihood(data.without_columns([label]), params)
        self.notes += self.likelihood.notes()
        self.declare_priors_and_draws(params, self.likelihood.hyperparameters, "assignment", "item")
        self.is_prone_to_sticking = self.likelihood.has_many_columns
        self.sweep_work = 12 * len(data) * self.likelihood.work_per_prediction

    def empty_dishes(self, values: HyperparameterValues, capacity: int) -> tuple["Clusters", float]:
        rows = self.likelihood.encoded
        clusters = self.likelihood.empty_clusters(rows, values, capacity, may_correlate=False)
        return clusters, float(rows.log_constants.sum())

    def describe_customer(self, index: int) -> tuple[str, int]:
        return self.data.item(index), index

    def resolved_params(self, state: ChainState) -> dict[str, Any]:
        return self.likelihood.resolved(self.values(state), self.learnt_values(state))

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
        drawn_values = self.values_in_draws(sample.all_pooled())
        slots = sample.pooled("tables").shape[1] + 1  # the last stands for a new cluster
        values = HyperparameterValues(self.hyperparameters)
        clusters = self.likelihood.empty_clusters(self.likelihood.encode(rows), values, slots + 1, may_correlate=False)
        log_total = np.full((len(rows), categories), -np.inf)
        batch_size = 1 + LIKELIHOODS_PER_CALL // (len(self.data) + slots * len(rows))
        for start in range(0, len(dishes), batch_size):
            progress.report("Predicting", start, len(dishes))
            batch = np.arange(start, min(start + batch_size, len(dishes)))
            log_likelihoods = np.empty((len(batch), slots, len(rows)))
            compiled.samplers.hdp.log_predictives_by_dish(
                clusters, values.array, dishes[batch].astype(np.int64), drawn_values[batch], log_likelihoods
            )
            largest = log_likelihoods.max((0, 1))  # is taken out of each row's sum, so that it does not underflow
            with np.errstate(divide="ignore"):
                # The axes are d for draws, g for categories, k for clusters and q for rows.
                sums = np.einsum(
                    "dgk,dkq->qg", self.dish_probabilities_in_draws(sample, batch), np.exp(log_likelihoods - largest)
                )
                log_sums = np.log(sums)
            log_total = np.logaddexp(log_total, log_sums + largest[:, None])
        log_category_weights = np.log(np.bincount(self.groups, minlength=categories) + 1.0)
        return np.ravel(log_total + log_category_weights - log_sum_exp(log_category_weights) - np.log(len(dishes)))

    def predict_in_scene(self, scene: Scene[Self, ChainState], queries: np.ndarray) -> np.ndarray:
        """Return the log joint probability of each new row's category and features, for use in a figure.

        It is averaged over the posterior draws in `scene.summary`, so the run must already have results.
        """
        assert scene.summary is not None
        return self.predict(scene.summary.sample, queries)

    def summarise(self, state: ChainState, sample: Sample) -> Mapping[str, Result]:
        return {
            **coassignment_and_partition(partial(sample.pooled, "assignment"), ("item", self.data.row_names)),
            **super().summarise(state, sample),
            **self.task.test_results(partial(self.predict, sample)),
        }

    def partition_to_draw(self, scene: Scene[Self, ChainState]) -> Partition:
        values = self.values(scene.state)
        assignment = scene.state.compiled.assignment.copy()
        return Partition(assignment, scene.caption, self.dish_prior, values, values)


class HDPTopicSampler(HDPSampler):
    """The HDP as a model of documents that share topics (Teh, Jordan, Beal & Blei 2006).

    A customer is a word token, its group is its document, and a dish is a topic: a distribution over the words that
    occur, with a symmetric Dirichlet(η) prior. `data` holds the documents, and there may be no further `inputs`.
    """

    component_noun = "topic"
    group_noun = "document"

    def __init__(self, data: Table, inputs: Inputs, params: HDPParams) -> None:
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
        self.declare_priors_and_draws(params, [self.eta], "token_topics", "token")
        self.sweep_work = 500 * len(self.groups)

    def earlier_customers(self, earlier: Self, earlier_rows: np.ndarray) -> np.ndarray:
        return earlier_tokens(self.corpus, earlier.corpus, earlier_rows)

    def empty_dishes(self, values: HyperparameterValues, capacity: int) -> tuple["Topics", float]:
        topics = compiled.likelihoods.topics.empty_topics(
            self.corpus.words, len(self.corpus.vocabulary), values.record_of([self.eta]), capacity
        )
        return topics, 0.0

    def describe_customer(self, index: int) -> tuple[str, int]:
        document = int(self.groups[index])
        return f"'{self.corpus.vocabulary[self.corpus.words[index]]}' in {self.corpus.name(document)}", document

    def customers_of_row(self, item: int) -> slice:
        return slice(*self.corpus.first_token[item : item + 2])

    def summarise(self, state: ChainState, sample: Sample) -> Mapping[str, Result]:
        corpus = self.corpus
        items = "item", self.data.row_names
        words = corpus.noun, corpus.vocabulary

        @cache
        def best_counts() -> tuple[np.ndarray, np.ndarray]:
            """Count the tokens in the draw with the highest joint probability, with the largest topic first.

            The counts are returned as topics × words and as documents × topics.
            """
            topics = partitions.relabel_by_size(sample.best(self.dish_key))
            return topic_word_counts(corpus, topics, topics.max() + 1), self.customer_counts(topics, topics.max() + 1)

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


def build_sampler(data: Table, inputs: Inputs, params: HDPParams) -> HDPSampler:
    """Return the sampler that suits the stimuli: of topics for documents, or of clusters for items in categories."""
    if is_documents(data):
        return HDPTopicSampler(data, inputs, params)
    return HDPClusterSampler(data, inputs, params)
