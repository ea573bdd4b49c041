"""The interface between a model and the rest of cogsim.

A `Model` declares a model's name, parameters and views. Given data and values for the parameters, it builds an
`Algorithm`, which does the inference. The engine moves the algorithm on by sending it a `Request`, and gets back a
`Progress`. Each `ModelView` draws a figure from a `Scene`, which shows it the run as it stands.

These terms are used throughout:

* A *decision* is the smallest step of inference, such as reassigning one item or learning from one trial.
* A *sweep* is one round of decisions over all the latent variables or observations.
* A *one-pass* algorithm, such as a trial-by-trial learner, is finished after one sweep. Any other algorithm is a Markov
  chain, which can sweep without end.
* A *trace* is a number that is recorded as the run goes on, such as the log joint probability.
* A *draw* is the record of the latent variables at the end of a sweep.
* A *component* is a cluster, a feature or the like. Its id is the lowest that was free when it was created.
* A *live change* is a change of parameters during a run, after which the run goes on from its present state.

Every algorithm must obey five laws, on which going back and reopening depend (see docs/architecture.md):

1. The same decisions give the same state and random generator, however they are divided among calls.
2. Explaining a decision, measuring and drawing figures change neither the state nor the generator.
3. Restoring a checkpoint and going on gives the same result as never having stopped.
4. Statistics that are updated incrementally equal those computed from scratch, to within rounding.
5. Compiled code gives the same bits when it is interpreted, as it is until the compiler has finished.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, Literal, NamedTuple, Protocol, Self, TypeVar

import numpy as np

from cogsim.analysis.blas import on_one_thread
from cogsim.data.domains.relations import Schema
from cogsim.data.domains.stimuli import stimuli_in
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.model_parts import ModelParts
from cogsim.engine.params import Params
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample, Summary
from cogsim.engine.trial_predictor import TrialPredictor
from cogsim.errors import InputError, plural
from cogsim.figures import Figure
from cogsim.figures.view_options import ViewOptions
from cogsim.resources import FOLDER

State = TypeVar("State")  # an algorithm's working state: its latent state and its caches
Inputs = Mapping[str, Table]  # the tables that a model takes besides its stimuli, by role, such as "test"
Coordinates = Mapping[str, Sequence[str] | np.ndarray]  # for each axis of the draws, its names or whole numbers
# The kinds of stimuli that a model can take.
Stimuli = Literal[
    "points", "categories", "values", "images", "labelled images", "flips", "numbers", "trials", "pairs", "relations",
    "cells", "documents", "utterances", "arguments", "bags", "objects", "none",
]  # fmt: skip
TEXT_STIMULI = ("documents", "utterances")
UNLIMITED = 2**62  # a number of decisions or sweeps that is never reached


@dataclass(frozen=True)
class Request:
    """How many steps of inference (`decisions`) and how many sweeps one call of `Algorithm.advance` may make.

    The algorithm stops at whichever limit it reaches first, and may stop sooner. Both limits are at least 1.
    """

    decisions: int
    sweeps: int
    choose: int | None = None  # the option that the decision is forced to take; only with decisions=1
    earlier_sweeps: int = UNLIMITED  # how many the chain has completed, for a move that waits until it has settled
    likelihood_power: float = 1.0  # below 1 for a heated replica, which samples prior × likelihood ^ this


@dataclass(frozen=True)
class Progress:
    """What one call of `Algorithm.advance` did, and what it recorded on the way."""

    decisions: int  # how many decisions the call made
    sweeps: int  # how many sweeps the call completed
    step: int  # how many decisions have been made so far in the sweep that is now under way
    traces: Arrays  # one value for each completed sweep or, in a one-pass algorithm, for each decision
    draws: Arrays  # one record for each completed sweep
    explain: Callable[[], Decision]  # describes the last decision; it must not read the state, which may move on


class Structure(NamedTuple):
    """Many numbers that describe each draw whatever its ids are, such as whether each two items share a cluster."""

    label: str  # such as "co-assignment"
    values: np.ndarray  # chains × draws × entries


class Algorithm(ABC, Generic[State]):
    """A model's method of inference, bound to its data and parameters.

    An algorithm holds no state of its own, so chains on several threads can share it. Each chain has a `State`, which
    is passed to these methods. A state consists of:

    * the *latent state*: plain arrays that hold the latent variables and the cursor, which says what is decided next;
    * caches, such as sufficient statistics, which can be computed from the latent state.

    Checkpoints and project files keep only the latent state. Between sweeps, the caches must therefore be exactly what
    `restore` would build. The constructor checks its input, and must run no compiled code.

    A subclass must implement the six abstract methods and set `traces`. The rest is optional.
    """

    one_pass = False  # whether it takes in the observations once and is then finished, so that one chain is enough
    slow_steps = False  # whether a one-pass algorithm is slow enough to need a checkpoint after every decision
    random = True  # whether the results depend on the seed
    unit = "observation"  # the noun for what a one-pass algorithm takes in at each decision
    state_label = "Posterior"  # begins a one-pass algorithm's captions, as in "Posterior after 3 of 20 observations"
    traces: Mapping[str, str]  # the name and label of each trace that is shown to the user
    # The names of the axes of each array in a draw. The axis "item" runs over the rows of the data.
    dimensions: Mapping[str, tuple[str, ...]] = {}
    # The lowest and highest possible values of any traces and draws that are bounded, for checking a saved run.
    ranges: Mapping[str, tuple[float, float]] = {}
    draw_bytes = 0  # the rough size of one draw, which limits how many sweeps one call is asked for
    # Roughly how many steps of arithmetic a Markov chain's sweep takes, each of about a nanosecond. Budgets are counted
    # in these and not in seconds, so that a seed gives the same results on a slow machine as on a fast one.
    sweep_work = 1e6
    temperatures = 1  # above 1, each chain has heated replicas (tempering.py), and `log_likelihood` is needed
    method = "Inference was exact."  # a sentence about the inference, for a paper's methods section
    component_noun = ""  # the noun for one of its components, such as "cluster" or "feature"
    # The events that a run can wait for: a component's "birth" or "death", or an accepted "split".
    events: tuple[str, ...] = ()
    # The arrays of the latent state that only help the sampler along, so that a change in them is not one of its state.
    auxiliary_arrays: tuple[str, ...] = ("cursor",)
    # What the user may do by hand: "move" an item to another cluster, or "flip" whether it has a feature.
    manual_edit: Literal["", "move", "flip"] = ""
    # If `data` reorders, repeats or groups the stimuli, the row of the stimuli that each of its rows came from.
    source_rows: np.ndarray | None = None
    # Set if the results would be meaningless. Starting a run then raises this error, but a run that was saved still
    # opens, with a warning among its notes.
    reason_to_refuse: InputError | None = None

    def __init__(self, data: Table, inputs: Inputs, params: Params) -> None:
        self.data = data
        self.notes: list[str] = []  # remarks and caveats that are shown with the results

    @abstractmethod
    def start(self, rng: np.random.Generator) -> Arrays:
        """Return the latent state that a chain starts from."""

    @abstractmethod
    def restore(self, latent_state: Arrays) -> State:
        """Build a working state from saved latent variables by computing its caches, with no randomness.

        They may have been saved under other parameters, if the user has since changed one during the run.
        """

    @abstractmethod
    def latent_state(self, state: State) -> Arrays:
        """Return a copy of the state's latent arrays, without the caches. `restore` is the inverse."""

    @abstractmethod
    def advance(self, state: State, rng: np.random.Generator, request: Request) -> Progress:
        """Make decisions up to the request's limits, changing `state` in place, and report what was done."""

    @abstractmethod
    def summarise(self, state: State, sample: Sample) -> Mapping[str, Result]:
        """Return the model's results by name, each to be computed when it is first asked for.

        A Markov chain computes them from the sample of draws alone. A one-pass algorithm computes them from the state
        as it is now.
        """

    @abstractmethod
    def describe_next_decision(self, state: State) -> str:
        """Say what the next decision is about, such as 'item 17 of 18'."""

    def coordinates(self) -> Coordinates:
        """Return labels for the entries along the draws' axes. An axis that is not listed is numbered from 0."""
        return {"item": self.data.row_names}

    def resolved_params(self, state: State) -> dict[str, Any]:
        """Return the present values of the parameters that the user set to 'auto' or 'learn'."""
        return {}

    def warnings(self, state: State) -> list[str]:
        """Return any warnings about this state that a reader of the results should see, besides the fixed `notes`."""
        return []

    def warm_up_sweeps(self, latent_state: Arrays) -> int:
        """Return how many sweeps from this latent state do not yet sample the posterior, as during annealing."""
        return 0

    def log_likelihood(self, state: State) -> float:
        """Return the log of the factor that `Request.likelihood_power` raises, up to a constant, between two sweeps.

        Only an algorithm whose `temperatures` is above 1 needs this. It must change nothing (see the second law).
        """
        raise NotImplementedError

    def renumbered(self, latent_state: Arrays, reference: Arrays) -> Arrays:
        """Return the latent state with its clusters or features given the ids of the likest ones in `reference`.

        Both are between two sweeps. It keeps the colours steady when a chain takes a heated replica's state.
        """
        return latent_state

    def structures(self, draws: Arrays) -> Mapping[str, Structure]:
        """Return, by name, the structure in a Markov chain's draws, so that the chains can be compared on it."""
        return {}

    def exact_draws(self, state: State, rng: np.random.Generator, count: int) -> Arrays:
        """Return `count` independent draws from the posterior, for an algorithm that is not a Markov chain."""
        return {}

    def posterior_predictive(self, state: State, sample: Sample, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """Yield replicated data sets without end, for posterior predictive checks.

        Each is simulated from one draw of the posterior, and could have been observed in place of `data.values`. A
        model that cannot simulate data yields none.
        """
        return iter(())

    def trial_predictor(self) -> TrialPredictor | None:
        """Return a compiled function from the parameters to each trial's prediction, if this learner has one.

        A learner that has none, or that leaves something to chance, is fitted through its `Run`, which is far slower.
        """
        return None

    def latent_values(self, state: State) -> Mapping[str, np.ndarray]:
        """Return what a finished learner held on each trial, by name, for use as regressors: one number a trial.

        Each is as it was when the trial's prediction was made, before its feedback, unless its name says otherwise.
        """
        return {}

    def describe_hyperpriors(self) -> list[str]:
        """Describe in words the prior of each hyperparameter that is sampled, for a paper's methods section."""
        return []

    def rows_of_option(self, state: State, component: int, within: int) -> np.ndarray:
        """Return the rows of the data that an option with this id in `Decision.groups` stands for, if it has any.

        `within` is the decision's own field of that name.
        """
        return np.empty(0, dtype=int)

    def component_ids(self, state: State, item: int | None = None) -> np.ndarray:
        """Return the ids of the clusters or features that are in use or, given an item, of those that it has."""
        return np.empty(0, dtype=int)

    def after_manual_edit(self, state: State, item: int, component: int) -> Arrays:
        """Return the latent state after the user has moved the item to a cluster, or flipped one of its features.

        `manual_edit` says which of the two is meant. `component` is the id of a cluster or feature that is in use. For
        a move it may also be the lowest id that is not, which starts a new cluster.
        """
        raise NotImplementedError

    def after_edit(self, earlier: Self, latent_state: Arrays, earlier_rows: np.ndarray) -> Arrays | None:
        """Return a latent state for the edited data that keeps what it can of a state of the `earlier` algorithm.

        Row i of `data` takes the state of row `earlier_rows[i]` of the earlier data. For an item that is new, that is
        the item most like it. If it returns None, the run restarts. Only a Markov chain is asked.
        """
        return None

    def with_same_estimates(self, data: Table, inputs: Inputs) -> Self | None:
        """Return this algorithm for slightly different data, without estimating again what it estimated from its own.

        Only an algorithm whose estimates take long needs this. If it returns None, the algorithm is built as usual.
        """
        return None

    def decisions_to_skip(self, state: State, event: str, item: int) -> int:
        """Return how many decisions can be made without checking for an event, because it cannot come sooner.

        `event` is one of `events`, or "item" to wait for the decision about `item`. Returning 0 is always safe.
        """
        return 0

    @property
    def length(self) -> int | None:
        """The number of steps that a one-pass algorithm makes in all, by default one for each row of the data.

        It is None for a search over structures, whose steps are not about rows and cannot be counted in advance.
        """
        return len(self.data)

    def describe_progress(self, decisions: int) -> str:
        """Say how far a one-pass algorithm has got after this many decisions, such as '3 of 20 trials'."""
        return f"{decisions:,} of {plural(self.length, self.unit)}" if self.length else plural(decisions, self.unit)

    @property
    def stimulus_rows(self) -> np.ndarray:
        """For each row of `data`, the row of the user's stimuli that it came from."""
        return np.arange(len(self.data)) if self.source_rows is None else self.source_rows


ShownAlgorithm = TypeVar("ShownAlgorithm", covariant=True)
ShownState = TypeVar("ShownState", covariant=True)


@dataclass(frozen=True)
class Scene(Generic[ShownAlgorithm, ShownState]):
    """What a figure is drawn from: a run's algorithm, current state, results and last decision, at one moment.

    A view (the function that draws a figure) may read all of it, and must change none of it. It names the types of
    algorithm and state that it can draw, as `Scene[TheAlgorithm, TheState]`.
    """

    algorithm: ShownAlgorithm
    state: ShownState  # of the chain that is shown
    summarise: Callable[[], Summary | None]  # computes `summary`, which is what a view should read
    decision: Decision | None  # the last decision, if views are to point it out
    caption: str  # the caption for a figure of the current state; the summary has its own
    row_in_view: int = 0  # the row of the data to keep in sight, in a view that has room for only some rows
    options: ViewOptions = field(default_factory=ViewOptions)  # what the user has chosen for the panel that is drawn
    is_fleeting: bool = False  # whether the figure is one of many that flash past, so that detail may be left out
    # For a one-pass run, computes the results that it will have at its end, if the user forces no choice.
    summarise_at_end: Callable[[], Summary | None] = lambda: None

    @cached_property
    def summary(self) -> Summary | None:
        """The results of the run so far, or None until a sweep has been kept after the burn-in."""
        return self.summarise()

    def scrolled_to(self, rows: Sequence[int]) -> Self:
        """Return a copy whose figures keep the first of these data rows in sight, or row 0 if there are none."""
        return replace(self, row_in_view=int(next(iter(rows), 0)))

    @property
    def items(self) -> np.ndarray:
        """The rows of the data that the last step of inference was about."""
        return np.array(self.decision.items if self.decision else (), dtype=int)


class SetupLike(Protocol):
    """What a model may read of the set-up of a run. `Setup` provides it, and cannot be imported from here."""

    @property
    def model(self) -> "Model": ...

    @property
    def data(self) -> Table: ...

    @property
    def params(self) -> Any:
        """An instance of the model's own subclass of `Params`."""

    @property
    def inputs(self) -> Inputs: ...

    @property
    def kind(self) -> Stimuli:
        """The kind of stimuli that `data` holds, such as "points", "trials" or "documents"."""


class Need(NamedTuple):
    """A condition that a set-up must meet, such as having test rows, for a figure or a next model to be offered."""

    what: str  # completes the sentence "The view needs ..."
    met_by: Callable[[SetupLike], bool]


@dataclass(frozen=True)
class ModelView:
    """One of the figures that a model offers: its name, its title, and a function that draws it from a run's state."""

    name: str
    title: str
    draw: Callable[[Scene[Any, Any]], Figure]
    needs: Need | None = None
    pools_chains: bool = True  # False if it keeps the chains apart, and so can show them all even when they disagree

    @on_one_thread()
    def figure(self, scene: Scene[Any, Any]) -> Figure:
        """Draw the figure, with linear algebra held to one thread so that its numbers repeat exactly."""
        return self.draw(scene)


class Handover(NamedTuple):
    """An offer to start another model from what this one has found, such as reasoning over a discovered graph."""

    title: str
    help: str
    model: str  # the name of the model that is started
    # Given this model's set-up, its scene and the names of the views that are shown, returns the other model's stimuli,
    # further inputs and parameters.
    make: Callable[[SetupLike, Scene[Any, Any], Sequence[str]], tuple[Table, Inputs, Mapping[str, Any]]]
    needs: Need | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Model:
    """The declaration of a model: its description, its parameters, how to build its algorithm, and its figures (views).

    Its examples, explanatory page and thumbnails are the files under `folder` that bear its name.
    """

    name: str  # as it is typed in commands and programs
    title: str
    family: str  # the heading that it is listed under
    about: str  # a short description of what it does
    # Its priors and likelihood in words, for a paper's methods section. For a model that is built from parts, this is
    # what holds whatever they are, and `parts` describes those that were chosen.
    assumes: str
    citation: str
    stimuli: Stimuli  # the kind of stimuli that it takes, which decides the window's editor
    params: type[Params]
    build: Callable[[Table, Inputs, Any], Algorithm[Any]]  # takes the stimuli, further inputs and parameters
    views: Sequence[ModelView]  # the window opens on the first few
    inputs: Mapping[str, str] = field(default_factory=dict)  # the role and description of each further table it takes
    repeatable: tuple[str, ...] = ()  # the roles that can be given several times, as 'modality', 'modality 2' and so on
    canvas_params: Mapping[str, Any] = field(default_factory=dict)  # parameter values that suit a blank canvas
    # In a model of function learning, the two parameters that bound the range of x that it is trained on.
    training_range: tuple[str, str] | None = None
    # Other kinds of stimuli that it takes, each with a test of whether a table is of that kind.
    other_stimuli: Mapping[Stimuli, Callable[[Table], bool]] = field(default_factory=dict)
    # The roles of the inputs that are kept when the stimuli change, each with a test of whether a table is one.
    background: Mapping[str, Callable[[Table], bool]] = field(default_factory=dict)
    handover: Handover | None = None
    # For a model of relations: how it reads its stimuli and further inputs as relations, given its parameters.
    schema_of: Callable[[Table, Inputs, Any], Schema] | None = None
    parts: ModelParts | None = None  # if the user can choose its prior over partitions and its likelihoods
    # For a model that can be given the time of each row: whether it reads that, given its parameters.
    uses_time: Callable[[Any], bool] | None = None
    folder: Path = FOLDER

    def assumptions(self, setup: SetupLike) -> str:
        """Return the model's priors and likelihood in words, as they are in this set-up."""
        return f"{self.parts.in_words(setup.params, setup.data)} {self.assumes}".strip() if self.parts else self.assumes

    @property
    def takes_text(self) -> bool:
        return any(kind in TEXT_STIMULI for kind in (self.stimuli, *self.other_stimuli))

    def kind_of(self, data: Table) -> Stimuli:
        """Return the kind of stimuli in the table, such as "points" or "trials".

        It is the first of the model's `other_stimuli` that the table fits, or else its usual kind, `stimuli`.
        """
        return next((kind for kind, is_of_kind in self.other_stimuli.items() if is_of_kind(data)), self.stimuli)

    def stimuli_in(self, data: Table) -> Table:
        """Return the table as the model takes it, without columns that describe no stimulus (a participant's id)."""
        return stimuli_in(data, self.kind_of(data), self.training_range is not None, self.uses_time is not None)

    def role_of(self, key: str) -> str:
        """Return what the extra input table with this key is for, such as 'test'.

        That is the key itself, except where the model takes several tables of one kind: 'modality 2' gives 'modality'.
        """
        role, _, number = key.rpartition(" ")
        return role if role in self.repeatable and number.isdecimal() else key

    def with_input(self, inputs: Inputs, role: str, table: Table) -> dict[str, Table]:
        """Return the model's extra input tables with this one added. `role` says what it is for, such as 'test'.

        If the model takes several tables in that role, the table gets the first free key, such as 'modality 2'.
        Otherwise it replaces any table that had the role.
        """
        if role not in self.repeatable:
            return {**inputs, role: table}
        keys = (role, *(f"{role} {number}" for number in range(2, len(inputs) + 2)))
        free_key = next(key for key in keys if key not in inputs)
        return {**inputs, free_key: table}
