"""The Markov chain of the nested CRP: its start, its compiled state, its results and its explanations.

nested_crp.py states the model, and compiled/samplers/nested_crp.py makes the moves.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import pairwise
from typing import TYPE_CHECKING, Self

import numpy as np

from cogsim import compiled
from cogsim.analysis import partitions
from cogsim.analysis.relabelling import relabel_to_match
from cogsim.data.domains.corpora import Corpus, corpus_in
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.protocol import Inputs, Scene, Structure
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError
from cogsim.models.base import decisions, partition_decisions
from cogsim.models.base.carrying_over import earlier_tokens, with_ids_below
from cogsim.models.base.markov_chain import Sampler, SamplerState, checked_array, decisions_until
from cogsim.models.base.partition_results import coassignment_and_partition, k_posterior
from cogsim.models.base.structures import coassignment_in
from cogsim.models.clusters.partition import Partition, SampledPartitionsMixin
from cogsim.models.drawing.topics import top_words, topic_word_counts
from cogsim.models.structures.params import NestedCRPParams
from cogsim.parts.hyperparameters import Hyperparameter
from cogsim.parts.partition_priors import ChineseRestaurantProcess, concentration

if TYPE_CHECKING:
    from cogsim.compiled.runtime.decision_record import DecisionRecord
    from cogsim.compiled.samplers.nested_crp import NestedCRPState

ChainState = SamplerState["NestedCRPState"]

NOT_IN_TREE = -1  # fills the path of a document that the first sweep has not yet put into the tree
# At the start, each level above the leaves gets only this fraction of its expected share of a document's words. A word
# that began too near the root would split up the nodes of that level.
STARTING_SHARE_FACTOR = 0.75
PATH_LEGEND = (
    "Prior: at each node, the share of documents that took that branch, or γ's. Likelihood: how well the topics on "
    "the path predict this one's words, each at its present level."
)
GRAFT_LEGEND = (
    "Prior: the chance that all of the branch's documents take this path. Likelihood: how well the topics on the "
    "path predict their words."
)
LEVEL_LEGEND = (
    "Prior: how this document's other words share the levels. Likelihood: the chance of the word in that topic."
)


@dataclass(frozen=True, eq=False)
class TopicTree:
    """The tree of topics in one state of the nested CRP, with the counts that its results and views need."""

    corpus: Corpus
    paths: np.ndarray  # documents × levels, of node ids; any documents that are not yet in the tree come last
    levels: np.ndarray  # each token's level

    @cached_property
    def paths_in_tree(self) -> np.ndarray:
        """The paths of the documents that are in the tree, which after the first sweep is all of them."""
        return self.paths[self.paths[:, 0] != NOT_IN_TREE]

    @cached_property
    def word_counts(self) -> np.ndarray:
        """How many tokens of each word are assigned to each node, as nodes × vocabulary."""
        token_nodes = self.paths[self.corpus.token_documents, self.levels]
        return topic_word_counts(self.corpus, token_nodes, self.paths.max() + 1)

    @cached_property
    def document_counts(self) -> np.ndarray:
        """For each node, the number of documents whose path goes through it."""
        return np.bincount(self.paths_in_tree.ravel())

    def distinct_paths(self) -> list[tuple[int, ...]]:
        """Return each distinct path from the root to a leaf, sorted so that paths with a common ancestor adjoin."""
        return sorted(set(map(tuple, self.paths_in_tree.tolist())))

    def commonest_words(self, node: int, max_words: int) -> list[str]:
        """Return the commonest words of the node's topic."""
        return top_words(self.corpus, self.word_counts[node], max_words)

    def outline(self) -> str:
        """Return the tree as indented text, with a line for each node: its number, its documents and its top words."""
        paths_to_nodes = dict.fromkeys(
            path[: level + 1] for path in self.distinct_paths() for level in range(len(path))
        )
        lines = []
        for *ancestors, node in paths_to_nodes:
            indent = "  " * len(ancestors)
            lines.append(
                f"{indent}{node + 1} ({self.document_counts[node]}): {', '.join(self.commonest_words(node, 6))}"
            )
        return "\n".join(lines)


class NestedCRPSampler(Sampler["NestedCRPState"], SampledPartitionsMixin):
    """Collapsed Gibbs sampling of the nested CRP's tree of topics (Blei, Griffiths & Jordan 2010).

    A sweep draws a path for each document in `data`, and then a level for each word token:

        P(path | the rest) ∝ P(path | the other paths) · p(the document's words | the topics on the path, their levels)
        P(level | the rest) ∝ P(level | the document's other levels) · p(word | the topic at that level of the path)

    It then draws a parent for each whole branch, which is called grafting, and proposes to split or merge leaves.

    The latent state has "paths", which is documents × levels of node ids, and each token's level under "levels". The
    root is node 0. A draw also has each document's leaf under "assignment".
    """

    component_noun = "node"
    events = ("birth", "death", "split")
    caches_rebuild_exactly = True
    method = (
        "Paths, the levels of words and the parents of whole branches were sampled by collapsed Gibbs sampling, "
        "with any split-merge proposals for leaves allocated sequentially."
    )

    def __init__(self, data: Table, inputs: Inputs, params: NestedCRPParams) -> None:
        super().__init__(data, inputs, params)
        self.params = params
        self.corpus = corpus_in(data, params.tidy)
        self.data = self.corpus.documents
        self.source_rows = self.corpus.first_rows
        self.notes += self.corpus.notes

        depth = params.depth
        eta = params.eta
        self.relative_etas = np.ones(depth)  # each level's η, as a multiple of the root's
        if isinstance(eta, tuple):
            if len(eta) != depth or not all(1e-12 <= each <= 1e9 for each in eta):
                raise InputError(f"eta must list {depth} numbers from 1e-12 to 1e9, one for each level.", "eta")
            self.relative_etas = np.array(eta) / eta[0]
            eta = eta[0]
        self.eta = Hyperparameter("eta", "η", eta, 0.1)

        # A word that reaches a level stops there with a probability that has a beta prior, whose two parameters are
        # that level's row of `stick_weights` times `level_weight`. A symmetric Dirichlet prior is a special case.
        if params.levels == "dirichlet":
            self.level_weight = Hyperparameter("alpha", "α", params.alpha, 10.0, argument="weight")
            self.stick_weights = np.column_stack([np.ones(depth), np.arange(depth)[::-1]])
        else:
            self.level_weight = Hyperparameter("stiffness", "π", params.stiffness, 100.0, argument="weight")
            above_leaves = [(params.share, 1 - params.share)] * (depth - 1)
            self.stick_weights = np.array([*above_leaves, (1, 0)])

        self.prior = ChineseRestaurantProcess(concentration("gamma", "γ", params.gamma))
        self.declare_traces("leaves", (self.eta, self.level_weight, self.prior.alpha))
        self.ranges = {**self.ranges, "paths": (0, np.inf), "levels": (0, depth - 1)}
        self.dimensions = {"assignment": ("item",), "paths": ("item", "level"), "levels": ("token",)}
        self.draw_bytes = 4 * (depth + 1) * len(self.data) + len(self.corpus.words)
        self.sweep_work = 75 * depth * len(self.corpus.words)

    def start(self, rng: np.random.Generator) -> Arrays:
        """Start from an empty tree, with the words that occur in the most documents at the levels nearest the root.

        That saves many sweeps, compared with starting from random levels.
        """
        words, documents, first_token = self.corpus.words, self.corpus.token_documents, self.corpus.first_token
        stop_probabilities = self.stick_weights[:, 0] / self.stick_weights.sum(1)
        level_shares = stop_probabilities * np.r_[1, np.cumprod(1 - stop_probabilities)[:-1]]
        is_first_in_document = np.r_[True, (np.diff(words) != 0) | (np.diff(documents) != 0)]
        document_frequencies = np.bincount(words[is_first_in_document])
        generality = document_frequencies[words] * rng.lognormal(0, 0.1, len(words))
        # Each document's tokens are ranked from the most general, and are then shared out among the levels in order.
        order = np.lexsort((-generality, documents))
        ranks = np.argsort(order) - first_token[documents] + rng.random(len(order))
        quantiles = ranks / np.diff(first_token)[documents]
        levels = np.searchsorted(STARTING_SHARE_FACTOR * np.cumsum(level_shares)[:-1], quantiles)
        paths = np.full((len(self.data), self.params.depth), NOT_IN_TREE, dtype=np.int32)
        return {"paths": paths, "levels": levels.astype(np.uint8), **self.initial_cursor_and_values()}

    def variables_after_edit(self, earlier: Self, latent_state: Arrays, earlier_rows: np.ndarray) -> Arrays:
        return {
            "paths": with_ids_below(latent_state["paths"][earlier_rows], self.params.depth * len(self.data)),
            "levels": latent_state["levels"][earlier_tokens(self.corpus, earlier.corpus, earlier_rows)],
        }

    def slots_used(self, latent_state: Arrays) -> int:
        depth = self.params.depth
        _, move, index = self.restore_cursor(latent_state).at
        paths = checked_array(latent_state, "paths", (len(self.data), depth), NOT_IN_TREE, depth * (len(self.data) + 1))
        checked_array(latent_state, "levels", (len(self.corpus.words),), 0, depth - 1)
        is_outside = paths[:, 0] == NOT_IN_TREE
        visited = index if move == compiled.samplers.nested_crp.PATH else len(paths)  # these must be in the tree
        if not is_tree(paths[~is_outside]) or (paths[is_outside] != NOT_IN_TREE).any() or is_outside[:visited].any():
            raise InputError("The saved run is damaged: its 'paths' are not a tree.")
        return int(paths.max()) + 1 + depth

    def build_compiled_state(self, latent_state: Arrays, capacity: int) -> "NestedCRPState":
        corpus = self.corpus
        depth = self.params.depth
        documents, tokens, vocabulary = len(self.data), len(corpus.words), len(corpus.vocabulary)
        values = self.values_in_latent_state(latent_state)
        slice_sampler = values.slice_sampler(
            {
                compiled.samplers.nested_crp.LEVEL_PRIOR: [self.level_weight],
                compiled.samplers.nested_crp.TREE_PRIOR: self.prior.hyperparameters,
            }
        )
        max_grafts = (depth - 2) * documents
        move_counts = documents, tokens, max_grafts, self.params.split_merge, len(slice_sampler.learnt)
        integer_zeros = partial(np.zeros, dtype=np.int64)
        return compiled.samplers.nested_crp.NestedCRPState(
            paths=latent_state["paths"].astype(np.int64),
            levels=latent_state["levels"].astype(np.uint8),
            documents=compiled.samplers.nested_crp.Documents(
                first_token=corpus.first_token, token_documents=corpus.token_documents
            ),
            topics=compiled.likelihoods.topics.empty_topics(
                corpus.words, vocabulary, values.record_of([self.eta]), capacity
            ),
            sticks=self.stick_weights,
            level_eta_scales=self.relative_etas,
            level_prior=values.record_of([self.level_weight]),
            prior=self.prior.compiled_alone(values),
            slice_sampler=slice_sampler,
            cursor=self.restore_cursor(latent_state, *move_counts),
            is_counted=integer_zeros(1),
            node_sizes=integer_zeros(capacity),
            parents=integer_zeros(capacity),
            node_levels=integer_zeros(capacity),
            level_counts=integer_zeros((documents, depth)),
            path_scores=np.zeros((capacity, 2)),
            node_seen=integer_zeros(capacity),
            moving_documents=integer_zeros(documents),
            moving_leaves=integer_zeros(documents),
            members=integer_zeros(documents),
            sides=integer_zeros(documents),
            bags=np.zeros((2, tokens), dtype=np.uint32),
            bag_bounds=integer_zeros((2, depth + 1)),
            bag_word_counts=np.zeros((depth, vocabulary), dtype=np.uint32),
            log_fit_of_new_nodes=np.zeros(depth + 1),
        )

    def latent_variables(self, compiled_state: "NestedCRPState") -> Arrays:
        return {"paths": compiled_state.paths.astype(np.int32), "levels": compiled_state.levels.copy()}

    def advance_compiled(self, state: ChainState, record: "DecisionRecord", rng: np.random.Generator) -> Arrays:
        paths = np.empty((record.sweeps, *state.compiled.paths.shape), dtype=np.int32)
        levels = np.empty((record.sweeps, len(self.corpus.words)), dtype=np.uint8)
        compiled.samplers.nested_crp.advance(state.compiled, record, (paths, levels), rng)
        sweeps = record.made[compiled.runtime.decision_record.SWEEPS]
        paths = paths[:sweeps].copy()
        return {"assignment": paths[..., -1].copy(), "paths": paths, "levels": levels[:sweeps].copy()}

    def renumbered(self, latent_state: Arrays, reference: Arrays) -> Arrays:
        return latent_state | {"paths": relabel_to_match(latent_state["paths"], reference["paths"])}

    def structures(self, draws: Arrays) -> Mapping[str, Structure]:
        by_level = [coassignment_in(draws["paths"][..., level]).values for level in range(1, self.params.depth)]
        return {"coassignment": Structure("co-assignment", np.concatenate(by_level, axis=-1))}

    def describe_next_decision(self, state: ChainState) -> str:
        _, move, index = state.compiled.cursor.at
        if move == compiled.samplers.nested_crp.PATH:
            return f"path {index + 1:,} of {len(self.data):,}"
        if move == compiled.samplers.nested_crp.LEVEL:
            return f"{self.corpus.noun} {index + 1:,} of {len(self.corpus.words):,}"
        if move == compiled.samplers.nested_crp.MOVE_SUBTREE:
            return "grafting"
        return "split or merge" if move == compiled.samplers.nested_crp.SPLIT_MERGE else "hyperparameters"

    def rows_of_option(self, state: ChainState, component: int, within: int) -> np.ndarray:
        return np.flatnonzero((state.compiled.paths == component).any(1))

    def component_ids(self, state: ChainState, item: int | None = None) -> np.ndarray:
        paths = state.compiled.paths
        return np.setdiff1d(paths if item is None else paths[item], NOT_IN_TREE)

    def decisions_to_skip(self, state: ChainState, event: str, item: int) -> int:
        _, move, _ = state.compiled.cursor.at
        if move == compiled.samplers.nested_crp.PATH and event in ("item", "split"):
            return decisions_until(state, item if event == "item" else -1)
        if move == compiled.samplers.nested_crp.LEVEL:
            return decisions_until(state, -1)
        return 0

    def topic_tree(self, state: ChainState) -> TopicTree:
        """Return a copy of the tree of topics that the chain has in this state."""
        return TopicTree(self.corpus, state.compiled.paths.copy(), state.compiled.levels.copy())

    def summarise(self, state: ChainState, sample: Sample) -> Mapping[str, Result]:
        items = "item", self.data.row_names
        words = self.corpus.noun, self.corpus.vocabulary
        best_tree = cache(lambda: TopicTree(self.corpus, sample.best("paths"), sample.best("levels")))

        def level_partitions() -> np.ndarray:
            """Return a point estimate of the partition of the documents at each level, as documents × levels.

            Each is found by minimising the expected variation of information from the sampled partitions.
            """
            paths = sample.pooled("paths")
            return np.column_stack([partitions.point_estimate(paths[..., level]) for level in range(paths.shape[2])])

        def word_levels() -> np.ndarray:
            """Return the posterior mean share of each word's tokens that are at each level, as vocabulary × levels."""
            levels = sample.pooled("levels")
            sums = [np.bincount(self.corpus.words, (levels == level).mean(0)) for level in range(self.params.depth)]
            return np.column_stack(sums) / np.bincount(self.corpus.words)[:, None]

        return {
            **coassignment_and_partition(partial(sample.pooled, "assignment"), items),
            **k_posterior(sample, "leaves"),
            "level_partitions": Result(level_partitions, items, ("level", 0)),
            "word_levels": Result(word_levels, words, ("level", 0)),
            "vocabulary": Result(lambda: list(self.corpus.vocabulary), words),
            "paths": Result(lambda: best_tree().paths + 1, items, ("level", 0)),
            "tree": Result(lambda: best_tree().outline()),
            **self.learnt_means(sample),
        }

    def partition_to_draw(self, scene: Scene[Self, ChainState]) -> Partition:
        return Partition(self.topic_tree(scene.state).paths_in_tree[:, -1], scene.caption)

    def explain(self, record: "DecisionRecord") -> Decision:
        step = decisions.step_info(record)
        if step.move == compiled.samplers.nested_crp.PATH:
            return self._explain_path(record)
        if step.move == compiled.samplers.nested_crp.LEVEL:
            return self._explain_level(record)
        if step.move == compiled.samplers.nested_crp.MOVE_SUBTREE:
            return self._explain_graft(record)
        if step.move == compiled.samplers.nested_crp.SPLIT_MERGE:
            if step.options:
                return partition_decisions.explain_split_merge(record, "node", items=(step.item, step.second_item))
            return decisions.explain_without_options(
                "Split or merge leaves?", "The document that was drawn is alone under its parent."
            )
        if step.move == compiled.samplers.nested_crp.LEARN:
            return decisions.explain_slice_sampling(record, self.hyperparameters[step.hyperparameter])
        return decisions.explain_sweep_cut_short()

    def _explain_path(self, record: "DecisionRecord") -> Decision:
        """Explain the choice of a path for one document."""
        step = decisions.step_info(record)
        document, old_leaf, new_leaf = step.item, step.previous, step.cluster
        names, leaves = describe_path_options(record, self.params.depth)
        is_new_branch = leaves[step.chosen] is None
        if new_leaf == old_leaf:
            outcome = f"It stayed {'alone at' if is_new_branch else 'at'} leaf {new_leaf + 1}."
        elif is_new_branch:
            fork = f"node {record.ids[step.chosen] + 1}" if step.chosen else "the root"
            outcome = f"It began a branch from {fork}, to leaf {new_leaf + 1}."
        else:
            outcome = f"It joined leaf {new_leaf + 1}."
        subject = f"A path for {self.corpus.name(document)}"
        return decisions.explain_gibbs_step(
            record, subject, names, outcome, PATH_LEGEND, groups=leaves, items=(document,)
        )

    def _explain_level(self, record: "DecisionRecord") -> Decision:
        """Explain the choice of a level for one word token."""
        step = decisions.step_info(record)
        token = step.item
        document = int(self.corpus.token_documents[token])
        word = self.corpus.vocabulary[self.corpus.words[token]]
        names = ["the root", *(f"node {node + 1}" for node in record.ids[1 : step.options].tolist())]
        if step.chosen == step.previous:
            outcome = f"'{word}' stayed at {names[step.previous]}."
        else:
            outcome = f"'{word}' moved from {names[step.previous]} to {names[step.chosen]}."
        subject = f"Place '{word}' of {self.corpus.name(document)}"
        return decisions.explain_gibbs_step(
            record, subject, names, outcome, LEVEL_LEGEND, items=(document,), features=(token,)
        )

    def _explain_graft(self, record: "DecisionRecord") -> Decision:
        """Explain the choice of a parent for one node, which takes its whole branch with it."""
        step = decisions.step_info(record)
        node, old_parent, new_parent = step.item, step.previous, step.cluster
        if new_parent == old_parent:
            change = f"stayed under node {old_parent + 1}"
        else:
            change = f"moved from under node {old_parent + 1} to node {new_parent + 1}"
        names, _ = describe_path_options(record, step.level)
        outcome = f"Node {node + 1}, with all that is below it, {change}."
        return decisions.explain_gibbs_step(record, f"A parent for node {node + 1}", names, outcome, GRAFT_LEGEND)


def is_tree(paths: np.ndarray) -> bool:
    """True if every path starts at node 0, the root, and every other node always has the same parent and level."""
    links = {(node, parent, level) for path in paths.tolist() for level, (parent, node) in enumerate(pairwise(path))}
    has_one_link_each = len(links) == len({node for node, *_ in links})
    return bool(has_one_link_each and not paths[:, 0].any() and (paths[:, 1:] > 0).all())


def describe_path_options(record: "DecisionRecord", path_length: int) -> tuple[list[str], tuple[int | None, ...]]:
    """Name the paths through the tree among which the sampler last chose. Each has `path_length` nodes, with the root.

    Returns two sequences. The first names each path by its nodes below the root, as in '2 › 5' or '2 › new'. The second
    has the node that each path ends at, or None if that would be a new node.
    """
    option_nodes = record.ids[: decisions.step_info(record).options].tolist()
    numbers_on_path: dict[int, list[str]] = {}
    names = []
    last_nodes: list[int | None] = []
    for node, (_, _, parent, _) in zip(option_nodes, record.table, strict=False):  # parents come before children
        numbers = numbers_on_path[node] = [*numbers_on_path[int(parent)], str(node + 1)] if node else []
        if len(numbers) == path_length - 1:
            names.append(" › ".join(numbers))
            last_nodes.append(node)
        else:
            names.append(" › ".join([*numbers, "new"]))
            last_nodes.append(None)
    return names, tuple(last_nodes)
