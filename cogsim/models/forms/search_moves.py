"""The moves of the greedy search for a graph of one form: splitting a cluster, and then making local changes."""

from collections.abc import Iterator

import numpy as np

from cogsim import progress
from cogsim.models.forms.scoring import FittedGraph, GraphScorer, LocalScorer
from cogsim.models.forms.structural_forms import ClusterGraph, LatticeForm, StructuralForm

MIN_GAIN = 0.01  # in nats: a smaller rise in the log score does not count as an improvement
NEAREST_NODES = 5  # an object or a branch is tried at only this many of the nodes nearest to it
MAX_SEEDS = 12  # how many of a cluster's members are tried as the seed of a split
USUAL_REFITS = 6  # how many of the candidates with the best quick scores are fitted in full after a split
THOROUGH_REFITS = 60  # the same, in the final refinement of a form's best graph


def candidate_divisions(dissimilarity: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Return candidate ways to divide a cluster's members in two. Each row is a mask of the objects that leave.

    Either one member is parted from the rest, or a member and the one least like it seed two halves, and every other
    member joins the nearer seed. Each division is listed both ways round.
    """
    among = dissimilarity[np.ix_(members, members)]
    seeds = np.unique(np.linspace(0, len(members) - 1, MAX_SEEDS).astype(int))
    opposite_seeds = among[seeds].argmax(1)
    halves = np.vstack([among[seeds] < among[opposite_seeds], np.eye(len(members), dtype=bool)])
    halves = halves[halves.any(1)]
    moved = np.zeros((2 * len(halves), len(dissimilarity)), bool)
    moved[:, members] = np.vstack([halves, ~halves])
    return np.unique(moved, axis=0)


def best_splits(scorer: GraphScorer, form: StructuralForm, fit: FittedGraph) -> dict[int, dict[str, FittedGraph]]:
    """Return the best ways to split each cluster that has two or more objects, by its node and then the kind of split.

    A grid's cluster, for example, can be split along either axis, and the best split of each kind is fitted in full.
    """
    graph = fit.graph
    local = scorer.local_scorer(form, fit)
    found = {}
    for node in np.flatnonzero(graph.sizes > 1).tolist():
        divisions = candidate_divisions(scorer.dissimilarity, np.flatnonzero(graph.assignments == node))
        kinds, graphs = zip(*(split for moved in divisions for split in form.splits(graph, node, moved)), strict=True)
        worst_first = np.argsort(local.quick_scores(graphs), kind="stable")
        best = {kinds[index]: graphs[index] for index in worst_first}  # a better graph overwrites a worse one
        found[node] = {kind: local.fit_graph(each) for kind, each in best.items()}
    return found


def local_changes(form: StructuralForm, graph: ClusterGraph, local: LocalScorer) -> Iterator[ClusterGraph]:
    """Yield the graphs that result from moving an object or a whole cluster to a nearby node, or rearranging nodes."""
    objects = len(graph.assignments)
    allowed = form.allowed_nodes(graph)
    sizes = graph.sizes
    if local.distances is None:  # with no distances to go by, every node is tried
        reach = graph.nodes
        distances = 1 - np.eye(objects + graph.nodes)
    else:
        reach = NEAREST_NODES
        distances = local.distances
    targets = allowed[np.argsort(distances[:, objects + allowed], kind="stable")[:, : reach + 1]]

    # Each thing that can move is given as a mask of its objects, its row in `distances`, and its present node.
    movable = [(np.arange(objects) == row, row, node) for row, node in enumerate(graph.assignments)]
    movable += [(graph.assignments == node, objects + node, node) for node in np.flatnonzero(sizes > 1).tolist()]
    for moved, row, node in movable:
        empties_node = row >= objects or sizes[node] == 1
        for target in targets[row][targets[row] != node]:
            changed = graph._replace(assignments=np.where(moved, target, graph.assignments))
            yield form.pruned(changed) if empties_node else changed
    yield from form.rearrangements(graph, np.argsort(distances[objects:, objects:], kind="stable"), reach)


def hill_climb(
    scorer: GraphScorer, form: StructuralForm, fit: FittedGraph, best_score: float, refits: int = USUAL_REFITS
) -> tuple[FittedGraph, int]:
    """Make local changes to a graph until none raises its score. Return the final graph and the number of changes.

    A change that removes a cluster must also beat `best_score`, the form's best so far, since it would otherwise just
    undo the last split. `refits` limits how many candidates are fitted in full in each round.
    """
    made = 0
    while better := find_improvement(scorer.local_scorer(form, fit), form, fit, best_score, refits):
        fit = better
        made += 1
    return fit, made


def refit_as_form(scorer: GraphScorer, form: StructuralForm, other: FittedGraph) -> FittedGraph | None:
    """Refit another form's graph as one of this form, or return None if it is not one. A chain is also a grid, say."""
    candidates = list(form.interpretations(other.graph))
    return scorer.local_scorer(form, other).fit_best(candidates) if candidates else None


def best_closing(scorer: GraphScorer, form: LatticeForm, open_fit: FittedGraph) -> FittedGraph:
    """Close a chain into a ring, or a grid into a cylinder, improve it by local changes, and return the best result."""
    local = scorer.local_scorer(form, open_fit)
    best = max(map(local.fit_graph, form.closings(open_fit.graph)), key=lambda fit: fit.score)
    return hill_climb(scorer, form, best, -np.inf)[0]


def find_improvement(
    local: LocalScorer, form: StructuralForm, fit: FittedGraph, best_score: float, refits: int
) -> FittedGraph | None:
    """Return a graph that is one local change from `fit` and scores higher, or None if none is found.

    At most `refits` candidates are fitted in full, in the order of their approximate scores. One with fewer clusters
    than `fit` must also beat `best_score`, the best score of this form so far.
    """
    graphs = [fit.graph, *local_changes(form, fit.graph, local)]
    has_fewer_clusters = np.array([graph.clusters for graph in graphs]) < fit.graph.clusters
    needed = MIN_GAIN + np.where(has_fewer_clusters, max(best_score, fit.score), fit.score)
    shortfalls = needed - local.quick_scores(graphs)
    order = np.unique(shortfalls.round(6), return_index=True)[1]  # duplicates of a graph tie, so only one is kept
    order = order[order > 0]  # the first graph is the present one
    for index in order[: 1 if local.exact else refits]:
        progress.report()
        candidate = local.fit_graph(graphs[index], needed[index])
        if candidate.score > needed[index]:
            return candidate
    return None
