"""Growing a graph of one form: split a cluster, and then tidy up."""

from collections.abc import Iterator

import numpy as np

from cogsim import progress
from cogsim.models.forms.evidence import Evidence, Fit, Vicinity
from cogsim.models.forms.shapes import Form, Shape

NOTICEABLE = 0.01  # nats
REACH = 5  # of the nearest nodes, that an object or a branch may move to
MOST_SEEDS = 12  # in one cluster
FEW, MANY = 6, 60  # of the best cheap scores, that are refitted


def cuts(unlike: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Ways × objects. One goes alone; or it and the one least like it seed two halves, and the rest join the nearer."""
    among = unlike[np.ix_(members, members)]
    seeds = np.unique(np.linspace(0, len(members) - 1, MOST_SEEDS).astype(int))
    halves = np.vstack([among[seeds] < among[among[seeds].argmax(1)], np.eye(len(members), dtype=bool)])
    halves = halves[halves.any(1)]
    moved = np.zeros((2 * len(halves), len(unlike)), bool)
    moved[:, members] = np.vstack([halves, ~halves])
    return np.unique(moved, axis=0)


def best_splits(evidence: Evidence, form: Form, fit: Fit) -> dict[int, dict[str, Fit]]:
    """For each cluster that can be split, the best split of each kind."""
    shape, vicinity, found = fit.shape, evidence.around(form, fit), dict[int, dict[str, Fit]]()
    for node in np.flatnonzero(shape.sizes > 1).tolist():
        ways = cuts(evidence.unlike, np.flatnonzero(shape.owner == node))
        kinds, shapes = zip(*(split for moved in ways for split in form.splits(shape, node, moved)), strict=True)
        best = {kinds[at]: shapes[at] for at in np.argsort(vicinity.screened(shapes), kind="stable")}
        found[node] = {kind: vicinity.fitted(each) for kind, each in best.items()}
    return found


def changes(form: Form, shape: Shape, vicinity: Vicinity) -> Iterator[Shape]:
    """Move an object or a whole cluster to another node, or rearrange the nodes."""
    objects, homes, sizes = len(shape.owner), form.homes(shape), shape.sizes
    reach, apart = (
        (shape.nodes, 1 - np.eye(objects + shape.nodes)) if vicinity.apart is None else (REACH, vicinity.apart)
    )
    targets = homes[np.argsort(apart[:, objects + homes], kind="stable")[:, : reach + 1]]
    groups = [(np.arange(objects) == at, at, node) for at, node in enumerate(shape.owner)]
    groups += [(shape.owner == node, objects + node, node) for node in np.flatnonzero(sizes > 1).tolist()]
    for moved, at, node in groups:
        emptied = at >= objects or sizes[node] == 1
        for target in targets[at][targets[at] != node]:
            changed = shape._replace(owner=np.where(moved, target, shape.owner))
            yield form.pruned(changed) if emptied else changed
    yield from form.rearrangements(shape, np.argsort(apart[objects:, objects:], kind="stable"), reach)


def tidied(evidence: Evidence, form: Form, fit: Fit, record: float, tries: int = FEW) -> tuple[Fit, int]:
    """With the number of changes made. It may shrink only to beat the record, or it would just undo a split."""
    made = 0
    while better := improved(evidence.around(form, fit), form, fit, record, tries):
        fit, made = better, made + 1
    return fit, made


def borrowed(evidence: Evidence, form: Form, other: Fit) -> Fit | None:
    """Another form's graph, if it is also one of this form: a chain is a grid, and a hierarchy too."""
    readings = list(form.readings(other.shape))
    return evidence.around(form, other).best_of(readings) if readings else None


def improved(vicinity: Vicinity, form: Form, fit: Fit, record: float, tries: int) -> Fit | None:
    shapes = [fit.shape, *changes(form, fit.shape, vicinity)]
    shrunk = np.array([shape.clusters for shape in shapes]) < fit.shape.clusters
    needed = NOTICEABLE + np.where(shrunk, max(record, fit.score), fit.score)
    cheap = vicinity.screened(shapes)
    order = np.unique((needed - cheap).round(6), return_index=True)[1]  # the same graph has the same score
    for at in order[order > 0][: 1 if vicinity.exact else tries]:
        progress.report()
        if (tried := vicinity.fitted(shapes[at], needed[at])).score > needed[at]:
            return tried
    return None
