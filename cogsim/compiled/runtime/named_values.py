"""Records of numbers with named fields, which compiled code reads as `record.alpha`.

This module does not import numba.
"""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np


@cache
def record_type(*fields: str) -> np.dtype[np.void]:
    """Return the NumPy type of a record that has a float for each of these names."""
    return np.dtype((np.record, [(field, float) for field in fields]), align=True)


def placeholder_record(*fields: str) -> np.record:
    """Return a record with 1 in each field, as the hyperparameters of a prior that is compiled in but is not in use."""
    record: np.record = np.ones(len(fields)).view(record_type(*fields))[0]
    return record


def index_records(indices: Sequence[Mapping[str, int]], *fields: str) -> np.ndarray:
    """Return an array that has a record for each of the mappings, holding the mapping's integers under these names.

    A likelihood with several parts uses it to find each part's hyperparameters in the array of all their values.
    """
    dtype = np.dtype((np.record, [(field, np.int64) for field in fields]), align=True)
    return np.array([tuple(each[field] for field in fields) for each in indices], dtype)
