"""The views of ALCOVE and SUSTAIN: attention over the trials, ALCOVE's weights and SUSTAIN's clusters."""

import numpy as np

from cogsim.engine.protocol import ModelView, Need, Scene
from cogsim.figures import Figure, Line, Mark, Matrix, Text
from cogsim.models.base.one_pass import OnePassState
from cogsim.models.clusters.alcove_network import Alcove
from cogsim.models.clusters.feature_coding import has_continuous_columns
from cogsim.models.clusters.network_learner import NetworkLearner
from cogsim.models.clusters.sustain_network import Sustain
from cogsim.models.clusters.views.similarities import stimuli
from cogsim.models.drawing.shared_views import box_outlines, counting_axis, height_axis, id_strip, named_axis

MAX_CURVES = 8  # the most features whose attention is drawn in colour and named
MAX_ROWS = 40  # the most hidden nodes or clusters that are drawn
FIRST_FEATURE_TONE = 2  # the first two colours are left to the categories, of which there are usually two


def attention(scene: Scene[NetworkLearner, OnePassState]) -> Figure:
    """Draw the attention to each feature after each trial so far. Of many features, the most attended are named."""
    learner, seen = scene.algorithm, scene.state.seen
    values = learner.history["attention"][: seen + 1]
    trials = np.arange(seen + 1.0)
    if not seen:  # a line needs two points
        trials, values = np.array([0, 0.01 * len(learner.data)]), values[[0, 0]]
    named = sorted(np.argsort(-values[-1], kind="stable")[:MAX_CURVES].tolist())
    others = [feature for feature in range(values.shape[1]) if feature not in named]
    marks: list[Mark] = [Line(trials, values[:, feature], tone="faint", layer="other features") for feature in others]
    for place, feature in enumerate(named):
        # Features often have equal attention, so every other line is dashed, to let the one beneath show through.
        tone, name = FIRST_FEATURE_TONE + place, learner.coding.names[feature]
        marks.append(Line(trials, values[:, feature], 1.6, dashed=place % 2 == 1, tone=tone, label=name))
    x = counting_axis("trials so far", len(learner.data), first=0)
    return Figure("Attention", x, height_axis(learner.attention_label, 1.15 * values.max()), marks, scene.caption)


def alcove_weights(scene: Scene[Alcove, OnePassState]) -> Figure:
    """Draw the weight from each hidden node to each category, with the nodes sorted by their stimulus's category."""
    learner = scene.algorithm
    categories = learner.category[learner.node_trials]
    shown = np.argsort(categories[:MAX_ROWS], kind="stable")
    weights = learner.network_after(scene.state.seen)["weights"][shown]
    largest = float(np.abs(weights).max(initial=0)) or 1.0
    strip_width = 0.05 * weights.shape[1]
    trials = learner.node_trials[shown]
    marks = [
        Matrix(weights, "signed", (-largest, largest), row_items=trials, label="weight"),
        id_strip(categories[shown], strip_width),
    ]
    x = named_axis("category", learner.task.names, before=strip_width)
    names = [learner.data.row_names[trial] for trial in trials]
    y = named_axis(f"hidden node{subset_note(len(categories))}", names, downward=True)
    return Figure("Weights", x, y, marks, scene.caption)


def sustain_clusters(scene: Scene[Sustain, OnePassState]) -> Figure:
    """Draw each cluster's position on each feature, with an outline round the one that learnt on the last trial."""
    learner, seen = scene.algorithm, scene.state.seen
    count = learner.cluster_count(seen)
    network = learner.network_after(seen)
    shown = min(count, MAX_ROWS)
    positions, labels = network["positions"][:shown], network["labels"][:shown]
    axis_count = len(learner.coding.axis_names)
    strip_width = 0.05 * axis_count
    marks: list[Mark] = []
    if count:
        marks.append(Matrix(positions, label="position"))
        marks.append(id_strip(np.where(labels < 0, np.nan, labels), strip_width))
    else:
        marks.append(Text(np.array([(axis_count - 1) / 2]), np.zeros(1), ["No clusters yet"], tone="muted"))
    if scene.decision and seen and 0 <= (learnt := network["events"]["learner"][-1]) < shown:
        marks.append(Line(*box_outlines(-0.5, learnt - 0.5, axis_count - 0.5, learnt + 0.5), width=2, tone="focus"))
    names = [
        f"{number} ({learner.task.names[label] if label >= 0 else 'no label'})"
        for number, label in enumerate(labels, 1)
    ]
    x = named_axis("feature", learner.coding.axis_names, before=strip_width)
    y = named_axis(f"cluster{subset_note(count)}", names, downward=True)
    return Figure("Clusters", x, y, marks, scene.caption)


def subset_note(count: int) -> str:
    """Return words to follow an axis's label, if there are too many nodes or clusters to draw them all."""
    return f" (the first {MAX_ROWS} of {count:,})" if count > MAX_ROWS else ""


# With only categorical features, the window opens on the network itself, which says more than a scatter plot would.
STIMULI = ModelView(
    "stimuli", "Stimuli", stimuli, Need("a continuous column", lambda setup: has_continuous_columns(setup.data))
)
ATTENTION = ModelView("attention", "Attention", attention)
