"""The Markov chain of the category hierarchy: its start, its compiled state, its results and its explanations.

category_hierarchy.py states the model, and compiled/samplers/category_hierarchy.py makes the moves.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING, Self

import numpy as np

from cogsim import compiled
from cogsim.analysis import partitions
from cogsim.analysis.log_weights import normalise_log_weights
from cogsim.analysis.relabelling import matching_cluster_ids, moved_to
from cogsim.data.matching import NEW, matched
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.protocol import Coordinates, Inputs, Structure
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError, plural
from cogsim.models.base import decisions, partition_decisions
from cogsim.models.base.carrying_over import earlier_tokens, with_ids_below
from cogsim.models.base.markov_chain import Sampler, SamplerState, checked_array
from cogsim.models.base.partition_results import coassignment_and_partition, k_posterior
from cogsim.models.base.structures import coassignment_in
from cogsim.models.hierarchy.objects import CategorisedObjects
from cogsim.models.hierarchy.params import HierarchyParams
from cogsim.models.hierarchy.recognition import accuracies, log_predictive_by_category
from cogsim.parts.hyperparameters import Hyperparameter
from cogsim.parts.partition_priors import ChineseRestaurantProcess, concentration

if TYPE_CHECKING:
    from cogsim.compiled.runtime.decision_record import DecisionRecord
    from cogsim.compiled.samplers.category_hierarchy import CategoryHierarchyState

ChainState = SamplerState["CategoryHierarchyState"]

PILOT_SWEEPS = 50
MAX_CATEGORIES = 2000


class CategoryHierarchySampler(Sampler["CategoryHierarchyState"]):
    """Gibbs sampling of the category hierarchy, by direct assignment (Teh, Jordan, Beal & Blei 2006).

    A sweep draws a topic for each token, which is one occurrence of a part in an object:

        P(topic k | the rest) ∝ (the object's other tokens in k + α₁ · its category's weight on k) · p(part | topic k)

    It also draws the numbers of tables in the Chinese restaurant franchise, each category's superclass, and each node's
    weights on the topics. `data` holds the training objects, and `inputs` may hold test objects.

    The nodes are the categories, then as many slots for superclasses, and last the root. The latent state has:

    * "token_topics": each token's topic;
    * "superclass": each category's superclass or, in the flat model, the number of categories, which means the root;
    * "weights": each node's weight on each topic, and "spare": its weight on all the topics that are not in use;
    * "guests" and "tables": each node's numbers of customers and of tables, for each topic.
    """

    auxiliary_arrays = ("cursor", "spare", "weights", "guests", "tables")
    component_noun = "superclass"
    events = ("birth", "death")
    caches_rebuild_exactly = True
    is_prone_to_sticking = False  # for the same work, splitting and merging topics does far more than tempering
    extra_traces = ("topics",)
    method = (
        "Topics, table counts, superclasses and weights were sampled by Gibbs sampling, with direct assignment, and "
        "any splits and merges of topics by Metropolis-Hastings."
    )

    def __init__(self, data: Table, inputs: Inputs, params: HierarchyParams) -> None:
        super().__init__(data, inputs, params)
        self.objects = CategorisedObjects(data, inputs.get("test"), params, self.notes)
        self.data = self.objects.table
        self.corpus = self.objects.corpus
        self.source_rows = self.objects.rows if len(self.data) < len(data) else None
        self.has_superclasses = params.tree
        self.category_count = len(self.objects.names)
        self.node_count = 2 * self.category_count + 1
        self.token_count = len(self.corpus.words)
        self.split_merge_proposals = params.split_merge if self.token_count > 1 else 0
        if self.category_count > MAX_CATEGORIES:
            raise InputError(f"{data.source} has {self.category_count:,} categories, and may have {MAX_CATEGORIES:,}.")

        # The flat model has no use for these two, so they are never learnt in it.
        alpha_superclass = params.alpha_superclass if params.tree else None
        alpha = params.alpha if params.tree else None
        self.eta = Hyperparameter("eta", "η", params.eta, 0.1)
        self.object_prior = ChineseRestaurantProcess(Hyperparameter("alpha_object", "α₁", params.alpha_object, 10.0))
        self.category_prior = ChineseRestaurantProcess(
            Hyperparameter("alpha_category", "α₂", params.alpha_category, 5.0)
        )
        self.superclass_prior = ChineseRestaurantProcess(
            Hyperparameter("alpha_superclass", "α₃", alpha_superclass, 3.0)
        )
        self.root_prior = ChineseRestaurantProcess(Hyperparameter("gamma", "γ", params.gamma, 3.0))
        self.tree_prior = ChineseRestaurantProcess(concentration("alpha", "α", alpha))
        priors = self.object_prior, self.category_prior, self.superclass_prior, self.root_prior, self.tree_prior
        self.declare_traces("superclasses", (self.eta, *(prior.alpha for prior in priors)))

        traces = {**self.traces, "log_joint": "log joint given weights", "topics": "number of topics"}
        if not self.has_superclasses:
            del traces["superclasses"]
        self.traces = traces
        self.draw_bytes = 4 * self.token_count + 260 * self.category_count
        self.sweep_work = (180 + 31 * self.split_merge_proposals) * self.token_count
        self.dimensions = {"token_topics": ("token",), "superclass": ("category",), "weights": ("category", "topic")}
        self.ranges = {
            **self.ranges,
            "token_topics": (0, self.token_count),
            "superclass": (0, self.category_count),
            "weights": (0, 1.01),
        }

    def coordinates(self) -> Coordinates:
        return {"category": self.objects.names}

    def start(self, rng: np.random.Generator) -> Arrays:
        """Start from a pilot run that finds topics, while every category is kept in a superclass of its own.

        The pilot begins with random topics, under which all the categories would look alike.
        """
        topics = partitions.relabel_consecutively(
            rng.integers(0, 1 + int(2 * np.log(self.token_count)), self.token_count)
        )
        topic_count = topics.max() + 1
        shape = self.node_count, topic_count
        equal_weight = 1 / (topic_count + 1)
        state = self.restore(
            {
                "token_topics": topics,
                "superclass": np.arange(self.category_count)
                if self.has_superclasses
                else np.full(self.category_count, self.category_count),
                "weights": np.full(shape, equal_weight),
                "guests": np.zeros(shape),
                "tables": np.zeros(shape),
                "spare": np.full(self.node_count, equal_weight),
                **self.initial_cursor_and_values(),
            }
        )
        for _ in range(PILOT_SWEEPS):
            # No category may change its superclass. This is set for each sweep, as enlarging the state resets the plan.
            state.compiled.cursor.plan[compiled.samplers.category_hierarchy.CHOOSE_SUPERCLASS] = 0
            self.run_pilot(state, 1, rng)
        return self.latent_state(state)

    def variables_after_edit(self, earlier: Self, latent_state: Arrays, earlier_rows: np.ndarray) -> Arrays:
        topics = latent_state["token_topics"][earlier_tokens(self.corpus, earlier.corpus, earlier_rows)]
        new_topics = with_ids_below(topics, self.token_count)
        # A category that is new takes the place in the tree that its first object had.
        categories = matched(self.objects.names, earlier.objects.names)
        first_objects = np.unique(self.objects.categories, return_index=True)[1]
        categories = np.where(categories == NEW, earlier.objects.categories[earlier_rows[first_objects]], categories)
        nodes = np.full(self.node_count, earlier.node_count - 1)  # the earlier node whose weights each takes
        nodes[: self.category_count] = categories
        superclass = np.full(self.category_count, self.category_count)
        if self.has_superclasses:
            earlier_superclass = latent_state["superclass"][categories]
            superclass = with_ids_below(earlier_superclass, self.category_count)
            nodes[self.category_count + superclass] = earlier.category_count + earlier_superclass

        def kept(by_node_and_topic: np.ndarray) -> np.ndarray:
            """Return the entries of the topics that still have tokens, under their new ids."""
            entries = np.zeros((self.node_count, new_topics.max() + 1), dtype=by_node_and_topic.dtype)
            in_use, tokens = np.unique(new_topics, return_index=True)
            entries[:, in_use] = by_node_and_topic[np.ix_(nodes, topics[tokens])]
            return entries

        weights = kept(latent_state["weights"])
        of_lost_topics = np.maximum(latent_state["weights"][nodes].sum(1) - weights.sum(1), 0)
        return {
            "token_topics": new_topics,
            "superclass": superclass,
            "weights": weights,
            "spare": latent_state["spare"][nodes] + of_lost_topics,
            "guests": np.zeros(weights.shape),  # these two are drawn afresh, once every token has been given a topic
            "tables": np.zeros(weights.shape),
        }

    def slots_used(self, latent_state: Arrays) -> int:
        slots = int(checked_array(latent_state, "token_topics", (self.token_count,), 0, self.token_count).max()) + 1
        lowest, highest = (
            (0, self.category_count - 1) if self.has_superclasses else (self.category_count, self.category_count)
        )
        checked_array(latent_state, "superclass", (self.category_count,), lowest, highest)
        checked_array(latent_state, "spare", (self.node_count,), 0, 1.01)
        checked_array(latent_state, "weights", (self.node_count, slots), 0, 1.01)
        checked_array(latent_state, "guests", (self.node_count, slots), 0, self.token_count)
        checked_array(latent_state, "tables", (self.node_count, slots), 0, self.token_count)
        return slots

    def build_compiled_state(self, latent_state: Arrays, capacity: int) -> "CategoryHierarchyState":
        corpus = self.corpus
        values = self.values_in_latent_state(latent_state)
        slice_sampler = values.slice_sampler(
            {
                compiled.samplers.category_hierarchy.OBJECT_PRIOR: self.object_prior.hyperparameters,
                compiled.samplers.category_hierarchy.CATEGORY_PRIOR: self.category_prior.hyperparameters,
                compiled.samplers.category_hierarchy.SUPERCLASS_PRIOR: self.superclass_prior.hyperparameters,
                compiled.samplers.category_hierarchy.ROOT_PRIOR: self.root_prior.hyperparameters,
                compiled.samplers.category_hierarchy.TREE_PRIOR: self.tree_prior.hyperparameters,
            }
        )
        move_counts = (
            self.token_count,  # draw each token's topic
            1,  # draw the tables of the objects and the categories
            self.category_count if self.has_superclasses else 0,  # draw each category's superclass
            1 if self.has_superclasses else 0,  # draw the tables of the superclasses
            len(slice_sampler.learnt),
            1,  # draw the weights
            self.split_merge_proposals,
        )

        def padded_to_capacity(by_topic: np.ndarray) -> np.ndarray:
            return np.pad(by_topic, ((0, 0), (0, capacity - by_topic.shape[1])))

        return compiled.samplers.category_hierarchy.CategoryHierarchyState(
            assignment=latent_state["token_topics"].astype(np.int64),
            token_objects=corpus.token_documents,
            categories=self.objects.categories.astype(np.int64),
            parents=latent_state["superclass"].astype(np.int64) + self.category_count,
            weights=padded_to_capacity(latent_state["weights"]).astype(float),
            unused_weights=latent_state["spare"].astype(float),
            customers=padded_to_capacity(latent_state["guests"]).astype(np.int64),
            tables=padded_to_capacity(latent_state["tables"]).astype(np.int64),
            topics=compiled.likelihoods.topics.empty_topics(
                corpus.words, len(corpus.vocabulary), values.record_of([self.eta]), capacity
            ),
            object_prior=self.object_prior.compiled_alone(values),
            category_prior=self.category_prior.compiled_alone(values),
            superclass_prior=self.superclass_prior.compiled_alone(values),
            root_prior=self.root_prior.compiled_alone(values),
            tree_prior=self.tree_prior.compiled_alone(values),
            slice_sampler=slice_sampler,
            cursor=self.restore_cursor(latent_state, *move_counts),
            top=np.zeros(1, dtype=np.int64),
            object_topic_counts=np.zeros((len(self.data), capacity), dtype=np.int64),
            object_sizes=np.diff(corpus.first_token).astype(np.int64),
            child_counts=np.zeros(self.node_count, dtype=np.int64),
            first_token=corpus.first_token,
            allocation=compiled.moves.topic_allocation.empty_allocation(
                corpus.words, corpus.token_documents, len(corpus.vocabulary), len(self.data)
            ),
            side_tables=np.zeros((self.node_count, 2)),
            side_weights=np.zeros((self.node_count, 2)),
        )

    def latent_variables(self, compiled_state: "CategoryHierarchyState") -> Arrays:
        slots = compiled_state.assignment.max() + 1
        return {
            "token_topics": compiled_state.assignment.astype(np.int32),
            "superclass": compiled_state.parents - self.category_count,
            "spare": compiled_state.unused_weights.copy(),
            "weights": compiled_state.weights[:, :slots].copy(),
            "guests": compiled_state.customers[:, :slots].copy(),
            "tables": compiled_state.tables[:, :slots].copy(),
        }

    def renumbered(self, latent_state: Arrays, reference: Arrays) -> Arrays:
        topic_ids = matching_cluster_ids(latent_state["token_topics"], reference["token_topics"])
        topics = topic_ids[latent_state["token_topics"]]
        node_ids = np.arange(self.node_count)
        superclass = latent_state["superclass"]
        if self.has_superclasses:
            superclass_ids = matching_cluster_ids(superclass, reference["superclass"], self.category_count)
            node_ids[self.category_count : -1] = self.category_count + superclass_ids
            superclass = superclass_ids[superclass]
        by_node = {
            name: moved_to(latent_state[name].T, topic_ids, topics.max() + 1).T
            for name in ("weights", "guests", "tables")
        }
        by_node["spare"] = latent_state["spare"]
        moved = {name: moved_to(array, node_ids, self.node_count) for name, array in by_node.items()}
        return latent_state | moved | {"token_topics": topics, "superclass": superclass}

    def structures(self, draws: Arrays) -> Mapping[str, Structure]:
        return {
            "coassignment": coassignment_in(draws["superclass"], "co-assignment of categories"),
            "shared_topics": coassignment_in(draws["token_topics"], "co-assignment of parts to topics"),
        }

    def max_options(self, state: ChainState) -> int:
        return max(state.capacity, self.category_count + 1)

    def advance_compiled(self, state: ChainState, record: "DecisionRecord", rng: np.random.Generator) -> Arrays:
        topics = np.empty((record.sweeps, self.token_count), dtype=np.int32)
        parents = np.empty((record.sweeps, self.category_count), dtype=np.int32)
        weights = np.empty((record.sweeps, self.category_count, state.capacity), dtype=np.float32)
        compiled.samplers.category_hierarchy.advance(state.compiled, record, (topics, parents, weights), rng)
        sweeps = record.made[compiled.runtime.decision_record.SWEEPS]
        topics = topics[:sweeps].copy()
        weights = weights[:sweeps, :, : topics.max(initial=0) + 1].copy()
        return {"token_topics": topics, "superclass": parents[:sweeps] - self.category_count, "weights": weights}

    def describe_next_decision(self, state: ChainState) -> str:
        _, move, index = state.compiled.cursor.at
        if move == compiled.samplers.category_hierarchy.REASSIGN:
            return f"part {index + 1:,} of {self.token_count:,}"
        if move == compiled.samplers.category_hierarchy.CHOOSE_SUPERCLASS:
            return f"category {index + 1:,} of {self.category_count:,}"
        if move == compiled.samplers.category_hierarchy.LEARN:
            return "hyperparameters"
        if move == compiled.samplers.category_hierarchy.SPLIT_MERGE:
            return "split or merge topics"
        return "the weights" if move == compiled.samplers.category_hierarchy.SAMPLE_WEIGHTS else "the tables"

    def rows_of_option(self, state: ChainState, component: int, within: int) -> np.ndarray:
        return np.flatnonzero(state.compiled.parents[self.objects.categories] - self.category_count == component)

    def component_ids(self, state: ChainState, item: int | None = None) -> np.ndarray:
        parents = state.compiled.parents
        if item is not None:
            parents = parents[self.objects.categories[[item]]]
        root = self.node_count - 1
        return np.unique(parents[parents < root]) - self.category_count

    def decisions_to_skip(self, state: ChainState, event: str, item: int) -> int:
        _, move, index = state.compiled.cursor.at.tolist()
        if move != compiled.samplers.category_hierarchy.REASSIGN:
            return 0
        stop_at = self.token_count - 1
        if event == "item" and index <= self.corpus.first_token[item]:
            stop_at = min(self.corpus.first_token[item], stop_at)
        return int(stop_at - index)

    def explain(self, record: "DecisionRecord") -> Decision:
        step = decisions.step_info(record)
        if step.move == compiled.samplers.category_hierarchy.REASSIGN:
            return self._explain_topic(record, step.item)
        if step.move == compiled.samplers.category_hierarchy.CHOOSE_SUPERCLASS:
            return self._explain_superclass(record, step.item, step.count)
        if step.move == compiled.samplers.category_hierarchy.CATEGORY_TABLES:
            return explain_table_counts("categories", step.count)
        if step.move == compiled.samplers.category_hierarchy.SUPERCLASS_TABLES:
            return explain_table_counts("superclasses", step.count)
        if step.move == compiled.samplers.category_hierarchy.SAMPLE_WEIGHTS:
            return decisions.explain_without_options(
                "Redraw the weights",
                "From the root down, each node's weights are drawn from its tables and the weights above it.",
            )
        if step.move == compiled.samplers.category_hierarchy.SPLIT_MERGE:
            decision = partition_decisions.explain_split_merge(record, "topic")
            return replace(decision, legend=f"{decision.legend} The prior includes the proposal of the weights.")
        if step.move == compiled.samplers.category_hierarchy.LEARN:
            return decisions.explain_slice_sampling(record, self.hyperparameters[step.hyperparameter])
        return decisions.explain_sweep_cut_short()

    def _explain_topic(self, record: "DecisionRecord", token: int) -> Decision:
        """Explain the choice of a topic for one occurrence of a part."""
        item = int(self.corpus.token_documents[token])
        name = f"'{self.corpus.vocabulary[self.corpus.words[token]]}' in {self.data.item(item)}"
        legend = (
            "Prior: the object's other parts in the topic, plus α₁ times its category's weight on it. "
            "Likelihood: the chance of this part in the topic."
        )
        return partition_decisions.explain_reassignment(record, name, legend, "topic", coloured=False, items=(item,))

    def _explain_superclass(self, record: "DecisionRecord", category: int, tables: int) -> Decision:
        """Explain to the user the Gibbs step that chose a superclass for one category.

        `tables` is the category's number of tables in the Chinese restaurant franchise.
        """
        legend = (
            "Prior: the superclass's share of the other categories, or α's. "
            f"Likelihood: how well it predicts the topics of this category's {plural(tables, 'table')}."
        )
        first_object = int(np.flatnonzero(self.objects.categories == category)[0])
        name = f"'{self.objects.names[category]}'"
        return partition_decisions.explain_reassignment(record, name, legend, "superclass", items=(first_object,))

    def summarise(self, state: ChainState, sample: Sample) -> Mapping[str, Result]:
        objects = self.objects
        results: dict[str, Result] = {}
        if self.has_superclasses:
            results |= k_posterior(sample, "superclasses")
            results |= coassignment_and_partition(partial(sample.pooled, "superclass"), ("category", objects.names))
        if objects.test is not None:
            probabilities = cache(lambda: normalise_log_weights(log_predictive_by_category(objects, sample)))
            results["predictions"] = Result(
                lambda: dict(zip(objects.names, probabilities().T, strict=True)),
                ("row", objects.test.row_names),
                ("P", objects.names),
            )
            if len(objects.tested_categories):
                results["accuracy"] = Result(lambda: accuracies(objects, probabilities()))
        results["topics"] = Result(lambda: float(sample.traces["topics"].mean()))
        return results | self.learnt_means(sample)


def explain_table_counts(nodes: str, tables: int) -> Decision:
    """Explain to the user the step that samples the numbers of tables in the Chinese restaurant franchise.

    `nodes` is "categories" or "superclasses", and `tables` is how many tables those have in all.
    """
    outcome = f"The {nodes} have {plural(tables, 'table')}: the times that they took a topic from above."
    return decisions.explain_without_options(f"Count the tables of the {nodes}", outcome)
