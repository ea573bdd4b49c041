"""The plate diagram of a model that is made of a prior over partitions and some likelihoods.

From the top it has the prior's parameters, each item's cluster z, the observations, each cluster's parameters, and
their priors' parameters. An observed variable is shaded, and a quantity that is held fixed has no circle.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from cogsim.figures import Axis, Figure, Line, Mark, Shapes, Text
from cogsim.figures.marks import boxes, discs

TITLE = "Plate diagram"
RADIUS, SPACING = 0.38, 2.2  # of a node, and between the likelihoods
PRIOR_Y, CLUSTER_Y, OBSERVED_Y, PARAMETER_Y, HYPERPARAMETER_Y = 5.3, 3.95, 2.75, 1.1, -0.35
ARROW_HEAD = 0.15


class Node(NamedTuple):
    x: float
    y: float
    text: str
    style: Literal["latent", "observed", "fixed"] = "latent"


class Branch(NamedTuple):
    """One likelihood in the diagram."""

    observed: str  # the symbol of a cell
    parameters: str  # of a cluster's parameters
    hyperparameters: str
    is_learnt: bool  # whether any of those hyperparameters is
    columns: str  # what is observed, in a word or two


class Diagram(NamedTuple):
    """What a plate diagram shows."""

    prior: Sequence[tuple[str, bool]]  # each of the prior's symbols, and whether it is learnt
    branches: Sequence[Branch]
    items: str  # the label of the items' plate
    clusters: str
    earlier: str = ""  # the symbol of the earlier items' clusters, if the prior depends on their order
    has_time: bool = False
    has_views: bool = False  # whether each column is in a view, with its own partition


def arrow(start: Node, end: Node) -> tuple[np.ndarray, np.ndarray]:
    """Return the shaft of an arrow between the rims of two nodes, ending in NaN, and the corners of its head."""
    tail, tip = np.array(start[:2]), np.array(end[:2])
    along = (tip - tail) / np.linalg.norm(tip - tail)
    tail, tip = tail + along * RADIUS * (0.7 if start.style == "fixed" else 1), tip - along * RADIUS
    base, across = tip - ARROW_HEAD * along, 0.4 * ARROW_HEAD * along[::-1] * (1, -1)
    return np.array([tail, base, (np.nan, np.nan)]), np.array([tip, base + across, base - across])


def half_width_of_plates(diagram: Diagram) -> float:
    return SPACING * (len(diagram.branches) - 1) / 2 + 2.3


def nodes_and_arrows(diagram: Diagram) -> tuple[list[Node], list[tuple[Node, Node]]]:
    cluster = Node(0, CLUSTER_Y, "zᵢᵥ" if diagram.has_views else "zᵢ")
    places = 0.9 * (np.arange(len(diagram.prior)) - (len(diagram.prior) - 1) / 2)
    parents = [
        Node(x, PRIOR_Y, symbol, "latent" if is_learnt else "fixed")
        for x, (symbol, is_learnt) in zip(places.tolist(), diagram.prior, strict=True)
    ]
    if diagram.earlier:
        parents.append(Node(-1.25, CLUSTER_Y, diagram.earlier))
    if diagram.has_time:
        parents.append(Node(1.25, CLUSTER_Y, "tᵢ", "observed"))
    nodes, arrows = [cluster, *parents], [(parent, cluster) for parent in parents]
    view = Node(-half_width_of_plates(diagram) - 0.6, CLUSTER_Y, "v")
    if diagram.has_views:
        nodes.append(view)
    for index, branch in enumerate(diagram.branches):
        x = SPACING * (index - (len(diagram.branches) - 1) / 2)
        observed, parameters = Node(x, OBSERVED_Y, branch.observed, "observed"), Node(x, PARAMETER_Y, branch.parameters)
        hyperparameters = Node(x, HYPERPARAMETER_Y, branch.hyperparameters, "latent" if branch.is_learnt else "fixed")
        nodes += [observed, parameters, hyperparameters]
        arrows += [(cluster, observed), (parameters, observed), (hyperparameters, parameters)]
        if diagram.has_views:
            arrows.append((view, observed))
    return nodes, arrows


def plate_figure(diagram: Diagram) -> Figure:
    """Draw the diagram. Arrows run from what is generated first, and a plate encloses what is repeated."""
    nodes, arrows = nodes_and_arrows(diagram)
    half_width = half_width_of_plates(diagram)
    bottoms, tops = np.array([OBSERVED_Y, PARAMETER_Y]) - 0.8, np.array([CLUSTER_Y, PARAMETER_Y]) + 0.52
    shafts, heads = zip(*(arrow(*each) for each in arrows), strict=True)
    marks: list[Mark] = [
        Shapes(boxes(-half_width, bottoms, half_width, tops), 0.0, tone="muted"),
        Line(*np.vstack(shafts).T),
        Shapes(np.array(heads), edge=False),
    ]
    for node in nodes:
        x, y = np.array([node.x]), np.array([node.y])
        if node.style != "fixed":
            marks.append(Shapes(discs(x, y, RADIUS), 0.22 if node.style == "observed" else 0.0))
        marks.append(Text(x, y, [node.text], max_size=(2.1 if node.style == "fixed" else 0.95, 0.42)))
    for bottom, words in zip(bottoms, (diagram.items, diagram.clusters), strict=True):
        corner = np.array([half_width]), np.array([bottom + 0.22])
        marks.append(Text(*corner, [words], "left", (1.85, 0.34), tone="muted"))
    for node, branch in zip((node for node in nodes if node.y == HYPERPARAMETER_Y), diagram.branches, strict=True):
        below = np.array([node.x]), np.array([node.y - 0.6])
        marks.append(
            Text(*below, [branch.columns], max_size=(2.3 if len(diagram.branches) > 1 else 4.0, 0.32), tone="muted")
        )
    left = min(-half_width, *(node.x - RADIUS for node in nodes))
    x_axis, y_axis = Axis("", (left - 0.2, half_width + 0.2)), Axis("", (HYPERPARAMETER_Y - 0.85, PRIOR_Y + 0.45))
    return Figure(TITLE, x_axis, y_axis, marks, "Shaded: observed. No circle: held fixed", square=True)
