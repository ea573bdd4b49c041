"""Checking a table of features, similarities or a relation, and preparing it for the scoring of graphs."""

import numpy as np

from cogsim.data.domains import similarities, tuples
from cogsim.data.table import Table
from cogsim.errors import InputError, quoted_list
from cogsim.models.base.labelling import without_label
from cogsim.models.forms.feature_likelihood import FeatureScorer, ScatterMatrices, squared_distances
from cogsim.models.forms.params import FormParams
from cogsim.models.forms.relation_likelihood import RelationScorer
from cogsim.models.forms.scoring import GraphScorer

MAX_OBJECTS = 200
MAX_SCATTER_CELLS = 2 * 10**7  # cells in all the scatter matrices, of which each pattern of missing cells has one
JITTER = 1e-3  # the noise that is added to identical objects, as a fraction of the largest variance
# If this fraction of the features share one pattern of missing cells, they alone set the scale, as they do in Kemp and
# Tenenbaum's program.
DOMINANT_FRACTION = 1 / 3
VARIANCE_LIMITS = (1e-6, 1e6)  # the largest variance must lie between these


def prepare_scorer(data: Table, params: FormParams, notes: list[str]) -> tuple[Table, GraphScorer]:
    """Return the data as a table with one row for each object, and the scorer of graphs that suits their kind.

    Anything that was assumed about the data, or changed in them, is described in a sentence appended to `notes`.
    """
    kind = similarities.reading_of(data) if params.taken_as == "auto" else params.taken_as
    is_pair_list = similarities.is_pair_list(data)
    if params.taken_as == "auto" and kind != "features":
        notes.append(f"{data.source} was taken as {kind}. To change that, set taken_as ('taken as').")
    if kind == "features":
        table = without_label(data, notes)
    elif kind == "relations":
        table = similarities.as_square_table(data)
    else:
        table = similarities.similarities_in(data, notes)
    if not 2 <= len(table) <= MAX_OBJECTS:
        raise InputError(f"forms takes from 2 to {MAX_OBJECTS} objects, and {data.source} has {len(table):,}.")
    if kind == "relations":
        return table, RelationScorer(relation_cells(table, is_pair_list, notes), params.cost)
    if kind == "features":
        scatter = scatter_of_features(table, params.rescale, notes)
    else:
        scatter = scatter_of_similarities(table.values, params.features, notes)
    if scatter.products.any() and not VARIANCE_LIMITS[0] <= (largest := scatter.products.max()) <= VARIANCE_LIMITS[1]:
        raise InputError(f"The {kind} have a variance of {largest:.3g}. Rescale them to about 1.")
    return table, FeatureScorer(jitter_identical_objects(scatter, table, notes), params.cost, params.length)


def relation_cells(table: Table, is_pair_list: bool, notes: list[str]) -> np.ndarray:
    """Return a relation as an objects × objects array. If it came as a list of pairs with no 0s, other pairs are 0."""
    cells = tuples.counts_in(table, slice(None), "a relation")
    if is_pair_list and not (cells == 0).any():
        cells = np.nan_to_num(cells)
        notes.append("The pairs that are not listed count as 0.")
        if not (cells * cells.T).any():
            notes.append("No pair is listed both ways. If the links have no direction, list each one both ways.")
    return cells


def scatter_of_features(table: Table, rescale: bool, notes: list[str]) -> ScatterMatrices:
    """Return the scatter matrices of a table of objects × features, one for each pattern of missing cells.

    With `rescale`, the cells are first centred on their grand mean and scaled so that the largest variance is 1.
    """
    cells = table.numbers("forms")
    known = ~np.isnan(cells)
    if not known.any():
        raise InputError(f"{table.source} has no feature that was observed.")
    observed, group, counts = np.unique(known.T, axis=0, return_inverse=True, return_counts=True)
    if rescale:
        cells = rescale_features(cells, known, group == counts.argmax())
        notes.append("The features were centred on their grand mean, and scaled so that the largest variance is 1.")
    cells = np.nan_to_num(cells)
    if len(observed) * len(table) ** 2 > MAX_SCATTER_CELLS:
        raise InputError(f"{table.source} has {len(observed):,} patterns of missing cells, too many for its objects.")
    with np.errstate(over="ignore", invalid="ignore"):
        products = np.array([cells[:, group == g] @ cells[:, group == g].T / count for g, count in enumerate(counts)])
    used = observed.any(1)
    return ScatterMatrices(observed[used], counts[used].astype(float), products[used])


def rescale_features(cells: np.ndarray, known: np.ndarray, commonest: np.ndarray) -> np.ndarray:
    """Centre the cells on their grand mean, and scale them so that the largest variance of any object is 1.

    `known` marks the observed cells, and the others become 0. `commonest` marks the features that have the commonest
    pattern of missing cells. If there are enough of those, the variances are measured on them alone.
    """
    cells = cells / (np.abs(cells[known]).max() or 1)  # so that the squares below cannot overflow
    cells = np.nan_to_num(cells - cells[known].mean())
    measured = known
    if commonest.mean() >= DOMINANT_FRACTION and known[:, commonest].any():
        measured = known & commonest
    variances = np.square(cells * measured).sum(1) / np.maximum(measured.sum(1), 1)
    return np.asarray(cells / (np.sqrt(variances.max()) or 1))


def scatter_of_similarities(cells: np.ndarray, features: float, notes: list[str]) -> ScatterMatrices:
    """Return scatter matrices that treat a matrix of similarities as the covariance of this many features.

    Negative eigenvalues are set to 0. If some pairs are missing, the features are shared equally among sets of objects
    whose pairs are all known.
    """
    known = ~np.isnan(cells)
    observed = complete_sets(known)
    products = []
    most_negative = 0.0  # eigenvalue, relative to the largest
    for members in observed:
        eigenvalues, eigenvectors = np.linalg.eigh(np.where(np.outer(members, members), cells, 0))
        products.append((eigenvectors * np.maximum(eigenvalues, 0)) @ eigenvectors.T * np.outer(members, members))
        most_negative = min(most_negative, eigenvalues.min() / eigenvalues.max())
    if most_negative < -1e-9:
        notes.append("The similarities are not a covariance, so their negative eigenvalues were set to 0.")
    if not 0.5 <= (top := cells.diagonal().max()) <= 2:
        notes.append(
            f"The similarities reach {top:g}, but the prior on lengths suits a top of 1. Divide them by {top:g}."
        )
    if not known.all():
        notes.append(f"Some pairs are missing, so the features were shared among {len(observed)} complete sets.")
    return ScatterMatrices(observed, np.full(len(observed), features / len(observed)), np.array(products))


def complete_sets(known: np.ndarray) -> np.ndarray:
    """Greedily find sets of objects in which every pair is known, until each known pair is in some set.

    `known` is objects × objects, and each row of the result is a mask of one set's members.
    """
    uncovered = known.copy()
    found = []
    while uncovered.any():
        members = np.isin(np.arange(len(known)), np.argwhere(uncovered)[0])
        for other in np.argsort(-uncovered.sum(1), kind="stable"):
            members[other] = known[other, members].all()
        uncovered &= ~np.outer(members, members)
        found.append(members)
    return np.array(found)


def jitter_identical_objects(scatter: ScatterMatrices, table: Table, notes: list[str]) -> ScatterMatrices:
    """Return the scatter matrices with a little variance added to any object that is identical to another.

    Without it, such objects would be joined by edges of length 0, and the likelihood would have no upper bound.
    """
    observed, _, products = scatter
    both = observed[:, :, None] & observed[:, None]
    largest_variance = products.max() or 1.0
    differ = (both & (np.array([squared_distances(each) for each in products]) > 1e-7 * largest_variance)).any(0)
    twins = (both.any(0) & ~differ & ~np.eye(len(table), dtype=bool)).any(1)
    if twins.any():
        names = quoted_list([table.row_names[row] for row in np.flatnonzero(twins)], 6)
        notes.append(f"{names} each have an exact twin, and were given noise of {JITTER:g} of the largest variance.")
    return scatter._replace(products=products + JITTER * largest_variance * np.diag(twins) * both)
