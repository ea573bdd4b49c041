"""Figures for the models of choice: the predicted choices, and the aspects that explain them."""

import numpy as np

from cogsim.analysis.goodness_of_fit import deviance
from cogsim.engine.protocol import Scene
from cogsim.engine.series import Arrays
from cogsim.engine.summary import cached_on_summary
from cogsim.figures import Axis, Bars, Figure, Line, Mark, Matrix, Points, Shapes, Text
from cogsim.figures.marks import boxes
from cogsim.figures.short_names import shortened_distinctly
from cogsim.models.choice.elimination_by_aspects import EliminationRound, eliminate_by_aspects
from cogsim.models.choice.samplers import ChoiceSampler, ChoiceState, LatentAspectsSampler, weight_shares
from cogsim.models.drawing.shared_views import box_outlines, line_segments, named_axis, reference_line, summary_caption
from cogsim.models.features.draws import features_in_use
from cogsim.parts.feature_likelihoods import as_batch_of_one

NORMAL_QUANTILE = 1.959964  # 95% of a normal distribution lies within this many standard deviations of its mean


def draws_so_far(scene: Scene[ChoiceSampler, ChoiceState]) -> Arrays:
    """Return the draws from the posterior or, if none has been kept yet, the current state as the only draw."""
    if scene.summary:
        return scene.summary.sample.all_pooled()
    return as_batch_of_one(scene.algorithm.current(scene.state))


def predicted_pair_probabilities(scene: Scene[ChoiceSampler, ChoiceState]) -> np.ndarray:
    """Return the probability that the row's option is chosen over the column's, averaged over the posterior.

    If no draw has been kept yet, the probabilities are those of the current state.
    """
    if scene.summary:
        return np.asarray(scene.summary["choice_probabilities"])
    return scene.algorithm.predict_pairs(draws_so_far(scene))


def wilson_interval(share: np.ndarray, trials: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the lower and upper ends of Wilson's 95% interval for a proportion, `share`, observed over `trials`.

    Unlike the proportion ± 1.96 standard errors, it stays between 0 and 1, and has some width even at 0 and 1.
    """
    z_squared = NORMAL_QUANTILE**2
    centre = trials * share + z_squared / 2
    half_width = np.sqrt(z_squared * (trials * share * (1 - share) + z_squared / 4))
    return (centre - half_width) / (trials + z_squared), (centre + half_width) / (trials + z_squared)


def fit_figure(scene: Scene[ChoiceSampler, ChoiceState]) -> Figure:
    """Plot the observed against the predicted share of choices, with one point for each pair of options.

    The share is that of the option that was chosen more often, and it has a 95% interval.
    """
    wins = scene.algorithm.wins
    options = scene.algorithm.options
    probabilities = predicted_pair_probabilities(scene)
    trials = wins + wins.T
    first, second = np.nonzero(np.triu(trials))
    winner, loser = np.where(wins[first, second] >= wins[second, first], [first, second], [second, first])
    observed = wins[winner, loser] / trials[winner, loser]
    expected = probabilities[winner, loser]
    lower, upper = wilson_interval(observed, trials[winner, loser])
    pairs = zip(winner, loser, observed, strict=True)
    hover_texts = [f"{options[a]} over {options[b]}: observed share {share:.4g}" for a, b, share in pairs]
    label = "a pair, with its 95% interval"
    marks: list[Mark] = [
        reference_line((0, 1), (0, 1), label="a perfect fit"),
        Line(*line_segments(expected, lower, expected, upper), tone="faint"),
        Points(expected, observed, items=winner, size=5.5, hover_texts=hover_texts, tone="accent", label=label),
        # The points are drawn again for the losers, so that selecting either option puts a ring round the pair.
        Points(expected, observed, items=loser, size=5.5, tone="accent"),
    ]
    with np.errstate(divide="ignore"):
        caption = f"{summary_caption(scene)}; G² {deviance(wins, probabilities):.1f}"
    limits = (np.r_[expected, lower].min(initial=0.48) - 0.03, 1.03)
    x_axis = Axis("predicted share", limits)
    y_axis = Axis("observed share", limits)
    return Figure("Observed against predicted", x_axis, y_axis, marks, caption, names=options)


def choice_probabilities_figure(scene: Scene[ChoiceSampler, ChoiceState]) -> Figure:
    """Draw a heat map of the predicted probability that the row's option is chosen over the column's."""
    options = scene.algorithm.options
    x_axis = named_axis("option passed over", options)
    y_axis = named_axis("option chosen", options, downward=True)
    marks = [Matrix(predicted_pair_probabilities(scene), "signed", label="probability")]
    return Figure("Choice probabilities", x_axis, y_axis, marks, summary_caption(scene))


def aspects_figure(scene: Scene[ChoiceSampler, ChoiceState]) -> Figure:
    """Draw a grid of which options have which aspects in the current state, with a bar above for each one's weight."""
    model = scene.algorithm
    ids, draw = features_in_use(model.current(scene.state), model.feature_parameters)
    ownership = draw["ownership"] > 0
    columns = np.arange(len(ids))
    room_for_bars = 0.2 * len(model.options) + 0.6
    weights = weight_shares(draw["weights"])
    tops = -0.6 - 0.6 * room_for_bars * weights / weights.max(initial=0)  # the y axis points down
    names = []
    for aspect, owners in zip(ids, ownership.sum(0), strict=True):
        name = model.aspect_name(aspect)
        is_an_options_own = owners == 1 and name in model.options and not name.isdigit()
        names.append("own" if is_an_options_own else name)
    focused = np.flatnonzero(np.isin(ids, scene.decision.features if scene.decision else ()))
    marks: list[Mark] = [
        Matrix(np.zeros(ownership.shape), hover_values=ownership),
        Matrix(np.where(ownership, ids, np.nan), "ids"),
        *(Shapes(boxes(x - 0.35, -0.6, x + 0.35, tops[x]), edge=False, tone=int(ids[x])) for x in columns),
        Text(columns, tops, [f"{100 * share:.0f}" for share in weights], "above", (1, room_for_bars)),
        Line(*box_outlines(focused - 0.5, -0.5, focused + 0.5, len(ownership) - 0.5), width=2, tone="focus"),
    ]
    x_axis = named_axis("aspect, and its % of the weight" if len(ids) else "no aspects", names)
    y_axis = named_axis("option", model.options, downward=True, before=room_for_bars + 0.3)
    return Figure("Aspects and weights", x_axis, y_axis, marks, scene.caption)


def simulated_choice_figure(scene: Scene[ChoiceSampler, ChoiceState]) -> Figure:
    """Draw one simulated choice among the options on offer, showing each aspect drawn and the options that it drops.

    The simulation uses the current state's aspects and weights, and its seed is the parameter `episode`.
    """
    model = scene.algorithm
    draw = model.current(scene.state)
    rng = np.random.default_rng(model.params.episode)
    rounds = list(eliminate_by_aspects(draw["ownership"] > 0, draw["weights"], model.offered, rng))
    rows = np.flatnonzero(model.offered)
    remaining = [model.offered[rows], *(each.remaining[rows] for each in rounds)]  # at first, and after each round
    marks: list[Mark] = []
    for step, remains in enumerate(remaining):
        previous = max(step - 1, 0)
        kept = np.flatnonzero(remains)
        dropped = np.flatnonzero(remaining[previous] & ~remains)
        entered = np.r_[kept, dropped]
        marks.insert(0, Line(*line_segments(previous, entered, step, entered), tone="faint", width=2))
        marks.append(Points(np.full(len(kept), step), kept, size=8, tone=rounds[previous].aspect if step else "muted"))
        marks.append(Text(np.full(len(dropped), step), dropped, ["×"] * len(dropped), tone="muted"))
    survivors = np.flatnonzero(remaining[-1])
    chosen = rng.choice(survivors, 1)
    label = "chosen by lot" if len(survivors) > 1 else "chosen"
    marks.append(Points(np.array([len(rounds)]), chosen, size=15, hollow=True, tone="focus", label=label))
    x_axis = named_axis("aspect drawn, and its chance", ["on offer", *round_labels(model, rounds)])
    y_axis = named_axis("option", [model.options[row] for row in rows], downward=True)
    return Figure("One choice", x_axis, y_axis, marks, f"{scene.caption}; × is dropped")


def round_labels(model: ChoiceSampler, rounds: list[EliminationRound]) -> list[str]:
    """Label each round of a simulated choice with the aspect drawn and its probability, as in 'aspect 3 (40%)'."""
    names = shortened_distinctly([model.aspect_name(each.aspect) for each in rounds], 11)
    labels = []
    for name, each in zip(names, rounds, strict=True):
        prefix = "aspect " if name.isdigit() else ""
        labels.append(f"{prefix}{name} ({each.probability:.0%})")
    return labels


def offer_figure(scene: Scene[ChoiceSampler, ChoiceState]) -> Figure:
    """Draw a bar for each option's probability of being chosen from the set that the parameter `offer` names."""
    model = scene.algorithm
    rows = np.flatnonzero(model.offered)
    by_set = cached_on_summary(
        scene.summary, "offer", lambda: model.predict_sets(draws_so_far(scene), model.offered[None])
    )
    probabilities = by_set[0, rows]
    x_axis = named_axis("option", [model.options[row] for row in rows])
    y_axis = Axis("probability", (0, 1.08 * probabilities.max()))
    marks = [Bars(np.arange(len(rows)), probabilities, tone="accent")]
    return Figure("Choice from the offer", x_axis, y_axis, marks, summary_caption(scene))


def tree_figure(scene: Scene[LatentAspectsSampler, ChoiceState]) -> Figure:
    """Draw the tree over the options that the user gave, as a dendrogram with its leaves on the left."""
    assert scene.algorithm.tree is not None
    parents, lengths = scene.algorithm.tree
    options = scene.algorithm.options
    root = len(parents)
    depths = np.zeros(root + 1)
    paths: list[list[int]] = [[] for _ in depths]  # for each node, the nodes from below the root down to it
    for node in reversed(range(root)):  # parents come after their children
        depths[node] = depths[parents[node]] + lengths[node]
        paths[node] = [*paths[parents[node]], node]
    leaves = sorted(range(len(options)), key=paths.__getitem__)
    mean_row_of_leaves = [
        np.mean([row for row, leaf in enumerate(leaves) if node == root or node in paths[leaf]])
        for node in range(root + 1)
    ]
    x = 1 - depths
    y = np.array(mean_row_of_leaves)
    vertical = line_segments(x[parents], y[parents], x[parents], y[:-1])
    horizontal = line_segments(x[parents], y[:-1], x[:-1], y[:-1])
    x_axis = Axis("distance from the leaves", (0, 1.04))
    y_axis = named_axis("option", [options[leaf] for leaf in leaves], downward=True)
    return Figure("Tree", x_axis, y_axis, [Line(*vertical, 1.5), Line(*horizontal, 1.5)], "As given")
