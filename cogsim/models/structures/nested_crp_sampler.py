"""A tree of topics under the nested CRP (Blei, Griffiths & Jordan 2010)."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from cogsim import compiled
from cogsim.analysis import partitions
from cogsim.data.domains.corpora import Corpus, corpus_in
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.protocol import Inputs, Scene
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError
from cogsim.models.base import decisions, partition_decisions
from cogsim.models.base.markov_chain import Sampler, SamplerState, checked, decisions_until
from cogsim.models.base.partition_results import grouping, k_posterior
from cogsim.models.clusters.partition import Partition, Seated
from cogsim.models.drawing.topics import top_words, topic_word_counts
from cogsim.models.structures.params import NestedParams
from cogsim.parts.hyperparameters import Hyperparameter
from cogsim.parts.partition_priors import ChineseRestaurantProcess, concentration

if TYPE_CHECKING:
    from cogsim.compiled.runtime.decision_record import DecisionRecord

WAITING = -1
SURELY_GENERAL = 0.75  # of a level's share, at the start. A word that begins too high would part that level's nodes
PATH_LEGEND = (
    "Prior: at each node, the share of documents that took that branch, or γ's. Fit: how well the topics on the path "
    "predict this one's words, each at its present level."
)
GRAFT_LEGEND = "Prior: that all its documents take this way. Fit: how well the topics on it predict their words."
LEVEL_LEGEND = "Prior: how this document's other words share the levels. Fit: the chance of the word in that topic."


@dataclass(frozen=True, eq=False)
class Taxonomy:
    """One sample. Documents that have yet to enter come last."""

    corpus: Corpus
    paths: np.ndarray
    levels: np.ndarray

    @cached_property
    def entered(self) -> np.ndarray:
        return self.paths[self.paths[:, 0] != WAITING]

    @cached_property
    def tallies(self) -> np.ndarray:
        """Nodes × vocabulary."""
        return topic_word_counts(
            self.corpus, self.paths[self.corpus.token_documents, self.levels], self.paths.max() + 1
        )

    @cached_property
    def passing(self) -> np.ndarray:
        return np.bincount(self.entered.ravel())

    def branches(self) -> list[tuple[int, ...]]:
        """Each distinct path. Those with a common ancestor are together."""
        return sorted(set(map(tuple, self.entered.tolist())))

    def words(self, node: int, most: int) -> list[str]:
        return top_words(self.corpus, self.tallies[node], most)

    def outline(self) -> str:
        nodes = dict.fromkeys(path[: level + 1] for path in self.branches() for level in range(len(path)))
        return "\n".join(
            f"{'  ' * (len(path) - 1)}{path[-1] + 1} ({self.passing[path[-1]]}): {', '.join(self.words(path[-1], 6))}"
            for path in nodes
        )


class NestedTopics(Sampler, Seated):
    component_noun, events, exact_caches = "node", ("birth", "death", "split"), True
    method = (
        "Paths, the levels of words and the parents of whole branches were sampled by collapsed Gibbs sampling, "
        "with any split-merge proposals for leaves allocated sequentially."
    )

    def __init__(self, data: Table, inputs: Inputs, params: NestedParams) -> None:
        super().__init__(data, inputs, params)
        self.corpus, self.params, depth = corpus_in(data, params.tidy), params, params.depth
        self.data, self.source_rows = self.corpus.documents, self.corpus.first_rows
        self.notes += self.corpus.notes
        eta, self.etas = params.eta, np.ones(depth)
        if isinstance(eta, tuple):
            if len(eta) != depth or not all(1e-12 <= each <= 1e9 for each in eta):
                raise InputError(f"eta must list {depth} numbers from 1e-12 to 1e9, one for each level.", "eta")
            self.etas, eta = np.array(eta) / eta[0], eta[0]
        if params.levels == "dirichlet":  # which is stick-breaking too, with these sticks
            self.level_weight = Hyperparameter("alpha", "α", params.alpha, 10.0, argument="weight")
            self.sticks = np.column_stack([np.ones(depth), np.arange(depth)[::-1]])
        else:
            self.level_weight = Hyperparameter("stiffness", "π", params.stiffness, 100.0, argument="weight")
            self.sticks = np.array([*[(params.share, 1 - params.share)] * (depth - 1), (1, 0)])
        self.eta = Hyperparameter("eta", "η", eta, 0.1)
        self.prior = ChineseRestaurantProcess(concentration("gamma", "γ", params.gamma))
        self.watch("leaves", (self.eta, self.level_weight, self.prior.alpha))
        self.ranges = {**self.ranges, "paths": (0, np.inf), "levels": (0, depth - 1)}
        self.dimensions = {"assignment": ("item",), "paths": ("item", "level"), "levels": ("token",)}
        self.draw_bytes = 4 * (depth + 1) * len(self.data) + len(self.corpus.words)

    def start(self, rng: np.random.Generator) -> Arrays:
        """An empty tree, with the words that most documents have nearest the root. That saves many sweeps."""
        corpus, stopping = self.corpus, self.sticks[:, 0] / self.sticks.sum(1)
        shares = stopping * np.r_[1, np.cumprod(1 - stopping)[:-1]]
        distinct = np.r_[True, (np.diff(corpus.words) != 0) | (np.diff(corpus.token_documents) != 0)]
        breadth = np.bincount(corpus.words[distinct])[corpus.words] * rng.lognormal(0, 0.1, len(corpus.words))
        order = np.lexsort((-breadth, corpus.token_documents))
        ranks = np.argsort(order) - corpus.first_token[corpus.token_documents] + rng.random(len(order))
        levels = np.searchsorted(
            SURELY_GENERAL * np.cumsum(shares)[:-1], ranks / np.diff(corpus.first_token)[corpus.token_documents]
        )
        paths = np.full((len(self.data), self.params.depth), WAITING, dtype=np.int32)
        return {"paths": paths, "levels": levels.astype(np.uint8), **self.at_the_start()}

    def slots_used(self, core: Arrays) -> int:
        depth, (_, move, index) = self.params.depth, self.cursor_in(core).at
        paths = checked(core, "paths", (len(self.data), depth), WAITING, depth * (len(self.data) + 1))
        checked(core, "levels", (len(self.corpus.words),), 0, depth - 1)
        waiting = paths[:, 0] == WAITING
        entered = paths[~waiting]
        links = {
            (node, parent, level) for path in entered.tolist() for level, (parent, node) in enumerate(pairwise(path))
        }
        sound = (
            len(links) == len({node for node, *_ in links}) and not entered[:, 0].any() and (entered[:, 1:] > 0).all()
        )
        if not sound or (paths[waiting] != WAITING).any() or waiting[: len(paths) if move else index].any():
            raise InputError("The saved run is damaged: its 'paths' are not a tree.")
        return int(paths.max()) + 1 + depth

    def allocate(self, core: Arrays, capacity: int) -> Any:
        corpus, values, depth = self.corpus, self.values_for(core), self.params.depth
        module = compiled.samplers.nested_crp
        slice_sampler = values.slice_sampler(
            {module.LEVEL_PRIOR: [self.level_weight], module.TREE_PRIOR: self.prior.hyperparameters}
        )
        whole = partial(np.zeros, dtype=np.int64)
        documents, tokens, vocabulary = len(self.data), len(corpus.words), len(corpus.vocabulary)
        plan = documents, tokens, (depth - 2) * documents, self.params.split_merge, len(slice_sampler.learnt)
        return compiled.samplers.nested_crp.Tree(
            core["paths"].astype(np.int64),
            core["levels"].astype(np.uint8),
            compiled.samplers.nested_crp.Documents(corpus.first_token, corpus.token_documents),
            compiled.likelihoods.topics.empty_topics(corpus.words, vocabulary, values.record_of([self.eta]), capacity),
            self.sticks,
            self.etas,
            values.record_of([self.level_weight]),
            self.prior.compiled_alone(values),
            slice_sampler,
            self.cursor_in(core, *plan),
            built=whole(1),
            **{name: whole(capacity) for name in ("passing", "parents", "depths", "met")},
            **{name: whole(documents) for name in ("party", "leaves", "members", "sides")},
            at_level=whole((documents, depth)),
            scores=np.zeros((capacity, 2)),
            bags=np.zeros((2, tokens), dtype=np.uint32),
            bounds=whole((2, depth + 1)),
            repeats=np.zeros((depth, vocabulary), dtype=np.uint32),
            afresh=np.zeros(depth + 1),
        )

    def structure(self, compiled_state: Any) -> Arrays:
        return {"paths": compiled_state.paths.astype(np.int32), "levels": compiled_state.levels.copy()}

    def call_kernel(self, state: SamplerState, record: "DecisionRecord", rng: np.random.Generator) -> Arrays:
        paths = np.empty((record.sweeps, *state.compiled.paths.shape), dtype=np.int32)
        levels = np.empty((record.sweeps, len(self.corpus.words)), dtype=np.uint8)
        compiled.samplers.nested_crp.advance(state.compiled, record, (paths, levels), rng)
        paths, levels = (
            each[: record.made[compiled.runtime.decision_record.SWEEPS]].copy() for each in (paths, levels)
        )
        return {"assignment": paths[..., -1].copy(), "paths": paths, "levels": levels}

    def describe_next_decision(self, state: SamplerState) -> str:
        _, move, index = state.compiled.cursor.at
        if move == compiled.samplers.nested_crp.PATH:
            return f"path {index + 1:,} of {len(self.data):,}"
        tokens = f"{self.corpus.noun} {index + 1:,} of {len(self.corpus.words):,}"
        return {
            compiled.samplers.nested_crp.LEVEL: tokens,
            compiled.samplers.nested_crp.GRAFT: "grafting",
            compiled.samplers.nested_crp.SPLIT_MERGE: "split or merge",
        }.get(move, "hyperparameters")

    def component_ids(self, state: SamplerState, item: int | None = None) -> np.ndarray:
        return np.setdiff1d(state.compiled.paths[slice(None) if item is None else item], WAITING)

    def decisions_to_skip(self, state: SamplerState, event: str, item: int) -> int:
        move = state.compiled.cursor.at[1]
        if move == compiled.samplers.nested_crp.PATH:
            return decisions_until(state, item if event == "item" else -1) if event in ("item", "split") else 0
        return decisions_until(state, -1) if move == compiled.samplers.nested_crp.LEVEL else 0

    def taxonomy(self, state: SamplerState) -> Taxonomy:
        return Taxonomy(self.corpus, state.compiled.paths.copy(), state.compiled.levels.copy())

    def summarise(self, state: SamplerState, sample: Sample) -> Mapping[str, Result]:
        items, words = ("item", self.data.row_names), (self.corpus.noun, self.corpus.vocabulary)
        best = cache(lambda: Taxonomy(self.corpus, sample.best("paths"), sample.best("levels")))

        def by_level() -> np.ndarray:
            paths = sample.pooled("paths")
            return np.column_stack([partitions.point_estimate(paths[..., at]) for at in range(paths.shape[2])])

        def word_levels() -> np.ndarray:
            levels = sample.pooled("levels")
            sums = [np.bincount(self.corpus.words, (levels == at).mean(0)) for at in range(self.params.depth)]
            return np.column_stack(sums) / np.bincount(self.corpus.words)[:, None]

        return {
            **grouping(partial(sample.pooled, "assignment"), items),
            **k_posterior(sample, "leaves"),
            "level_partitions": Result(by_level, items, ("level", 0)),
            "word_levels": Result(word_levels, words, ("level", 0)),
            "vocabulary": Result(lambda: list(self.corpus.vocabulary), words),
            "paths": Result(lambda: best().paths + 1, items, ("level", 0)),
            "tree": Result(lambda: best().outline()),
            **self.learnt_means(sample),
        }

    def partition_on_show(self, scene: Scene) -> Partition:
        return Partition(self.taxonomy(scene.state).entered[:, -1], scene.caption)

    def explain(self, record: "DecisionRecord") -> Decision:
        step = decisions.step_info(record)
        move, options, chosen = step.move, step.options, step.chosen
        first, old, new = step.item, step.previous, step.cluster
        ids = record.ids[:options].tolist()
        if move == compiled.samplers.nested_crp.PATH:
            return self._explain_path(record, first, old, new)
        if move == compiled.samplers.nested_crp.GRAFT:
            went = (
                f"stayed under node {old + 1}" if old == new else f"moved from under node {old + 1} to node {new + 1}"
            )
            subject, outcome = f"A parent for node {first + 1}", f"Node {first + 1}, with all that is below it, {went}."
            return decisions.gibbs(record, subject, trails(record, step.level)[0], outcome, GRAFT_LEGEND)
        if move == compiled.samplers.nested_crp.SPLIT_MERGE:
            alone = decisions.idle("Split or merge leaves?", "The document that was drawn is alone under its parent.")
            return partition_decisions.regrouped(record, "node", items=(first, step.second_item)) if options else alone
        if move == compiled.samplers.nested_crp.LEVEL:
            document, word = int(self.corpus.token_documents[first]), self.corpus.vocabulary[self.corpus.words[first]]
            names = ["the root", *(f"node {node + 1}" for node in ids[1:])]
            went = f"stayed at {names[old]}" if old == chosen else f"moved from {names[old]} to {names[chosen]}"
            subject, about = (
                f"Place '{word}' of {self.corpus.name(document)}",
                {"items": (document,), "features": (first,)},
            )
            return decisions.gibbs(record, subject, names, f"'{word}' {went}.", LEVEL_LEGEND, **about)
        return (
            decisions.redrawn(record, self.hyperparameters[step.hyperparameter])
            if move == compiled.samplers.nested_crp.LEARN
            else decisions.sweep_cut_short()
        )

    def _explain_path(self, record: "DecisionRecord", document: int, old: int, new: int) -> Decision:
        (names, ends), chosen = trails(record, self.params.depth), decisions.step_info(record).chosen
        fork, name = f"node {record.ids[chosen] + 1}" if chosen else "the root", self.corpus.name(document)
        went = f"began a branch from {fork}, to leaf {new + 1}" if ends[chosen] is None else f"joined leaf {new + 1}"
        went = f"stayed {'alone ' * (ends[chosen] is None)}at leaf {new + 1}" if new == old else went
        subject = f"A path for {name}"
        return decisions.gibbs(record, subject, names, f"It {went}.", PATH_LEGEND, groups=ends, items=(document,))


def trails(record: "DecisionRecord", reach: int) -> tuple[list[str], tuple[int | None, ...]]:
    """Each option's nodes below the root, and the last of them unless it is new."""
    found: dict[int, list[str]] = {}
    for node, (_, _, parent, _) in zip(
        record.ids[: decisions.step_info(record).options].tolist(), record.table, strict=False
    ):
        found[node] = [*found[int(parent)], str(node + 1)] if node else []
    ends = tuple(node if len(trail) == reach - 1 else None for node, trail in found.items())
    return [" › ".join(trail + ["new"] * (end is None)) for trail, end in zip(found.values(), ends, strict=True)], ends
