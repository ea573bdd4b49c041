"""Records of numbers with named fields, which compiled code reads as `record.alpha`.

This module does not import numba.
"""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np


@cache
def record_type(*fields: str) -> np.dtype[np.void]:
    return np.dtype((np.record, [(field, float) for field in fields]), align=True)


def placeholder_record(*fields: str) -> np.record:
    """Values of 1, for a part that is in the compiled state but is not in use."""
    record: np.record = np.ones(len(fields)).view(record_type(*fields))[0]
    return record


def index_records(indices: Sequence[Mapping[str, int]], *fields: str) -> np.ndarray:
    """An array with one record of whole numbers for each of the mappings, for a likelihood that has several parts."""
    dtype = np.dtype((np.record, [(field, np.int64) for field in fields]), align=True)
    return np.array([tuple(each[field] for field in fields) for each in indices], dtype)
