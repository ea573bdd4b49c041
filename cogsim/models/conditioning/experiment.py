"""Runs a conditioning experiment, in which each group has a learner of its own that meets only that group's trials."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from itertools import groupby
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from cogsim.data.columns import Column, categorical_if
from cogsim.data.domains.trials.conditioning import OUTCOME, TIME, Trials, shared_trials
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.params import Params
from cogsim.engine.protocol import Inputs, Progress, Request
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.engine.trial_predictor import TrialPredictor
from cogsim.errors import InputError, plural, quoted_list
from cogsim.models.base.one_pass import OnePass, OnePassState, TracesAndDecision
from cogsim.models.conditioning.associative import AssociativeLearner
from cogsim.models.conditioning.joined_groups import joined_predictor, joined_values

LearnerState = TypeVar("LearnerState", bound=OnePassState)
LearnerParams = TypeVar("LearnerParams", bound=Params)


class ConditioningLearner(Protocol[LearnerState]):
    """What an experiment needs of one group's learner: a one-pass `Algorithm` that also predicts each outcome.

    The learner's data have a row for each trial, a column for each cue, and a last column for the outcome. The
    members that are not described here are those of `Algorithm`.
    """

    random: bool
    slow_steps: bool
    method: str

    def start(self, rng: np.random.Generator) -> Arrays: ...

    def restore(self, latent_state: Arrays, /) -> LearnerState: ...

    def latent_state(self, state: LearnerState) -> Arrays: ...

    def advance(self, state: LearnerState, rng: np.random.Generator, request: Request) -> Progress: ...

    def trial_predictor(self) -> TrialPredictor | None: ...

    def latent_values(self, state: LearnerState) -> Mapping[str, np.ndarray]: ...

    def expected_outcomes(self, state: LearnerState) -> np.ndarray:
        """Return the outcome that the learner expected on each trial so far, given the cues and the earlier trials."""


Learner = TypeVar("Learner", bound=ConditioningLearner[Any], covariant=True)


@dataclass
class ExperimentState(OnePassState):
    """The state of a conditioning experiment: the number of trials seen in all, and the state of each learner."""

    learner_states: list[OnePassState]  # one for each group


class ConditioningExperiment(OnePass[ExperimentState], Generic[Learner]):
    """The algorithm of every conditioning model. It gives each trial to its group's learner, and gathers the results.

    `learner` builds one group's learner from that group's trials and the parameters. `binary` is for a model in which
    each cue and the outcome is either present (1) or absent (0), and cannot have any other strength. If the
    learners `uses_time`, and the design gives it, their data begin with a column of time.
    """

    noun = unit = "trial"
    state_label = "Learning"

    def __init__(
        self,
        data: Table,
        inputs: Inputs,
        params: LearnerParams,
        *,
        learner: Callable[[Table, LearnerParams], Learner],
        binary: bool = False,
        uses_time: bool = False,
    ) -> None:
        super().__init__(data, inputs, params)
        self.trials = shared_trials(data)
        self.params = params
        self.times = self.trials.times if uses_time else None
        all_trials = table_for_learners(self.trials, binary, uses_time, data.source)
        self.data = replace(data, names=all_trials.names)
        self.learners = [learner(all_trials.with_rows(rows), params) for rows in self.trials.rows]
        self.traces = {"prediction": "expected outcome"}
        self.random = self.learners[0].random
        self.slow_steps = self.learners[0].slow_steps
        self.method = self.learners[0].method
        self.notes += notes_on_design(self.trials, binary)
        if self.trials.time_columns and not uses_time:
            self.notes.append("As it is set, this model takes no account of the time between trials.")

    @cached_property
    def reason_to_refuse(self) -> InputError | None:  # type: ignore[override]
        """Why learning diverges, if it does. Finding that out may run compiled code, which a constructor must not."""
        learner = self.learners[0]
        return learner.divergence_error(self.trials) if isinstance(learner, AssociativeLearner) else None

    def resolved_params(self, state: ExperimentState) -> dict[str, Any]:
        return self.learners[0].values_in_force if isinstance(self.learners[0], AssociativeLearner) else {}

    def start(self, rng: np.random.Generator) -> Arrays:
        return combine_latent_states(0, [learner.start(rng) for learner in self.learners])

    def restore(self, latent_state: Arrays) -> ExperimentState:
        seen = self.rows_seen_in(latent_state)
        states = []
        for group, learner in enumerate(self.learners):
            seen_by_group = np.array(np.searchsorted(self.trials.rows[group], seen))
            states.append(learner.restore(arrays_of_group(latent_state, group) | {"seen": seen_by_group}))
        return ExperimentState(seen, states)

    def latent_state(self, state: ExperimentState) -> Arrays:
        learners_and_states = zip(self.learners, state.learner_states, strict=True)
        return combine_latent_states(
            state.seen, [learner.latent_state(own_state) for learner, own_state in learners_and_states]
        )

    def observe_rows(self, state: ExperimentState, first: int, rng: np.random.Generator) -> TracesAndDecision:
        for group, consecutive_trials in groupby(self.trials.group[first : state.seen].tolist()):
            request = Request(decisions=len(list(consecutive_trials)), sweeps=1, choose=state.forced_option)
            last_progress = self.learners[group].advance(state.learner_states[group], rng, request)
        return {"prediction": self.predictions(state)[first:]}, partial(self._explain, last_progress, state.seen - 1)

    def _explain(self, learner_progress: Progress, row: int) -> Decision:
        """Return one group's learner's explanation of its last trial, adapted to the whole experiment.

        It refers to the trial by its `row` in the full data, and gives the cues the colours that they have in figures.
        """
        decision = replace(learner_progress.explain(), items=(row,))
        if isinstance(self.learners[0], AssociativeLearner):
            return replace(decision, groups=tuple(self.cue_tone(cue) for cue in decision.groups if cue is not None))
        return decision

    def cue_tone(self, cue: int) -> int:
        """Return the number of a cue's colour in the figures. The groups take the first colours, and cues follow."""
        return len(self.trials.groups) + cue

    def posterior_predictive(
        self, state: ExperimentState, sample: Sample, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        """Yield copies of the data in which each outcome is drawn afresh, being 1 with the probability expected for it.

        Nothing is yielded unless the observed outcomes are the numbers 0 and 1.
        """
        probabilities = self.predictions(state).clip(0, 1)
        observed = self.trials.y[~np.isnan(self.trials.y)]
        if not np.isin(observed, (0, 1)).all() or self.data.columns[self.trials.outcome].levels:
            return
        while True:
            yield self.data.with_cells(slice(None), self.trials.outcome, rng.binomial(1, probabilities)).values

    def predictions(self, state: ExperimentState) -> np.ndarray:
        """Return the outcome that was expected on each trial so far, for all the groups, in the order of the data."""
        predictions = np.empty(state.seen)
        for learner, own_state, rows in zip(self.learners, state.learner_states, self.trials.rows, strict=True):
            predictions[rows[: own_state.seen]] = learner.expected_outcomes(own_state)
        return predictions

    def summarise(self, state: ExperimentState, sample: Sample) -> Mapping[str, Result]:
        predictions = self.predictions(state)
        trial_axis = ("trial", self.data.row_names)
        results = {"predictions": Result(lambda: predictions, trial_axis, foreseen=True)}
        if isinstance(self.learners[0], AssociativeLearner):
            for name in self.learners[0].reported_time_courses:
                course = partial(self._time_course, name, state.seen)
                results[name] = Result(course, trial_axis, ("cue", self.trials.cues))
        return results

    def trial_predictor(self) -> TrialPredictor | None:
        if not isinstance(self.learners[0], AssociativeLearner):
            return joined_predictor([learner.trial_predictor() for learner in self.learners], self.trials.rows)
        return self.learners[0].predictor(self.trials.x, self.trials.y, self.trials.rows)

    def latent_values(self, state: ExperimentState) -> Mapping[str, np.ndarray]:
        """Return the learners' values on each trial. An associative learner has some for each cue: 'weight: A'."""
        if not isinstance(self.learners[0], AssociativeLearner):
            learners_and_states = zip(self.learners, state.learner_states, strict=True)
            return joined_values([learner.latent_values(own) for learner, own in learners_and_states], self.trials.rows)
        by_group = [learner.values_by_cue() for learner in self.learners if isinstance(learner, AssociativeLearner)]
        latent_values: Arrays = {}
        for name in by_group[0] if by_group else ():
            by_trial = self._in_order_of_data([values[name] for values in by_group])
            latent_values |= {f"{name}: {cue}": by_trial[:, index] for index, cue in enumerate(self.trials.cues)}
        return latent_values

    def _time_course(self, name: str, seen: int) -> np.ndarray:
        """Return a quantity such as 'weights' after each of the first `seen` trials, for all groups: trials × cues."""
        learners = [learner for learner in self.learners if isinstance(learner, AssociativeLearner)]
        return self._in_order_of_data([learner.time_courses[name][1:] for learner in learners])[:seen]

    def _in_order_of_data(self, by_group: list[np.ndarray]) -> np.ndarray:
        """Join an array of trials × cues for each group into one, whose rows are those of the data."""
        joined = np.empty(self.trials.x.shape)
        joined[np.concatenate(self.trials.rows)] = np.concatenate(by_group)
        return joined


@lru_cache(maxsize=4)  # a fit builds the experiment on the same trials more than once
def table_for_learners(trials: Trials, binary: bool, with_times: bool, source: str) -> Table:
    """Return the trials as a table with a column of time if `with_times`, one for each cue, and one for the outcome.

    If `binary`, any value but 0 and 1 is refused. Otherwise a missing cue is refused. `source` says where the data came
    from, for error messages.
    """
    cells = np.column_stack([trials.x, trials.y])
    if binary:
        trials.refuse(~np.isnan(cells) & (cells != 0) & (cells != 1), "this model takes only 0 and 1")
    else:
        trials.refuse(np.isnan(trials.x), "this model needs every cue. Write 0 where one is absent")
    columns = (
        *(Column(cue, categorical_if(binary)) for cue in trials.cues),
        Column(OUTCOME, categorical_if(binary), "label" if binary else ""),
    )
    if with_times and trials.times is not None:
        cells, columns = np.column_stack([trials.times, cells]), (Column(TIME, "time"), *columns)
    return Table(cells, columns, tuple(trials.names), source=source)


@lru_cache(maxsize=4)
def notes_on_design(trials: Trials, binary: bool) -> tuple[str, ...]:
    """Return notes that tell the user how the design's test trials and cues are treated.

    `binary` says that the model takes cues as present or absent, so that an absent cue is evidence too.
    """
    notes = []
    if tests := int(np.isnan(trials.y).sum()):
        notes.append(f"{plural(tests, 'test trial')}: the cues are seen, and the outcome is not.")
    group_meets_cue = np.array([np.nan_to_num(trials.x[rows]).any(0) for rows in trials.rows])
    if binary and (unmet := np.array(trials.cues)[~group_meets_cue.all(0)].tolist()):
        notes.append(f"In a group that never meets {quoted_list(unmet)}, that absence still counts as evidence.")
    return (*notes, *trials.doubts())


def combine_latent_states(seen: int, latent_states: list[Arrays]) -> Arrays:
    """Combine the latent states of the groups' learners into one, by putting each group's number before its keys.

    `seen` is the number of trials seen in all. The learners' own counts are left out, since they follow from it.
    """
    combined = {"seen": np.array(seen)}
    for group, latent_state in enumerate(latent_states):
        combined |= {f"{group} {name}": array for name, array in latent_state.items() if name != "seen"}
    return combined


def arrays_of_group(latent_state: Arrays, group: int) -> Arrays:
    """Return one group's arrays from an experiment's latent state, with the group's number taken off their keys."""
    prefix = f"{group} "
    return {name.removeprefix(prefix): array for name, array in latent_state.items() if name.startswith(prefix)}
