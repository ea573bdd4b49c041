"""The Python side of every chain over feature ownership."""

from abc import abstractmethod
from typing import Any, Literal, NamedTuple

import numpy as np

from cogsim import compiled
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.protocol import UNLIMITED, Inputs
from cogsim.engine.series import Arrays
from cogsim.errors import InputError
from cogsim.models.base.markov_chain import Held, Sampler, checked
from cogsim.models.features.draws import slots_up_to_last
from cogsim.models.features.explain import explain
from cogsim.parts import hyperparameters
from cogsim.parts.hyperparameters import Hyper

MOST_FEATURES = 4000  # a sweep would take minutes and gigabytes; more is refused, never trimmed


class Mark(NamedTuple):
    """Something that the state keeps of each feature."""

    axes: dict[str, int]  # after the feature's
    low: float
    high: float


class BuffetSampler(Sampler):
    part = "feature"
    by_hand: Literal["", "flip"] = "flip"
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
        self.alpha = Hyper("alpha", "α", getattr(params, "alpha", 1.0), 1.0, "gamma")

    def declare(self, hypers: tuple[Hyper, ...], marks: dict[str, Mark]) -> None:
        self.watch(f"{self.part}s", (self.alpha, *hypers))
        expected, self.marks = self.alpha.first_value * (1 + np.log(len(self.data))), marks
        if expected > MOST_FEATURES / 2:
            raise InputError(
                f"alpha implies about {expected:,.0f} {self.part}s, too many to sample. Lower it.", "alpha"
            )
        self.dimensions = {"ownership": ("item", self.part), **{n: (self.part, *m.axes) for n, m in marks.items()}}
        self.dimensions |= {"assignment": ("item",)} if self.grouped else {}
        self.ranges = {**self.ranges, **{name: (mark.low, mark.high) for name, mark in marks.items()}}
        sizes = sum(size for mark in marks.values() for size in mark.axes.values())
        self.draw_bytes = (len(self.data) + sizes) * int(8 + expected)

    @abstractmethod
    def blank_likelihood(self, values: np.ndarray, capacity: int) -> Any: ...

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
        hyper, (items, slots) = hyperparameters.for_kernels(self.hypers, core), core["ownership"].shape
        z, order = np.zeros((items, capacity), dtype=np.uint8), np.zeros(capacity, dtype=np.int64)
        z[:, :slots], order[: len(core["pending"])] = core["ownership"], core["pending"]
        likelihood = self.blank_likelihood(hyper.values, capacity)
        for name in self.marks:
            self.marks_in(likelihood)[name][:slots] = core[name]
        return compiled.samplers.feature_gibbs.Buffet(
            compiled.priors.ibp.ownership(z),
            self.sharing(core),
            likelihood,
            hyper,
            self.cursor_in(core, *self.plan(len(hyper.learnt))),
            bool(self.marks.keys() - {"roles"}),
            order,
            pending=np.array(
                [len(core["pending"]) if core["row_open"] else compiled.samplers.feature_gibbs.CLOSED], dtype=np.int64
            ),
            built=np.zeros(1, dtype=bool),
            slots=np.zeros(capacity + 1, dtype=np.int64),
            items=np.zeros(items + 1, dtype=np.int64),
        )

    def most_options(self, state: Held) -> int:
        return state.capacity + 1 + len(self.data) * self.grouped

    def grow(self, state: Held) -> None:
        if state.capacity > MOST_FEATURES:
            raise InputError(
                f"These settings call for over {MOST_FEATURES:,} {self.part}s. Lower alpha, or allow more noise."
            )
        super().grow(state)

    def structure(self, record: Any) -> Arrays:
        used, pending, marks = record.own.z.any(0), int(record.pending[0]), self.marks_in(record.likelihood)
        slots = slots_up_to_last(used)
        return {
            "ownership": record.own.z[:, :slots].copy(),
            **{name: np.array((marks[name].T * used).T[:slots], order="C") for name in self.marks},
            **({"assignment": record.sharing.assignment.copy()} if self.grouped else {}),
            "row_open": np.array(pending >= 0),
            "pending": record.order[: max(pending, 0)].copy(),
        }

    def call_kernel(
        self, state: Held, tape: "compiled.runtime.decision_record.Tape", rng: np.random.Generator
    ) -> Arrays:
        def room(like: np.ndarray) -> np.ndarray:
            return np.zeros((tape.sweeps, *like.shape), dtype=like.dtype)

        ownership, assignment = room(state.record.own.z), room(state.record.sharing.assignment)
        marks = {name: room(array) for name, array in self.marks_in(state.record.likelihood).items()}
        compiled.samplers.feature_gibbs.advance(state.record, tape, (ownership, assignment, tuple(marks.values())), rng)
        sweeps = tape.made[compiled.runtime.decision_record.SWEEPS]
        slots = slots_up_to_last(ownership[:sweeps].max((0, 1), initial=0))
        return {
            "ownership": ownership[:sweeps, :, :slots].copy(),
            **{name: marks[name][:sweeps, :slots].copy() for name in self.marks},
            **({"assignment": assignment[:sweeps].astype(np.int32)} if self.grouped else {}),
        }

    def explain(self, tape: "compiled.runtime.decision_record.Tape") -> Decision:
        return explain(tape, self)

    def cell_legend(self, others: str) -> str:
        return f"Prior: {others} ÷ {len(self.data):,}. Fit: how well its features predict it."

    def next_up(self, state: Held) -> str:
        _, move, index = state.record.cursor.at
        if move == compiled.priors.ibp.ROWS:
            return f"{self.noun} {index + 1:,} of {len(self.data):,}"
        return self.stages[min(move, len(self.stages) - 1)]

    def resolved(self, state: Held) -> dict[str, Any]:
        return self.left_open(self.values(state))

    def left_open(self, values: dict[str, float]) -> dict[str, float]:
        """Those whose parameter is 'auto' or 'learn'."""
        return {name: value for name, value in values.items() if isinstance(getattr(self.params, name, 0), str)}

    def parts(self, state: Held, item: int | None = None) -> np.ndarray:
        return np.flatnonzero(state.record.own.z.any(0) if item is None else state.record.own.z[item])

    def altered(self, state: Held, item: int, part: int) -> Arrays:
        """A row under way begins again, as what it has yet to decide on may have changed."""
        core = self.core(state) | {"row_open": np.array(False), "pending": np.empty(0, dtype=np.int64)}
        core["ownership"][item, part] ^= 1
        return self.core(self.restore(core))  # which clears the marks of a feature that has died

    def current(self, state: Held) -> Arrays:
        """The state, in the form of a draw."""
        return self.core(state)
