"""The category hierarchy's views: its tree, its topics, and what it makes of the test rows."""

from dataclasses import replace

import numpy as np

from cogsim.analysis.partitions import largest
from cogsim.data.table import from_images
from cogsim.engine.protocol import Scene
from cogsim.figures import Axis, Figure, Line, Mark, Matrix, Points, Tone
from cogsim.models import networks, pictures
from cogsim.models.structures.hierarchy import CategoryHierarchy
from cogsim.models.structures.topics import MOST_TOPICS, tallied, word_lists
from cogsim.models.views import count_figure, labelled_bars, listed_axis, summary_caption

MOST_COLUMNS = 30


def tree(scene: Scene) -> Figure:
    """Each category is a row of its weights on the topics, which hangs from its superclass on the right."""
    model: CategoryHierarchy = scene.algorithm
    record, objects = scene.state.record, model.objects
    parents, ids = record.parents - model.count, np.sort(largest(np.bincount(record.assignment), MOST_COLUMNS))
    order, unit = np.argsort(parents, kind="stable"), max(len(ids), 6) / 10
    weights, firsts = record.weights[order][:, ids], np.unique(objects.categories, return_index=True)[1]
    edge, rows = len(ids) - 0.5, np.arange(model.count)
    marks: list[Mark] = [Matrix(weights, limits=(0, weights.max()), row_items=firsts[order], label="weight")]
    for parent in np.unique(parents).tolist():
        own = rows[parents[order] == parent]
        tone: Tone = parent if model.tree else "muted"
        fork = edge + 2 * unit, own.mean()
        x, y = (
            np.ravel([start + 0 * own, end + 0 * own, np.nan * own], "F")
            for start, end in zip((edge, own), fork, strict=True)
        )
        marks += [Line(x, y, 1.5, tone=tone), networks.dots(np.array([fork]), size=7, tone=tone)]
        if model.tree:
            marks[:0] = [Line(np.array([fork[0], edge + 3.5 * unit]), np.array([fork[1], rows.mean()]), tone="muted")]
    x_axis = replace(listed_axis("topic", [str(k + 1) for k in ids]), limits=(-0.5, edge + 3.7 * unit))
    y_axis = listed_axis("category", [objects.names[at] for at in order], True)
    return Figure("Categories in their tree", x_axis, y_axis, marks, scene.caption, names=model.data.row_names)


def topics(scene: Scene) -> Figure:
    model, own = scene.algorithm, scene.state.record.assignment
    tallies, sizes = tallied(model.corpus, own, own.max() + 1), np.bincount(own)
    lists: dict[str, tuple[np.ndarray, Tone]] = {f"topic {k + 1}": (tallies[k], "accent") for k in largest(sizes)}
    if not model.objects.codebook:
        return word_lists(model.corpus, lists, "Topics", scene.caption)
    ids = largest(sizes, 2 * MOST_TOPICS)
    images = from_images(model.objects.codebook.pictures(tallies[ids]))
    figure = pictures.gallery(images, images.values[:, None], [str(k + 1) for k in ids], ["muted"] * len(ids), "topic")
    return replace(
        figure, title="Topics", caption=f"{scene.caption}" + f"; the largest {len(ids)}" * (len(ids) < len(lists))
    )


def together(scene: Scene) -> Figure:
    names, marks = scene.algorithm.objects.names, list[Mark]()
    order = np.argsort(scene.summary["partition"], kind="stable") if scene.summary else np.arange(len(names))
    if scene.summary:
        marks.append(Matrix(scene.summary["coassignment"][np.ix_(order, order)], label="P(same superclass)"))
    axes = (listed_axis("category", [names[at] for at in order], downward) for downward in (False, True))
    return Figure("Sharing a superclass", next(axes), next(axes), marks, summary_caption(scene))


def predictions(scene: Scene) -> Figure:
    objects, marks = scene.algorithm.objects, list[Mark]()
    if scene.summary:
        marks.append(Matrix(np.column_stack(list(scene.summary["predictions"].values())), label="P(category)"))
    known = np.flatnonzero(objects.answers >= 0)
    marks.append(Points(objects.answers[known], known, size=3, tone="alert", label="its label" * bool(len(known))))
    axes = listed_axis("category", objects.names), listed_axis("test row", objects.test.row_names, True)
    return Figure("Test rows", *axes, marks, summary_caption(scene))


def accuracy(scene: Scene) -> Figure:
    found = scene.summary.get("accuracy", {}) if scene.summary else {}
    marks = labelled_bars(np.array(list(found.values())), [f"{name}: {share:.2f}" for name, share in found.items()])
    x, y = Axis("share of test rows right, among their categories", (0, 1)), Axis("", (4.5, -0.5))
    return Figure("Accuracy", x, y, marks, summary_caption(scene))


def count(scene: Scene) -> Figure:
    return count_figure(scene, "superclasses", len(scene.algorithm.parts(scene.state)))
