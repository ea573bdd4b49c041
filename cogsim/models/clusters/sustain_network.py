"""SUSTAIN's parameters, and the learner that calls its compiled code (compiled/learners/sustain.py)."""

from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from cogsim import compiled
from cogsim.data.table import Table
from cogsim.engine.decision import format_number
from cogsim.engine.params import Control, Params, Positive
from cogsim.engine.protocol import Inputs
from cogsim.engine.series import Arrays
from cogsim.engine.summary import Result, Sample
from cogsim.models.base.one_pass import OnePassState
from cogsim.models.base.presentation import Blocks, Shuffle
from cogsim.models.clusters.network_learner import NetworkLearner
from cogsim.models.clusters.supervised_learner import CompiledCall, Trials


def has_unlabelled_rows(params: Any, data: Table) -> bool:
    return bool(np.isnan(data.values[:, -1 if data.label is None else data.label]).any())


def learns_without_labels(params: Any, data: Table) -> bool:
    return params.unlabelled == "learn" and has_unlabelled_rows(params, data)


class SustainParams(Params):
    """The defaults are the values that the model's authors fitted to Shepard's six types."""

    attentional_focus: Annotated[
        float,
        Field(ge=0),
        Control(
            "attentional focus",
            "How much the most sharply tuned features dominate a cluster's activation. 0 weighs all alike.",
            "r",
            (0.1, 20),
            usually_fitted=True,
        ),
    ] = 9.01245
    cluster_competition: Annotated[
        float,
        Field(ge=0),
        Control(
            "cluster competition",
            "The higher it is, the less the other clusters weaken the winner's output.",
            "β",
            (0.1, 20),
            usually_fitted=True,
        ),
    ] = 1.252233
    determinism: Annotated[
        Positive,
        Control(
            "determinism",
            "How strongly the category with the greatest output is favoured. The paper calls it decision consistency.",
            "d",
            (0.5, 50),
            usually_fitted=True,
        ),
    ] = 16.924073
    learning_rate: Annotated[
        float,
        Field(ge=0, le=1),
        Control(
            "learning rate",
            "How fast the winning cluster's position and weights, and the features' tunings, are learnt.",
            "η",
            (0.005, 1),
            usually_fitted=True,
        ),
    ] = 0.092327
    unlabelled: Annotated[
        Literal["test", "learn"],
        Control(
            "unlabelled trials",
            "'test' only classifies an item that has no label. 'learn' also adds it to a cluster, without supervision.",
            when=has_unlabelled_rows,
        ),
    ] = "test"
    threshold: Annotated[
        float,
        Field(ge=0, le=1),
        Control(
            "threshold",
            "An item with no label recruits a cluster if the winner's activation is below this.",
            "τ",
            (0, 1),
            when=learns_without_labels,
        ),
    ] = 0.5
    blocks: Blocks = 1
    shuffle: Shuffle = 0


class Sustain(NetworkLearner):
    """SUSTAIN, which starts with no clusters, and recruits one whenever a trial surprises it."""

    attention_label = "tuning λ"
    method = "Learning followed each response, and a tie between clusters went to the oldest."
    legend = "A category's output is the winning cluster's output, times its weight to that category."

    def __init__(self, data: Table, inputs: Inputs, params: SustainParams) -> None:
        super().__init__(data, inputs, params, rescales=True)
        self.params = params
        self.response_rule = f"exp({params.determinism:.3g} × output)"
        self.traces = {**self.traces, "clusters": "clusters"}
        if self.has_missing_cells:
            self.notes.append("A feature that the stimulus or a cluster lacks is left out of the cluster's activation.")

    @property
    def numeric_params(self) -> dict[str, float | np.ndarray]:
        names = "determinism", "attentional_focus", "cluster_competition", "learning_rate", "threshold"
        return {name: getattr(self.params, name) for name in names}

    def bind(self, trials: Trials) -> CompiledCall:
        max_clusters, trial_count = len(trials.categories), len(trials.shown)
        feature_count, category_count = len(self.task.features), len(self.task.levels)
        arrays = {
            "positions": np.empty((max_clusters, trials.points.shape[1])),
            "labels": np.empty(max_clusters, np.int64),
            "weights": np.empty((max_clusters, category_count)),
            "shares": np.empty(feature_count),
            "activations": np.empty(max_clusters),
            "attention": np.empty((trial_count + 1, feature_count)),
            "outputs": np.empty((trial_count, category_count)),
            "events": np.empty(trial_count, compiled.learners.sustain.TRIAL),
        }
        run = compiled.learners.sustain.run_sustain
        return CompiledCall(partial(run, *trials, self.params.unlabelled == "learn", *arrays.values()), arrays)

    def cluster_count(self, seen: int) -> int:
        """Return how many clusters there are after so many trials."""
        return int(self.history["events"]["recruited"][:seen].sum())

    def traces_for_rows(self, first: int, last: int) -> Arrays:
        events = self.history["events"][first:last]
        return {**super().traces_for_rows(first, last), "clusters": events["clusters"] + events["recruited"]}

    def latent_values(self, state: OnePassState) -> Mapping[str, np.ndarray]:
        events = self.history["events"][: state.seen]
        return {
            **super().latent_values(state),
            "clusters": events["clusters"].astype(float),
            "winner_activation": events["activation"].copy(),
            "winner_output": events["output"].copy(),
            "recruited_after_feedback": events["recruited"].astype(float),
        }

    def summarise(self, state: OnePassState, sample: Sample) -> Mapping[str, Result]:
        return {**super().summarise(state, sample), "clusters": Result(partial(self.cluster_count, state.seen))}

    def describe_trial(self, row: int) -> str:
        event = self.history["events"][row]
        if event["winner"] < 0:
            response = "No cluster is active, so it guesses."
        else:
            response = (
                f"Cluster {event['winner'] + 1} wins, with activation {format_number(event['activation'])}, and an "
                f"output after competition of {format_number(event['output'])}."
            )
        return f"{response} {self._describe_learning(row)}"

    def _describe_learning(self, row: int) -> str:
        event, category = self.history["events"][row], self.category[row]
        if event["learner"] < 0:
            return f"The item has no {'label' if category < 0 else 'features'}, so nothing is learnt."
        feedback = "The item has no label" if category < 0 else f"The item is in {self.task.names[category]}"
        if not event["recruited"]:
            reason = "the activation reaches τ" if category < 0 else "that is no surprise"
            return f"{feedback}, and {reason}, so the cluster moves towards it."
        if event["winner"] < 0:
            reason = ""
        elif category < 0:
            reason = ", and the activation is below τ"
        else:
            reason = f", but that cluster stands for {self.task.names[self.history['labels'][event['winner']]]}"
        sentence = f"{feedback}{reason}, so cluster {event['clusters'] + 1} is recruited at the item."
        if event["learner"] != event["clusters"]:
            sentence += f" Cluster {event['learner'] + 1} lies there too, and as the older one it does the learning."
        return sentence
