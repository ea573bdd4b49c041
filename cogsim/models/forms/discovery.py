"""The search for structural form (Kemp & Tenenbaum 2008), which grows the best graph of each form and compares them."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field

import numpy as np

from cogsim import progress
from cogsim.analysis.log_weights import normalise_log_weights
from cogsim.analysis.partitions import relabel_by_first_appearance
from cogsim.data.domains import choices, graphs
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.protocol import UNLIMITED, Inputs
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError, plural, quoted_list
from cogsim.figures.short_names import shortened
from cogsim.models.base.greedy_search import GreedySearch, SearchStep
from cogsim.models.base.markov_chain import checked_array
from cogsim.models.base.one_pass import OnePassState
from cogsim.models.forms import search_moves
from cogsim.models.forms.data_preparation import prepare_scorer
from cogsim.models.forms.feature_likelihood import FeatureScorer, all_edges
from cogsim.models.forms.params import FormParams, forms_named, kind_of_data
from cogsim.models.forms.saved_graphs import graph_from_arrays, graph_to_arrays
from cogsim.models.forms.scoring import SCORE_TERMS, FittedGraph
from cogsim.models.forms.structural_forms import FORMS, ClusterGraph, LatticeForm, StructuralForm, one_cluster

MAX_FAILED_SPLITS = 2  # a form stops growing after this many splits in a row fail to beat its best score
TOO_CLOSE_TO_CALL = 3.0  # in nats: this is odds of 20 to 1, and about what a greedy search can miss the best graph by
GROWING = "growing"  # the key in `DiscoveryState.fits` of the graph that is now being grown


@dataclass
class DiscoveryState(OnePassState):
    """How far the search for structural form has got, and the best graphs that it has found."""

    forms_done: int = 0  # how many forms are finished
    failed_splits: int = 0  # how many splits in a row have failed to beat the present form's best score
    # Each form's best graph by name, and the one being grown.
    fits: dict[str, FittedGraph] = field(default_factory=dict)


class FormDiscovery(GreedySearch[DiscoveryState]):
    """A greedy search for the graph S and form F that maximise P(S, data | F) (Kemp & Tenenbaum 2008).

    The forms are searched in turn, each from a single cluster. One decision either splits a cluster and then makes
    local changes, or refines the form's best graph once splitting has stopped helping. If `inputs` has a graph, there
    is no search, and that graph is scored under each form that it has.
    """

    unit = "step"
    method = "For each form, a graph was grown by greedy splits, each followed by local changes."

    def __init__(self, data: Table, inputs: Inputs, params: FormParams) -> None:
        super().__init__(data, inputs, params)
        self.kind = kind_of_data(params, data)
        self.forms = [FORMS[name] for name in forms_named(params.forms)]
        self.data, self.scorer = prepare_scorer(data, params, self.notes)
        if len(self.data) != len(data) or data.column_names[:1] != self.data.column_names[:1]:
            self.source_rows = np.arange(len(self.data))  # the table was reshaped, as from a list of pairs
        self.traces = {"score": "log score", "clusters": "number of clusters"}
        self._other_forms_graphs: dict[str, FittedGraph] = {}  # a cache for `_best_graph_of`
        self.given_graph: ClusterGraph | None = None
        if inputs:
            graph = graphs.graph_in(inputs["graph"])
            self.given_graph = given = to_cluster_graph(graph, self.data.row_names)
            self.method = "The given graph was scored under each form that it has."
            self.forms = [form for form in self.forms if next(form.interpretations(given), None)]
            if not self.forms:
                raise InputError(f"{graph.source} has none of the forms {quoted_list(forms_named(params.forms))}.")

    def start(self, rng: np.random.Generator) -> Arrays:
        return self.latent_state(DiscoveryState(0))

    def latent_state(self, state: DiscoveryState) -> Arrays:
        arrays = {"cursor": np.array([state.seen, state.forms_done, state.failed_splits])}
        for name in (GROWING, *(form.name for form in self.forms)):
            arrays |= graph_to_arrays(name, state.fits.get(name))
        return arrays

    def restore(self, latent_state: Arrays) -> DiscoveryState:
        state = DiscoveryState(*checked_array(latent_state, "cursor", (3,), 0, UNLIMITED).astype(int).tolist())
        for name in (GROWING, *(form.name for form in self.forms)):
            if fit := graph_from_arrays(latent_state, name, len(self.data)):
                state.fits[name] = fit
        return state

    def describe_next_decision(self, state: DiscoveryState) -> str:
        if state.forms_done >= len(self.forms):
            return f"{plural(len(self.forms), 'form')} scored"
        return f"the {self.forms[state.forms_done].name}, form {state.forms_done + 1} of {len(self.forms)}"

    def search_step(self, state: DiscoveryState) -> SearchStep:
        form = self.forms[state.forms_done]
        local = self.scorer.local_scorer(form, None)
        progress.report(f"Growing the {form.name}", state.forms_done, len(self.forms))
        if self.given_graph:
            state.fits[form.name] = local.fit_best(list(form.interpretations(self.given_graph)))
        elif form.name not in state.fits:
            state.fits[GROWING] = state.fits[form.name] = local.fit_graph(one_cluster(len(self.data)))
        may_grow = (
            not self.given_graph
            and state.failed_splits < MAX_FAILED_SPLITS
            and state.fits[GROWING].graph.sizes.max() > 1
        )
        decision = self.split_cluster(state, form) if may_grow else self.refine_best(state, form)
        fit = state.fits[GROWING]
        traces = {"score": fit.score, "clusters": fit.graph.clusters}
        return SearchStep(decision, traces, state.forms_done == len(self.forms))

    def split_cluster(self, state: DiscoveryState, form: StructuralForm) -> Decision:
        """Split one cluster of the growing graph, improve the result by local changes, and update `state` with it.

        The cluster is the one whose split scores highest, unless the user has forced another.
        """
        before = state.fits[GROWING]
        best_score = state.fits[form.name].score
        splits = search_moves.best_splits(self.scorer, form, before)
        scores = np.array([max(fit.score for fit in kinds.values()) for kinds in splits.values()])
        nodes = np.array(list(splits))[np.argsort(-scores, kind="stable")].tolist()
        scores = np.sort(scores)[::-1]
        chosen = state.forced_option or 0
        climbed = [
            search_moves.hill_climb(self.scorer, form, fit, best_score) for fit in splits[nodes[chosen]].values()
        ]
        after, changes = max(climbed, key=lambda each: each[0].score)

        state.fits[GROWING] = after
        if after.score > best_score + search_moves.MIN_GAIN:
            state.failed_splits = 0
            state.fits[form.name] = after
            verdict = f"the best {form.name} so far"
        else:
            state.failed_splits += 1
            verdict = f"{best_score - after.score:.1f} short of the best {form.name}"

        members = [np.flatnonzero(before.graph.assignments == node) for node in nodes]
        effect = f"{plural(changes, 'further change')} brought the score to" if changes else "The score is now"
        return Decision(
            f"Split a cluster of the {form.name}",
            tuple(map(self.cluster_name, members)),
            ("log score", "gain"),
            np.column_stack([scores, scores - before.score]),
            chosen,
            f"The cluster of {self.cluster_name(members[chosen])} was split. {effect} {after.score:.1f}, {verdict}.",
            "Each row is a cluster's best split, before objects and branches are moved. Score = log P(graph, data).",
            compares="before and after",
            log_probabilities=np.zeros(len(nodes)),
            items=tuple(members[chosen].tolist()),
        )

    def refine_best(self, state: DiscoveryState, form: StructuralForm) -> Decision:
        """Search more widely from this form's best graph, and return an explanation that ranks the forms so far.

        If nothing improves the graph, the search of this form is finished. Otherwise its clusters may be split again.
        """
        if self.given_graph:
            after, changes = state.fits[form.name], 0
        else:
            after, changes = self._search_thoroughly(state, form)
        state.fits[GROWING] = state.fits[form.name] = after
        state.failed_splits = 0
        if not changes:
            state.forms_done += 1

        ranked = self.ranked_scores(state)
        scores = np.array(list(ranked.values()))
        is_last = state.forms_done == len(self.forms)
        subject = f"{'Score' if self.given_graph else 'Settle'} the {form.name}"
        if is_last:
            subject += ", and rank the forms"
        if changes:
            outcome = f"A closer look made {plural(changes, 'change')}, so it may grow again."
        else:
            warnings = self.warnings(state)
            standing = warnings[0] if warnings else f"The {next(iter(ranked))} {'wins' if is_last else 'leads'}."
            size = plural(after.graph.clusters, "cluster")
            outcome = f"The {form.name} has {size}, and scores {after.score:.1f}. {standing}"
        return Decision(
            subject,
            tuple(ranked),
            ("log score", "behind"),
            np.column_stack([scores, scores[0] - scores]),
            None,
            outcome,
            "Each form's best graph. Forms are equally likely beforehand.",
        )

    def _search_thoroughly(self, state: DiscoveryState, form: StructuralForm) -> tuple[FittedGraph, int]:
        """Return the best graph of this form that a wider search finds, and the number of changes that led to it.

        The earlier forms' best graphs are tried first, where they also have this form, and then many local changes.
        If neither helps, a ring is tried as the best chain with its ends joined, and a cylinder as the best grid.
        """
        best = state.fits[form.name]
        changes = 0
        for earlier in self.forms[: state.forms_done]:
            fit = search_moves.refit_as_form(self.scorer, form, state.fits[earlier.name])
            if fit and fit.score > best.score + search_moves.MIN_GAIN:
                best = fit
                changes = 1
        best, local_changes = search_moves.hill_climb(self.scorer, form, best, -np.inf, search_moves.THOROUGH_REFITS)
        if isinstance(form, LatticeForm) and form.closed and not changes + local_changes:
            closed = search_moves.best_closing(self.scorer, form, self._best_graph_of(form.open_form, state))
            if closed.score > best.score + search_moves.MIN_GAIN:
                return closed, 1
        return best, changes + local_changes

    def _best_graph_of(self, form_name: str, state: DiscoveryState) -> FittedGraph:
        """Return the best graph of another form, searching for it now if that form has not been searched."""
        if form_name in state.fits:
            return state.fits[form_name]
        if form_name not in self._other_forms_graphs:
            search, its_state = copy(self), DiscoveryState(0)
            search.forms = [FORMS[form_name]]
            while not its_state.forms_done:
                search.search_step(its_state)
            self._other_forms_graphs[form_name] = its_state.fits[form_name]
        return self._other_forms_graphs[form_name]

    def cluster_name(self, members: np.ndarray) -> str:
        """Return a short name for a cluster, such as 'cow +3': its first member, and how many others it has."""
        first = shortened(self.data.item(members[0]), 14, self.data.row_names)
        return f"{first} +{len(members) - 1}" if len(members) > 1 else first

    def ranked_scores(self, state: DiscoveryState) -> dict[str, float]:
        """Return the best log score of each form tried so far, highest first. In a tie the simpler form leads."""
        scores = {form.name: state.fits[form.name].score for form in self.forms if form.name in state.fits}
        return dict(sorted(scores.items(), key=lambda each: -round(each[1], 6)))

    def as_named_graph(self, form: str, fit: FittedGraph) -> graphs.Graph:
        """Convert a fitted graph to a `Graph`, with a named node for each object and a junction for each cluster.

        A junction is a node that stands for no object. Each object is joined to its cluster's junction.
        """
        names = self.data.row_names
        if len(set(names)) < len(names):
            names = tuple(f"{name} ({row + 1})" if names.count(name) > 1 else name for row, name in enumerate(names))
        nodes = [*names, *graphs.junction_names(fit.graph.nodes)]
        return graphs.graph_without_positions(
            nodes, all_edges(fit.graph), fit.lengths, f"the {form} of {self.data.source}"
        )

    def warnings(self, state: DiscoveryState) -> list[str]:
        if state.forms_done != len(self.forms):
            return []
        scores = self.ranked_scores(state)
        close = [name for name, score in scores.items() if score > max(scores.values()) - TOO_CLOSE_TO_CALL]
        if len(close) < 2:
            return []
        return [
            f"{quoted_list(close)} score within {TOO_CLOSE_TO_CALL:g} nats of the best, which is too close to call."
        ]

    def resolved_params(self, state: DiscoveryState) -> dict[str, str]:
        return {"taken_as": self.kind}

    def summarise(self, state: DiscoveryState, sample: Sample) -> Mapping[str, Result]:
        ranked = self.ranked_scores(state)
        if not ranked:
            return {"scores": Result(dict)}
        name = next(iter(ranked))
        best = state.fits[name]
        posterior = normalise_log_weights(np.array(list(ranked.values())))
        edge_columns = "", (*graphs.DEFAULT_END_HEADINGS, "length")
        results = {
            "best_form": Result(lambda: name),
            "scores": Result(lambda: ranked),
            "posterior": Result(lambda: dict(zip(ranked, posterior.tolist(), strict=True))),
            "score_parts": Result(lambda: dict(zip(SCORE_TERMS, best.score_terms.tolist(), strict=True))),
            "graph": Result(
                lambda: self.as_named_graph(name, best).edge_list(),
                ("edge", 1),
                edge_columns,
                arbitrarily_numbered=True,
            ),
            "partition": Result(
                lambda: relabel_by_first_appearance(best.graph.assignments), ("item", self.data.row_names)
            ),
        }
        if isinstance(self.scorer, FeatureScorer):
            return results | {"sigma": Result(lambda: best.sigma)}
        return results | {"links": Result(lambda: describe_links(best))}


def describe_links(fit: FittedGraph) -> str:
    """Say in words whether a relation's links run one way or both, and whether it also holds within clusters."""
    return (
        f"{'one way' if fit.directed else 'both ways'}, {'and' if fit.within_clusters else 'but not'} within clusters"
    )


def to_cluster_graph(graph: graphs.Graph, objects: tuple[str, ...]) -> ClusterGraph:
    """Convert a graph that the user gave to a graph of clusters. Each junction (a node that is no object) is a cluster.

    `objects` are the data's row names. InputError is raised unless each is joined to one junction and nothing else.
    """
    names = tuple(np.array(graph.names, object)[graph.is_object])
    things = np.flatnonzero(graph.is_object)[choices.option_indices(names, objects, f"those in {graph.source}")]
    edges = np.unique(np.sort(graph.edges), axis=0)
    junction_numbers = np.cumsum(~graph.is_object) - 1
    neighbours = [edges[(edges == thing).any(1)].sum(1) - thing for thing in things]  # the other end of each edge
    for name, adjacent in zip(objects, neighbours, strict=True):
        if len(adjacent) != 1 or graph.is_object[adjacent[0]]:
            raise InputError(f"In {graph.source}, '{name}' must hang from one junction, such as c1.")
    between_junctions = edges[~graph.is_object[edges].any(1)]
    return ClusterGraph(
        junction_numbers[np.ravel(neighbours)], junction_numbers[between_junctions], np.arange(junction_numbers[-1] + 1)
    )
