"""Where the items lie on a page: on their two continuous columns, or on the first two principal components."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from cogsim.figures import Axis, padded_limits
from cogsim.parts.table_likelihood import TableLikelihood

MOST_PARTED = 1000  # items


@dataclass(frozen=True)
class Flat:
    x: np.ndarray  # a missing value lies at its column's mean
    y: np.ndarray
    incomplete: np.ndarray
    axes: tuple[Axis, Axis]
    plane: np.ndarray  # from standard units to the page's, with the origin
    origin: np.ndarray
    canvas: tuple[int, int | None] | None


@lru_cache(maxsize=2)
def flattened(likelihood: TableLikelihood) -> Flat:
    if len(likelihood.gaussian.columns) == 2:
        first, second = likelihood.gaussian.columns
        labels = [likelihood.data.columns[index].name for index in (first, second)]
        plane, places, canvas = (
            np.diag(likelihood.gaussian.unit),
            likelihood.data.values[:, [first, second]],
            (first, second),
        )
        origin, spans = likelihood.gaussian.centre, [likelihood.data.columns[index].span for index in canvas]
    else:
        plane, places, labels = principal_plane(likelihood)
        origin, spans, canvas = np.zeros(2), [None, None], None
        if not likelihood.gaussian.columns and len(places) <= MOST_PARTED:
            places = parted(places, likelihood.encoded.codes)
    x, y = np.where(np.isnan(places), origin, places).T.copy()
    axes = Axis(labels[0], padded_limits(x, 0.12, spans[0])), Axis(labels[1], padded_limits(y, 0.12, spans[1]))
    return Flat(x, y, np.isnan(likelihood.gaussian.x).any(1), axes, plane, origin, canvas)


def parted(places: np.ndarray, patterns: np.ndarray) -> np.ndarray:
    """Items that differ, yet fall on one spot of the plane, are stacked there so that none hides another."""
    spot = np.unique(places.round(6), axis=0, return_inverse=True)[1]
    kinds, kind = np.unique(np.column_stack([spot, patterns]), axis=0, return_inverse=True)
    spots, count = kinds[:, 0], np.bincount(kinds[:, 0])[kinds[:, 0]]
    rank = np.arange(len(kinds)) - np.searchsorted(spots, spots) - (count - 1) / 2
    step = np.minimum(0.05, 0.1 / count) * np.ptp(places[:, 1])
    return np.asarray(places + np.outer((rank * step)[kind], (0, 1)))


def principal_plane(likelihood: TableLikelihood) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """The first two principal components of the standardised continuous columns or, without any, of the levels."""
    if likelihood.gaussian.columns:
        cells = np.nan_to_num(likelihood.gaussian.x)
    else:
        codes = likelihood.encoded.codes
        cells = np.zeros(
            (len(codes), len(likelihood.encoded.prior_counts) + 2)
        )  # with two spare, so that there is a plane
        cells[np.arange(len(codes))[:, None], codes] = 1.0
        cells[:, -2 - codes.shape[1] :] = 0.0  # which missing cells mark
        cells -= cells.mean(0)
    if len(cells) > cells.shape[1]:  # their scatter is far smaller than they are
        _, scatters, directions = np.linalg.svd(cells.T @ cells)
    else:
        _, lengths, directions = np.linalg.svd(np.vstack([cells, 0 * cells[:1]]), full_matrices=False)
        scatters = lengths**2
    plane = directions[:2].T * np.sign(directions[[0, 1], np.abs(directions[:2]).argmax(1)])
    shares = scatters[:2] / (scatters.sum() or 1.0)
    labels = [f"component {index + 1} ({share:.0%})" for index, share in enumerate(shares)]
    return plane, (cells @ plane).round(12), labels
