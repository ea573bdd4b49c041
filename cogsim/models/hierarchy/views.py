"""The category hierarchy's views: its tree, its topics, and what it makes of the test rows."""

from dataclasses import replace

import numpy as np

from cogsim.analysis.partitions import coassignment, indices_of_largest
from cogsim.data.table import from_images
from cogsim.engine.protocol import Scene
from cogsim.errors import plural
from cogsim.figures import Axis, Figure, Line, Mark, Matrix, Points
from cogsim.models.drawing import networks, pictures
from cogsim.models.drawing.shared_views import count_figure, labelled_bars, line_segments, named_axis, summary_caption
from cogsim.models.drawing.strips_and_labels import labels_mark
from cogsim.models.drawing.topics import MAX_TOPICS, WordList, topic_word_counts, word_lists_figure
from cogsim.models.hierarchy.recognition import AMONG_ALL
from cogsim.models.hierarchy.sampler import CategoryHierarchy

MOST_COLUMNS = 30


def tree(scene: Scene) -> Figure:
    """Each category is a row of its weights on the topics, which hangs from its superclass on the right."""
    model: CategoryHierarchy = scene.algorithm
    compiled_state, objects = scene.state.compiled, model.objects
    parents, ids = (
        compiled_state.parents - model.count,
        np.sort(indices_of_largest(np.bincount(compiled_state.assignment), MOST_COLUMNS)),
    )
    order, unit = np.argsort(parents, kind="stable"), max(len(ids), 6) / 10
    weights, firsts = compiled_state.weights[order][:, ids], np.unique(objects.categories, return_index=True)[1]
    edge, rows = len(ids) - 0.5, np.arange(model.count)
    marks: list[Mark] = [Matrix(weights, limits=(0, weights.max()), row_items=firsts[order], label="weight")]
    root, headings = (edge + (4.6 if model.tree else 2) * unit, rows.mean()), []
    for parent in np.unique(parents).tolist() if model.tree else ():
        own = rows[parents[order] == parent]
        fork = edge + 2 * unit, own.mean()
        marks += [
            Line(*line_segments(*fork, *root), tone="muted"),
            Line(*line_segments(edge, own, *fork), 1.5, tone=parent),
            networks.dots_at(np.array([fork]), size=7, tone=parent, hover_texts=[f"superclass {parent + 1}"]),
        ]
        headings = [(fork[0], -0.5, "superclass")]
    marks += [] if model.tree else [Line(*line_segments(edge, rows, *root), tone="muted")]
    marks += [
        networks.dots_at(np.array([root]), size=7, tone="muted"),
        labels_mark(
            [*headings, (root[0], -0.5, "root")], anchor="above", max_size=(3.4 * unit, model.count), tone="muted"
        ),
    ]
    x_axis = replace(named_axis("topic", [str(k + 1) for k in ids]), limits=(-0.5, root[0] + 0.9 * unit))
    y_axis = named_axis("category", [objects.names[at] for at in order], True, 0.09 * model.count)
    return Figure("Categories in their tree", x_axis, y_axis, marks, scene.caption, names=model.data.row_names)


def topics(scene: Scene) -> Figure:
    model, own = scene.algorithm, scene.state.compiled.assignment
    tallies, sizes = topic_word_counts(model.corpus, own, own.max() + 1), np.bincount(own)
    if not model.objects.codebook:
        lists = [
            WordList(f"topic {k + 1}", plural(sizes[k], "use"), tallies[k], "accent")
            for k in indices_of_largest(sizes).tolist()
        ]
        return word_lists_figure(model.corpus, lists, "Topics", scene.caption)
    ids = indices_of_largest(sizes, 2 * MAX_TOPICS)
    images = from_images(model.objects.codebook.pictures(tallies[ids]))
    figure = pictures.gallery(images, images.values[:, None], [str(k + 1) for k in ids], ["muted"] * len(ids), "topic")
    some = f"; the largest {len(ids)}" * bool(len(ids) < np.count_nonzero(sizes))
    return replace(figure, title="Topics", caption=scene.caption + some)


def awaited(title: str, scene: Scene) -> Figure:
    return replace(
        pictures.message_figure("Sweep or Play, to score the test rows."), title=title, caption=summary_caption(scene)
    )


def together(scene: Scene) -> Figure:
    model: CategoryHierarchy = scene.algorithm
    if scene.summary:
        shared, partition = scene.summary["coassignment"], scene.summary["partition"]
    else:
        shared = coassignment((partition := scene.state.compiled.parents)[None])
    order = np.argsort(partition, kind="stable")
    names, cells = [model.objects.names[at] for at in order], shared[np.ix_(order, order)]
    axes = named_axis("category", names), named_axis("category", names, downward=True)
    return Figure("Sharing a superclass", *axes, [Matrix(cells, label="P(same superclass)")], summary_caption(scene))


def predictions(scene: Scene) -> Figure:
    if not scene.summary:
        return awaited("Test rows", scene)
    objects = scene.algorithm.objects
    known = np.flatnonzero(objects.answers >= 0)
    marks = [
        Matrix(np.column_stack(list(scene.summary["predictions"].values())), label="P(category)"),
        Points(objects.answers[known], known, size=3, tone="alert", label="the right answer" * bool(len(known))),
    ]
    axes = named_axis("category", objects.names), named_axis("test row", objects.test.row_names, True)
    return Figure("Test rows", *axes, marks, summary_caption(scene))


def accuracy(scene: Scene) -> Figure:
    if not scene.summary:
        return awaited("Accuracy", scene)
    if not (found := scene.summary.get("accuracy")):
        return replace(pictures.message_figure("No test row has a known category."), title="Accuracy")
    objects = scene.algorithm.objects
    among = f"among the {len(objects.offered)} tested"
    names = [name if name == AMONG_ALL else f"{name}, {among}" for name in found]
    texts = [f"{name}: {share:.2f}" for name, share in zip(names, found.values(), strict=True)]
    axes = Axis("share of test rows put in the right category", (0, 1)), Axis("", (len(found) - 0.5, -0.5))
    return Figure("Accuracy", *axes, labelled_bars(np.array(list(found.values())), texts), summary_caption(scene))


def count(scene: Scene) -> Figure:
    return count_figure(scene, "superclasses", len(scene.algorithm.component_ids(scene.state)))
