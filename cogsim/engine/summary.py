"""A range of draws, and the results that are computed from it on demand."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar, cast

import numpy as np

from cogsim.analysis.blas import on_one_thread
from cogsim.engine.series import Arrays, Block, Series, in_common

MOST_PAIRWISE_ITEMS = 2000
Value = TypeVar("Value")
Labels = tuple[str, Sequence[str] | int]  # what an axis counts; its names, or the number that it counts from


@dataclass(frozen=True)
class Result:
    compute: Callable[[], Any]
    rows: Labels | None = None
    columns: Labels | None = None
    pairwise: bool = False  # item by item, so too large to print for many items
    foreseen: bool = False  # a row for each trial: what was expected before its feedback, as a participant would
    in_any_order: bool = False  # its rows are a set, as a graph's edges are

    @property
    def large(self) -> bool:
        names = self.rows[1] if self.rows else ()
        return self.pairwise and not isinstance(names, int) and len(names) > MOST_PAIRWISE_ITEMS


@dataclass(frozen=True, eq=False)
class Sample:
    """The sweeps after burn-in. Arrays have the axes chain, draw, ...; draws are more thinned than traces."""

    trace_series: Sequence[Series]
    draw_series: Sequence[Series]
    first: int
    last: int
    offset: int = 0  # the sweep that the series count from
    most: int | None = None  # draws a chain, where speed matters more than the last digit

    @cached_property
    def traces(self) -> Arrays:
        return in_common([series.evenly(self.first, self.last) for series in self.trace_series]).arrays

    @cached_property
    def _draws(self) -> Block:
        return in_common([series.evenly(self.first, self.last, self.most) for series in self.draw_series])

    @property
    def draws(self) -> Arrays:
        return self._draws.arrays

    @property
    def sweeps(self) -> np.ndarray:
        """The sweep that each draw ended."""
        return self._draws.numbers + self.offset

    def pooled(self, name: str) -> np.ndarray:
        """All chains' draws, end to end."""
        array = self.draws[name]
        return array.reshape(array.shape[0] * array.shape[1], *array.shape[2:])

    def best(self, name: str) -> np.ndarray:
        """In the draw with the highest log joint."""
        return np.asarray(self.pooled(name)[self.pooled("log_joint").argmax()])

    def all_pooled(self) -> Arrays:
        return {name: self.pooled(name) for name in self.draws}

    def at_random(self, rng: np.random.Generator) -> Iterator[Arrays]:
        """One draw after another, without end."""
        while True:
            chain, draw = rng.integers((len(self.draw_series), len(self.sweeps)))
            yield {name: array[chain, draw] for name, array in self.draws.items()}

    @property
    def empty(self) -> bool:
        """Thinning may have left nothing in a short range."""
        chains = [series.numbers_only().evenly(self.first, self.last, self.most) for series in self.draw_series]
        return not len(in_common(chains).numbers)


class Summary(Mapping[str, Any]):
    """Each result is computed when it is first asked for, and later steps of the run do not change it."""

    def __init__(self, results: Mapping[str, Result], sample: Sample, caption: str) -> None:
        self.results = results
        self.sample = sample
        self.caption = caption
        self._computed: dict[Hashable, Any] = {}

    def __getitem__(self, key: str) -> Any:
        return self._kept(key, self.results[key].compute)

    def _kept(self, key: Hashable, compute: Callable[[], Any]) -> Any:
        if key not in self._computed:
            with on_one_thread():
                value = self._computed[key] = compute()
            for array in value.values() if isinstance(value, dict) else [value]:
                if isinstance(array, np.ndarray):
                    array.flags.writeable = False  # figures and later calls share it
        return self._computed[key]

    def __contains__(self, key: object) -> bool:
        return key in self.results

    def __iter__(self) -> Iterator[str]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def __repr__(self) -> str:
        return f"<{self.caption}: {', '.join(self)}>"


def once_for(summary: Summary | None, key: Hashable, compute: Callable[[], Value]) -> Value:
    """What follows from a summary alone lasts as long as it does: through every step of a sweep."""
    return compute() if summary is None else cast(Value, summary._kept((key,), compute))
