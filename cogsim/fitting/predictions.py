"""A model's prediction of each response that one participant, or a group, gave."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from cogsim.engine.run import Run
from cogsim.engine.setup import Setup
from cogsim.errors import InputError, listed
from cogsim.fitting.learners import Learnt, Schooling, count_of_orders
from cogsim.fitting.measures import Reading, measured, stacked
from cogsim.fitting.optimiser import Box
from cogsim.fitting.response_coding import are_choices
from cogsim.fitting.response_rules import RULES, ChoiceRule, Rule
from cogsim.fitting.responses import Sitting, place_of
from cogsim.fitting.settings import FitSettings

# The results that can predict responses given after training, in order of preference.
AFTER_TRAINING = ("predictions", "mean", "log_predictive")


@dataclass(frozen=True, eq=False)
class Predictor:
    """Runs one model through the sessions that are fitted together, and predicts each of their responses.

    `predict` gives the predictions at some values of the free parameters, `observed` gives the responses in the same
    order, and `rule` is the response rule that links the two.
    """

    settings: FitSettings
    designs: Sequence[Setup]  # the model, stimuli and fixed parameters for each session
    sittings: Sequence[Sitting]
    box: Box
    first_learner: int = 1  # the number of the first learner that a prediction is averaged over

    @property
    def schooling(self) -> Schooling:
        """The simulator of this fit's learners. It does not shuffle trials whose order for a participant is known."""
        order_is_known = any(session.stimuli is not None or session.order for session in self.sittings)
        return Schooling("given" if order_is_known else self.settings.orders, self.settings.sweeps, self.settings.seed)

    def readings(self, values: Mapping[str, Any]) -> list[Reading]:
        """Return the model's measure for each session, averaged over learners, at these values of the parameters.

        Every call runs the same learners with the same seeds, so that only the parameters change the result.
        """

        @cache  # sessions may share a design
        def mean_measurement(design: Setup) -> Reading:
            setup = design.changed(values)
            first = self.schooling.taught(setup, self.first_learner)
            if self.schooling.orders == "all":
                count = count_of_orders(len(setup.data))
            elif first.run.algorithm.random or self.schooling.orders != "given":
                count = self.settings.learners
            else:
                count = 1
            others = self.schooling.all_taught(setup, range(self.first_learner + 1, self.first_learner + count))
            stack = stacked([self.read(first), *map(self.read, others)])
            return stack._replace(values=stack.values.mean(0))

        return list(map(mean_measurement, self.designs))

    def read(self, learner: Learnt) -> Reading:
        """Return one learner's values of the measure that predicts the responses.

        Its rows are sorted by item, unless it is a trial-by-trial prediction and the responses name no items. Then
        they stay in the order of the trials.
        """
        name = self.measure_of(learner)
        in_trial_order = self.sittings[0].items is None and name.partition(":")[0].strip() == learner.foreseen
        return measured(name, learner.by_trial if in_trial_order else learner)

    def measure_of(self, learner: Learnt) -> str:
        """Return the name of the result that predicts the responses, choosing one if the study does not name it.

        Responses to named items or to test rows are predicted after training, and others before each trial's feedback.
        """
        session, run = self.sittings[0], learner.run
        if self.settings.responses.measure:
            return self.settings.responses.measure
        if session.stimuli is not None and not learner.foreseen:
            advice = how_to_get_trial_predictions(run)
            raise InputError(
                f"Here {run.setup.model.name} does not respond to each trial before its feedback. {advice}."
            )
        is_after_training = (
            session.answers is not None and session.stimuli is None and (session.items or "test" in run.setup.inputs)
        )
        candidates = (*AFTER_TRAINING, learner.foreseen) if is_after_training else (learner.foreseen, *AFTER_TRAINING)
        name = next((key for key in candidates if key in run.summary()), "")
        if not name:
            raise InputError(f"Name the measure that predicts the responses: one of {', '.join(run.summary())}.")
        return name

    @cached_property
    def runnable(self) -> dict[str, Any]:
        """The first values of the free parameters, in the scan, at which the model runs; failing that, the last."""
        *others, last = map(self.box.values, self.box.scan(1, self.settings.seed))
        for values in others:
            with suppress(InputError):
                for design in dict.fromkeys(self.designs):
                    self.schooling.taught(design.changed(values), self.first_learner)
                return values
        return last

    @cached_property
    def sample(self) -> list[Reading]:
        """Each session's measure at arbitrary values of the parameters, which shows what rows and columns it has."""
        return self.readings(self.runnable)

    def basis(self) -> str:
        """Return a phrase that tells the user which result predicts the responses, and whether it is trial by trial."""
        learner = self.schooling.taught(self.designs[0].changed(self.runnable), self.first_learner)
        name, run = self.measure_of(learner), learner.run
        if name != learner.foreseen:
            return f"'{name}', after training"
        phrase = f"'{name}', before each trial's feedback"
        # A function learner sets its 'auto' and 'learn' parameters from all the trials, later ones included.
        if run.setup.model.training_range and (from_all_trials := run.algorithm.resolved(run.chain.live.state)):
            phrase += f" (but {listed(list(from_all_trials))} came from all trials)"
        return phrase

    @cached_property
    def options(self) -> list[str]:
        """The responses that the model chooses among, over all sessions, as one may not have met every category."""
        return list(dict.fromkeys(str(column) for measurement in self.sample for column in measurement.columns))

    @cached_property
    def rule_name(self) -> str:
        """The name of the response rule: the one that the study gives, or else the default for these responses."""
        session, named_rule = self.sittings[0], self.settings.responses.rule
        has_several_options = len(self.options) > 1
        if session.answers is None:  # a simulated participant
            return named_rule or ("lapse" if has_several_options else "identity")
        if are_choices(session.answers.columns[0], session.given, self.options, named_rule):
            return named_rule or ("lapse" if has_several_options else "logistic")
        return named_rule or "linear"

    @property
    def rule(self) -> Rule:
        return RULES[self.rule_name]

    @cached_property
    def level(self) -> int:
        """The index of the option that the study's `level` names, or 0 by default.

        Ratings are predicted by this option's probability, and the predictive check counts the choices of it.
        """
        wanted = self.settings.responses.level
        return place_of(wanted, self.options, "level") if wanted and len(self.options) > 1 else 0

    @cached_property
    def rows(self) -> list[np.ndarray]:
        """For each session, the row of its measure that predicts each of its responses."""
        return [session.rows_in(measurement) for session, measurement in zip(self.sittings, self.sample, strict=True)]

    def predicted(self, values: Mapping[str, Any]) -> np.ndarray:
        """Return the model's prediction of every response, at these values of the free parameters.

        The result is responses × options for choices, and responses × 1 for ratings.
        """
        by_session = []
        for measurement, rows in zip(self.readings(values), self.rows, strict=True):
            part = np.zeros((len(rows), len(self.options)))
            part[:, [self.options.index(str(column)) for column in measurement.columns]] = measurement.values[rows]
            by_session.append(part)
        predictions = np.vstack(by_session)
        if not np.isfinite(predictions).all():
            raise InputError("The model's prediction for one of the responses is undefined.")
        return predictions if isinstance(self.rule, ChoiceRule) else predictions[:, [self.level]]

    def observed(self) -> np.ndarray:
        """Return every response that was given, in the order of the predictions. A choice is its option's index."""
        if isinstance(self.rule, ChoiceRule):
            level = self.settings.responses.level
            return np.concatenate([session.choices(self.options, level) for session in self.sittings])
        return np.concatenate([session.numbers() for session in self.sittings])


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
        f"with a row for each trial. Its results are {listed(list(run.summary()))}"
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
