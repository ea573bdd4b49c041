"""A conditioning experiment: each group has a learner of its own, which meets only that group's trials."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np

from cogsim.data.columns import Column, categorical_if
from cogsim.data.domains.trials.conditioning import OUTCOME, Trials
from cogsim.data.table import Table
from cogsim.engine.decision import Decision
from cogsim.engine.params import Params
from cogsim.engine.protocol import Inputs, Progress, Request
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.errors import plural, quoted_list
from cogsim.models.base.one_pass import OnePass, OnePassState, TracesAndDecision
from cogsim.models.conditioning.associative import Associative, RescorlaWagner, objection_to_rate


@dataclass
class Cohort(OnePassState):
    states: list[Any]


class Experiment(OnePass[Cohort]):
    """A learner is a one-pass algorithm on cues and then an outcome, with `expectations(state)` for its trials."""

    noun = unit = "trial"
    state_label = "Learning"

    def __init__(
        self, data: Table, inputs: Inputs, params: Params, *, learner: Callable[[Table, Any], Any], binary: bool = False
    ) -> None:
        super().__init__(data, inputs, params)
        trials = self.trials = Trials(data)
        cells = np.column_stack([trials.x, trials.y])
        if binary:
            trials.refuse(~np.isnan(cells) & (cells != 0) & (cells != 1), "this model takes only 0 and 1")
        else:
            trials.refuse(np.isnan(trials.x), "this model needs every cue. Write 0 where one is absent")
        columns = (
            *(Column(cue, categorical_if(binary)) for cue in trials.cues),
            Column(OUTCOME, categorical_if(binary), "label" if binary else ""),
        )
        whole = Table(cells, columns, tuple(trials.names), source=data.source)
        self.data = replace(data, names=whole.names)
        self.learners = [learner(whole.with_rows(rows), params) for rows in trials.rows]
        self.random, self.traces = self.learners[0].random, {"prediction": "expected outcome"}
        self.slow_steps, self.method = self.learners[0].slow_steps, self.learners[0].method
        if tests := int(np.isnan(trials.y).sum()):
            self.notes.append(f"{plural(tests, 'test trial')}: the cues are seen, and the outcome is not.")
        met = np.array([np.nan_to_num(trials.x[rows]).any(0) for rows in trials.rows])
        if binary and (foreign := np.array(trials.cues)[~met.all(0)].tolist()):
            self.notes.append(
                f"In a group that never meets {quoted_list(foreign)}, that absence still counts as evidence."
            )
        self.notes += trials.doubts()
        if isinstance(self.learners[0], RescorlaWagner):
            self.reason_to_refuse = objection_to_rate(self.learners)

    def start(self, rng: np.random.Generator) -> Arrays:
        return joined(0, [learner.start(rng) for learner in self.learners])

    def restore(self, core: Arrays) -> Cohort:
        seen, states = self.rows_seen_in(core), []
        for group, learner in enumerate(self.learners):
            own = {name.partition(" ")[2]: array for name, array in core.items() if name.startswith(f"{group} ")}
            states.append(learner.restore(own | {"seen": np.searchsorted(self.trials.rows[group], seen)}))
        return Cohort(seen, states)

    def latent_state(self, state: Cohort) -> Arrays:
        return joined(
            state.seen, [each.latent_state(own) for each, own in zip(self.learners, state.states, strict=True)]
        )

    def observe_rows(self, state: Cohort, first: int, rng: np.random.Generator) -> TracesAndDecision:
        row = state.seen - 1
        for group, stretch in groupby(self.trials.group[first : state.seen].tolist()):
            made = self.learners[group].advance(
                state.states[group], rng, Request(len(list(stretch)), 1, state.forced_option)
            )
        return {"prediction": self.predictions(state)[first:]}, partial(self._explain, made, row)

    def _explain(self, made: Progress, row: int) -> Decision:
        decision = replace(made.explain(), items=(row,))
        if isinstance(self.learners[0], Associative):
            return replace(decision, groups=tuple(self.cue_tone(cue) for cue in decision.groups if cue is not None))
        return decision

    def cue_tone(self, cue: int) -> int:
        """The groups have the first colours."""
        return len(self.trials.groups) + cue

    def posterior_predictive(self, state: Cohort, sample: Sample, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """Outcomes of 0 or 1, each drawn from what was expected before it."""
        chances, y = self.predictions(state).clip(0, 1), self.trials.y
        while np.isin(y[~np.isnan(y)], (0, 1)).all() and not self.data.columns[self.trials.outcome].levels:
            yield self.data.with_cells(slice(None), self.trials.outcome, rng.binomial(1, chances)).values

    def predictions(self, state: Cohort) -> np.ndarray:
        found = np.empty(state.seen)
        for learner, own, rows in zip(self.learners, state.states, self.trials.rows, strict=True):
            found[rows[: own.seen]] = learner.expectations(own)
        return found

    def summarise(self, state: Cohort, sample: Sample) -> Mapping[str, Result]:
        predictions, rows, seen = self.predictions(state), ("trial", self.data.row_names), state.seen
        results = {"predictions": Result(lambda: predictions, rows, foreseen=True)}

        def course(name: str) -> np.ndarray:
            found = np.empty(self.trials.x.shape)
            for learner, own in zip(self.learners, self.trials.rows, strict=True):
                found[own] = learner.courses[name][1:]
            return found[:seen]

        for name in getattr(self.learners[0], "reported", ()):
            results[name] = Result(partial(course, name), rows, ("cue", self.trials.cues))
        return results


def joined(seen: int, cores: list[Arrays]) -> Arrays:
    own = {
        f"{group} {name}": array for group, core in enumerate(cores) for name, array in core.items() if name != "seen"
    }
    return {"seen": np.array(seen), **own}
