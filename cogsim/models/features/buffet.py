"""The Python side of every chain over feature ownership."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from cogsim import compiled
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.protocol import UNLIMITED, Inputs
from cogsim.engine.series import Arrays
from cogsim.errors import InputError
from cogsim.models.base.markov_chain import Sampler, SamplerState, checked
from cogsim.models.features.draws import slots_up_to_last
from cogsim.models.features.explain import explain
from cogsim.parts.hyperparameters import Hyperparameter, HyperparameterValues

if TYPE_CHECKING:
    from cogsim.compiled.runtime.decision_record import DecisionRecord

MOST_FEATURES = 4000  # a sweep would take minutes and gigabytes; more is refused, never trimmed


class Mark(NamedTuple):
    """Something that the state keeps of each feature."""

    axes: dict[str, int]  # after the feature's
    low: float
    high: float


class BuffetSampler(Sampler):
    component_noun = "feature"
    manual_edit: Literal["", "flip"] = "flip"
    events: tuple[str, ...] = ("birth", "death", "split")
    method = (
        "Ownership was sampled by Gibbs sampling (Griffiths & Ghahramani, 2011), with Metropolis-Hastings moves on "
        "whole features."
    )
    stages = ("", "feature images", "recombining features", "hyperparameters", "the rule", "categories")
    revisions = 0  # decisions of the likelihood's own kind in a sweep
    grouped = False  # whether the items are in groups that are sampled too

    def __init__(self, data: Table, inputs: Inputs, params: Any) -> None:
        super().__init__(data, inputs, params)
        self.params, self.noun = params, "image" if data.picture_shape else "item"
        self.alpha = Hyperparameter("alpha", "α", getattr(params, "alpha", 1.0), 1.0, "gamma")

    def declare(self, hyperparameters: tuple[Hyperparameter, ...], marks: dict[str, Mark]) -> None:
        self.watch(f"{self.component_noun}s", (self.alpha, *hyperparameters))
        expected, self.marks = self.alpha.first_value * (1 + np.log(len(self.data))), marks
        if expected > MOST_FEATURES / 2:
            raise InputError(
                f"alpha implies about {expected:,.0f} {self.component_noun}s, too many to sample. Lower it.", "alpha"
            )
        self.dimensions = {
            "ownership": ("item", self.component_noun),
            **{n: (self.component_noun, *m.axes) for n, m in marks.items()},
        }
        self.dimensions |= {"assignment": ("item",)} if self.grouped else {}
        self.ranges = {**self.ranges, **{name: (mark.low, mark.high) for name, mark in marks.items()}}
        sizes = sum(size for mark in marks.values() for size in mark.axes.values())
        self.draw_bytes = (len(self.data) + sizes) * int(8 + expected)

    @abstractmethod
    def blank_likelihood(self, values: HyperparameterValues, capacity: int) -> Any: ...

    @abstractmethod
    def marks_in(self, likelihood: Any) -> Arrays:
        """The kernel's own arrays, by name, in the order that it copies them. Those not declared are not kept."""

    def sharing(self, core: Arrays) -> "compiled.priors.feature_priors.Sharing":
        return compiled.priors.feature_priors.plain(len(self.data))

    def plan(self, learnt: int) -> tuple[int, ...]:
        return len(self.data), 0, self.params.split_merge, learnt, self.revisions, len(self.data) * self.grouped

    def opening(self, ownership: np.ndarray, **marks: np.ndarray) -> Arrays:
        """A first core. Marks that are not given are 0."""
        blank = {name: np.zeros((ownership.shape[1], *mark.axes.values())) for name, mark in self.marks.items()}
        row = {"row_open": np.array(False), "pending": np.empty(0, dtype=np.int64)}
        return {"ownership": ownership.astype(np.uint8), **blank, **marks, **row, **self.at_the_start()}

    def slots_used(self, core: Arrays) -> int:
        items = len(self.data)
        slots = checked(core, "ownership", (items, None), 0, 1).shape[1]
        for name, mark in self.marks.items():
            checked(core, name, (slots, *mark.axes.values()), mark.low, mark.high)
        if self.grouped:
            checked(core, "assignment", (items,), 0, items - 1)
        checked(core, "pending", (None,), 0, slots - 1)
        checked(core, "cursor", (3,), 0, UNLIMITED)
        if core["row_open"]:
            checked({"cursor": core["cursor"][1:]}, "cursor", (2,), 0, items - 1)
        return slots

    def allocate(self, core: Arrays, capacity: int) -> Any:
        values, (items, slots) = self.values_for(core), core["ownership"].shape
        slice_sampler = values.slice_sampler({compiled.samplers.feature_gibbs.FEATURE_PRIOR: [self.alpha]})
        z, order = np.zeros((items, capacity), dtype=np.uint8), np.zeros(capacity, dtype=np.int64)
        z[:, :slots], order[: len(core["pending"])] = core["ownership"], core["pending"]
        likelihood = self.blank_likelihood(values, capacity)
        for name in self.marks:
            self.marks_in(likelihood)[name][:slots] = core[name]
        return compiled.samplers.feature_gibbs.Buffet(
            compiled.priors.ibp.ownership(z),
            values.record_of([self.alpha]),
            self.sharing(core),
            likelihood,
            slice_sampler,
            self.cursor_in(core, *self.plan(len(slice_sampler.learnt))),
            bool(self.marks.keys() - {"roles"}),
            order,
            pending=np.array(
                [len(core["pending"]) if core["row_open"] else compiled.samplers.feature_gibbs.CLOSED], dtype=np.int64
            ),
            built=np.zeros(1, dtype=bool),
            slots=np.zeros(capacity + 1, dtype=np.int64),
            items=np.zeros(items + 1, dtype=np.int64),
        )

    def most_options(self, state: SamplerState) -> int:
        return state.capacity + 1 + len(self.data) * self.grouped

    def grow(self, state: SamplerState) -> None:
        if state.capacity > MOST_FEATURES:
            raise InputError(
                f"These settings call for over {MOST_FEATURES:,} {self.component_noun}s. Lower "
                f"alpha, or allow more noise."
            )
        super().grow(state)

    def structure(self, compiled_state: Any) -> Arrays:
        used, pending, marks = (
            compiled_state.own.z.any(0),
            int(compiled_state.pending[0]),
            self.marks_in(compiled_state.likelihood),
        )
        slots = slots_up_to_last(used)
        return {
            "ownership": compiled_state.own.z[:, :slots].copy(),
            **{name: np.array((marks[name].T * used).T[:slots], order="C") for name in self.marks},
            **({"assignment": compiled_state.sharing.assignment.copy()} if self.grouped else {}),
            "row_open": np.array(pending >= 0),
            "pending": compiled_state.order[: max(pending, 0)].copy(),
        }

    def call_kernel(self, state: SamplerState, record: "DecisionRecord", rng: np.random.Generator) -> Arrays:
        def room(like: np.ndarray) -> np.ndarray:
            return np.zeros((record.sweeps, *like.shape), dtype=like.dtype)

        ownership, assignment = room(state.compiled.own.z), room(state.compiled.sharing.assignment)
        marks = {name: room(array) for name, array in self.marks_in(state.compiled.likelihood).items()}
        compiled.samplers.feature_gibbs.advance(
            state.compiled, record, (ownership, assignment, tuple(marks.values())), rng
        )
        sweeps = record.made[compiled.runtime.decision_record.SWEEPS]
        slots = slots_up_to_last(ownership[:sweeps].max((0, 1), initial=0))
        return {
            "ownership": ownership[:sweeps, :, :slots].copy(),
            **{name: marks[name][:sweeps, :slots].copy() for name in self.marks},
            **({"assignment": assignment[:sweeps].astype(np.int32)} if self.grouped else {}),
        }

    def explain(self, record: "DecisionRecord") -> Decision:
        return explain(record, self)

    def cell_legend(self, others: str) -> str:
        return f"Prior: {others} ÷ {len(self.data):,}. Fit: how well its features predict it."

    def describe_next_decision(self, state: SamplerState) -> str:
        _, move, index = state.compiled.cursor.at
        if move == compiled.priors.ibp.ROWS:
            return f"{self.noun} {index + 1:,} of {len(self.data):,}"
        return self.stages[min(move, len(self.stages) - 1)]

    def resolved_params(self, state: SamplerState) -> dict[str, Any]:
        return self.left_open(self.values(state))

    def left_open(self, values: Mapping[str, float]) -> dict[str, float]:
        """Those whose parameter is 'auto' or 'learn'."""
        return {name: value for name, value in values.items() if isinstance(getattr(self.params, name, 0), str)}

    def component_ids(self, state: SamplerState, item: int | None = None) -> np.ndarray:
        return np.flatnonzero(state.compiled.own.z.any(0) if item is None else state.compiled.own.z[item])

    def after_manual_edit(self, state: SamplerState, item: int, part: int) -> Arrays:
        """A row under way begins again, as what it has yet to decide on may have changed."""
        core = self.latent_state(state) | {"row_open": np.array(False), "pending": np.empty(0, dtype=np.int64)}
        core["ownership"][item, part] ^= 1
        return self.latent_state(self.restore(core))  # which clears the marks of a feature that has died

    def current(self, state: SamplerState) -> Arrays:
        """The state, in the form of a draw."""
        return self.latent_state(state)
