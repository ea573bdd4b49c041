"""Records of sweeps, thinned by sweep number alone, so that chunking cannot change which are kept."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import NamedTuple, Self

import numpy as np

Arrays = dict[str, np.ndarray]

BUDGET = 64 * 2**20  # bytes of one chain's draws
MOST_RECORDS, FEWEST_RECORDS = 2**16, 64  # of a capacity
SLACK = 4  # the past is kept this many times as finely as summaries need, which doubles the records
LARGEST_BLOCK = 2**20  # bytes; smaller blocks are joined, so that there are never many


class Block(NamedTuple):
    numbers: np.ndarray
    arrays: Arrays

    def take(self, wanted: np.ndarray) -> "Block":
        if wanted.all():
            return self
        return Block(self.numbers[wanted], {name: array[wanted] for name, array in self.arrays.items()})

    def until(self, last: int) -> "Block":
        """A view, since a block may be most of a run."""
        count = np.searchsorted(self.numbers, last, "right")
        return Block(self.numbers[:count], {name: array[:count] for name, array in self.arrays.items()})

    @property
    def size(self) -> int:
        return self.numbers.nbytes + sum(array.nbytes for array in self.arrays.values())


@dataclass(frozen=True)
class Series:
    """Records numbered from 1. All of the first `capacity` are kept, then every second, every fourth…

    As the series grows its start is thinned too, so that it never holds more than twice its capacity.
    """

    capacity: int = MOST_RECORDS  # falls to suit the largest record so far
    blocks: tuple[Block, ...] = ()

    @property
    def size(self) -> int:
        return sum(block.size for block in self.blocks)

    def extended(self, first: int, arrays: Arrays) -> Self:
        count = len(next(iter(arrays.values()), ()))
        if not count:
            return self
        new = Block(np.arange(first, first + count), arrays)
        capacity = min(self.capacity, max(BUDGET // (2 * new.size // count), FEWEST_RECORDS))
        blocks, last = [*self.blocks, new], first + count - 1
        if last > capacity:
            every = coarsest(last, capacity)
            unchanged = (capacity, every) == (self.capacity, coarsest(first - 1, capacity))
            start = len(blocks) - 1 if unchanged else 0
            blocks[start:] = thinned(blocks[start:], capacity, every)
        while len(blocks) > 1 and blocks[-2].size <= min(blocks[-1].size, LARGEST_BLOCK):
            blocks[-2:] = [joined(blocks[-2:])]
        return replace(self, capacity=capacity, blocks=tuple(blocks))

    def halved(self) -> Self:
        """With half as many records, or as it is if it has few."""
        count = sum(len(block.numbers) for block in self.blocks)
        if count <= FEWEST_RECORDS:
            return self
        every = int(spacing(self.blocks[-1].numbers[-1], count // 2))
        return replace(self, blocks=tuple(thinned(self.blocks, self.capacity, every)))

    def until(self, last: int) -> Self:
        whole = [block for block in self.blocks if block.numbers[0] <= last]
        return replace(self, blocks=(*whole[:-1], *(block.until(last) for block in whole[-1:])))

    def evenly(self, first: int, last: int, most: int | None = None) -> Block:
        """Evenly spaced records from first to last: all that there are, or at most `most`."""
        every = int(spacing(np.array(last), self.capacity))
        if most:
            every = max(every, int(spacing(np.array(last - first + 1), most)))
        within = [block for block in self.blocks if block.numbers[-1] >= first]
        block = joined([b.take((first <= b.numbers) & (b.numbers <= last) & (b.numbers % every == 0)) for b in within])
        widest = int(np.diff(block.numbers).max(initial=1))  # after going back, the past is coarser than what follows
        return block.take(block.numbers % 2 ** (widest.bit_length() - 1) == 0)

    def numbers_only(self) -> Self:
        return replace(self, blocks=tuple(Block(block.numbers, {}) for block in self.blocks))


def spacing(numbers: np.ndarray, capacity: int) -> np.ndarray:
    """The smallest power of two that fits each number's worth of records into the capacity."""
    return 2 ** np.frexp(np.maximum(numbers - 1, 0) // capacity)[1].astype(np.int64)


def coarsest(last: int, capacity: int) -> int:
    return max(1, int(spacing(np.array(last), capacity)) // SLACK)


def thinned(blocks: Sequence[Block], capacity: int, every: int) -> list[Block]:
    kept = [block.take(block.numbers % np.maximum(spacing(block.numbers, capacity), every) == 0) for block in blocks]
    return [block for block in kept if len(block.numbers)]


def in_common(chains: Sequence[Block]) -> Block:
    """Arrays of chain × record, of the records that every chain still has."""
    numbers = reduce(partial(np.intersect1d, assume_unique=True), [chain.numbers for chain in chains])
    kept = [chain.take(np.isin(chain.numbers, numbers)).arrays for chain in chains]
    names = kept[0] if len(numbers) else ()
    return Block(numbers, {name: concatenated([arrays[name][None] for arrays in kept]) for name in names})


def joined(blocks: Sequence[Block]) -> Block:
    if not blocks:
        return Block(np.empty(0, dtype=np.int64), {})
    arrays = {name: concatenated([block.arrays[name] for block in blocks]) for name in blocks[0].arrays}
    return Block(np.concatenate([block.numbers for block in blocks]), arrays)


def concatenated(arrays: Sequence[np.ndarray]) -> np.ndarray:
    """Along the first axis, padding the others with zeros: the number of features varies."""
    shape = tuple(map(max, zip(*(array.shape[1:] for array in arrays), strict=True)))
    whole = np.zeros((sum(map(len, arrays)), *shape), dtype=arrays[0].dtype)
    start = 0
    for array in arrays:
        whole[start:][tuple(map(slice, array.shape))] = array
        start += len(array)
    return whole
