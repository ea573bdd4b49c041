"""Giving the clusters or features of one sample the ids of those that they most resemble in another."""

import numpy as np


def best_matching(likeness: np.ndarray) -> np.ndarray:
    """Return a different column for each row of this square matrix, so that their total likeness is greatest."""
    from scipy.optimize import linear_sum_assignment

    return np.asarray(linear_sum_assignment(likeness, maximize=True)[1])


def matching_cluster_ids(labels: np.ndarray, reference: np.ndarray, id_count: int = 0) -> np.ndarray:
    """Return a new id for each id of a partition, such that the most items get the id that they have in `reference`.

    The result is a permutation of all the ids up to the highest in either partition, or of `id_count` if that is more.
    """
    id_count = max(id_count, int(labels.max(initial=0)) + 1, int(reference.max(initial=0)) + 1)
    shared_items = np.zeros((id_count, id_count))
    np.add.at(shared_items, (labels, reference), 1)
    return best_matching(shared_items)


def relabel_to_match(labels: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Return the same partition, with its clusters renumbered to agree with `reference` on the most items."""
    return np.asarray(matching_cluster_ids(labels, reference)[labels], dtype=labels.dtype)


def matching_feature_ids(ownership: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Return a new id for each column of a binary matrix of items × features, to agree best with `reference`."""
    slots = max(ownership.shape[1], reference.shape[1])
    own, other = (np.pad(z, ((0, 0), (0, slots - z.shape[1]))).astype(float) for z in (ownership, reference))
    return best_matching(own.T @ other)[: ownership.shape[1]]


def moved_to(array: np.ndarray, new_ids: np.ndarray, length: int) -> np.ndarray:
    """Return an array of this length whose row `new_ids[k]` is row k of `array`, and whose other rows are zero.

    Any row whose new id is beyond that length is dropped.
    """
    new_ids = new_ids[: len(array)]
    moved = np.zeros((length, *array.shape[1:]), dtype=array.dtype)
    moved[new_ids[new_ids < length]] = array[new_ids < length]
    return moved
