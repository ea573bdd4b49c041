"""Records of sweeps, thinned by sweep number alone, so that chunking cannot change which are kept."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

Arrays = dict[str, np.ndarray]

BUDGET = 32 * 2**20  # bytes before thinning begins; each doubling of the run then adds half as much
MOST_RECORDS = 2**16
FEWEST_RECORDS = 128
LARGEST_BLOCK = 2**20  # bytes; smaller blocks are joined, so that there are never many


class Block(NamedTuple):
    numbers: np.ndarray
    arrays: Arrays

    def take(self, wanted: np.ndarray) -> "Block":
        if wanted.all():
            return self
        return Block(self.numbers[wanted], {name: array[wanted] for name, array in self.arrays.items()})

    @property
    def size(self) -> int:
        return sum(array.nbytes for array in self.arrays.values())


@dataclass(frozen=True)
class Series:
    """Records numbered from 1. All of the first `capacity` are kept, then every second, every fourth…"""

    capacity: int = MOST_RECORDS
    blocks: tuple[Block, ...] = ()

    @classmethod
    def for_records_of(cls, size: int) -> Self:
        return cls(int(np.clip(BUDGET // max(size, 1), FEWEST_RECORDS, MOST_RECORDS)))

    def extended(self, first: int, arrays: Arrays) -> Self:
        count = len(next(iter(arrays.values()), ()))
        if not count:
            return self
        numbers = np.arange(first, first + count)
        new = Block(numbers, arrays).take(numbers % spacing(numbers, self.capacity) == 0)
        if not len(new.numbers):
            return self
        blocks = [*self.blocks, new]
        while len(blocks) > 1 and blocks[-2].size <= min(blocks[-1].size, LARGEST_BLOCK):
            blocks[-2:] = [joined(blocks[-2:])]
        return replace(self, blocks=tuple(blocks))

    def until(self, last: int) -> Self:
        whole = [block for block in self.blocks if block.numbers[0] <= last]
        return replace(self, blocks=(*whole[:-1], *(block.take(block.numbers <= last) for block in whole[-1:])))

    def evenly(self, first: int, last: int, most: int | None = None) -> Block:
        """Evenly spaced records from first to last: all that there are, or at most `most`."""
        every = int(spacing(np.array(last), self.capacity))
        if most:
            every = max(every, int(spacing(np.array(last - first + 1), most)))
        within = [block for block in self.blocks if block.numbers[-1] >= first]
        return joined([b.take((first <= b.numbers) & (b.numbers <= last) & (b.numbers % every == 0)) for b in within])


def spacing(numbers: np.ndarray, capacity: int) -> np.ndarray:
    """The smallest power of two that fits each number's worth of records into the capacity."""
    return 2 ** np.frexp(np.maximum(numbers - 1, 0) // capacity)[1].astype(np.int64)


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
