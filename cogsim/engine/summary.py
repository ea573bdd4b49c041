"""The draws that a run has kept, and the results that are computed from them on demand."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar, cast

import numpy as np

from cogsim.analysis import draws_used
from cogsim.analysis.blas import on_one_thread
from cogsim.engine.series import Arrays, RecordBlock, Series, stack_common_records

MAX_PAIRWISE_ITEMS = 2000
Value = TypeVar("Value")
# A noun for what an axis counts, with either the names of its entries or the number that they count from.
AxisLabels = tuple[str, Sequence[str] | int]


@dataclass(frozen=True)
class Result:
    """One result of a model: a function that computes it, and labels for its axes. With no axes it is one number."""

    compute: Callable[[], Any]
    rows: AxisLabels | None = None
    columns: AxisLabels | None = None
    pairwise: bool = False  # whether it is an item × item matrix, and so too large to print for many items
    # Whether it has a row for each trial, with what the model expected before that trial's feedback. Such a result can
    # be fitted to a participant's responses.
    foreseen: bool = False
    # Whether the numbering of its parts means nothing, as with a graph's junctions and the order of its edges. The
    # model's other results, such as the graph's score, must then show any real change in it.
    arbitrarily_numbered: bool = False

    @property
    def is_too_large(self) -> bool:
        """Whether it is an item × item matrix with too many items to print or export."""
        names = self.rows[1] if self.rows else ()
        return self.pairwise and not isinstance(names, int) and len(names) > MAX_PAIRWISE_ITEMS


@dataclass(frozen=True, eq=False)
class Sample:
    """The traces and draws of all chains from sweep `first` to `last`, which are those after the burn-in.

    Its arrays have the axes chain × draw × ... Draws take more memory than traces, and so may be thinned more.
    """

    trace_series: Sequence[Series]
    draw_series: Sequence[Series]
    first: int
    last: int
    offset: int = 0  # the sweep of the run at which the segment began, and from which `first` and `last` count
    max_draws: int | None = None  # a limit on the draws from each chain, where speed matters more than precision

    @cached_property
    def traces(self) -> Arrays:
        return stack_common_records(
            [series.evenly_spaced(self.first, self.last) for series in self.trace_series]
        ).arrays

    @cached_property
    def _draws(self) -> RecordBlock:
        return stack_common_records(
            [series.evenly_spaced(self.first, self.last, self.max_draws) for series in self.draw_series]
        )

    @property
    def draws(self) -> Arrays:
        return self._draws.arrays

    @property
    def sweeps(self) -> np.ndarray:
        """For each draw, the number of the sweep that produced it, counted from the start of the run."""
        return self._draws.numbers + self.offset

    def pooled(self, name: str) -> np.ndarray:
        """Return the draws of one variable from all the chains, joined along a single first axis."""
        array = self.draws[name]
        return array.reshape(array.shape[0] * array.shape[1], *array.shape[2:])

    def best(self, name: str) -> np.ndarray:
        """Return a variable's value in the draw that has the highest log joint probability."""
        return np.asarray(self.pooled(name)[self.pooled("log_joint").argmax()])

    def all_pooled(self) -> Arrays:
        return {name: self.pooled(name) for name in self.draws}

    def random_draws(self, rng: np.random.Generator) -> Iterator[Arrays]:
        """Yield draws without end, each picked at random from all the chains, with replacement."""
        while True:
            chain, draw = rng.integers((len(self.draw_series), len(self.sweeps)))
            yield {name: array[chain, draw] for name, array in self.draws.items()}

    @property
    def empty(self) -> bool:
        """Whether there are no draws, as when thinning has left none in a short range of sweeps."""
        chains = [
            series.numbers_only().evenly_spaced(self.first, self.last, self.max_draws) for series in self.draw_series
        ]
        return not len(stack_common_records(chains).numbers)


class Summary(Mapping[str, Any]):
    """A mapping from the names of a model's results to their values.

    Each result is computed when it is first asked for, and later steps of the run do not change it.
    """

    def __init__(self, results: Mapping[str, Result], sample: Sample, caption: str) -> None:
        self.results = results
        self.sample = sample
        self.caption = caption
        self._computed: dict[Hashable, Any] = {}
        self._draws_used: dict[Hashable, list[int]] = {}  # by each value that was averaged over only some

    def __getitem__(self, key: str) -> Any:
        return self._cached(key, self.results[key].compute)

    def _cached(self, key: Hashable, compute: Callable[[], Any]) -> Any:
        """Return the value cached under `key`, computing it and making its arrays read-only the first time."""
        if key not in self._computed:
            with on_one_thread(), draws_used.collecting() as self._draws_used[key]:
                value = self._computed[key] = compute()
            for array in value.values() if isinstance(value, dict) else [value]:
                if isinstance(array, np.ndarray):
                    array.flags.writeable = False  # figures and later calls share it
        draws_used.report(self._draws_used[key])
        return self._computed[key]

    def __contains__(self, key: object) -> bool:
        return key in self.results

    def __iter__(self) -> Iterator[str]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def __repr__(self) -> str:
        return f"<{self.caption}: {', '.join(self)}>"


def cached_on_summary(summary: Summary | None, key: Hashable, compute: Callable[[], Value]) -> Value:
    """Return `compute()`, cached under `key` for as long as the summary lasts. With no summary, nothing is cached.

    A summary (a run's posterior results) lasts through every step of a sweep, so a figure can use this for costly work
    that depends on it alone.
    """
    return compute() if summary is None else cast(Value, summary._cached((key,), compute))
