"""Where the items lie in a scatter plot: at two of their numeric columns, or at two principal components."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from cogsim.data.scaling import centre_and_spread
from cogsim.figures import Axis, padded_limits
from cogsim.figures.view_options import ViewOptions
from cogsim.parts.table_likelihood import TableLikelihood

ACROSS, UPWARD = "Horizontal axis", "Vertical axis"  # the titles of the choices of columns
COMPONENTS = "the principal components"
JITTER_STEPS = (0.754878, 0.569840)  # whose multiples, less their whole parts, fill a square evenly
MAX_ITEMS_TO_SEPARATE = 1000  # with more items than this, those that coincide are not moved apart


@dataclass(frozen=True)
class ScatterLayout:
    """The position of each item in a scatter plot, with the plot's axes and the linear map that puts it there."""

    x: np.ndarray  # in both x and y, a missing value is put at its column's mean
    y: np.ndarray
    incomplete: np.ndarray  # whether each item lacks any of its numeric cells
    axes: tuple[Axis, Axis]
    matrix: np.ndarray  # numeric columns × 2. A point in standardised units is plotted at `origin + point @ matrix`
    origin: np.ndarray
    canvas: tuple[int, int | None] | None  # the data's columns on the two axes, if the user can draw points on the plot


def numeric_columns(likelihood: TableLikelihood) -> list[int]:
    """Return the indices of the columns that can be axes: the continuous ones, and then those of counts."""
    return [*likelihood.gaussian.columns, *likelihood.counts.columns]


def standardised(likelihood: TableLikelihood, cells: np.ndarray) -> np.ndarray:
    """Return the numeric columns of rows that are like the data's, less the data's means and over their spreads."""
    columns = numeric_columns(likelihood)
    centre, unit = centre_and_spread(likelihood.data.values[:, columns])
    return np.asarray((cells[:, columns] - centre) / unit)


def jitter(count: int, step: float) -> np.ndarray:
    """Return an offset within ± 0.3 for each of so many items, so that equal counts do not hide one another."""
    return 0.6 * (np.arange(count) * step % 1 - 0.5)


def chosen_layout(
    likelihood: TableLikelihood, options: ViewOptions
) -> tuple[ScatterLayout, dict[str, tuple[str, ...]]]:
    """Return the scatter plot with the columns that the user has chosen for its axes, and the choices on offer."""
    names = [likelihood.data.columns[index].name for index in numeric_columns(likelihood)]
    if len(names) < 2:
        return scatter_layout(likelihood), {}
    across_choices = (*([COMPONENTS] if len(names) > 2 else []), *names)
    across = options.chosen(ACROSS, across_choices)
    if across == COMPONENTS:
        return scatter_layout(likelihood), {ACROSS: across_choices}
    upward_choices = tuple(name for name in names if name != across)
    plotted = names.index(across), names.index(options.chosen(UPWARD, upward_choices))
    return scatter_layout(likelihood, plotted), {ACROSS: across_choices, UPWARD: upward_choices}


@lru_cache(maxsize=20)  # a board can show many runs at once
def scatter_layout(likelihood: TableLikelihood, plotted: tuple[int, int] | None = None) -> ScatterLayout:
    """Return the positions of the likelihood's items in a scatter plot.

    `plotted` says which two of the numeric columns are the axes. Without that, they are the only two that there are,
    or else the first two principal components.
    """
    data, numeric = likelihood.data, numeric_columns(likelihood)
    canvas: tuple[int, int] | None
    if plotted or len(numeric) == 2:
        pair = list(plotted or (0, 1))
        first, second = (numeric[index] for index in pair)
        canvas = (first, second)
        centre, unit = centre_and_spread(data.values[:, numeric])
        matrix, origin = np.diag(unit)[:, pair], centre[pair]
        positions = data.values[:, [first, second]]
        labels = [data.columns[index].name for index in canvas]
        spans = [data.columns[index].span for index in canvas]
        for axis, step in enumerate(JITTER_STEPS):
            if (first, second)[axis] in likelihood.counts.columns:
                positions[:, axis] += jitter(len(positions), step)
                labels[axis] += " (jittered)"
                canvas = None  # a point that was drawn would not be a whole number
    else:
        canvas = None
        matrix, positions, labels = principal_components(likelihood)
        origin = np.zeros(2)
        spans = [None, None]
        if not numeric and len(positions) <= MAX_ITEMS_TO_SEPARATE:
            positions = separate_coinciding(positions, likelihood.encoded.codes)
    x, y = np.where(np.isnan(positions), origin, positions).T.copy()
    axes = Axis(labels[0], padded_limits(x, 0.12, spans[0])), Axis(labels[1], padded_limits(y, 0.12, spans[1]))
    return ScatterLayout(x, y, np.isnan(data.values[:, numeric]).any(1), axes, matrix, origin, canvas)


def separate_coinciding(positions: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Return the items' positions (items × 2), with different items that fall on one spot stacked a little apart.

    `codes` has each item's categorical cells. Items that are identical in those stay together.
    """
    _, spot_of_item = np.unique(positions.round(6), axis=0, return_inverse=True)
    distinct, index_of_item = np.unique(np.column_stack([spot_of_item, codes]), axis=0, return_inverse=True)
    spots = distinct[:, 0]  # of the distinct items, in ascending order
    stack_sizes = np.bincount(spots)[spots]
    rank_from_middle = np.arange(len(distinct)) - np.searchsorted(spots, spots) - (stack_sizes - 1) / 2
    spacing = np.minimum(0.05, 0.1 / stack_sizes) * np.ptp(positions[:, 1])
    return np.asarray(positions + np.outer((rank_from_middle * spacing)[index_of_item], (0, 1)))


def principal_components(likelihood: TableLikelihood) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Return the data's first two principal components (columns × 2), the items' scores on them, and two axis labels.

    They are those of the standardised numeric columns or, without any, of indicators of the categorical levels.
    """
    if numeric_columns(likelihood):
        cells = np.nan_to_num(standardised(likelihood, likelihood.data.values))
    else:
        cells = centred_indicators(likelihood)
    if len(cells) > cells.shape[1]:  # with more rows than columns, the scatter matrix is the smaller one to decompose
        _, variances, directions = np.linalg.svd(cells.T @ cells)
    else:  # a row of zeros ensures that there are two directions
        _, singular_values, directions = np.linalg.svd(np.vstack([cells, 0 * cells[:1]]), full_matrices=False)
        variances = singular_values**2
    largest_loadings = directions[[0, 1], np.abs(directions[:2]).argmax(1)]
    components = directions[:2].T * np.sign(largest_loadings)
    explained = variances[:2] / (variances.sum() or 1.0)
    labels = [f"component {index + 1} ({fraction:.0%})" for index, fraction in enumerate(explained)]
    return components, (cells @ components).round(12), labels


def centred_indicators(likelihood: TableLikelihood) -> np.ndarray:
    """Return the categorical cells as a column of 0s and 1s for each level, less that column's mean."""
    codes = likelihood.encoded.codes
    spare_columns = 2  # these stay at zero, and ensure that there are two dimensions to plot
    cells = np.zeros((len(codes), len(likelihood.encoded.prior_counts) + spare_columns))
    cells[np.arange(len(codes))[:, None], codes] = 1.0
    cells[:, -spare_columns - codes.shape[1] :] = 0.0  # the last codes, one for each column, mean a missing cell
    cells -= cells.mean(0)
    return cells
