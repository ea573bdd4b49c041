"""What ALCOVE and SUSTAIN share: both are networks that learn from their errors which features to attend to."""

from abc import abstractmethod
from collections.abc import Mapping
from functools import cached_property

import numpy as np

from cogsim.engine.decision import Decision, listed
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.models.base.one_pass import OnePassState
from cogsim.models.clusters.supervised_learner import SupervisedLearner, Trials


class NetworkLearner(SupervisedLearner):
    """A network whose compiled code records the arrays "attention" and "outputs" as it goes through the trials.

    "attention" has a row before each trial and one after the last, and a column for each feature. "outputs" is trials ×
    categories.
    """

    state_label = "Network"
    max_trials = 5_000  # the network at any moment is found by running through the trials again
    attention_label: str  # what its attention is called on an axis
    legend: str  # what a category's output is, for a decision
    response_rule: str  # what a response's probability is in proportion to, with the parameters' values filled in

    def run_through_all(self, trials: Trials) -> Arrays:
        """Return the arrays that the compiled code writes on these trials, with the "responses" to all of them."""
        return self.run_through(trials, len(trials.shown))

    @cached_property
    def history(self) -> Arrays:
        """The arrays that the compiled code writes on going through all the trials."""
        return self.run_through_all(self.trials)

    def network_after(self, seen: int) -> Arrays:
        """Return the arrays that the compiled code has written after so many trials."""
        return self.history if seen == len(self.data) else self.run_through_all(self.trials.up_to(seen))

    def responses(self, first: int, last: int) -> np.ndarray:
        return self.history["responses"][first:last].copy()

    def category_probabilities(self, rows: np.ndarray, seen: int) -> np.ndarray:
        return self.run_through_all(self.trials_with_probes(rows, seen))["responses"][seen:]

    def latent_values(self, state: OnePassState) -> Mapping[str, np.ndarray]:
        attention = zip(self.coding.names, self.history["attention"][: state.seen].T.copy(), strict=True)
        outputs = self.task.by_category(self.history["outputs"][: state.seen].copy())
        return {
            **{f"attention: {name}": values for name, values in attention},
            **{f"output: {name}": values for name, values in outputs.items()},
        }

    def summarise(self, state: OnePassState, sample: Sample) -> Mapping[str, Result]:
        seen = state.seen
        attention = Result(lambda: self.history["attention"][seen].copy(), ("feature", self.coding.names))
        return {**super().summarise(state, sample), "attention": attention}

    @abstractmethod
    def describe_trial(self, row: int) -> str:
        """Say in a few sentences what the network did on this trial, and what it learnt."""

    def explain(self, row: int) -> Decision:
        outputs, probabilities = self.history["outputs"][row], self.history["responses"][row]
        named_outputs = listed([f"{output:.3g} for {name}" for name, output in self.task.by_category(outputs).items()])
        return Decision(
            f"Classify {self.data.item(row)}",
            tuple(self.task.names),
            ("output", "response"),
            np.column_stack([outputs, probabilities]),
            None,
            f"{self.describe_trial(row)}{self.task.describe_response(row, probabilities)}",
            equation=f"response ∝ {self.response_rule}\noutput: {named_outputs}",
            bars=("response",),
            legend=self.legend,
            groups=tuple(range(len(probabilities))),
            items=(row,),
        )
