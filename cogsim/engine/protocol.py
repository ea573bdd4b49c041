"""The one protocol that every model follows. docs/architecture.md states its four laws."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, Literal, NamedTuple, Self, TypeVar

import numpy as np

from cogsim.analysis.blas import on_one_thread
from cogsim.data.domains.relations import Schema
from cogsim.data.domains.stimuli import stimuli_in
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.params import Params
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample, Summary
from cogsim.errors import InputError, plural
from cogsim.figures import Figure
from cogsim.resources import FOLDER

State = TypeVar("State")
Inputs = Mapping[str, Table]
Coordinates = Mapping[str, Sequence[str] | np.ndarray]  # names, or whole numbers
Stimuli = Literal[
    "points", "categories", "values", "images", "labelled images", "flips", "numbers", "trials", "pairs", "relations",
    "cells", "documents", "utterances", "arguments", "bags", "objects", "none",
]  # fmt: skip
TEXTS = ("documents", "utterances")
UNLIMITED = 2**62


@dataclass(frozen=True)
class Request:
    """Stop at whichever limit comes first. Both are at least 1, and an algorithm may stop sooner."""

    decisions: int
    sweeps: int
    choose: int | None = None  # take this option; only with decisions=1


@dataclass(frozen=True)
class Progress:
    decisions: int
    sweeps: int  # completed
    step: int  # decisions made so far in the sweep now under way
    traces: Arrays  # one value a completed sweep; for a one-pass algorithm, one a decision
    draws: Arrays  # one record a completed sweep
    explain: Callable[[], Decision]  # the last decision; must not look at the state, which moves on


class Algorithm(ABC, Generic[State]):
    """A model bound to its data and parameters. It holds no state, so chains on threads share it.

    A state has a *core*, plain arrays that include the cursor, and caches that follow from the core.
    Only cores are kept in checkpoints and project files. Between sweeps, caches must be exactly
    what `restore` would build. The constructor checks its input and runs no kernel.
    """

    one_pass = False  # takes in the observations once, then is finished; needs one chain only
    slow_steps = False  # a one-pass algorithm that is worth a checkpoint after every decision
    random = True  # whether the seed matters
    unit, standing = "observation", "Posterior"  # what a one-pass algorithm takes in, and what it then has
    traces: Mapping[str, str]  # those worth watching, with their labels
    dimensions: Mapping[str, tuple[str, ...]] = {}  # the axes of each array in a draw; "item" is the data's rows
    ranges: Mapping[str, tuple[float, float]] = {}  # of the traces and draws that have one, to check a saved run
    draw_bytes = 0  # roughly, to bound what one call returns
    method = "Inference was exact."  # for a paper's methods
    part = ""  # what `parts` are called
    events: tuple[str, ...] = ()  # of 'birth', 'death' and 'split', those that can happen
    by_hand: Literal["", "move", "flip"] = ""  # whether an item can be moved to a part, or given or denied one
    presented: np.ndarray | None = None  # the stimulus behind each row of `data`, where they are reordered
    # Why its results would be meaningless. No run is started then, but one that was saved still opens, with a note.
    objection: InputError | None = None

    def __init__(self, data: Table, inputs: Inputs, params: Params) -> None:
        self.data = data
        self.notes: list[str] = []  # whatever a reader of the results should be told

    @abstractmethod
    def start(self, rng: np.random.Generator) -> Arrays:
        """The first core."""

    @abstractmethod
    def restore(self, core: Arrays) -> State:
        """Build the caches, with no randomness. The core may date from before a live change."""

    @abstractmethod
    def core(self, state: State) -> Arrays:
        """A copy."""

    @abstractmethod
    def advance(self, state: State, rng: np.random.Generator, request: Request) -> Progress: ...

    @abstractmethod
    def summarise(self, state: State, sample: Sample) -> Mapping[str, Result]:
        """From the sample alone or, for a one-pass algorithm, from the state as it is now."""

    @abstractmethod
    def next_up(self, state: State) -> str:
        """Where the cursor stands, such as 'item 17 of 18'."""

    def coordinates(self) -> Coordinates:
        """What the places along the draws' axes stand for. Any other axis, such as of slots, counts from 0."""
        return {"item": self.data.row_names}

    def resolved(self, state: State) -> dict[str, Any]:
        """The numbers behind the parameters that are 'auto' or 'learn', as they are now."""
        return {}

    def warnings(self, state: State) -> list[str]:
        """Like `notes`, but depending on the state."""
        return []

    def warm_up(self, core: Arrays) -> int:
        """How many sweeps from this core on are not yet of the posterior, as while a chain cools."""
        return 0

    def exact_draws(self, state: State, rng: np.random.Generator, count: int) -> Arrays:
        """Independent draws from the posterior, from an algorithm that has no chain to take them from."""
        return {}

    def replicas(self, state: State, sample: Sample, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """Data that might have been seen in place of `data.values`, each from a draw of the posterior, without end."""
        return iter(())

    def priors(self) -> list[str]:
        """Of the hyperparameters that are sampled, in words."""
        return []

    def parts(self, state: State, item: int | None = None) -> np.ndarray:
        """The ids of the clusters or features that are in use, or of one item's."""
        return np.empty(0, dtype=int)

    def altered(self, state: State, item: int, part: int) -> Arrays:
        """The core once `by_hand` is done. The part is in use or, for a move, the lowest id that is not."""
        raise NotImplementedError

    def decisions_before(self, state: State, event: str, item: int) -> int:
        """How many can safely be made unwatched, on the way to an event or to this item's turn."""
        return 0

    @property
    def length(self) -> int | None:
        """How many decisions a one-pass algorithm makes. A search does not know, and they are not its rows."""
        return len(self.data)

    def extent_of(self, decisions: int) -> str:
        """Such as '3 of 20 trials'."""
        return f"{decisions:,} of {plural(self.length, self.unit)}" if self.length else plural(decisions, self.unit)

    @property
    def stimulus_rows(self) -> np.ndarray:
        return np.arange(len(self.data)) if self.presented is None else self.presented


ShownAlgorithm = TypeVar("ShownAlgorithm", covariant=True)
ShownState = TypeVar("ShownState", covariant=True)


@dataclass(frozen=True)
class Scene(Generic[ShownAlgorithm, ShownState]):
    """What a view may look at, and must leave unchanged. A view names the types that it draws: `Scene[Coin, Seen]`."""

    algorithm: ShownAlgorithm
    state: ShownState
    summarise: Callable[[], Summary | None]
    decision: Decision | None
    caption: str  # for a view of the current state
    near: int = 0  # the row to keep in sight, in a view with room for only some

    @cached_property
    def summary(self) -> Summary | None:
        """None until a sweep has been kept."""
        return self.summarise()

    def turned_to(self, rows: Sequence[int]) -> Self:
        """With the first of them in sight."""
        return replace(self, near=int(next(iter(rows), 0)))

    @property
    def items(self) -> np.ndarray:
        """The rows that the last decision concerned."""
        return np.array(self.decision.items if self.decision else (), dtype=int)


class Need(NamedTuple):
    what: str  # completes "it needs ..."
    met_by: Callable[[Any], bool]  # a set-up


@dataclass(frozen=True)
class View:
    name: str
    title: str
    draw: Callable[[Scene[Any, Any]], Figure]
    needs: Need | None = None

    @on_one_thread()
    def figure(self, scene: Scene[Any, Any]) -> Figure:
        return self.draw(scene)


class Handover(NamedTuple):
    """What one model has found, as the start of another."""

    title: str
    help: str
    model: str
    # From a set-up, its scene and the views on show: stimuli, further inputs and parameters.
    make: Callable[[Any, Scene[Any, Any], Sequence[str]], tuple[Table, Inputs, Mapping[str, Any]]]
    needs: Need | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Model:
    """A declaration. Its examples, notes page and thumbnails are the files in `folder` that bear its name."""

    name: str
    title: str
    family: str
    about: str
    assumes: str  # its priors and likelihood, for a paper's methods
    citation: str
    stimuli: Stimuli  # decides the editor
    params: type[Params]
    build: Callable[[Table, Inputs, Any], Algorithm[Any]]
    views: Sequence[View]  # the window opens on the first few
    inputs: Mapping[str, str] = field(default_factory=dict)  # further tables it can take, with their purpose
    repeatable: tuple[str, ...] = ()  # those of which it takes several, as 'modality', 'modality 2' and so on
    drawing: Mapping[str, Any] = field(default_factory=dict)  # parameters that suit its editor's blank canvas
    training_range: tuple[str, str] | None = None  # the parameters that bound it, in a learner of functions
    opens_finished: bool = True  # a one-pass example does, unless there is much to see before its first step
    kernels_of: str | None = None  # the model whose examples compile its kernels, if it has any
    other_stimuli: Mapping[Stimuli, Callable[[Table], bool]] = field(default_factory=dict)  # and how to know them
    # Inputs that outlast a change of stimuli, and how to know a file that is one of them.
    background: Mapping[str, Callable[[Table], bool]] = field(default_factory=dict)
    handover: Handover | None = None
    # For a model of relations: how it reads its stimuli and further inputs, given its parameters.
    schema_of: Callable[[Table, Inputs, Any], Schema] | None = None
    folder: Path = FOLDER

    @property
    def takes_text(self) -> bool:
        return any(kind in TEXTS for kind in (self.stimuli, *self.other_stimuli))

    def kind_of(self, data: Table) -> Stimuli:
        return next((kind for kind, is_it in self.other_stimuli.items() if is_it(data)), self.stimuli)

    def stimuli_in(self, data: Table) -> Table:
        return stimuli_in(data, self.kind_of(data), self.training_range is not None)

    def role_of(self, key: str) -> str:
        role, _, number = key.rpartition(" ")
        return role if role in self.repeatable and number.isdecimal() else key

    def with_input(self, inputs: Inputs, role: str, table: Table) -> dict[str, Table]:
        """It is one more if the role is repeatable, and otherwise takes the place of any that there was."""
        keys = (role, *(f"{role} {number}" for number in range(2, len(inputs) + 2)))
        return {**inputs, next(key for key in keys if key not in inputs or role not in self.repeatable): table}
