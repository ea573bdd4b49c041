"""Plots of the stimuli coloured by cluster, with each cluster's predictive distribution as contours or a curve."""

import math
from dataclasses import dataclass, replace

import numpy as np

from cogsim import compiled
from cogsim.data.scaling import centre_and_spread
from cogsim.figures import Axis, Figure, Line, Mark, Points, Tone, integer_ticks, padded_limits
from cogsim.figures.figure import round_step
from cogsim.models.clusters.partition import Partition
from cogsim.models.clusters.views.scatter_positions import JITTER_STEPS, chosen_layout, jitter, numeric_columns
from cogsim.models.clusters.views.scenes import MixtureScene
from cogsim.models.drawing.shared_views import NO_DRAWS, named_points
from cogsim.parts.table_likelihood import TableLikelihood

TITLE = "Stimuli and clusters"
CONTOURS = "contours"  # the name of their layer
MAX_CLUSTERS_DRAWN = 24  # the most clusters whose predictive distributions are drawn
# How far below its peak the log density is at each contour. For a Gaussian these are at 1 and 2 standard deviations.
CONTOUR_LOG_DROPS = np.reshape([0.5, 2.0], (2, 1, 1))
MANY_ITEMS = 1000  # with more items than this, the points are small and the contours are drawn over them
ANGLES = np.r_[np.linspace(0, 2 * np.pi, 49), np.nan]  # the NaN breaks the line between one contour and the next
CIRCLE = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])


@dataclass(frozen=True)
class ClusterPredictive:
    """One cluster's predictive distribution for the continuous columns, which is Student's t, in standardised units."""

    centre: np.ndarray
    root: np.ndarray  # the Cholesky factor of ν times the matrix of squared scales
    nu: np.ndarray  # each column's degrees of freedom
    independent: bool  # whether it is a product of one t for each column, instead of a multivariate t


def clusters(scene: MixtureScene) -> Figure:
    """Draw the stimuli coloured by their present clusters, in a figure where the user can drag an item to another."""
    return replace(draw_partition(scene, scene.algorithm.partition_to_draw(scene)), draggable=True)


def best_partition(scene: MixtureScene) -> Figure:
    """Draw the stimuli coloured by the posterior's point estimate of the partition.

    That is chosen to minimise the expected variation of information or, in exact inference, Binder loss. Until a draw
    has been kept after the burn-in, the current partition is used.
    """
    partition = scene.algorithm.partition_to_draw(scene)
    if scene.summary:
        best = match_cluster_ids(scene.summary["partition"], partition.assignment)
        partition = replace(partition, assignment=best, caption=scene.summary.caption)
    else:
        partition = replace(partition, caption=f"{partition.caption}; {NO_DRAWS}")
    return replace(draw_partition(scene, partition), title="Best partition")


def match_cluster_ids(partition: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Return the partition with its clusters renumbered, so that a colour means the same as it does in `reference`.

    Each cluster takes the id of the reference's cluster that it most overlaps or, if that id is taken, another one.
    """
    new_ids: dict[int, int] = {}
    pairs, overlaps = np.unique(np.column_stack([partition, reference]), axis=0, return_counts=True)
    for old_id, reference_id in pairs[np.argsort(-overlaps, kind="stable")].tolist():
        if old_id not in new_ids and reference_id not in new_ids.values():
            new_ids[old_id] = reference_id
    unused_ids = iter(range(reference.max(initial=0) + 1, 3 * len(reference) + 2))
    lookup = [new_ids[k] if k in new_ids else next(unused_ids) for k in range(partition.max(initial=-1) + 1)]
    return np.array(lookup, int)[partition]


def draw_partition(scene: MixtureScene, partition: Partition) -> Figure:
    """Draw the stimuli coloured by this partition, as a scatter plot with contours or, for one column, as densities."""
    likelihood = scene.algorithm.likelihood
    if len(numeric_columns(likelihood)) == 1:
        return draw_one_column(scene, partition, likelihood)
    layout, choices = chosen_layout(likelihood, scene.options)
    marks = item_marks(partition, layout.x, layout.y, layout.incomplete)
    marks += named_points(scene, layout.x, layout.y, layout.axes)
    projection, of_counts = np.split(layout.matrix, [len(likelihood.gaussian.columns)])
    has_contours = bool(likelihood.gaussian.columns) and not of_counts.any()
    distributions = cluster_predictives(partition, likelihood) if has_contours and not scene.is_fleeting else {}
    outlines = {k: layout.origin + contours(predictive, projection) for k, predictive in distributions.items()}
    if outlines:
        if len(layout.x) <= MANY_ITEMS:  # under the points, each in its cluster's colour
            marks[:0] = [line for k, outline in outlines.items() for line in contour_lines(outline, tone=k)]
        else:  # over the points, and all in one colour, since so many points would hide lines of their own colour
            marks[1:1] = contour_lines(np.hstack(list(outlines.values())), tone="ink")
    if outlines or (has_contours and scene.is_fleeting):
        nowhere = np.empty(0)  # these two lines are only for the legend
        meaning = (
            "Outlines lie one and two standard deviations out in a cluster's prediction for a new item, "
            "and are not drawn for a cluster of one item."
        )
        marks[:0] = [
            Line(nowhere, nowhere, tone="muted", label="prediction, 1 sd", layer=CONTOURS, meaning=meaning),
            Line(nowhere, nowhere, dashed=True, tone="muted", label="2 sd", layer=CONTOURS),
        ]
    return Figure(
        TITLE,
        *layout.axes,
        marks,
        partition.caption,
        names=likelihood.data.row_names,
        canvas=layout.canvas,
        choices=choices,
    )


def contour_lines(outlines: np.ndarray, tone: Tone) -> list[Mark]:
    """Return a solid line for the inner contour and a dashed one for the outer, given 2 × points × (x, y)."""
    inner, outer = outlines
    return [
        Line(inner[:, 0], inner[:, 1], tone=tone, layer=CONTOURS),
        Line(outer[:, 0], outer[:, 1], dashed=True, tone=tone, layer=CONTOURS),
    ]


def point_size(count: int) -> float:
    """Return the size of the points in a plot of this many items. The more there are, the smaller they are."""
    if count <= 100:
        return 7.0
    if count <= MANY_ITEMS:
        return 5.0
    return 3.0 if count <= 3 * MANY_ITEMS else 2.0


def item_marks(partition: Partition, x: np.ndarray, y: np.ndarray, incomplete: np.ndarray) -> list[Mark]:
    """Return a point for each item, in its cluster's colour.

    An item that is `incomplete`, in having a missing cell, is hollow. One that is not yet in the partition is grey.
    """
    items = np.arange(len(x))
    size = point_size(len(x))
    seen = len(partition.assignment)
    hollow = np.flatnonzero(incomplete[:seen])
    solid = np.flatnonzero(~incomplete[:seen]) if len(hollow) else slice(seen)  # a slice saves copying the arrays
    marks: list[Mark] = [Points(x[solid], y[solid], partition.assignment[solid], items[solid], size)]
    if len(hollow):
        label = "a missing value, drawn at its column's mean"
        marks.append(Points(x[hollow], y[hollow], partition.assignment[hollow], hollow, size, hollow=True, label=label))
    if len(unseen := items[seen:]):
        marks.append(Points(x[unseen], y[unseen], None, unseen, size, tone="muted", label="not yet taken in"))
    return marks


def draw_one_column(scene: MixtureScene, partition: Partition, likelihood: TableLikelihood) -> Figure:
    """Draw data with one numeric column: each cluster's weighted prediction and their sum, above the items."""
    (index,) = numeric_columns(likelihood)
    column, values = likelihood.data.columns[index], likelihood.data.values[:, index]
    is_count = bool(likelihood.counts.columns)
    limits = padded_limits(values, 0.12, column.span)
    x = np.where(np.isnan(values), centre_and_spread(values[:, None])[0], values)
    if is_count:
        limits, x = (max(limits[0], 0) - 0.6, limits[1] + 0.6), x + jitter(len(x), JITTER_STEPS[0])
    grid, by_cluster = (count_probabilities if is_count else densities)(partition, likelihood, limits)
    new_cluster = len(np.bincount(partition.assignment))  # the id that stands for one
    weights = partition.probability_of_joining(np.arange(new_cluster))
    marks: list[Mark] = []
    total = np.zeros(len(grid))
    for k, heights in by_cluster.items():
        total += weights[k] * heights
        if k < new_cluster and len(marks) < MAX_CLUSTERS_DRAWN:
            marks.append(Line(grid, weights[k] * heights, tone=k, layer="each cluster's density"))
    quantity = "probability" if is_count else "density"
    marks.append(Line(grid, total, width=1.6, label=f"{quantity} of the next item"))
    top = 1.1 * total.max() or 1.0
    y = strip_heights(top, len(values))
    ticks = integer_ticks(math.ceil(limits[0]), math.floor(limits[1])) if is_count else None
    axes = Axis(column.name, limits, ticks), replace(density_axis(top), label=quantity)
    marks += item_marks(partition, x, y, np.isnan(values)) + named_points(scene, x, y, axes)
    canvas = None if is_count else (index, None)
    return Figure(TITLE, *axes, marks, partition.caption, names=likelihood.data.row_names, canvas=canvas)


def densities(
    partition: Partition, likelihood: TableLikelihood, limits: tuple[float, float]
) -> tuple[np.ndarray, dict[int, np.ndarray]]:
    """Return a grid over the one continuous column, and the predictive density on it of each cluster and a new one."""
    grid, (centre,), (unit,) = np.linspace(*limits, 400), likelihood.gaussian.centre, likelihood.gaussian.unit
    predictives = cluster_predictives(partition, likelihood, all_clusters=True)
    return grid, {k: student_t_density(each, (grid - centre) / unit) / unit for k, each in predictives.items()}


def count_probabilities(
    partition: Partition, likelihood: TableLikelihood, limits: tuple[float, float]
) -> tuple[np.ndarray, dict[int, np.ndarray]]:
    """Return the corners of a step for each count, and its probability in each cluster and in a new one."""
    assert partition.values is not None
    counts = np.unique(np.linspace(max(math.ceil(limits[0]), 0), math.floor(limits[1]), 400).round())
    edges = np.r_[counts[0] - 0.5, (counts[1:] + counts[:-1]) / 2, counts[-1] + 0.5]
    sizes, (column,) = np.bincount(partition.assignment), likelihood.counts.columns
    by_cluster = {}
    for k in [*(k for k in np.argsort(-sizes, kind="stable").tolist() if sizes[k]), len(sizes)]:
        members = np.flatnonzero(partition.assignment == k)
        by_cluster[k] = np.repeat(likelihood.counts.predictive(column, members, partition.values, counts), 2)
    return np.repeat(edges, 2)[1:-1], by_cluster


def student_t_density(predictive: ClusterPredictive, x: np.ndarray) -> np.ndarray:
    """Return a cluster's predictive density for a single continuous column, at each standardised x."""
    nu, root = predictive.nu[0], predictive.root[0, 0]
    log_peak = math.lgamma((nu + 1) / 2) - math.lgamma(nu / 2) - math.log(math.sqrt(math.pi) * root)
    squares = ((x - predictive.centre[0]) / root) ** 2
    return np.asarray(np.exp(log_peak - (nu + 1) / 2 * np.log1p(squares)))


def strip_heights(top: float, count: int) -> np.ndarray:
    """Return a height for each of `count` points, in a strip below the zero of a density axis that reaches to `top`.

    The heights are scattered by the golden ratio, so that neighbouring points do not hide one another.
    """
    return -top * (0.03 + 0.12 * (np.arange(count) * 0.618034 % 1))


def density_axis(top: float) -> Axis:
    """Return an axis for densities from 0 to `top`, with room below 0 for a strip of points."""
    spacing = round_step(top / 6)
    digits = max(0, -math.floor(math.log10(spacing)))
    number_format = f".{digits}f" if digits <= 6 else ".1e"
    ticks = [(level, format(level, number_format)) for level in np.arange(0, top, spacing)]
    return Axis("density", (-0.18 * top, top), ticks)


def cluster_predictives(
    partition: Partition, likelihood: TableLikelihood, all_clusters: bool = False
) -> dict[int, ClusterPredictive]:
    """Return the predictive distributions of the partition's largest clusters, by id, leaving out any of one item.

    With `all_clusters` it returns every cluster's, followed by a new cluster's under the next id after theirs.
    """
    assert partition.values is not None
    gaussian = likelihood.gaussian
    sizes = np.bincount(partition.assignment)
    statistics = likelihood.empty_clusters(likelihood.encoded, partition.values, len(sizes) + 1)
    if partition.imputed is not None:
        statistics.correlated.x[:] = partition.imputed
    compiled.likelihoods.clusters.fill(statistics, partition.assignment.astype(np.int64))

    largest_first = np.argsort(-sizes, kind="stable").tolist()
    if all_clusters:
        wanted = [*(k for k in largest_first if sizes[k] > 0), len(sizes)]
    else:
        wanted = [k for k in largest_first if sizes[k] > 1][:MAX_CLUSTERS_DRAWN]
    kappa0, nu0, sigma0_factor = (partition.values[name] for name in ("kappa0", "nu0", "sigma0_factor"))
    used = gaussian.used
    distributions = {}
    for k in wanted:
        # These start as the prior's predictive, which is kept for any column that the likelihood does not use.
        centre = gaussian.mu0.copy()
        nu = np.full(len(gaussian.columns), nu0)
        root = np.diag(sigma0_factor * gaussian.sigma0 * np.sqrt(nu0 * (1 + 1 / kappa0)))
        if gaussian.correlated:
            centre[used] = statistics.correlated.centre[k]
            nu[used] = nu0 + sizes[k]
            root[np.ix_(used, used)] = np.tril(statistics.correlated.root[k])
        else:
            by_column = statistics.independent.statistics[k]
            centre[used] = by_column["centre"]
            nu[used] = nu0 + by_column["n"]
            root[used, used] = by_column["precision"] ** -0.5
        distributions[k] = ClusterPredictive(centre, root, nu, independent=not gaussian.correlated)
    return distributions


def contours(predictive: ClusterPredictive, projection: np.ndarray) -> np.ndarray:
    """Return the inner and outer contours of a cluster's predictive density, as 2 × points × (x, y). Each ends in NaN.

    `projection` maps the standardised columns to the plot. If it has more than two of them and they are independent,
    the contours are approximate, since the projected product of t distributions is treated as a bivariate t.
    """
    if predictive.independent and len(projection) == 2:
        offsets = np.sign(CIRCLE) * np.sqrt(np.expm1(2 * CONTOUR_LOG_DROPS * CIRCLE**2 / (predictive.nu + 1)))
        return (predictive.centre + offsets @ predictive.root.T) @ projection
    nu = predictive.nu.mean()
    projected_root = projection.T @ (predictive.root * np.sqrt(nu / predictive.nu))
    # The ellipse's axes are the eigenvectors of a 2 × 2 matrix, for which a formula is quicker than LAPACK.
    (xx, xy), (_, yy) = (projected_root @ projected_root.T).tolist()
    angle, half_gap = math.atan2(2 * xy, xx - yy) / 2, math.hypot((xx - yy) / 2, xy)
    long, short = (math.sqrt(max((xx + yy) / 2 + side * half_gap, 0)) for side in (1, -1))
    cos, sin = math.cos(angle), math.sin(angle)
    ellipse = CIRCLE @ np.array([[long * cos, long * sin], [-short * sin, short * cos]])
    return predictive.centre @ projection + np.sqrt(np.expm1(2 * CONTOUR_LOG_DROPS / (nu + 2))) * ellipse
