"""`Sampler`, the base class for Markov chains whose decisions are made by compiled code.

Compiled code cannot allocate memory, so a chain's arrays have a fixed number of *slots*, each of which can hold one
cluster or feature. That number is its *capacity*. When the slots run out, the compiled code returns, and `Sampler`
copies the state into larger arrays and goes on. The number of clusters or features is therefore never capped.
"""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Generic, Protocol, Self, TypeVar

import numpy as np

from cogsim import compiled, progress
from cogsim.data.table import Table
from cogsim.engine.budget import WORK_BUDGET
from cogsim.engine.decision import Decision
from cogsim.engine.params import Params
from cogsim.engine.protocol import UNLIMITED, Algorithm, Inputs, Progress, Request
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import InputError, plural
from cogsim.parts.hyperparameters import Hyperparameter, HyperparameterValues

if TYPE_CHECKING:
    from cogsim.compiled.runtime.decision_record import DecisionRecord

MIN_CAPACITY = 16
# `temperatures="auto"` is as many as leave this many sweeps in the budget of work. Fewer than six seldom help.
MIN_SWEEPS_WITH_TEMPERING = 500
MIN_AUTOMATIC_TEMPERATURES, MAX_AUTOMATIC_TEMPERATURES = 6, 8
UNUSED_GENERATOR = np.random.default_rng(0)  # for a call of compiled code that makes no decision
PILOT_DECISIONS_PER_CALL = 20_000  # how many decisions a pilot run makes between opportunities for the user to cancel


class CompiledState(Protocol):
    """What `Sampler` reads from every compiled chain: its position in the sweep, and its hyperparameters."""

    @property
    def cursor(self) -> "compiled.runtime.decision_record.Cursor": ...

    @property
    def slice_sampler(self) -> "compiled.moves.slice_sampling.SliceSampler": ...


Compiled = TypeVar("Compiled", bound=CompiledState)


@dataclass
class SamplerState(Generic[Compiled]):
    """The working state of a Markov chain: the arrays that its compiled code uses, and how many slots they have.

    A slot holds one cluster or feature. When the slots run out, `compiled` is replaced by a copy with twice as many.
    """

    compiled: Compiled
    capacity: int


class Sampler(Algorithm[SamplerState[Compiled]]):
    """A Markov chain whose decisions are made by compiled code, which works on a state of the type `Compiled`.

    This class calls that code, enlarges its arrays when they are full, and saves and restores the cursor (the position
    in the sweep) and the hyperparameters. A subclass's constructor calls `declare_traces` and sets `sweep_work`. It
    implements the six abstract methods below, as well as `start`, `summarise` and `describe_next_decision`.

    The compiled code records its traces in this order: the count of clusters or the like, the log joint, each
    hyperparameter, and then any `extra_traces`.
    """

    count_name: str  # the name of the first trace, which is the plural of what it counts, such as "clusters"
    hyperparameters: Sequence[Hyperparameter]
    extra_traces: tuple[str, ...] = ()  # the names of any traces that follow the hyperparameters
    # whether the caches can be rebuilt at any decision without changing a single bit of them.
    caches_rebuild_exactly = False
    is_prone_to_sticking = True  # if not, `temperatures="auto"` is 1

    def __init__(self, data: Table, inputs: Inputs, params: Params) -> None:
        super().__init__(data, inputs, params)
        self._temperatures_setting = getattr(params, "temperatures", 1)

    @cached_property
    def temperatures(self) -> int:  # type: ignore[override]
        if self._temperatures_setting != "auto":
            return int(self._temperatures_setting)
        affordable = int(WORK_BUDGET / (MIN_SWEEPS_WITH_TEMPERING * self.sweep_work))
        if not self.is_prone_to_sticking or affordable < MIN_AUTOMATIC_TEMPERATURES:
            return 1
        return min(affordable, MAX_AUTOMATIC_TEMPERATURES)

    @abstractmethod
    def slots_used(self, latent_state: Arrays) -> int:
        """Return how many places the arrays need in order to hold the clusters or features of this latent state."""

    @abstractmethod
    def build_compiled_state(self, latent_state: Arrays, capacity: int) -> Compiled:
        """Copy the latent state into the arrays that compiled code uses, with room for `capacity` clusters or features.

        The caches are left blank, and the compiled code fills them when it is first called.
        """

    @abstractmethod
    def latent_variables(self, compiled_state: Compiled) -> Arrays:
        """Return a copy of the latent variables, without the position in the sweep or the hyperparameters."""

    @abstractmethod
    def advance_compiled(
        self, state: SamplerState[Compiled], record: "DecisionRecord", rng: np.random.Generator
    ) -> Arrays:
        """Run the compiled sampler for as many steps or sweeps as `record` asks for; return finished sweeps' draws."""

    @abstractmethod
    def explain(self, record: "DecisionRecord") -> Decision:
        """Return the table and sentences that show the user the last decision in this record."""

    def declare_traces(self, count_name: str, hyperparameters: Sequence[Hyperparameter]) -> None:
        """Set the chain's hyperparameters, and with them the traces that it shows and the ranges of their values.

        `count_name` is the plural of what the first trace counts, such as "clusters". The log joint is shown too, as is
        each hyperparameter that is learnt.
        """
        self.count_name = count_name
        self.hyperparameters = hyperparameters
        never_negative = dict.fromkeys((count_name, "assignment", "ownership"), (0, np.inf))
        self.ranges = {**never_negative, **{each.name: each.domain for each in hyperparameters}}
        learnt = {each.name: each.symbol for each in hyperparameters if each.learnt}
        self.traces = {count_name: f"number of {count_name}", "log_joint": "log joint", **learnt}

    def initial_cursor_and_values(self) -> Arrays:
        """Return the part of a new chain's latent state that all samplers share.

        That is a position at the start of a sweep, and each hyperparameter at its fixed or starting value.
        """
        first_values = {each.name: np.array(each.first_value) for each in self.hyperparameters}
        return {"cursor": np.zeros(3, dtype=np.int64), **first_values}

    def restore_cursor(self, latent_state: Arrays, *plan: int) -> "compiled.runtime.decision_record.Cursor":
        """Return a cursor at the position in the sweep that the latent state has saved.

        `plan` says how many times each move of a sweep is made, in the order of the moves.
        """
        position = checked_array(latent_state, "cursor", (3,), 0, UNLIMITED).astype(np.int64)
        return compiled.runtime.decision_record.Cursor(at=position, plan=np.array(plan, dtype=np.int64))

    def learnt_values(self, state: SamplerState[Compiled]) -> dict[str, float]:
        """Return, by name, the present value of each numeric hyperparameter that is being learnt."""
        values = self.values(state)
        return {each.name: values[each.name] for each in self.hyperparameters if each.learnt and not each.options}

    def resolved_params(self, state: SamplerState[Compiled]) -> dict[str, Any]:
        return self.learnt_values(state)

    def restore(self, latent_state: Arrays) -> SamplerState[Compiled]:
        for each in self.hyperparameters:
            if each.name in latent_state:
                checked_array(latent_state, each.name, (), *each.domain)
        capacity = self.capacity_for(self.slots_used(latent_state))
        return SamplerState(self.build_compiled_state(latent_state, capacity), capacity)

    @staticmethod
    def capacity_for(slots: int) -> int:
        """Return how many clusters or features to make room for when `slots` are in use: a larger power of two."""
        return int(max(MIN_CAPACITY, 2 ** (slots + 4).bit_length()))

    def run_pilot(self, state: SamplerState[Compiled], sweeps: int, rng: np.random.Generator) -> Arrays:
        """Run this many sweeps from `state` to find a good start for a chain, and return the latent state reached.

        Nothing is recorded, so these sweeps are not part of any chain's history.
        """
        done = 0
        while done < sweeps:
            progress.report(f"Finding a start on {plural(len(self.data), 'item')}", done, sweeps)
            done += self.advance(state, rng, Request(decisions=PILOT_DECISIONS_PER_CALL, sweeps=1)).sweeps
        return self.latent_state(state)

    def latent_state(self, state: SamplerState[Compiled]) -> Arrays:
        values = {name: np.array(value) for name, value in self.values(state).items()}
        return {**self.latent_variables(state.compiled), "cursor": state.compiled.cursor.at.copy(), **values}

    def after_edit(self, earlier: Self, latent_state: Arrays, earlier_rows: np.ndarray) -> Arrays | None:
        is_same_kind = type(earlier) is type(self)  # other stimuli can call for another sampler
        variables = self.variables_after_edit(earlier, latent_state, earlier_rows) if is_same_kind else None
        if variables is None:
            return None
        first_values = self.initial_cursor_and_values()
        values = {name: latent_state.get(name, value) for name, value in first_values.items()}
        # A sweep that is under way goes on from the item that it had reached, or else begins again with the first.
        step, move, index = latent_state["cursor"].tolist()
        goes_on = move == 0 and np.array_equal(earlier_rows, np.arange(len(earlier.data)))
        edited = variables | values | {"cursor": np.array([step, 0, index if goes_on else 0], dtype=np.int64)}
        return self.latent_state(self.restore(edited))  # this drops a feature that has lost its last owner

    @abstractmethod
    def variables_after_edit(self, earlier: Self, latent_state: Arrays, earlier_rows: np.ndarray) -> Arrays | None:
        """Return the latent variables for `Algorithm.after_edit`. The cursor and the hyperparameters are seen to."""

    def values(self, state: SamplerState[Compiled]) -> HyperparameterValues:
        """Return a copy of the present values of all the hyperparameters, whether they are learnt or held."""
        return HyperparameterValues(self.hyperparameters, state.compiled.slice_sampler.values)

    def values_in_latent_state(self, latent_state: Arrays) -> HyperparameterValues:
        """Return the hyperparameter values with which a chain goes on from this latent state.

        One that is learnt takes its value from the latent state, and one that is held takes it from the parameters.
        """
        return HyperparameterValues.in_latent_state(self.hyperparameters, latent_state)

    def values_in_draws(self, draws: Arrays) -> np.ndarray:
        """Return the hyperparameter values in one draw or in many, as an array whose last axis runs over them."""
        return np.stack([draws[each.name] for each in self.hyperparameters], axis=-1)

    def describe_hyperpriors(self) -> list[str]:
        return [each.prior for each in self.hyperparameters if each.learnt]

    def warnings(self, state: SamplerState[Compiled]) -> list[str]:
        return [warning for each in self.hyperparameters for warning in each.warning(self.values(state)[each.name])]

    def advance(self, state: SamplerState[Compiled], rng: np.random.Generator, request: Request) -> Progress:
        trace_names = self.trace_names
        while True:
            record = self._record_for(state, request)
            with overflow_as_input_error():
                draws = self.advance_compiled(state, record, rng)
            decisions, sweeps = record.made.tolist()
            if decisions:
                break
            self.grow(state)  # a call that makes no decision has run out of slots
        traces = {name: record.traces[:sweeps, index].copy() for index, name in enumerate(trace_names)}
        step = int(state.compiled.cursor.at[compiled.runtime.decision_record.STEP])
        return Progress(decisions, sweeps, step, traces, draws, lambda: self.explain(record))

    @property
    def trace_names(self) -> list[str]:
        """The names of the traces that the compiled code records, in its order."""
        return [self.count_name, "log_joint", *(each.name for each in self.hyperparameters), *self.extra_traces]

    def _record_for(self, state: SamplerState[Compiled], request: Request) -> "DecisionRecord":
        """Return the record that asks the compiled code to carry out this request."""
        record = compiled.runtime.decision_record.blank_record(
            request.decisions, request.sweeps, request.choose, self.max_options(state), len(self.trace_names)
        )
        return record._replace(earlier_sweeps=request.earlier_sweeps, likelihood_power=request.likelihood_power)

    def log_likelihood(self, state: SamplerState[Compiled]) -> float:
        record = self._record_for(state, Request(decisions=0, sweeps=0))._replace(measures_likelihood=True)
        self.advance_compiled(state, record, UNUSED_GENERATOR)
        return float(record.final_log_likelihood[0])

    def max_options(self, state: SamplerState[Compiled]) -> int:
        """Return the most options that one decision can have, which is how many rows the decision record needs."""
        return state.capacity

    def grow(self, state: SamplerState[Compiled]) -> None:
        """Replace the compiled state by one with twice as many slots for clusters or features.

        Unless they can be rebuilt exactly, the caches are copied over, so that the results do not depend in a single
        bit on when the state grew.
        """
        larger = self.build_compiled_state(self.latent_state(state), 2 * state.capacity)
        if not self.caches_rebuild_exactly:
            copy_into(larger, state.compiled)
        state.compiled = larger
        state.capacity *= 2

    def learnt_means(self, sample: Sample) -> dict[str, Result]:
        """Return a result for each hyperparameter that is learnt, under its own name, that gives its posterior mean.

        A choice, such as "prior", gives each option's posterior probability instead, under "prior_posterior".
        """

        def mean_of(name: str) -> float:
            return float(sample.traces[name].mean())

        def probabilities_of(choice: Hyperparameter) -> dict[str, float]:
            drawn = sample.traces[choice.name]
            return {option: float((drawn == index).mean()) for index, option in enumerate(choice.options)}

        results = {}
        for each in self.hyperparameters:
            if each.options:
                results[f"{each.name}_posterior"] = Result(partial(probabilities_of, each))
            elif each.learnt:
                results[each.name] = Result(partial(mean_of, each.name))
        return results


@contextmanager
def overflow_as_input_error() -> Iterator[None]:
    """Turn the FloatingPointError that compiled code raises on overflow into an InputError for the user."""
    try:
        yield
    except FloatingPointError as error:
        raise InputError(f"The parameters are too extreme for these data: {error}.") from error


def decisions_until(state: SamplerState[Compiled], index: int) -> int:
    """Return how many decisions the chain's present move will make before it comes to this index, such as an item's.

    If the index has been passed, or is -1, return how many it will make before its last decision.
    """
    cursor = state.compiled.cursor
    _, move, present_index = cursor.at.tolist()
    if index >= present_index:
        return int(index) - present_index
    index_count = int(cursor.plan[move]) if move < len(cursor.plan) else 0
    return max(0, index_count - 1 - present_index)


def copy_into(target: Any, source: object) -> None:
    """Copy each array of the compiled state `source` into the start of the same array of the larger state `target`."""
    if isinstance(source, np.ndarray):
        target[tuple(map(slice, source.shape))] = source
    elif isinstance(source, tuple):
        for target_field, source_field in zip(target, source, strict=True):
            copy_into(target_field, source_field)


def checked_array(
    latent_state: Arrays, name: str, shape: tuple[int | None, ...], low: float, high: float
) -> np.ndarray:
    """Return the latent state's array of this name, or raise InputError if its shape or range of values is wrong.

    A None in `shape` allows any length. The check is needed because a latent state may come from a damaged file, and
    compiled code does not check its indices.
    """
    array = latent_state.get(name, np.empty(()))
    has_shape = array.ndim == len(shape) and all(
        wanted in (None, length) for wanted, length in zip(shape, array.shape, strict=True)
    )
    if not has_shape or (array.size and not low <= array.min() <= array.max() <= high):
        raise InputError(f"The saved run is damaged: its '{name}' does not fit its data.")
    return array
