"""Features, similarities or a relation, as evidence for a graph."""

import numpy as np

from cogsim.data.domains import similarities, tuples
from cogsim.data.table import Table
from cogsim.errors import InputError, listed
from cogsim.models.base.labelling import unlabelled
from cogsim.models.forms.diffusion import Diffusion, Scatter, squared_distances
from cogsim.models.forms.evidence import Evidence
from cogsim.models.forms.linking import Linking
from cogsim.models.forms.params import FormParams

MOST_OBJECTS, MOST_PRODUCTS = 200, 2 * 10**7
JITTER = 1e-3  # of the largest variance
DOMINANT = 1 / 3  # of the features; a pattern of gaps so common sets the scale, as in the authors' program
SPREADS = (1e-6, 1e6)


def evidence_in(data: Table, params: FormParams, notes: list[str]) -> tuple[Table, Evidence]:
    """With the table that has a row for each object."""
    kind = similarities.reading_of(data) if params.taken_as == "auto" else params.taken_as
    listing = similarities.is_pair_list(data)
    if params.taken_as == "auto" and kind != "features":
        notes.append(f"{data.source} was taken as {kind}. To change that, set taken_as ('taken as').")
    if kind == "features":
        table = unlabelled(data, notes)
    else:
        table = similarities.squared(data) if kind == "relations" else similarities.similarities_in(data, notes)
    if not 2 <= len(table) <= MOST_OBJECTS:
        raise InputError(f"forms takes from 2 to {MOST_OBJECTS} objects, and {data.source} has {len(table):,}.")
    if kind == "relations":
        cells = tuples.counts_in(table, slice(None), "a relation")
        if listing and not (cells == 0).any():
            cells = np.nan_to_num(cells)
            notes.append("The pairs that are not listed count as 0.")
            one_way = "No pair is listed both ways. If the links have no direction, list each one both ways."
            notes += [one_way] * (not (cells * cells.T).any())
        return table, Linking(cells, params.cost)
    if kind == "features":
        scatter = of_features(table, params.rescale, notes)
    else:
        scatter = of_similarities(table.values, params.features, notes)
    if scatter.products.any() and not SPREADS[0] <= (largest := scatter.products.max()) <= SPREADS[1]:
        raise InputError(f"The {kind} have a variance of {largest:.3g}. Rescale them to about 1.")
    return table, Diffusion(with_twins_apart(scatter, table, notes), params.cost, params.length)


def of_features(table: Table, rescale: bool, notes: list[str]) -> Scatter:
    cells = table.numbers("forms")
    seen = ~np.isnan(cells)
    if not seen.any():
        raise InputError(f"{table.source} has no feature that was observed.")
    observed, group, counts = np.unique(seen.T, axis=0, return_inverse=True, return_counts=True)
    if rescale:
        cells = cells / (np.abs(cells[seen]).max() or 1)
        cells, commonest = np.nan_to_num(cells - cells[seen].mean()), group == counts.argmax()
        gauge = seen & commonest if commonest.mean() >= DOMINANT and seen[:, commonest].any() else seen
        cells = cells / (np.sqrt((np.square(cells * gauge).sum(1) / np.maximum(gauge.sum(1), 1)).max()) or 1)
        notes.append("The features were centred on their grand mean, and scaled so that the largest variance is 1.")
    cells = np.nan_to_num(cells)
    if len(observed) * len(table) ** 2 > MOST_PRODUCTS:
        raise InputError(f"{table.source} has {len(observed):,} patterns of missing cells, too many for its objects.")
    with np.errstate(over="ignore", invalid="ignore"):
        products = np.array([cells[:, group == at] @ cells[:, group == at].T / n for at, n in enumerate(counts)])
    used = observed.any(1)
    return Scatter(observed[used], counts[used].astype(float), products[used])


def of_similarities(cells: np.ndarray, features: float, notes: list[str]) -> Scatter:
    known = ~np.isnan(cells)
    observed, products, clipped = complete_sets(known), [], 0.0
    for members in observed:
        sizes, axes = np.linalg.eigh(np.where(np.outer(members, members), cells, 0))
        products.append((axes * np.maximum(sizes, 0)) @ axes.T * np.outer(members, members))
        clipped = min(clipped, sizes.min() / sizes.max())
    if clipped < -1e-9:
        notes.append("The similarities are not a covariance, so their negative eigenvalues were set to 0.")
    if not 0.5 <= (top := cells.diagonal().max()) <= 2:
        notes.append(
            f"The similarities reach {top:g}, but the prior on lengths suits a top of 1. Divide them by {top:g}."
        )
    if not known.all():
        notes.append(f"Some pairs are missing, so the features were shared among {len(observed)} complete sets.")
    return Scatter(observed, np.full(len(observed), features / len(observed)), np.array(products))


def complete_sets(known: np.ndarray) -> np.ndarray:
    """Sets of objects whose pairs are all known, and which between them hold every such pair."""
    left, found = known.copy(), []
    while left.any():
        members = np.isin(np.arange(len(known)), np.argwhere(left)[0])
        for other in np.argsort(-left.sum(1), kind="stable"):
            members[other] = known[other, members].all()
        left &= ~np.outer(members, members)
        found.append(members)
    return np.array(found)


def with_twins_apart(scatter: Scatter, table: Table, notes: list[str]) -> Scatter:
    """Objects that never differ would be joined by edges of no length, with a likelihood that has no bound."""
    observed, _, products = scatter
    both, size = observed[:, :, None] & observed[:, None], products.max() or 1.0
    differ = (both & (np.array([squared_distances(each) for each in products]) > 1e-7 * size)).any(0)
    twins = (both.any(0) & ~differ & ~np.eye(len(table), dtype=bool)).any(1)
    if twins.any():
        names = listed([table.row_names[at] for at in np.flatnonzero(twins)], 6)
        notes.append(f"{names} each have an exact twin, and were given noise of {JITTER:g} of the largest variance.")
    return scatter._replace(products=products + JITTER * size * np.diag(twins) * both)
