"""Fitting one model to one participant's responses, or to a group's."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from cogsim.engine.setup import Setup
from cogsim.errors import InputError
from cogsim.studies.declaration import Declaration
from cogsim.studies.learners import Learnt, Reading, Schooling, count_of_orders, measured, stacked
from cogsim.studies.responses import Sitting, place_of
from cogsim.studies.rules import RULES, ChoiceRule, Rule
from cogsim.studies.search import Box, searched

BY_TRIAL, AT_TEST = ("responses", "predictions", "mean"), ("predictions", "mean", "responses", "log_predictive")
REPLICAS, BLOCKS, MOST_ITEMS = 200, 10, 40
EDGE = 0.002  # of the box


@dataclass(frozen=True, eq=False)
class Fit:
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
            setup = replace(design, params=design.params.changed(values))
            first = self.schooling.taught(setup, self.first_learner)
            count = self.declared.learners if first.run.algorithm.random or self.schooling.orders != "given" else 1
            count = count_of_orders(len(setup.data)) if self.schooling.orders == "all" else count
            others = self.schooling.all_taught(setup, range(self.first_learner + 1, self.first_learner + count))
            found = stacked([self.measure(first), *map(self.measure, others)])
            return found._replace(values=found.values.mean(0))

        return list(map(reading, self.designs))

    def measure(self, learnt: Learnt) -> Reading:
        by_trial = self.sittings[0].stimuli is not None or self.sittings[0].answers is None
        usual = [key for key in (BY_TRIAL if by_trial else AT_TEST) if key in learnt.run.summary()]
        if not (name := self.declared.responses.measure or next(iter(usual), "")):
            raise InputError(f"Name the measure that predicts the responses: one of {', '.join(learnt.run.summary())}.")
        return measured(name, learnt)

    @cached_property
    def sample(self) -> list[Reading]:
        """From the first point that the model can run at, for their rows and columns."""
        *points, last = self.box.scan(1, self.declared.seed)
        for point in points:
            with suppress(InputError):
                return self.readings(self.box.values(point))
        return self.readings(self.box.values(last))

    @cached_property
    def options(self) -> list[str]:
        """A participant may not have met every category."""
        return list(dict.fromkeys(str(column) for reading in self.sample for column in reading.columns))

    @cached_property
    def rule_name(self) -> str:
        given = self.sittings[0].answers
        choosing = given.columns[0].discrete if given else len(self.options) > 1
        usual = "lapse" if len(self.options) > 1 else "logistic"
        return self.declared.responses.rule or (usual if choosing else "linear" if given else "identity")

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

    def to(self, answers: np.ndarray, folds: int) -> dict[str, Any]:
        """The rule's parameters are fitted afresh at each point. In each fold the model still meets every trial."""
        free = len(self.box.bounds) + len(self.rule.usual)
        if len(answers) * (1 - 1 / folds if folds else 1) <= free:
            raise InputError(
                f"{len(answers)} responses are too few to fit {free} parameters to{', in folds' * bool(folds)}."
            )
        predicted = cache(lambda point: self.predicted(self.box.values(np.frombuffer(point))))
        scan, refusals = self.box.scan(self.declared.starts, self.declared.seed), list[InputError]()

        def logs(point: np.ndarray, used: Any) -> tuple[np.ndarray, dict[str, float]]:
            found = predicted(point.tobytes())
            values = self.rule.fitted(found[used], answers[used])
            return self.rule.log_likelihoods(found, answers, values), values

        def best_for(used: Any, starts: int) -> Any:
            def cost(point: np.ndarray) -> float:
                try:
                    return -float(logs(point, used)[0][used].sum())
                except InputError as refusal:  # the model cannot run here, so the search looks elsewhere
                    refusals.append(refusal)
                    return np.inf

            if not np.isfinite((best := searched(cost, scan, starts)).cost):
                raise refusals[0] if refusals else InputError("The likelihood is 0 wherever it was tried.")
            return best

        best, rng = best_for(slice(None), self.declared.starts), np.random.default_rng(self.declared.seed)
        (pointwise, values), held_out = logs(best.point, slice(None)), np.full(len(answers), np.nan)
        fold_of = rng.permutation(len(answers)) % max(folds, 1)
        for fold in range(min(folds, len(answers))):
            held_out[fold_of == fold] = logs(best_for(fold_of != fold, 1).point, fold_of != fold)[0][fold_of == fold]
        replicas = [self.rule.simulated(predicted(best.point.tobytes()), values, rng) for _ in range(REPLICAS)]
        return {
            "params": self.box.values(best.point),
            "rule": self.rule_name,
            "rule_params": values,
            "at_bound": [name for name, at in zip(self.box.bounds, best.point, strict=True) if min(at, 1 - at) < EDGE],
            "agreeing": best.agreeing,
            "pointwise": pointwise.tolist(),
            "held_out": held_out.tolist(),
            "counts": [len(rows) for rows in self.rows],
            "check": self.check(np.array([answers, *replicas])),
        }

    def check(self, answers: np.ndarray) -> dict[str, Any]:
        """For each block or item: how many responses it has, then the sum of people's, then of each replica's."""
        score, scores = self.scored(answers)
        by_item = max(len(reading.rows) for reading in self.sample) <= MOST_ITEMS and self.sittings[0].stimuli is None
        names = []
        for sitting, reading, rows in zip(self.sittings, self.sample, self.rows, strict=True):
            own = [reading.rows[row] for row in rows] if by_item else 1 + rows * BLOCKS // len(reading.rows)
            names += [f"{sitting.condition}: " * bool(sitting.condition) + str(name) for name in own]
        bins = np.array(names)
        sums = {str(b): [int((bins == b).sum()), *scores[:, bins == b].sum(1).tolist()] for b in dict.fromkeys(bins)}
        return {"score": score, "along": self.sample[0].along if by_item else "tenth of the trials", "sums": sums}

    def scored(self, answers: np.ndarray) -> tuple[str, np.ndarray]:
        if not isinstance(self.rule, ChoiceRule):
            return "mean response", answers
        if len(self.options) == 1:
            return f"share of '{self.declared.responses.level or 1}'", answers
        trials = [(each.stimuli, rows) for each, rows in zip(self.sittings, self.rows, strict=True) if each.stimuli]
        labels = [table.text(row, table.label) for table, rows in trials if table.label is not None for row in rows]
        if labels and set(labels) <= set(self.options):
            return "share correct", answers == [self.options.index(label) for label in labels]
        return f"share of '{self.options[self.level]}'", answers == self.level
