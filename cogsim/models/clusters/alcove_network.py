"""ALCOVE's parameters, and the learner that calls its compiled code (compiled/learners/alcove.py)."""

from functools import cached_property, partial
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from cogsim import compiled
from cogsim.data.table import Table
from cogsim.engine.decision import format_number
from cogsim.engine.params import Control, Params, Positive
from cogsim.engine.protocol import Inputs
from cogsim.engine.series import Arrays
from cogsim.errors import InputError
from cogsim.models.base.one_pass import OnePassState
from cogsim.models.base.presentation import Blocks, Shuffle
from cogsim.models.clusters.feature_coding import has_continuous_columns
from cogsim.models.clusters.network_learner import NetworkLearner
from cogsim.models.clusters.supervised_learner import CompiledCall, Trials, distinct_rows

SMALLEST_SHIFT = 1e-9  # a smaller change in attention is rounding error, and a decision does not mention it


def is_original(params: Any, data: Table) -> bool:
    return bool(params.variant == "kruschke")


def is_variant(params: Any, data: Table) -> bool:
    return bool(params.variant == "nosofsky")


class AlcoveParams(Params):
    """The defaults are those of Kruschke's (1992) Figure 5, with Nosofsky et al.'s (1994) background noise."""

    sensitivity: Annotated[
        Positive,
        Control(
            "sensitivity",
            "How fast a hidden node's activation falls with distance. Kruschke calls it specificity.",
            "c",
            (0.1, 30),
            usually_fitted=True,
        ),
    ] = 6.5
    determinism: Annotated[
        Positive,
        Control(
            "determinism",
            "How strongly the category with the greatest output is favoured.",
            "φ",
            (0.1, 10),
            when=is_original,
            usually_fitted=True,
        ),
    ] = 2.0
    background_noise: Annotated[
        float,
        Field(gt=0, le=1e9),
        Control(
            "background noise",
            "Added to each category's output, so that responses are near chance while the outputs are small.",
            "b",
            (0.001, 3),
            when=is_variant,
            usually_fitted=True,
        ),
    ] = 0.011
    attention_rate: Annotated[
        float,
        Field(ge=0),
        Control(
            "attention rate",
            "How fast attention shifts to the features that reduce the error. 0 holds it still.",
            "λα",
            (0.001, 2),
            usually_fitted=True,
        ),
    ] = 0.0033
    weight_rate: Annotated[
        float,
        Field(ge=0),
        Control(
            "weight rate",
            "How fast the weights from the hidden nodes to the categories are learnt.",
            "λw",
            (0.001, 1),
            usually_fitted=True,
        ),
    ] = 0.03
    variant: Annotated[
        Literal["kruschke", "nosofsky"],
        Control(
            "variant",
            "Kruschke's (1992) original, or the variant of Nosofsky et al. (1994), in which attention sums to 1 and a "
            "response is in proportion to its output plus background noise.",
        ),
    ] = "kruschke"
    scaling: Annotated[
        Literal["range", "none"],
        Control(
            "scaling",
            "'range' divides each continuous column by its range, so that its ends are 1 apart, as two levels are. "
            "'none' suits coordinates that are already psychological distances.",
            when=lambda params, data: has_continuous_columns(data),
        ),
    ] = "range"
    blocks: Blocks = 1
    shuffle: Shuffle = 0


class Alcove(NetworkLearner):
    """ALCOVE, with a hidden node at each distinct stimulus that is ever shown with a label."""

    attention_label = "attention α"
    legend = "A category's output is the sum of the hidden nodes' activations, each times its weight to that category."

    def __init__(self, data: Table, inputs: Inputs, params: AlcoveParams) -> None:
        super().__init__(data, inputs, params, rescales=params.scaling == "range")
        self.params = params
        self.method = "There was a hidden node at each distinct training stimulus, and learning followed each response."
        if params.variant == "nosofsky":
            self.method += (
                " As in Nosofsky et al. (1994), attention summed to 1, a wrong category's target was 0, and a"
                " response's chance was in proportion to its output, if that was positive, plus the background noise b."
            )
            self.response_rule = f"max(output, 0) + {params.background_noise:.3g}"
        else:
            self.method += " A response's chance was in proportion to exp(φ × its output)."
            self.response_rule = f"exp({params.determinism:.3g} × output)"
        if self.has_missing_cells:
            self.notes.append("A missing cell adds nothing to the distance between a stimulus and a hidden node.")

    @cached_property
    def node_trials(self) -> np.ndarray:
        """For each hidden node, the first trial on which its stimulus is shown with a label."""
        labelled = np.flatnonzero(self.category >= 0)
        return np.asarray(labelled[distinct_rows(self.trials.shown[labelled, None])[0]])

    @property
    def numeric_params(self) -> dict[str, float | np.ndarray]:
        names = "sensitivity", "determinism", "background_noise", "attention_rate", "weight_rate"
        return {name: getattr(self.params, name) for name in names}

    def bind(self, trials: Trials) -> CompiledCall:
        nodes = self.trials.points[self.trials.shown[self.node_trials]]
        feature_count, category_count = len(self.task.features), len(self.task.levels)
        arrays = {
            "weights": np.empty((len(nodes), category_count)),
            "differences": np.empty((len(nodes), feature_count)),
            "activations": np.empty(len(nodes)),
            "errors": np.empty(category_count),
            "attention": np.empty((len(trials.shown) + 1, feature_count)),
            "outputs": np.empty((len(trials.shown), category_count)),
        }
        run = compiled.learners.alcove.run_alcove
        return CompiledCall(partial(run, *trials, self.params.variant == "nosofsky", nodes, *arrays.values()), arrays)

    def run_through_all(self, trials: Trials) -> Arrays:
        arrays = super().run_through_all(trials)
        if np.isnan(arrays["responses"]).any():
            raise InputError(
                "ALCOVE's learning is unstable on these trials: each correction overshoots, and the outputs swing "
                "far past their targets. Lower weight_rate or attention_rate, or raise sensitivity.",
                "weight_rate",
            )
        return arrays

    def restore(self, latent_state: Arrays) -> OnePassState:
        self.responses(0, len(self.data))  # unstable rates are refused as soon as they are set
        return super().restore(latent_state)

    def describe_trial(self, row: int) -> str:
        if self.category[row] < 0:
            return "It has no label, so nothing is learnt."
        name = self.task.names[self.category[row]]
        before, after = self.history["attention"][row : row + 2]
        feature = int(np.abs(after - before).argmax())
        if abs(after[feature] - before[feature]) < SMALLEST_SHIFT:
            shift = "Attention does not change."
        else:
            direction = "rises" if after[feature] > before[feature] else "falls"
            shift = (
                f"Attention changes most for {self.coding.names[feature]}, where it {direction} by "
                f"{format_number(abs(after[feature] - before[feature]))}, to {format_number(after[feature])}."
            )
        return f"It is in {name}, and each active node's weights learn from any error. {shift}"
