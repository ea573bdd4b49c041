"""A model's prediction of each response that one participant, or a group, gave."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from cogsim import progress
from cogsim.engine.response_rules import RULES, ChoiceRule, ResponseRule
from cogsim.engine.run import Run
from cogsim.engine.setup import Setup
from cogsim.errors import InputError, quoted_list
from cogsim.fitting.compiled_predictions import CompiledSession, PredictionFunction, can_vary, compiled_function
from cogsim.fitting.learners import LearnerSimulator, SimulatedLearner, count_of_orders
from cogsim.fitting.measures import Measurement, stack_measurements, take_measurement
from cogsim.fitting.response_coding import are_choices
from cogsim.fitting.responses import Session, index_of_name
from cogsim.fitting.search_space import SearchSpace
from cogsim.fitting.settings import FitSettings

# The results that can predict responses given after training, in order of preference.
AFTER_TRAINING = ("predictions", "mean", "log_predictive")
REMEMBERED_PREDICTIONS = 512  # of a model that is fitted through its `Run`, since searches and folds revisit points


@dataclass(frozen=True, eq=False)
class Predictor:
    """Runs one model on the trials of a participant, or of a group fitted together, and predicts each response.

    A *session* is one participant's responses in one condition. `predict` gives the predictions at some values of the
    free parameters, `observed` gives the responses in the same order, and `rule` is the response rule that links the
    two.
    """

    settings: FitSettings
    designs: Sequence[Setup]  # the model, stimuli and fixed parameters for each session
    sessions: Sequence[Session]
    space: SearchSpace
    categories: Sequence[str]  # those of the whole table of responses, some of which a participant may never meet
    outcome_size: float  # the largest outcome in that table, or 1 if it has none
    first_learner: int = 1  # the number of the first learner that a prediction is averaged over

    @property
    def simulator(self) -> LearnerSimulator:
        """The simulator of this fit's learners. It does not shuffle trials whose order for a participant is known."""
        order_is_known = any(session.stimuli is not None or session.order for session in self.sessions)
        return LearnerSimulator(
            "given" if order_is_known else self.settings.orders, self.settings.sweeps, self.settings.seed
        )

    def first_learners(self, values: Mapping[str, Any]) -> list[SimulatedLearner]:
        """Return the first simulated learner of each session, run to its end at these values of the free parameters."""
        by_design = {
            design: self.simulator.simulate_learner(design.changed(values), self.first_learner)
            for design in dict.fromkeys(self.designs)  # sessions may share a design
        }
        return [by_design[design] for design in self.designs]

    def mean_measurements(
        self, values: Mapping[str, Any], first_learners: Sequence[SimulatedLearner]
    ) -> list[Measurement]:
        """Return the result that predicts the responses, for each participant and condition, at these parameter values.

        It is averaged over simulated learners, of whom the `first_learners` have been run. Every call has the same
        learners with the same seeds, so that only the parameters change the result.
        """
        means = {}
        for design, first in dict(zip(self.designs, first_learners, strict=True)).items():
            if self.simulator.orders == "all":
                count = count_of_orders(len(design.data))
            else:
                count = self.settings.learners if self.leaves_something_to_chance(first) else 1
            numbers = range(self.first_learner + 1, self.first_learner + count)
            others = self.simulator.simulate_learners(design.changed(values), numbers) if numbers else ()
            stack = stack_measurements([self.measure_learner(first), *map(self.measure_learner, others)])
            means[design] = stack._replace(values=stack.values.mean(0))
        return [means[design] for design in self.designs]

    def leaves_something_to_chance(self, learner: SimulatedLearner) -> bool:
        """Return whether another seed would give another learner, through the model itself or the order of trials."""
        return learner.run.algorithm.random or self.simulator.orders == "shuffled"

    def measure_learner(self, learner: SimulatedLearner) -> Measurement:
        """Return one simulated learner's values of the result that predicts the responses.

        Its rows are sorted by item, unless it is a trial-by-trial prediction and the responses name no items. Then they
        stay in the order of the trials.
        """
        name = self.measure_name(learner)
        in_trial_order = (
            self.sessions[0].items is None and name.partition(":")[0].strip() == learner.trial_prediction_name
        )
        return take_measurement(name, learner.in_trial_order if in_trial_order else learner)

    def measure_name(self, learner: SimulatedLearner) -> str:
        """Return the name of the result that predicts the responses, choosing one if the study does not name it.

        Responses to named items or to test rows are predicted after training, and others before each trial's feedback.
        """
        session, run = self.sessions[0], learner.run
        if self.settings.responses.measure:
            return self.settings.responses.measure
        if session.stimuli is not None and not learner.trial_prediction_name:
            advice = how_to_get_trial_predictions(run)
            raise InputError(
                f"Here {run.setup.model.name} does not respond to each trial before its feedback. {advice}."
            )
        is_after_training = (
            session.answers is not None and session.stimuli is None and (session.items or "test" in run.setup.inputs)
        )
        candidates = (
            (*AFTER_TRAINING, learner.trial_prediction_name)
            if is_after_training
            else (learner.trial_prediction_name, *AFTER_TRAINING)
        )
        name = next((key for key in candidates if key in run.unchecked_summary), "")
        if not name:
            raise InputError(
                f"Name the measure that predicts the responses: one of {', '.join(run.unchecked_summary)}."
            )
        return name

    @cached_property
    def example_learners(self) -> list[SimulatedLearner]:
        """Each session's first learner, at arbitrary parameters at which the model runs without an error.

        They are the first such among the points that the optimiser tries before searching.
        """
        *others, last = self.space.scan(1, self.settings.seed)
        for point in others:
            with suppress(InputError):
                return self.first_learners(self.space.values(point))
        return self.first_learners(self.space.values(last))

    @cached_property
    def example_measurements(self) -> list[Measurement]:
        """The predictions for each participant and condition at arbitrary parameters, to show rows and columns."""
        return list(map(self.measure_learner, self.example_learners))

    @cached_property
    def follows_the_trials(self) -> bool:
        """Whether the trials are met in a known order, and each response is predicted before its trial's feedback."""
        learner = self.example_learners[0]
        is_in_order = self.simulator.orders == "given" and self.sessions[0].items is None
        return is_in_order and self.measure_name(learner) == learner.trial_prediction_name

    def describe_measure(self) -> str:
        """Return a phrase that tells the user which result predicts the responses, and whether it is trial by trial."""
        learner = self.example_learners[0]
        name, run = self.measure_name(learner), learner.run
        if name != learner.trial_prediction_name:
            return f"'{name}', after training"
        phrase = f"'{name}', before each trial's feedback"
        # A function learner sets its 'auto' and 'learn' parameters from all the trials, later ones included.
        if run.setup.model.training_range and (
            from_all_trials := run.algorithm.resolved_params(run.chain.current.state)
        ):
            phrase += f" (but {quoted_list(list(from_all_trials))} came from all trials)"
        return phrase

    @cached_property
    def options(self) -> list[str]:
        """The responses that the model chooses among, over all participants, as one may not have met every category."""
        own = list(dict.fromkeys(str(column) for each in self.example_measurements for column in each.columns))
        is_among_categories = not self.settings.responses.measure and set(own) < set(self.categories)
        return list(self.categories) if is_among_categories else own

    @cached_property
    def rule_name(self) -> str:
        """The name of the response rule: the one that the study gives, or else the default for these responses."""
        session, named_rule = self.sessions[0], self.settings.responses.rule
        has_several_options = len(self.options) > 1
        if session.answers is None:  # a simulated participant
            return named_rule or ("lapse" if has_several_options else "identity")
        if are_choices(session.answers.columns[0], session.distinct_responses, self.options, named_rule):
            return named_rule or ("lapse" if has_several_options else "logistic")
        return named_rule or "linear"

    @cached_property
    def rule(self) -> ResponseRule:
        return replace(
            RULES[self.rule_name].holding(self.settings.responses.hold, self.rule_name),
            predicted_size=self.outcome_size,
        )

    @cached_property
    def level(self) -> int:
        """The index of the response option that the study's `responses.level` names, or 0 by default.

        Ratings are predicted by this option's probability, and the predictive check counts the choices of it.
        """
        wanted = self.settings.responses.level
        return index_of_name(wanted, self.options, "level") if wanted and len(self.options) > 1 else 0

    @cached_property
    def rows(self) -> list[np.ndarray]:
        """For each participant and condition, the row of the model's result that predicts each of the responses."""
        return [
            session.rows_in(measurement)
            for session, measurement in zip(self.sessions, self.example_measurements, strict=True)
        ]

    def columns_in(self, measurement: Measurement) -> np.ndarray:
        """Return the column of a session's result for each that the response rule takes, or −1 where it has none.

        The rule takes every option for choices, and just one for ratings.
        """
        own = [str(column) for column in measurement.columns]
        wanted = self.options if isinstance(self.rule, ChoiceRule) else [self.options[self.level]]
        return np.array([own.index(option) if option in own else -1 for option in wanted])

    def by_option(self, measurement: Measurement) -> np.ndarray:
        """Return all the rows of a session's result, with the columns that the response rule takes."""
        columns = self.columns_in(measurement)
        return np.where(columns >= 0, measurement.values[:, columns], 0.0)

    def predict(self, values: Mapping[str, Any]) -> np.ndarray:
        """Return the model's prediction of every response, by running it at these values of the free parameters.

        The result is responses × options for choices, and responses × 1 for ratings.
        """
        by_session = map(self.by_option, self.mean_measurements(values, self.first_learners(values)))
        predictions = np.vstack([own[rows] for own, rows in zip(by_session, self.rows, strict=True)])
        if not np.isfinite(predictions).all():
            raise InputError("The model's prediction for one of the responses is undefined.")
        return predictions

    @cached_property
    def compiled_sessions(self) -> list[CompiledSession] | None:
        """Each session's compiled learner, or None if the model has to be fitted through its `Run`."""
        if not self.follows_the_trials:
            return None
        sessions = []
        for example, measurement, rows in zip(self.example_learners, self.example_measurements, self.rows, strict=True):
            learner = example.run.algorithm.trial_predictor()
            if learner is None or not can_vary(learner, self.space):
                return None
            shape = len(measurement.rows), len(measurement.columns)
            sessions.append(CompiledSession(learner, shape, rows, self.columns_in(measurement)))
        return sessions

    @property
    def is_compiled(self) -> bool:
        return self.compiled_sessions is not None

    def prediction_function(self, sets: int) -> PredictionFunction:
        """Return the quickest function that gives what `predict` does, for so many sets of values at once."""
        if self.compiled_sessions:
            return compiled_function(self.compiled_sessions, self.space, sets)
        shape = sum(map(len, self.rows)), len(self.columns_in(self.example_measurements[0]))

        @lru_cache(REMEMBERED_PREDICTIONS)
        def predict_one_set(numbers: tuple[float, ...]) -> np.ndarray:
            progress.report()
            try:
                return self.predict(self.space.as_params(numbers))
            except InputError:  # the model cannot run here, so a search looks elsewhere
                return np.full(shape, np.nan)

        def predict(numbers: Sequence[Any]) -> np.ndarray:
            by_set = np.reshape(numbers, (len(numbers), sets)).T.tolist()
            return np.array([predict_one_set(tuple(own)) for own in by_set])

        return predict

    def observed(self) -> np.ndarray:
        """Return every response that was given, in the order of the predictions. A choice is its option's index."""
        return np.concatenate(list(map(self.observed_in, self.sessions)))

    def observed_in(self, session: Session) -> np.ndarray:
        if isinstance(self.rule, ChoiceRule):
            return session.choices(self.options, self.settings.responses.level)
        return session.numbers()


def how_to_get_trial_predictions(run: Run) -> str:
    """Return advice for a user whose run makes no trial-by-trial predictions, on what to change so as to fit it."""
    choice = run.setup.params.spec_for("chooses algorithm")
    if choice and (one_pass := one_pass_algorithms(run.setup)):
        if run.setup.data.label is None:
            return "Give it a column of labels"
        if not run.algorithm.one_pass:
            return f"Set its {choice.name} to {one_pass[-1]}"
    return (
        "Give the study its stimuli and fit it by item, or name as the responses' 'measure' a result "
        f"with a row for each trial. Its results are {quoted_list(list(run.unchecked_summary))}"
    )


def one_pass_algorithms(setup: Setup) -> list[str]:
    """Return the names of the algorithms that a model offers which can take these stimuli once, in order.

    Each is tried with the model's default parameters, since the user's may suit only the present algorithm.
    """
    choice = setup.params.spec_for("chooses algorithm")
    if choice is None:
        return []
    names = []
    for name in choice.words:
        with suppress(InputError):
            if replace(setup, params=setup.params.parse({choice.name: name})).algorithm().one_pass:
                names.append(name)
    return names
