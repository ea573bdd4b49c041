"""Storage for a chain's traces and draws, which are thinned to stay within a memory budget.

A *record* holds the values from one sweep or, in a one-pass run, from one step, and is numbered accordingly. Whether it
is kept depends on its number, and not on how the sweeps were divided among calls of the algorithm.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import NamedTuple, Self

import numpy as np

Arrays = dict[str, np.ndarray]

SERIES_BUDGET = 64 * 2**20  # bytes for one chain's draws
MAX_CAPACITY = 2**16
MIN_CAPACITY = 64
# Early records are kept this many times as densely as a summary needs, for going back. That doubles their number.
PAST_RESOLUTION = 4
JOIN_BLOCKS_UP_TO = 2**20  # bytes; smaller blocks are joined, so that there are never many


class RecordBlock(NamedTuple):
    """A batch of a chain's draws or trace values: their numbers in increasing order, and arrays with a row for each."""

    numbers: np.ndarray
    arrays: Arrays

    def take(self, wanted: np.ndarray) -> "RecordBlock":
        """Return the draws or trace values at which the boolean mask `wanted` is true."""
        if wanted.all():
            return self
        return RecordBlock(self.numbers[wanted], {name: array[wanted] for name, array in self.arrays.items()})

    def until(self, last: int) -> "RecordBlock":
        """Return the draws or trace values numbered up to `last`. The arrays may be large, and so are not copied."""
        count = np.searchsorted(self.numbers, last, "right")
        return RecordBlock(self.numbers[:count], {name: array[:count] for name, array in self.arrays.items()})

    @property
    def size(self) -> int:
        """The memory that the arrays take, in bytes."""
        return self.numbers.nbytes + sum(array.nbytes for array in self.arrays.values())


@dataclass(frozen=True)
class Series:
    """An immutable sequence of traces or draws, numbered from 1, which is thinned as it grows.

    All of the first `capacity` records are kept, then every second one, then every fourth, and so on. Later the start
    is thinned too, so that the series never holds more than twice its capacity.
    """

    capacity: int = MAX_CAPACITY  # is lowered so that records as large as the largest so far fit in the budget
    blocks: tuple[RecordBlock, ...] = ()

    @property
    def size(self) -> int:
        """The memory that the stored draws or trace values take, in bytes."""
        return sum(block.size for block in self.blocks)

    def extended(self, first: int, arrays: Arrays) -> Self:
        """Return a copy with new draws or trace values added and numbered from `first`, thinned if it is too long."""
        count = len(next(iter(arrays.values()), ()))
        if not count:
            return self
        new = RecordBlock(np.arange(first, first + count), arrays)
        capacity = min(self.capacity, max(SERIES_BUDGET // (2 * new.size // count), MIN_CAPACITY))
        blocks = [*self.blocks, new]
        last = first + count - 1
        if last > capacity:
            interval = interval_for_past(last, capacity)
            unchanged = (capacity, interval) == (self.capacity, interval_for_past(first - 1, capacity))
            start = len(blocks) - 1 if unchanged else 0  # the old blocks need thinning only if the rule has changed
            blocks[start:] = thinned(blocks[start:], capacity, interval)
        while len(blocks) > 1 and blocks[-2].size <= min(blocks[-1].size, JOIN_BLOCKS_UP_TO):
            blocks[-2:] = [join_blocks(blocks[-2:])]
        return replace(self, capacity=capacity, blocks=tuple(blocks))

    def halved(self) -> Self:
        """Return a copy that is thinned at regular intervals to about half of its records, or the series itself if it
        is short.

        A record is one posterior sample, or one value of a quantity that is tracked during the run.
        """
        count = sum(len(block.numbers) for block in self.blocks)
        if count <= MIN_CAPACITY:
            return self
        interval = int(thinning_interval(self.blocks[-1].numbers[-1], count // 2))
        return replace(self, blocks=tuple(thinned(self.blocks, self.capacity, interval)))

    def until(self, last: int) -> Self:
        """Return a copy with only the draws or trace values numbered up to `last`."""
        blocks = [block for block in self.blocks if block.numbers[0] <= last]
        if blocks:
            blocks[-1] = blocks[-1].until(last)
        return replace(self, blocks=tuple(blocks))

    def evenly_spaced(self, first: int, last: int, max_records: int | None = None) -> RecordBlock:
        """Return evenly spaced draws or trace values from `first` to `last`: as many as it can, up to `max_records`."""
        interval = int(thinning_interval(np.array(last), self.capacity))
        if max_records:
            interval = max(interval, int(thinning_interval(np.array(last - first + 1), max_records)))

        def is_wanted(numbers: np.ndarray) -> np.ndarray:
            return np.asarray((first <= numbers) & (numbers <= last) & (numbers % interval == 0))

        records = join_blocks(
            [block.take(is_wanted(block.numbers)) for block in self.blocks if block.numbers[-1] >= first]
        )
        # After going back, the older records are sparser than the newer, so all are thinned to match the sparsest.
        widest_gap = int(np.diff(records.numbers).max(initial=1))
        power_of_two = 2 ** (widest_gap.bit_length() - 1)
        return records.take(records.numbers % power_of_two == 0)

    def numbers_only(self) -> Self:
        """Return a copy with the draws' numbers but not their values, to find out cheaply which survived thinning."""
        return replace(self, blocks=tuple(RecordBlock(block.numbers, {}) for block in self.blocks))


def thinning_interval(numbers: np.ndarray, capacity: int) -> np.ndarray:
    """For each number n, return the smallest power of two k such that every k-th of n draws fits in `capacity`."""
    return 2 ** np.frexp(np.maximum(numbers - 1, 0) // capacity)[1].astype(np.int64)


def interval_for_past(last: int, capacity: int) -> int:
    """Return k such that only every k-th of even the earliest draws is kept, once a chain has reached number `last`."""
    return max(1, int(thinning_interval(np.array(last), capacity)) // PAST_RESOLUTION)


def thinned(blocks: Sequence[RecordBlock], capacity: int, min_interval: int) -> list[RecordBlock]:
    """Keep the draws whose numbers are multiples both of their own `thinning_interval` and of `min_interval`."""
    kept = [
        block.take(block.numbers % np.maximum(thinning_interval(block.numbers, capacity), min_interval) == 0)
        for block in blocks
    ]
    return [block for block in kept if len(block.numbers)]


def stack_common_records(chains: Sequence[RecordBlock]) -> RecordBlock:
    """Stack the draws or trace values that survived thinning in every chain, into arrays of chain × draw × ..."""
    numbers = reduce(partial(np.intersect1d, assume_unique=True), [chain.numbers for chain in chains])
    kept = [chain.take(np.isin(chain.numbers, numbers)).arrays for chain in chains]
    if not len(numbers):
        return RecordBlock(numbers, {})
    return RecordBlock(numbers, {name: concatenate_padded([arrays[name][None] for arrays in kept]) for name in kept[0]})


def join_blocks(blocks: Sequence[RecordBlock]) -> RecordBlock:
    """Join these batches of draws or trace values into one, in order."""
    if not blocks:
        return RecordBlock(np.empty(0, dtype=np.int64), {})
    arrays = {name: concatenate_padded([block.arrays[name] for block in blocks]) for name in blocks[0].arrays}
    return RecordBlock(np.concatenate([block.numbers for block in blocks]), arrays)


def concatenate_padded(arrays: Sequence[np.ndarray]) -> np.ndarray:
    """Concatenate arrays along the first axis, padding the other axes with zeros, as the number of features varies."""
    if all(array.shape[1:] == arrays[0].shape[1:] for array in arrays):
        return np.concatenate(arrays, dtype=arrays[0].dtype, casting="unsafe")
    shape = tuple(map(max, zip(*(array.shape[1:] for array in arrays), strict=True)))
    result = np.zeros((sum(map(len, arrays)), *shape), dtype=arrays[0].dtype)
    start = 0
    for array in arrays:
        result[start:][tuple(map(slice, array.shape))] = array
        start += len(array)
    return result
