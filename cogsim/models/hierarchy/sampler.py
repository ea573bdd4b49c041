"""Categories in superclasses, which share topics over parts (Salakhutdinov, Tenenbaum & Torralba 2012)."""

from collections.abc import Mapping
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from cogsim import compiled
from cogsim.analysis import partitions
from cogsim.analysis.log_weights import normalise_log_weights
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.protocol import UNLIMITED, Coordinates, Inputs
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError, plural
from cogsim.models.base import decisions, partition_decisions
from cogsim.models.base.markov_chain import Sampler, SamplerState, checked
from cogsim.models.base.partition_results import grouping, k_posterior
from cogsim.models.hierarchy.objects import Objects
from cogsim.models.hierarchy.params import HierarchyParams
from cogsim.models.hierarchy.recognition import accuracies, log_fits
from cogsim.parts.hyperparameters import Hyperparameter
from cogsim.parts.partition_priors import ChineseRestaurantProcess, concentration

if TYPE_CHECKING:
    from cogsim.compiled.runtime.decision_record import DecisionRecord

PILOT_SWEEPS, MOST_CATEGORIES = 50, 2000
BY_NODE = ("weights", "guests", "tables")  # nodes × topics


class CategoryHierarchy(Sampler):
    component_noun, events = "superclass", ("birth", "death")
    exact_caches, measured = True, ("topics",)
    method = "Topics, table counts, superclasses and weights were sampled by Gibbs sampling, with direct assignment."

    def __init__(self, data: Table, inputs: Inputs, params: HierarchyParams) -> None:
        super().__init__(data, inputs, params)
        self.objects = Objects(data, inputs.get("test"), params, self.notes)
        self.data, self.corpus, self.tree = self.objects.table, self.objects.corpus, params.tree
        self.source_rows = self.objects.rows if len(self.data) < len(data) else None
        self.count, self.tokens = len(self.objects.names), len(self.corpus.words)
        if self.count > MOST_CATEGORIES:
            raise InputError(f"{data.source} has {self.count:,} categories, and may have {MOST_CATEGORIES:,}.")
        self.eta, process = Hyperparameter("eta", "η", params.eta, 0.1), ChineseRestaurantProcess
        self.object_prior = process(Hyperparameter("alpha_object", "α₁", params.alpha_object, 10.0))
        self.category_prior = process(Hyperparameter("alpha_category", "α₂", params.alpha_category, 5.0))
        alpha_superclass = params.alpha_superclass if params.tree else None
        self.superclass_prior = process(Hyperparameter("alpha_superclass", "α₃", alpha_superclass, 3.0))
        self.root_prior = process(Hyperparameter("gamma", "γ", params.gamma, 3.0))
        self.tree_prior = process(concentration("alpha", "α", params.alpha if params.tree else None))
        processes = self.object_prior, self.category_prior, self.superclass_prior, self.root_prior, self.tree_prior
        self.watch("superclasses", (self.eta, *(each.alpha for each in processes)))
        traces = {**self.traces, "log_joint": "log joint given weights", "topics": "number of topics"}
        self.traces = {name: label for name, label in traces.items() if self.tree or name != "superclasses"}
        self.draw_bytes = 4 * self.tokens + 260 * self.count
        self.dimensions = {"token_topics": ("token",), "superclass": ("category",), "weights": ("category", "topic")}
        self.ranges = {
            **self.ranges,
            "token_topics": (0, self.tokens),
            "superclass": (0, self.count),
            "weights": (0, 1.01),
        }

    def coordinates(self) -> Coordinates:
        return {"category": self.objects.names}

    def start(self, rng: np.random.Generator) -> Arrays:
        """After a pilot in which every category is its own superclass. Among random topics, all would look alike."""
        topics = partitions.relabel_consecutively(rng.integers(0, 1 + int(2 * np.log(self.tokens)), self.tokens))
        shape = 2 * self.count + 1, topics.max() + 1
        state = self.restore(
            {
                "token_topics": topics,
                "superclass": np.arange(self.count) if self.tree else np.full(self.count, self.count),
                **dict.fromkeys(BY_NODE, np.zeros(shape)),
                "weights": np.full(shape, 1 / (shape[1] + 1)),
                "spare": np.full(shape[0], 1 / (shape[1] + 1)),
                **self.at_the_start(),
            }
        )
        for _ in range(PILOT_SWEEPS):
            state.compiled.cursor.plan[compiled.samplers.category_hierarchy.PLACE] = (
                0  # each time, as growing renews the plan
            )
            self.swept(state, 1, rng)
        return self.latent_state(state)

    def slots_used(self, core: Arrays) -> int:
        nodes, slots = 2 * self.count + 1, int(checked(core, "token_topics", (self.tokens,), 0, self.tokens).max()) + 1
        checked(core, "superclass", (self.count,), *((0, self.count - 1) if self.tree else (self.count,) * 2))
        checked(core, "spare", (nodes,), 0, 1.01)
        for name in BY_NODE:
            checked(core, name, (nodes, slots), 0, 1.01 if name == "weights" else self.tokens)
        return slots

    def allocate(self, core: Arrays, capacity: int) -> Any:
        module, values, corpus = compiled.samplers.category_hierarchy, self.values_for(core), self.corpus
        slice_sampler = values.slice_sampler(
            {
                module.OBJECT_PRIOR: self.object_prior.hyperparameters,
                module.CATEGORY_PRIOR: self.category_prior.hyperparameters,
                module.SUPERCLASS_PRIOR: self.superclass_prior.hyperparameters,
                module.ROOT_PRIOR: self.root_prior.hyperparameters,
                module.TREE_PRIOR: self.tree_prior.hyperparameters,
            }
        )
        weights, guests, tables = (
            np.pad(core[name], ((0, 0), (0, capacity - core[name].shape[1]))) for name in BY_NODE
        )
        return compiled.samplers.category_hierarchy.Lineage(
            core["token_topics"].astype(np.int64),
            corpus.token_documents,
            self.objects.categories.astype(np.int64),
            core["superclass"].astype(np.int64) + self.count,
            weights.astype(float),
            core["spare"].astype(float),
            guests.astype(np.int64),
            tables.astype(np.int64),
            compiled.likelihoods.topics.empty_topics(
                corpus.words, len(corpus.vocabulary), values.record_of([self.eta]), capacity
            ),
            self.object_prior.compiled_alone(values),
            self.category_prior.compiled_alone(values),
            self.superclass_prior.compiled_alone(values),
            self.root_prior.compiled_alone(values),
            self.tree_prior.compiled_alone(values),
            slice_sampler,
            self.cursor_in(core, self.tokens, 1, self.count * self.tree, int(self.tree), len(slice_sampler.learnt), 1),
            np.zeros(1, dtype=np.int64),
            np.zeros((len(self.data), capacity), dtype=np.int64),
            np.diff(corpus.first_token).astype(np.int64),
            np.zeros(2 * self.count + 1, dtype=np.int64),
        )

    def structure(self, compiled_state: Any) -> Arrays:
        return {
            "token_topics": compiled_state.assignment.astype(np.int32),
            "superclass": compiled_state.parents - self.count,
            "spare": compiled_state.spare.copy(),
            **{
                name: getattr(compiled_state, name)[:, : compiled_state.assignment.max() + 1].copy() for name in BY_NODE
            },
        }

    def most_options(self, state: SamplerState) -> int:
        return max(state.capacity, self.count + 1)

    def call_kernel(self, state: SamplerState, record: "DecisionRecord", rng: np.random.Generator) -> Arrays:
        topics, parents = (np.empty((record.sweeps, size), dtype=np.int32) for size in (self.tokens, self.count))
        weights = np.empty((record.sweeps, self.count, state.capacity), dtype=np.float32)
        compiled.samplers.category_hierarchy.advance(state.compiled, record, (topics, parents, weights), rng)
        topics = topics[: (made := record.made[compiled.runtime.decision_record.SWEEPS])].copy()
        weights = weights[:made, :, : topics.max(initial=0) + 1].copy()
        return {"token_topics": topics, "superclass": parents[:made] - self.count, "weights": weights}

    def describe_next_decision(self, state: SamplerState) -> str:
        (_, move, index), module = state.compiled.cursor.at, compiled.samplers.category_hierarchy
        counting = {module.RESEAT: ("part", self.tokens), module.PLACE: ("category", self.count)}
        if move in counting:
            return f"{counting[move][0]} {index + 1:,} of {counting[move][1]:,}"
        return {module.LEARN: "hyperparameters", module.WEIGH: "the weights"}.get(move, "the tables")

    def component_ids(self, state: SamplerState, item: int | None = None) -> np.ndarray:
        own = state.compiled.parents[slice(None) if item is None else self.objects.categories[[item]]]
        return np.unique(own[own < 2 * self.count]) - self.count

    def decisions_to_skip(self, state: SamplerState, event: str, item: int) -> int:
        _, move, index = state.compiled.cursor.at.tolist()
        turn = self.corpus.first_token[item] if event == "item" else UNLIMITED
        return (
            int(min(turn if index <= turn else UNLIMITED, self.tokens - 1) - index)
            if move == compiled.samplers.category_hierarchy.RESEAT
            else 0
        )

    def explain(self, record: "DecisionRecord") -> Decision:
        step, module = decisions.step_info(record), compiled.samplers.category_hierarchy
        move, first = step.move, step.item
        if move == module.RESEAT:
            item, name = int(self.corpus.token_documents[first]), self.corpus.vocabulary[self.corpus.words[first]]
            legend = "Prior: the object's other parts in it, and α₁ × its category's weight. Fit: this part's share."
            name = f"'{name}' in {self.data.item(item)}"
            return partition_decisions.reseated(record, name, "topic", legend=legend, coloured=False, items=(item,))
        if move == module.PLACE:
            legend = f"Prior: its share of the categories, or α's. Fit: to this one's {plural(step.count, 'table')}."
            members = tuple(np.flatnonzero(self.objects.categories == first)[:1].tolist())
            return partition_decisions.reseated(
                record, f"'{self.objects.names[first]}'", "superclass", legend=legend, items=members
            )
        if move in (module.COUNT, module.COUNT_ABOVE):
            whose = "categories" if move == module.COUNT else "superclasses"
            said = f"The {whose} have {plural(step.count, 'table')}: the times that they took a topic from above."
            return decisions.idle(f"Count the tables of the {whose}", said)
        if move == module.WEIGH:
            return decisions.idle(
                "Redraw the weights",
                "From the root down, each node's weights are drawn from its tables and the weights above it.",
            )
        return (
            decisions.redrawn(record, self.hyperparameters[step.hyperparameter])
            if move == module.LEARN
            else decisions.sweep_cut_short()
        )

    def summarise(self, state: SamplerState, sample: Sample) -> Mapping[str, Result]:
        objects, categories, results = self.objects, ("category", self.objects.names), dict[str, Result]()
        if self.tree:
            results = k_posterior(sample, "superclasses") | grouping(partial(sample.pooled, "superclass"), categories)
        if objects.test is not None:
            chances, rows = (
                cache(lambda: normalise_log_weights(log_fits(objects, sample))),
                ("row", objects.test.row_names),
            )
            results["predictions"] = Result(
                lambda: dict(zip(objects.names, chances().T, strict=True)), rows, ("P", objects.names)
            )
            if len(objects.offered):
                results["accuracy"] = Result(lambda: accuracies(objects, chances()))
        return results | {"topics": Result(lambda: float(sample.traces["topics"].mean()))} | self.learnt_means(sample)
