"""Views of choices, and of the aspects behind them."""

import numpy as np

from cogsim.engine.protocol import Scene
from cogsim.engine.series import Arrays
from cogsim.engine.summary import cached_on_summary
from cogsim.figures import Axis, Bars, Figure, Line, Mark, Matrix, Points, Shapes, Text
from cogsim.figures.marks import boxes
from cogsim.figures.short_names import shortened_distinctly
from cogsim.models.choice import elimination
from cogsim.models.choice.samplers import ChoiceSampler, shares
from cogsim.models.drawing.shared_views import box_outlines, line_segments, named_axis, reference_line, summary_caption
from cogsim.models.features.draws import in_use
from cogsim.parts.feature_likelihoods import alone


def as_draws(scene: Scene) -> Arrays:
    """The posterior's, or until there is one the current sample."""
    if scene.summary:
        return scene.summary.sample.all_pooled()
    return alone(scene.algorithm.current(scene.state))


def predicted(scene: Scene) -> np.ndarray:
    found = scene.summary["choice_probabilities"] if scene.summary else scene.algorithm.chances(as_draws(scene))
    return np.asarray(found)


def wilson_interval(share: np.ndarray, trials: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """At 95%. Unlike share ± 1.96 standard errors, it has a width at 0 and 1, and stays between them."""
    extra = 1.959964**2
    centre, reach = trials * share + extra / 2, np.sqrt(extra * (trials * share * (1 - share) + extra / 4))
    return (centre - reach) / (trials + extra), (centre + reach) / (trials + extra)


def fit(scene: Scene) -> Figure:
    """Each pair once, turned so that the likelier option comes first."""
    model: ChoiceSampler = scene.algorithm
    chances, trials = predicted(scene), model.wins + model.wins.T
    first, second = np.nonzero(np.triu(trials))
    first, second = np.where(model.wins[first, second] >= model.wins[second, first], [first, second], [second, first])
    seen, ours = model.wins[first, second] / trials[first, second], chances[first, second]
    lower, upper = wilson_interval(seen, trials[first, second])
    pairs = zip(first, second, seen, strict=True)
    about = [f"{model.options[a]} over {model.options[b]}: observed share {share:.4g}" for a, b, share in pairs]
    marks: list[Mark] = [
        reference_line((0, 1), (0, 1), label="a perfect fit"),
        Line(*line_segments(ours, lower, ours, upper), tone="faint"),
        Points(ours, seen, None, first, 5.5, hover_texts=about, tone="accent", label="a pair, with its 95% interval"),
        Points(ours, seen, None, second, 5.5, tone="accent"),  # so that selecting either option rings the pair
    ]
    with np.errstate(divide="ignore"):
        caption = f"{summary_caption(scene)}; G² {elimination.deviance(model.wins, chances):.1f}"
    limits = (np.r_[ours, lower].min(initial=0.48) - 0.03, 1.03)
    x, y = Axis("predicted share", limits), Axis("observed share", limits)
    return Figure("Observed against predicted", x, y, marks, caption, names=model.options)


def table(scene: Scene) -> Figure:
    options = scene.algorithm.options
    x, y = named_axis("option passed over", options), named_axis("option chosen", options, downward=True)
    marks = [Matrix(predicted(scene), "signed", label="probability")]
    return Figure("Choice probabilities", x, y, marks, summary_caption(scene))


def aspects(scene: Scene) -> Figure:
    """Who has each aspect, under a bar for its weight."""
    model: ChoiceSampler = scene.algorithm
    ids, draw = in_use(model.current(scene.state), model.marks)
    z, at, room = draw["ownership"] > 0, np.arange(len(ids)), 0.2 * len(model.options) + 0.6
    weights = shares(draw["weights"])
    tops = -0.6 - 0.6 * room * weights / weights.max(initial=0)
    names = [
        "own" if name in model.options and alone and not name.isdigit() else name
        for name, alone in zip(map(model.aspect_name, ids), z.sum(0) == 1, strict=True)
    ]
    here = np.flatnonzero(np.isin(ids, scene.decision.features if scene.decision else ()))
    marks: list[Mark] = [
        Matrix(np.zeros(z.shape), hover_values=z),
        Matrix(np.where(z, ids, np.nan), "ids"),
        *(Shapes(boxes(x - 0.35, -0.6, x + 0.35, tops[x]), edge=False, tone=int(ids[x])) for x in at),
        Text(at, tops, [f"{100 * share:.0f}" for share in weights], "above", (1, room)),
        Line(*box_outlines(here - 0.5, -0.5, here + 0.5, len(z) - 0.5), width=2, tone="focus"),
    ]
    x = named_axis("aspect, and its % of the weight" if len(ids) else "no aspects", names)
    y = named_axis("option", model.options, downward=True, before=room + 0.3)
    return Figure("Aspects and weights", x, y, marks, scene.caption)


def episode(scene: Scene) -> Figure:
    model: ChoiceSampler = scene.algorithm
    draw, rng = model.current(scene.state), np.random.default_rng(model.params.episode)
    rounds = list(elimination.play_out(draw["ownership"] > 0, draw["weights"], model.offered, rng))
    rows, lefts = np.flatnonzero(model.offered), [model.offered, *(each.left for each in rounds)]
    marks: list[Mark] = []
    for step, left in enumerate(lefts):
        kept, dropped = np.flatnonzero(left[rows]), np.flatnonzero((lefts[max(step - 1, 0)] & ~left)[rows])
        alive, tone = np.r_[kept, dropped], rounds[step - 1].aspect if step else None
        marks.insert(0, Line(*line_segments(max(step - 1, 0), alive, step, alive), tone="faint", width=2))
        marks.append(Points(np.full(len(kept), step), kept, size=8, tone="muted" if tone is None else tone))
        marks.append(Text(np.full(len(dropped), step), dropped, ["×"] * len(dropped), tone="muted"))
    last = np.flatnonzero(lefts[-1][rows])
    chosen, how = rng.choice(last, 1), "chosen by lot" if len(last) > 1 else "chosen"
    marks.append(Points(np.array([len(rounds)]), chosen, size=15, hollow=True, tone="focus", label=how))
    aspects = shortened_distinctly([model.aspect_name(each.aspect) for each in rounds], 11)
    named = zip(aspects, [each.chance for each in rounds], strict=True)
    names = [f"{'aspect ' * name.isdigit()}{name} ({chance:.0%})" for name, chance in named]
    x_axis = named_axis("aspect drawn, and its chance", ["on offer", *names])
    y_axis = named_axis("option", [model.options[row] for row in rows], downward=True)
    return Figure("One choice", x_axis, y_axis, marks, f"{scene.caption}; × is dropped")


def from_the_offer(scene: Scene) -> Figure:
    model: ChoiceSampler = scene.algorithm
    rows = np.flatnonzero(model.offered)
    chances = cached_on_summary(scene.summary, "offer", lambda: model.from_sets(as_draws(scene), model.offered[None]))[
        0, rows
    ]
    x, y = named_axis("option", [model.options[row] for row in rows]), Axis("probability", (0, 1.08 * chances.max()))
    return Figure(
        "Choice from the offer", x, y, [Bars(np.arange(len(rows)), chances, tone="accent")], summary_caption(scene)
    )


def tree(scene: Scene) -> Figure:
    (parents, lengths), options = scene.algorithm.tree, scene.algorithm.options
    depths, paths = np.zeros(len(parents) + 1), [list[int]()] * (len(parents) + 1)
    for node in reversed(range(len(parents))):
        depths[node], paths[node] = depths[parents[node]] + lengths[node], [*paths[parents[node]], node]
    order = sorted(range(len(options)), key=paths.__getitem__)
    places = [
        np.mean([at for at, leaf in enumerate(order) if node in (*paths[leaf], len(parents))])
        for node in range(len(depths))
    ]
    x, y = 1 - depths, np.array(places)
    stems, branches = (
        line_segments(x[parents], y[parents], x[parents], y[:-1]),
        line_segments(x[parents], y[:-1], x[:-1], y[:-1]),
    )
    names = named_axis("option", [options[leaf] for leaf in order], downward=True)
    marks = [Line(*stems, 1.5), Line(*branches, 1.5)]
    return Figure("Tree", Axis("distance from the leaves", (0, 1.04)), names, marks, "As given")
