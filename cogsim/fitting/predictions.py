"""One model's predictions, lined up with one participant's responses or a group's."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from cogsim.engine.setup import Setup
from cogsim.errors import InputError, listed
from cogsim.fitting.learners import Learnt, Schooling, count_of_orders
from cogsim.fitting.measures import Reading, measured, stacked
from cogsim.fitting.optimiser import Box
from cogsim.fitting.response_coding import are_choices
from cogsim.fitting.response_rules import RULES, ChoiceRule, Rule
from cogsim.fitting.responses import Sitting, place_of
from cogsim.studies.declaration import Declaration

AFTER_TRAINING = ("predictions", "mean", "log_predictive")


@dataclass(frozen=True, eq=False)
class Predictor:
    declared: Declaration
    designs: Sequence[Setup]  # of each sitting
    sittings: Sequence[Sitting]
    box: Box
    first_learner: int = 1

    @property
    def schooling(self) -> Schooling:
        """A participant's own trials are met in their own order."""
        own = any(each.stimuli is not None or each.order for each in self.sittings)
        return Schooling("given" if own else self.declared.orders, self.declared.sweeps, self.declared.seed)

    def readings(self, values: Mapping[str, Any]) -> list[Reading]:
        """Every try runs the same learners, with the same seeds, so that only the parameters move the result."""

        @cache
        def reading(design: Setup) -> Reading:
            setup = design.changed(values)
            first = self.schooling.taught(setup, self.first_learner)
            count = self.declared.learners if first.run.algorithm.random or self.schooling.orders != "given" else 1
            count = count_of_orders(len(setup.data)) if self.schooling.orders == "all" else count
            others = self.schooling.all_taught(setup, range(self.first_learner + 1, self.first_learner + count))
            found = stacked([self.read(first), *map(self.read, others)])
            return found._replace(values=found.values.mean(0))

        return list(map(reading, self.designs))

    def read(self, learnt: Learnt) -> Reading:
        """Responses that name no item, to a measure that goes by trial, are in the order of the trials."""
        name = self.measure_of(learnt)
        by_trial = self.sittings[0].items is None and name.partition(":")[0].strip() == learnt.foreseen
        return measured(name, learnt.by_trial if by_trial else learnt)

    def measure_of(self, learnt: Learnt) -> str:
        sitting, run = self.sittings[0], learnt.run
        if self.declared.responses.measure:
            return self.declared.responses.measure
        if sitting.stimuli is not None and not learnt.foreseen:
            spec = run.setup.params.specs().get("algorithm")
            if spec and "particle" in spec.words and run.setup.data.label is None:
                way = "Give it a column of labels"
            elif spec and "particle" in spec.words and not run.algorithm.one_pass:
                way = "Set its algorithm to particle"
            else:
                way = (
                    "Give the study its stimuli and fit it by item, or name as the responses' 'measure' a result "
                    f"with a row for each trial. Its results are {listed(list(run.summary()))}"
                )
            raise InputError(f"Here {run.setup.model.name} does not respond to each trial before its feedback. {way}.")
        tested = (
            sitting.answers is not None and sitting.stimuli is None and (sitting.items or "test" in run.setup.inputs)
        )
        usual = (*AFTER_TRAINING, learnt.foreseen) if tested else (learnt.foreseen, *AFTER_TRAINING)
        if not (name := next((key for key in usual if key in run.summary()), "")):
            raise InputError(f"Name the measure that predicts the responses: one of {', '.join(run.summary())}.")
        return name

    @cached_property
    def runnable(self) -> dict[str, Any]:
        """The first values that the model can run at."""
        *others, last = map(self.box.values, self.box.scan(1, self.declared.seed))
        for values in others:
            with suppress(InputError):
                for design in dict.fromkeys(self.designs):
                    self.schooling.taught(design.changed(values), self.first_learner)
                return values
        return last

    @cached_property
    def sample(self) -> list[Reading]:
        """For their rows and columns."""
        return self.readings(self.runnable)

    def basis(self) -> str:
        """What the responses were set beside, in words."""
        learnt = self.schooling.taught(self.designs[0].changed(self.runnable), self.first_learner)
        name, run = self.measure_of(learnt), learnt.run
        if name != learnt.foreseen:
            return f"'{name}', after training"
        peeking = list(run.algorithm.resolved(run.chain.live.state)) if run.setup.model.training_range else []
        return f"'{name}', before each trial's feedback" + f" (but {listed(peeking)} came from all trials)" * bool(
            peeking
        )

    @cached_property
    def options(self) -> list[str]:
        """A participant may not have met every category."""
        return list(dict.fromkeys(str(column) for reading in self.sample for column in reading.columns))

    @cached_property
    def rule_name(self) -> str:
        sitting, among, named = self.sittings[0], len(self.options) > 1, self.declared.responses.rule
        for_choices = "lapse" if among else "logistic"
        if sitting.answers is None:  # simulated participants
            return named or (for_choices if among else "identity")
        choosing = are_choices(sitting.answers.columns[0], sitting.given, self.options, named)
        return named or (for_choices if choosing else "linear")

    @property
    def rule(self) -> Rule:
        return RULES[self.rule_name]

    @cached_property
    def level(self) -> int:
        """The option whose chance a number stands for, or that is counted."""
        wanted = self.declared.responses.level
        return place_of(wanted, self.options, "level") if wanted and len(self.options) > 1 else 0

    @cached_property
    def rows(self) -> list[np.ndarray]:
        return [sitting.rows_in(reading) for sitting, reading in zip(self.sittings, self.sample, strict=True)]

    def predicted(self, values: Mapping[str, Any]) -> np.ndarray:
        """responses × options or, for a rule of numbers, × 1."""
        parts = []
        for reading, rows in zip(self.readings(values), self.rows, strict=True):
            parts.append(np.zeros((len(rows), len(self.options))))
            parts[-1][:, [self.options.index(str(column)) for column in reading.columns]] = reading.values[rows]
        found = np.vstack(parts)
        if not np.isfinite(found).all():
            raise InputError("The model's prediction for one of the responses is undefined.")
        return found if isinstance(self.rule, ChoiceRule) else found[:, [self.level]]

    def observed(self) -> np.ndarray:
        if isinstance(self.rule, ChoiceRule):
            return np.concatenate([each.choices(self.options, self.declared.responses.level) for each in self.sittings])
        return np.concatenate([each.numbers() for each in self.sittings])
