"""The base class of the Markov chains over latent features, which the models of choice by aspects also use.

It builds the state for compiled/samplers/feature_gibbs.py from a latent state, and reads the latent state back. That
holds "ownership", the binary matrix Z of items × features, and an array for each of the features' own parameters, such
as their images. Each feature keeps its column, or slot, for life, so some slots may be empty. In the middle of a row of
Z, "row_open" is true, and "pending" lists the features that the row has yet to decide on.
"""

from abc import abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Generic, Literal, NamedTuple, Self, TypeVar

import numpy as np

from cogsim import compiled
from cogsim.analysis.relabelling import matching_feature_ids, moved_to, relabel_to_match
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.params import Params
from cogsim.engine.protocol import UNLIMITED, Inputs, Structure
from cogsim.engine.series import Arrays
from cogsim.errors import InputError
from cogsim.models.base.carrying_over import with_ids_below
from cogsim.models.base.markov_chain import Sampler, SamplerState, checked_array
from cogsim.models.base.structures import coassignment_in, shared_features_in
from cogsim.models.features.draws import slots_needed
from cogsim.models.features.explain import explain
from cogsim.models.features.params import FeatureParams
from cogsim.parts.hyperparameters import Hyperparameter, HyperparameterValues

if TYPE_CHECKING:
    from cogsim.compiled.moves.feature_protocols import FeatureLikelihood
    from cogsim.compiled.runtime.decision_record import DecisionRecord
    from cogsim.compiled.samplers.feature_gibbs import FeatureState

MAX_FEATURES = 4000  # with more, a sweep would take minutes and gigabytes. The run is refused, and never truncated

Likelihood = TypeVar("Likelihood", bound="FeatureLikelihood")
ModelParams = TypeVar("ModelParams", bound=Params)


class FeatureParameter(NamedTuple):
    """The shape and range of a parameter that each feature has, such as its image or its weight."""

    axes: dict[str, int]  # the name and length of each axis of one feature's value. A single number has none
    low: float
    high: float


class FeatureSampler(Sampler["FeatureState[Likelihood]"], Generic[Likelihood, ModelParams]):
    """A Markov chain over which items own which features, by default under the Indian buffet process prior.

    It is generic in its compiled likelihood and its parameters. A subclass calls `declare_variables` in its
    constructor, and provides `compiled_likelihood` and `feature_parameters_in`, as well as `start` and `summarise`.
    """

    auxiliary_arrays = ("cursor", "row_open", "pending")
    component_noun = "feature"
    manual_edit: Literal["", "flip"] = "flip"
    events: tuple[str, ...] = ("birth", "death", "split")
    method = (
        "Ownership was sampled by Gibbs sampling (Griffiths & Ghahramani, 2011), with Metropolis-Hastings moves on "
        "whole features."
    )
    # What each move of a sweep is called on screen. The first is named after the row that it has reached.
    move_names = (
        "",
        "feature images",
        "recombining features",
        "hyperparameters",
        "the rule",
        "categories",
        "split or merge",
    )
    extra_moves = 0  # how many times a sweep makes the move that only its likelihood has
    grouped = False  # whether the prior puts the items in groups, which are sampled too

    def __init__(self, data: Table, inputs: Inputs, params: ModelParams) -> None:
        super().__init__(data, inputs, params)
        self.params = params
        self.noun = "image" if data.picture_shape else "item"
        self.alpha = Hyperparameter("alpha", "α", getattr(params, "alpha", 1.0), 1.0, "gamma")
        self.beta = Hyperparameter("beta", "β", params.beta if isinstance(params, FeatureParams) else 1.0, 1.0, "gamma")
        # Those of the prior over Z. With β at 1 it is the one-parameter IBP, whose runs have no record of β.
        self.of_prior = (self.alpha,) if self.beta.setting == 1 else (self.alpha, self.beta)

    def declare_variables(
        self, hyperparameters: tuple[Hyperparameter, ...], feature_parameters: dict[str, FeatureParameter]
    ) -> None:
        """Declare the hyperparameters other than the prior's, and the parameters that each feature has, by name.

        This sets which quantities the chain records for trace plots, and the shapes and ranges of its draws.
        """
        self.declare_traces(f"{self.component_noun}s", (*self.of_prior, *hyperparameters))
        self.feature_parameters = feature_parameters
        beta = self.beta.first_value
        expected_features = self.alpha.first_value * (1 + beta * np.log1p((len(self.data) - 1) / beta))
        self.expected_features = expected_features  # roughly
        if expected_features > MAX_FEATURES / 2:
            raise InputError(
                f"alpha implies about {expected_features:,.0f} {self.component_noun}s, too many to sample. Lower it.",
                "alpha",
            )
        dimensions: dict[str, tuple[str, ...]] = {"ownership": ("item", self.component_noun)}
        for name, parameter in feature_parameters.items():
            dimensions[name] = (self.component_noun, *parameter.axes)
        if self.grouped:
            dimensions["assignment"] = ("item",)
        self.dimensions = dimensions
        self.ranges = {**self.ranges, **{name: (each.low, each.high) for name, each in feature_parameters.items()}}
        parameter_size = sum(size for each in feature_parameters.values() for size in each.axes.values())
        self.draw_bytes = (len(self.data) + parameter_size) * int(8 + expected_features)

    @abstractmethod
    def compiled_likelihood(self, values: HyperparameterValues, capacity: int) -> Likelihood:
        """Build the compiled likelihood, with no features yet and room for `capacity` of them.

        It must keep a reference to the hyperparameters' `values`, and not a copy, since the sampler changes them.
        """

    @abstractmethod
    def feature_parameters_in(self, likelihood: Likelihood) -> Arrays:
        """Return the compiled likelihood's own arrays of the features' parameters, by name, and without copying them.

        They must be in the order that its `copy_feature_parameters` expects. Any that was not declared is left out of
        the latent state and the draws.
        """

    def feature_prior(self, latent_state: Arrays) -> "compiled.priors.feature_priors.FeaturePrior":
        """Build the compiled prior over Z for a chain in this latent state. By default it is the plain IBP."""
        return compiled.priors.feature_priors.ibp_prior()

    def sweep_plan(self, learnt: int) -> tuple[int, ...]:
        """Return how many times a sweep makes each of its seven moves, when `learnt` hyperparameters are sampled.

        In order, the moves are on a row of Z, a feature's parameters, whole features (which are recombined), a
        hyperparameter, any variables that a subclass adds, an item's group, and a split or merge.
        """
        items = len(self.data)
        return (
            items,  # rows of Z
            0,  # features' parameters: the compiled code keeps this equal to the number of features
            getattr(self.params, "split_merge", 0),  # moves on whole features
            learnt,
            self.extra_moves,
            items if self.grouped else 0,  # reassignments to groups
            getattr(self.params, "merge_moves", 0),  # splits or merges
        )

    def initial_state(self, ownership: np.ndarray, **feature_parameters: np.ndarray) -> Arrays:
        """Return a latent state to start a chain from, with this matrix Z. Feature parameters not given are all 0."""
        features = ownership.shape[1]
        zeros = {
            name: np.zeros((features, *parameter.axes.values())) for name, parameter in self.feature_parameters.items()
        }
        return {
            "ownership": ownership.astype(np.uint8),
            **zeros,
            **feature_parameters,
            **no_open_row(),
            **self.initial_cursor_and_values(),
        }

    def variables_after_edit(self, earlier: Self, latent_state: Arrays, earlier_rows: np.ndarray) -> Arrays | None:
        variables = {"ownership": latent_state["ownership"][earlier_rows], **no_open_row()}
        if self.feature_parameters.keys() != earlier.feature_parameters.keys():
            return None
        for name, parameter in self.feature_parameters.items():
            if list(parameter.axes) == ["item"]:
                variables[name] = latent_state[name][:, earlier_rows]
            else:
                variables[name] = latent_state[name]
            has_same_range = parameter[1:] == earlier.feature_parameters[name][1:]
            if variables[name].shape[1:] != tuple(parameter.axes.values()) or not has_same_range:
                return None  # the images have another size
        if self.grouped:
            variables["assignment"] = with_ids_below(latent_state["assignment"][earlier_rows], len(self.data))
        return variables

    def slots_used(self, latent_state: Arrays) -> int:
        """Check that a latent state, which may come from a file, fits the data. Return how many columns its Z has."""
        items = len(self.data)
        slots = checked_array(latent_state, "ownership", (items, None), 0, 1).shape[1]
        for name, parameter in self.feature_parameters.items():
            checked_array(latent_state, name, (slots, *parameter.axes.values()), parameter.low, parameter.high)
        if self.grouped:
            checked_array(latent_state, "assignment", (items,), 0, items - 1)
        checked_array(latent_state, "pending", (None,), 0, slots - 1)
        checked_array(latent_state, "cursor", (3,), 0, UNLIMITED)
        if latent_state["row_open"]:  # the cursor's index is then used as a row
            checked_array({"cursor": latent_state["cursor"][1:]}, "cursor", (2,), 0, items - 1)
        return slots

    def build_compiled_state(self, latent_state: Arrays, capacity: int) -> "FeatureState[Likelihood]":
        values = self.values_in_latent_state(latent_state)
        slice_sampler = values.slice_sampler(
            {
                compiled.samplers.feature_gibbs.FEATURE_PRIOR: self.of_prior,
                compiled.samplers.feature_gibbs.PARAMETERS_AND_DATA: self.hyperparameters[len(self.of_prior) :],
            }
        )

        items, slots = latent_state["ownership"].shape
        z = np.zeros((items, capacity), dtype=np.uint8)
        z[:, :slots] = latent_state["ownership"]
        likelihood = self.compiled_likelihood(values, capacity)
        for name in self.feature_parameters:
            self.feature_parameters_in(likelihood)[name][:slots] = latent_state[name]

        pending = latent_state["pending"]
        pending_features = np.zeros(capacity, dtype=np.int64)
        pending_features[: len(pending)] = pending
        pending_count = len(pending) if latent_state["row_open"] else compiled.samplers.feature_gibbs.NO_OPEN_ROW
        feature_prior = self.feature_prior(latent_state)
        if self.beta in self.of_prior:
            feature_prior = feature_prior._replace(hyperparameters=values.record_of([self.beta]))
        return compiled.samplers.feature_gibbs.FeatureState(
            ownership=compiled.priors.ibp.uncounted_ownership(z),
            hyperparameters=values.record_of([self.alpha]),
            feature_prior=feature_prior,
            likelihood=likelihood,
            slice_sampler=slice_sampler,
            cursor=self.restore_cursor(latent_state, *self.sweep_plan(len(slice_sampler.learnt))),
            has_feature_parameters=bool(
                self.feature_parameters.keys() - {"roles"}
            ),  # a rule's roles have a move of their own
            pending_features=pending_features,
            pending_count=np.array([pending_count], dtype=np.int64),
            caches_filled=np.zeros(1, dtype=bool),
            slots=np.zeros(capacity + 1, dtype=np.int64),
            items=np.zeros(items + 1, dtype=np.int64),
        )

    def renumbered(self, latent_state: Arrays, reference: Arrays) -> Arrays:
        ownership = latent_state["ownership"]
        new_ids = matching_feature_ids(ownership, reference["ownership"])
        slots = int(new_ids[ownership.any(0)].max(initial=-1)) + 1
        moved = {name: moved_to(latent_state[name], new_ids, slots) for name in self.feature_parameters}
        moved["ownership"] = moved_to(ownership.T, new_ids, slots).T
        if self.grouped:
            moved["assignment"] = relabel_to_match(latent_state["assignment"], reference["assignment"])
        return latent_state | moved

    def structures(self, draws: Arrays) -> Mapping[str, Structure]:
        found = {"shared_features": shared_features_in(draws["ownership"], f"shared {self.component_noun}s")}
        if self.grouped:
            found["coassignment"] = coassignment_in(draws["assignment"])
        return found

    def max_options(self, state: "SamplerState[FeatureState[Likelihood]]") -> int:
        options = state.capacity + 1
        if self.grouped:
            options += len(self.data)
        return options

    def grow(self, state: "SamplerState[FeatureState[Likelihood]]") -> None:
        if state.capacity > MAX_FEATURES:
            raise InputError(
                f"These settings call for over {MAX_FEATURES:,} {self.component_noun}s. Lower "
                f"alpha, or allow more noise."
            )
        super().grow(state)

    def latent_variables(self, compiled_state: "FeatureState[Likelihood]") -> Arrays:
        is_used = np.asarray(compiled_state.ownership.z.any(0))
        slots = slots_needed(is_used)
        latent_state = {"ownership": compiled_state.ownership.z[:, :slots].copy()}
        parameters = self.feature_parameters_in(compiled_state.likelihood)
        for (
            name
        ) in self.feature_parameters:  # an empty slot may still hold a deleted feature's values, so it is set to 0
            latent_state[name] = np.array((parameters[name].T * is_used).T[:slots], order="C")
        if self.grouped:
            latent_state["assignment"] = compiled_state.feature_prior.assignment.copy()
        pending_count = int(compiled_state.pending_count[0])
        latent_state["row_open"] = np.array(pending_count >= 0)
        latent_state["pending"] = compiled_state.pending_features[: max(pending_count, 0)].copy()
        return latent_state

    def advance_compiled(
        self, state: "SamplerState[FeatureState[Likelihood]]", record: "DecisionRecord", rng: np.random.Generator
    ) -> Arrays:
        def one_for_each_sweep(like: np.ndarray) -> np.ndarray:
            return np.zeros((record.sweeps, *like.shape), dtype=like.dtype)

        chain = state.compiled
        ownership = one_for_each_sweep(chain.ownership.z)
        assignment = one_for_each_sweep(chain.feature_prior.assignment)
        parameters = {
            name: one_for_each_sweep(array) for name, array in self.feature_parameters_in(chain.likelihood).items()
        }
        compiled.samplers.feature_gibbs.advance(chain, record, (ownership, assignment, tuple(parameters.values())), rng)

        sweeps = record.made[compiled.runtime.decision_record.SWEEPS]
        slots = slots_needed(ownership[:sweeps].max((0, 1), initial=0))
        draws = {"ownership": ownership[:sweeps, :, :slots].copy()}
        for name in self.feature_parameters:
            draws[name] = parameters[name][:sweeps, :slots].copy()
        if self.grouped:
            draws["assignment"] = assignment[:sweeps].astype(np.int32)
        return draws

    def explain(self, record: "DecisionRecord") -> Decision:
        return explain(record, self)

    def cell_legend(self, others: str) -> str:
        """Return the note under the table that explains a Gibbs step on whether an item owns a feature.

        It says what the table's prior and fit (likelihood) are. `others` is a phrase such as '3 other owners'.
        """
        denominator = f"({len(self.data) - 1:,} + β)" if self.beta in self.of_prior else f"{len(self.data):,}"
        return f"Prior: {others} ÷ {denominator}. Likelihood: how well its features predict it."

    def rate_of_new_features(self) -> str:
        """Return the prior mean of the number of features that only one item owns, as it is written for the user."""
        if self.grouped:
            return "a rate that is less in a large category"
        return "α β ÷ (N − 1 + β)" if self.beta in self.of_prior else "α ÷ N"

    def describe_next_decision(self, state: "SamplerState[FeatureState[Likelihood]]") -> str:
        _, move, index = state.compiled.cursor.at
        if move == compiled.priors.ibp.RESAMPLE_ROW:
            return f"{self.noun} {index + 1:,} of {len(self.data):,}"
        return self.move_names[min(move, len(self.move_names) - 1)]

    def resolved_params(self, state: "SamplerState[FeatureState[Likelihood]]") -> dict[str, Any]:
        return self.automatic_values(self.values(state))

    def automatic_values(self, values: Mapping[str, float]) -> dict[str, float]:
        """Return those of the hyperparameters' values that the user set to 'auto' or 'learn', and not to a number."""
        return {name: value for name, value in values.items() if isinstance(getattr(self.params, name, 0), str)}

    def rows_of_option(
        self, state: "SamplerState[FeatureState[Likelihood]]", component: int, within: int
    ) -> np.ndarray:
        return np.flatnonzero(state.compiled.ownership.z[:, component])

    def component_ids(self, state: "SamplerState[FeatureState[Likelihood]]", item: int | None = None) -> np.ndarray:
        z = state.compiled.ownership.z
        return np.flatnonzero(z.any(0) if item is None else z[item])

    def after_manual_edit(self, state: "SamplerState[FeatureState[Likelihood]]", item: int, component: int) -> Arrays:
        """Return the latent state after the user has flipped whether the item owns this feature.

        A row of Z that was being resampled begins again, since the features that it must decide on may have changed.
        """
        latent_state = self.latent_state(state) | no_open_row()
        latent_state["ownership"][item, component] ^= 1
        return self.latent_state(self.restore(latent_state))  # this clears a feature that has lost its last owner

    def current(self, state: "SamplerState[FeatureState[Likelihood]]") -> Arrays:
        """Return the chain's present sample, in the form of one draw, for the views to show."""
        return self.latent_state(state)


def no_open_row() -> Arrays:
    """Return the entries of a latent state that say that no row of Z is in the middle of being resampled."""
    return {"row_open": np.array(False), "pending": np.empty(0, dtype=np.int64)}
