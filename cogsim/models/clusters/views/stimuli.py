"""The stimuli coloured by cluster, with what each cluster predicts."""

import math
from dataclasses import dataclass, replace

import numpy as np

from cogsim import compiled
from cogsim.engine.protocol import Scene
from cogsim.figures import Axis, Figure, Line, Mark, Points, padded_limits
from cogsim.figures.figure import round_step
from cogsim.models.clusters.partition import Partition, Partitioner
from cogsim.models.clusters.views.plane import flattened
from cogsim.models.drawing.shared_views import NO_DRAWS, named_points
from cogsim.parts.table_likelihood import TableLikelihood

TITLE = "Stimuli and clusters"
MOST_CONTOURED = 24
# Of the log density from its peak: where a Gaussian's 1 and 2 standard deviations would lie.
DROPS = np.reshape([0.5, 2.0], (2, 1, 1))
CROWD = 1000  # items
CIRCLE = np.column_stack([wave(np.r_[np.linspace(0, 2 * np.pi, 49), np.nan]) for wave in (np.cos, np.sin)])


@dataclass(frozen=True)
class Predictive:
    """A cluster's Student t over the continuous columns, in standard units."""

    centre: np.ndarray
    root: np.ndarray  # of ν times the squared scale
    nu: np.ndarray  # for each column
    independent: bool


def clusters(scene: Scene) -> Figure:
    algorithm: Partitioner = scene.algorithm
    return replace(draw(scene, algorithm.partition_on_show(scene)), draggable=True)


def estimate(scene: Scene) -> Figure:
    partition = scene.algorithm.partition_on_show(scene)
    if scene.summary:
        best = recoloured(scene.summary["partition"], partition.assignment)
        partition = replace(partition, assignment=best, caption=scene.summary.caption)
    else:
        partition = replace(partition, caption=f"{partition.caption}; {NO_DRAWS}")
    return replace(draw(scene, partition), title="Best partition")


def recoloured(partition: np.ndarray, like: np.ndarray) -> np.ndarray:
    """Give each cluster the id of the one that it most overlaps, so that a colour means the same in both."""
    ids: dict[int, int] = {}
    pairs, overlap = np.unique(np.column_stack([partition, like]), axis=0, return_counts=True)
    for label, wanted in pairs[np.argsort(-overlap, kind="stable")].tolist():
        if label not in ids and wanted not in ids.values():
            ids[label] = wanted
    spare = iter(range(like.max(initial=0) + 1, 3 * len(like) + 2))
    return np.array([ids[k] if k in ids else next(spare) for k in range(partition.max(initial=-1) + 1)], int)[partition]


def draw(scene: Scene, partition: Partition) -> Figure:
    likelihood: TableLikelihood = scene.algorithm.likelihood
    if len(likelihood.gaussian.columns) == 1:
        return on_a_line(scene, partition, likelihood)
    flat = flattened(likelihood)
    marks = item_marks(partition, flat.x, flat.y, flat.incomplete) + named_points(scene, flat.x, flat.y, flat.axes)
    found = predictives(partition, likelihood) if likelihood.gaussian.columns else {}
    rings = {k: flat.origin + contours(predictive, flat.plane) for k, predictive in found.items()}
    if len(flat.x) <= CROWD:
        marks[:0] = [Line(x, y, tone=k, dashed=i > 0) for k in rings for i, (x, y) in enumerate(rings[k].mT)]
    elif rings:  # the points would hide lines of their own colour
        marks[1:1] = [Line(x, y, dashed=i > 0) for i, (x, y) in enumerate(np.hstack(list(rings.values())).mT)]
    if rings:
        nowhere = np.empty(0)
        marks.insert(0, Line(nowhere, nowhere, dashed=True, tone="muted", label="2 sd"))
        marks.insert(0, Line(nowhere, nowhere, tone="muted", label="prediction, 1 sd"))
    return Figure(TITLE, *flat.axes, marks, partition.caption, names=likelihood.data.row_names, canvas=flat.canvas)


def point_size(count: int) -> float:
    return 7.0 if count <= 100 else 5.0 if count <= CROWD else 3.0 if count <= 3 * CROWD else 2.0


def item_marks(partition: Partition, x: np.ndarray, y: np.ndarray, incomplete: np.ndarray) -> list[Mark]:
    items, size, seated = np.arange(len(x)), point_size(len(x)), len(partition.assignment)
    part, waiting = np.flatnonzero(incomplete[:seated]), items[seated:]
    whole = np.flatnonzero(~incomplete[:seated]) if len(part) else slice(seated)
    marks: list[Mark] = [Points(x[whole], y[whole], partition.assignment[whole], items[whole], size)]
    if len(part):
        label = "a missing value, drawn at its column's mean"
        marks.append(Points(x[part], y[part], partition.assignment[part], part, size, hollow=True, label=label))
    if len(waiting):
        marks.append(Points(x[waiting], y[waiting], None, waiting, size, tone="muted", label="not yet taken in"))
    return marks


def on_a_line(scene: Scene, partition: Partition, likelihood: TableLikelihood) -> Figure:
    """One continuous column: the predictive density, over a strip of the items."""
    index, centre, unit = likelihood.gaussian.columns[0], likelihood.gaussian.centre[0], likelihood.gaussian.unit[0]
    column, values = likelihood.data.columns[index], likelihood.data.values[:, index]
    limits = padded_limits(values, 0.12, column.span)
    grid, sizes = np.linspace(*limits, 400), np.bincount(partition.assignment)
    marks: list[Mark] = []
    total, weights = np.zeros(len(grid)), partition.probability_of_joining(np.arange(len(sizes)))
    for k, predictive in predictives(partition, likelihood, everything=True).items():
        nu, root = predictive.nu[0], predictive.root[0, 0]
        log_peak = math.lgamma((nu + 1) / 2) - math.lgamma(nu / 2) - math.log(math.sqrt(math.pi) * root)
        squares = (((grid - centre) / unit - predictive.centre[0]) / root) ** 2
        density = weights[k] * np.exp(log_peak - (nu + 1) / 2 * np.log1p(squares)) / unit
        total += density
        if k < len(sizes) and len(marks) < MOST_CONTOURED:
            marks.append(Line(grid, density, tone=k))
    top = 1.1 * total.max() or 1.0
    marks.append(Line(grid, total, width=1.6, label="density of the next item"))
    x, y = np.where(np.isnan(values), centre, values), strip_under(top, len(values))
    axes = Axis(column.name, limits), density_axis(top)
    marks += item_marks(partition, x, y, np.isnan(values)) + named_points(scene, x, y, axes)
    return Figure(TITLE, *axes, marks, partition.caption, names=likelihood.data.row_names, canvas=(index, None))


def strip_under(top: float, count: int) -> np.ndarray:
    """Heights that are spread out, so that no item hides another."""
    return -top * (0.03 + 0.12 * (np.arange(count) * 0.618034 % 1))


def density_axis(top: float) -> Axis:
    spacing = round_step(top / 6)
    digits = max(0, -math.floor(math.log10(spacing)))
    return Axis(
        "density",
        (-0.18 * top, top),
        [(level, f"{level:.{digits}f}" if digits <= 6 else f"{level:.1e}") for level in np.arange(0, top, spacing)],
    )


def predictives(partition: Partition, likelihood: TableLikelihood, everything: bool = False) -> dict[int, Predictive]:
    """The larger clusters' or, with `everything`, each one's and last a new cluster's."""
    sizes, columns = np.bincount(partition.assignment), len(likelihood.gaussian.columns)
    assert partition.values is not None
    stats = likelihood.empty_clusters(likelihood.encoded, partition.values, len(sizes) + 1)
    if partition.filled is not None:
        stats.correlated.x[:] = partition.filled
    compiled.likelihoods.clusters.fill(stats, partition.assignment.astype(np.int64))
    ranked = [k for k in np.argsort(-sizes, kind="stable").tolist() if sizes[k] > (0 if everything else 1)]
    kappa0, nu0, width = (partition.values[name] for name in ("kappa0", "nu0", "sigma0_factor"))
    found, used = {}, likelihood.gaussian.used
    for k in [*ranked, len(sizes)] if everything else ranked[:MOST_CONTOURED]:
        centre, nu = likelihood.gaussian.mu0.copy(), np.full(columns, nu0)  # an empty column keeps its prior
        root = np.diag(width * likelihood.gaussian.sigma0 * np.sqrt(nu0 * (1 + 1 / kappa0)))
        if likelihood.gaussian.correlated:
            centre[used], nu[used], root[np.ix_(used, used)] = (
                stats.correlated.centre[k],
                nu0 + sizes[k],
                np.tril(stats.correlated.root[k]),
            )
        else:
            centre[used], nu[used] = (
                stats.independent.statistics["centre"][k],
                nu0 + stats.independent.statistics["n"][k],
            )
            root[used, used] = stats.independent.statistics["precision"][k] ** -0.5
        found[k] = Predictive(centre, root, nu, not likelihood.gaussian.correlated)
    return found


def contours(predictive: Predictive, plane: np.ndarray) -> np.ndarray:
    """Drops × angles × 2, each closed by a gap. A projected product of t's is taken to be a bivariate t."""
    if predictive.independent and len(plane) == 2:
        offsets = np.sign(CIRCLE) * np.sqrt(np.expm1(2 * DROPS * CIRCLE**2 / (predictive.nu + 1)))
        return (predictive.centre + offsets @ predictive.root.T) @ plane
    nu = predictive.nu.mean()
    axes, lengths, _ = np.linalg.svd(plane.T @ (predictive.root * np.sqrt(nu / predictive.nu)), full_matrices=False)
    return predictive.centre @ plane + np.sqrt(np.expm1(2 * DROPS / (nu + 2))) * CIRCLE * lengths @ axes.T
