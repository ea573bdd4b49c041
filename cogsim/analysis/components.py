"""Principal and independent components, for comparison with learnt features. Rows are items."""

import numpy as np

from cogsim.data.scaling import centre_and_spread
from cogsim.silencing import ignoring_warnings

SMALLEST = 1e-6  # singular value, as a share of the largest


def components(cells: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Up to `count` of each kind, as rows. A missing cell counts as its column's mean."""
    from sklearn.decomposition import FastICA

    centred = np.nan_to_num(cells - centre_and_spread(cells)[0])
    scores, sizes, principal = np.linalg.svd(centred, full_matrices=False)
    count = min(count, int((sizes > SMALLEST * sizes[0]).sum()))
    if not count:
        return principal[:0], principal[:0]
    with ignoring_warnings():  # it need not converge where the sources are not independent
        turn = FastICA(whiten=False, random_state=0).fit(scores[:, :count] * np.sqrt(len(cells))).mixing_
    return upright(principal[:count]), upright(turn.T * sizes[:count] @ principal[:count])


def upright(rows: np.ndarray) -> np.ndarray:
    """Each with its largest entry at 1, since sign and scale are arbitrary."""
    return np.asarray(rows / np.take_along_axis(rows, np.abs(rows).argmax(1, keepdims=True), axis=1))
