"""Principal and independent components, for comparison with learnt features. Rows are items."""

import numpy as np

from cogsim.data.scaling import centre_and_spread
from cogsim.silencing import ignoring_warnings

MIN_RELATIVE_SINGULAR_VALUE = 1e-6  # a component is dropped if its singular value is below this fraction of the largest


def principal_and_independent_components(cells: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return up to `count` principal components of `cells` (items × columns), and as many independent components.

    Each of the two arrays has a row for each component. A missing cell is replaced by its column's mean.
    """
    from sklearn.decomposition import FastICA

    centred = np.nan_to_num(cells - centre_and_spread(cells)[0])
    scores, singular_values, principal = np.linalg.svd(centred, full_matrices=False)
    count = min(count, int((singular_values > MIN_RELATIVE_SINGULAR_VALUE * singular_values[0]).sum()))
    if not count:
        return principal[:0], principal[:0]
    with ignoring_warnings():  # ICA may not converge if the sources are not independent
        rotation = FastICA(whiten=False, random_state=0).fit(scores[:, :count] * np.sqrt(len(cells))).mixing_
    return scale_to_unit_peak(principal[:count]), scale_to_unit_peak(
        rotation.T * singular_values[:count] @ principal[:count]
    )


def scale_to_unit_peak(rows: np.ndarray) -> np.ndarray:
    """Rescale each row so that its entry of largest magnitude is 1. A component's sign and scale are arbitrary."""
    return np.asarray(rows / np.take_along_axis(rows, np.abs(rows).argmax(1, keepdims=True), axis=1))
