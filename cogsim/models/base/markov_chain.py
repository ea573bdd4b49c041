"""The Python side of every jitted Markov chain: calling its kernel, and growing its arrays on demand."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

import numpy as np

from cogsim import compiled, progress
from cogsim.engine.decision import Decision
from cogsim.engine.protocol import UNLIMITED, Algorithm, Progress, Request
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError, plural
from cogsim.parts.hyperparameters import Hyperparameter, HyperparameterValues

if TYPE_CHECKING:
    from cogsim.compiled.runtime.decision_record import DecisionRecord

SMALLEST_CAPACITY = 16
PILOT_DECISIONS = 20_000  # between chances to cancel


class CompiledState(Protocol):
    """What Python reads of every Markov chain's compiled state."""

    @property
    def cursor(self) -> "compiled.runtime.decision_record.Cursor": ...

    @property
    def slice_sampler(self) -> "compiled.moves.slice_sampling.SliceSampler": ...


Compiled = TypeVar("Compiled", bound=CompiledState)


@dataclass
class SamplerState(Generic[Compiled]):
    """A chain's compiled state, and how many slots it has. It is replaced by a larger one when those run out."""

    compiled: Compiled
    capacity: int


class Sampler(Algorithm[SamplerState[Compiled]]):
    counted: str  # what the first trace counts; the log joint and the hyperparameters follow it
    hyperparameters: Sequence[Hyperparameter]
    measured: tuple[str, ...] = ()  # any further traces
    exact_caches = False  # whether a rebuild at any decision gives the very same bits

    @abstractmethod
    def slots_used(self, core: Arrays) -> int: ...

    @abstractmethod
    def allocate(self, core: Arrays, capacity: int) -> Compiled:
        """The kernel's state with the core copied in. The kernel fills the caches."""

    @abstractmethod
    def structure(self, compiled_state: Compiled) -> Arrays:
        """The core, but for the cursor and the hyperparameters."""

    @abstractmethod
    def call_kernel(self, state: SamplerState[Compiled], record: "DecisionRecord", rng: np.random.Generator) -> Arrays:
        """Returns the draws of the sweeps that it completed."""

    @abstractmethod
    def explain(self, record: "DecisionRecord") -> Decision: ...

    def watch(self, counted: str, hyperparameters: Sequence[Hyperparameter]) -> None:
        self.counted, self.hyperparameters = counted, hyperparameters
        counts = dict.fromkeys((counted, "assignment", "ownership"), (0, np.inf))
        self.ranges = {**counts, **{hyper.name: hyper.domain for hyper in hyperparameters}}
        learnt = {hyper.name: hyper.symbol for hyper in hyperparameters if hyper.learnt}
        self.traces = {counted: f"number of {counted}", "log_joint": "log joint", **learnt}

    def at_the_start(self) -> Arrays:
        return {
            "cursor": np.zeros(3, dtype=np.int64),
            **{h.name: np.array(h.first_value) for h in self.hyperparameters},
        }

    def cursor_in(self, core: Arrays, *plan: int) -> "compiled.runtime.decision_record.Cursor":
        at = checked(core, "cursor", (3,), 0, UNLIMITED).astype(np.int64)
        return compiled.runtime.decision_record.Cursor(at, np.array(plan, dtype=np.int64))

    def learnt_now(self, state: SamplerState[Compiled]) -> dict[str, float]:
        return {hyper.name: self.values(state)[hyper.name] for hyper in self.hyperparameters if hyper.learnt}

    def resolved_params(self, state: SamplerState[Compiled]) -> dict[str, Any]:
        return self.learnt_now(state)

    def restore(self, core: Arrays) -> SamplerState[Compiled]:
        for hyper in self.hyperparameters:
            if hyper.name in core:
                checked(core, hyper.name, (), *hyper.domain)
        capacity = self.capacity_for(self.slots_used(core))
        return SamplerState(self.allocate(core, capacity), capacity)

    @staticmethod
    def capacity_for(slots: int) -> int:
        return int(max(SMALLEST_CAPACITY, 2 ** (slots + 4).bit_length()))

    def swept(self, state: SamplerState[Compiled], sweeps: int, rng: np.random.Generator) -> Arrays:
        """The core after a pilot run, which is no part of any chain's history."""
        done = 0
        while done < sweeps:
            progress.report(f"Finding a start on {plural(len(self.data), 'item')}", done, sweeps)
            done += self.advance(state, rng, Request(PILOT_DECISIONS, 1)).sweeps
        return self.latent_state(state)

    def latent_state(self, state: SamplerState[Compiled]) -> Arrays:
        values = {name: np.array(value) for name, value in self.values(state).items()}
        return {**self.structure(state.compiled), "cursor": state.compiled.cursor.at.copy(), **values}

    def values(self, state: SamplerState[Compiled]) -> HyperparameterValues:
        """A copy of the hyperparameters' values, as they are now."""
        return HyperparameterValues(self.hyperparameters, state.compiled.slice_sampler.values)

    def values_for(self, core: Arrays) -> HyperparameterValues:
        """The hyperparameters' values for a compiled state that is made from this latent state."""
        return HyperparameterValues.in_latent_state(self.hyperparameters, core)

    def values_in(self, draws: Arrays) -> np.ndarray:
        """Of the hyperparameters, along a last axis, in one draw or in many."""
        return np.stack([draws[hyper.name] for hyper in self.hyperparameters], axis=-1)

    def describe_hyperpriors(self) -> list[str]:
        return [hyper.prior for hyper in self.hyperparameters if hyper.learnt]

    def warnings(self, state: SamplerState[Compiled]) -> list[str]:
        return [said for hyper in self.hyperparameters for said in hyper.warning(self.values(state)[hyper.name])]

    def advance(self, state: SamplerState[Compiled], rng: np.random.Generator, request: Request) -> Progress:
        names = [self.counted, "log_joint", *(hyper.name for hyper in self.hyperparameters), *self.measured]
        while True:
            record = compiled.runtime.decision_record.blank_record(
                request.decisions, request.sweeps, request.choose, self.most_options(state), len(names)
            )
            with extremes_refused():
                draws = self.call_kernel(state, record, rng)
            decisions, sweeps = record.made.tolist()
            if decisions:
                break
            self.grow(state)
        traces = {name: record.traces[:sweeps, index].copy() for index, name in enumerate(names)}
        step = int(state.compiled.cursor.at[compiled.runtime.decision_record.STEP])
        return Progress(decisions, sweeps, step, traces, draws, lambda: self.explain(record))

    def most_options(self, state: SamplerState[Compiled]) -> int:
        return state.capacity

    def grow(self, state: SamplerState[Compiled]) -> None:
        """Caches are copied, not rebuilt, so that when growth happens makes no difference to a single bit."""
        larger = self.allocate(self.latent_state(state), 2 * state.capacity)
        if not self.exact_caches:
            copy_into(larger, state.compiled)
        state.compiled, state.capacity = larger, 2 * state.capacity

    def learnt_means(self, sample: Sample) -> dict[str, Result]:
        """Each learnt hyperparameter's posterior mean, under its own name."""

        def mean_of(name: str) -> Result:
            return Result(lambda: float(sample.traces[name].mean()))

        return {hyper.name: mean_of(hyper.name) for hyper in self.hyperparameters if hyper.learnt}


@contextmanager
def extremes_refused() -> Iterator[None]:
    """Round a kernel, which raises when its arithmetic overflows."""
    try:
        yield
    except FloatingPointError as error:
        raise InputError(f"The parameters are too extreme for these data: {error}.") from error


def decisions_until(state: SamplerState[Compiled], index: int) -> int:
    """In the move under way: before this index's turn or, if that is past, before the move's last decision."""
    _, move, now = state.compiled.cursor.at.tolist()
    return max(0, int(index if index >= now else state.compiled.cursor.plan[move:][:1].sum() - 1) - now)


def copy_into(target: Any, source: Any) -> None:
    if isinstance(source, np.ndarray):
        target[tuple(map(slice, source.shape))] = source
    elif isinstance(source, tuple):
        for target_field, source_field in zip(target, source, strict=True):
            copy_into(target_field, source_field)


def checked(core: Arrays, name: str, shape: tuple[int | None, ...], low: float, high: float) -> np.ndarray:
    """An array of a core that may have come from a file. Kernels do not check their indices."""
    array = core.get(name, np.empty(()))
    fits = array.ndim == len(shape) and all(want in (None, got) for want, got in zip(shape, array.shape, strict=True))
    if not fits or (array.size and not low <= array.min() <= array.max() <= high):
        raise InputError(f"The saved run is damaged: its '{name}' does not fit its data.")
    return array
