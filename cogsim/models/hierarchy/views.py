"""The category hierarchy's views: its tree, its topics, and how it classifies the test rows."""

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
from cogsim.models.hierarchy.recognition import AMONG_ALL_CATEGORIES
from cogsim.models.hierarchy.sampler import CategoryHierarchySampler, ChainState

HierarchyScene = Scene[CategoryHierarchySampler, ChainState]

MAX_TOPIC_COLUMNS = 30  # topics in the view of the tree; the largest are drawn


def tree(scene: HierarchyScene) -> Figure:
    """Draw each category as a row of its weights on the topics, joined on the right to its superclass and the root."""
    algorithm = scene.algorithm
    objects = algorithm.objects
    compiled_state = scene.state.compiled
    superclasses = compiled_state.parents - algorithm.category_count
    order = np.argsort(superclasses, kind="stable")
    shown_topics = np.sort(indices_of_largest(np.bincount(compiled_state.assignment), MAX_TOPIC_COLUMNS))
    weights = compiled_state.weights[order][:, shown_topics]
    first_objects = np.unique(objects.categories, return_index=True)[1]
    marks: list[Mark] = [Matrix(weights, limits=(0, weights.max()), row_items=first_objects[order], label="weight")]

    rows = np.arange(algorithm.category_count)
    matrix_right = len(shown_topics) - 0.5
    unit = max(len(shown_topics), 6) / 10  # of horizontal distance in the tree
    headings = []
    if algorithm.has_superclasses:
        root = matrix_right + 4.6 * unit, rows.mean()
        superclass_x = matrix_right + 2 * unit
        headings.append((superclass_x, -0.5, "superclass"))
        for superclass in np.unique(superclasses).tolist():
            its_rows = rows[superclasses[order] == superclass]
            node = superclass_x, its_rows.mean()
            hover_text = f"superclass {superclass + 1}"
            marks += [
                Line(*line_segments(*node, *root), tone="muted"),
                Line(*line_segments(matrix_right, its_rows, *node), 1.5, tone=superclass),
                networks.dots_at(np.array([node]), size=7, tone=superclass, hover_texts=[hover_text]),
            ]
    else:
        root = matrix_right + 2 * unit, rows.mean()
        marks.append(Line(*line_segments(matrix_right, rows, *root), tone="muted"))
    headings.append((root[0], -0.5, "root"))
    marks.append(networks.dots_at(np.array([root]), size=7, tone="muted"))
    marks.append(labels_mark(headings, anchor="above", max_size=(3.4 * unit, algorithm.category_count), tone="muted"))

    x_axis = replace(named_axis("topic", [str(k + 1) for k in shown_topics]), limits=(-0.5, root[0] + 0.9 * unit))
    y_axis = named_axis(
        "category", [objects.names[category] for category in order], True, 0.09 * algorithm.category_count
    )
    return Figure("Categories in their tree", x_axis, y_axis, marks, scene.caption, names=algorithm.data.row_names)


def topics(scene: HierarchyScene) -> Figure:
    """Draw the largest topics of the current state, as lists of their commonest parts or, for images, as pictures."""
    corpus = scene.algorithm.corpus
    codebook = scene.algorithm.objects.codebook
    token_topics = scene.state.compiled.assignment
    part_counts = topic_word_counts(corpus, token_topics, token_topics.max() + 1)
    sizes = np.bincount(token_topics)
    if not codebook:
        lists = [
            WordList(f"topic {k + 1}", plural(sizes[k], "use"), part_counts[k], "accent")
            for k in indices_of_largest(sizes).tolist()
        ]
        return word_lists_figure(corpus, lists, "Topics", scene.caption)
    ids = indices_of_largest(sizes, 2 * MAX_TOPICS)
    images = from_images(codebook.pictures(part_counts[ids]))
    figure = pictures.gallery(images, images.values[:, None], [str(k + 1) for k in ids], ["muted"] * len(ids), "topic")
    caption = scene.caption
    if len(ids) < np.count_nonzero(sizes):
        caption += f"; the largest {len(ids)}"
    return replace(figure, title="Topics", caption=caption)


def no_results_figure(title: str, scene: HierarchyScene) -> Figure:
    """Return the message that stands in for a view of the test rows until the run has results."""
    message = pictures.message_figure("Sweep or Play, to score the test rows.")
    return replace(message, title=title, caption=summary_caption(scene))


def superclass_coassignment(scene: HierarchyScene) -> Figure:
    """Draw the posterior probability that each pair of categories is in the same superclass."""
    if scene.summary:
        partition = scene.summary["partition"]
        same_superclass = scene.summary["coassignment"]
    else:
        partition = scene.state.compiled.parents
        same_superclass = coassignment(partition[None])
    order = np.argsort(partition, kind="stable")
    names = [scene.algorithm.objects.names[category] for category in order]
    matrix = Matrix(same_superclass[np.ix_(order, order)], label="P(same superclass)")
    axes = named_axis("category", names), named_axis("category", names, downward=True)
    return Figure("Sharing a superclass", *axes, [matrix], summary_caption(scene))


def predictions(scene: HierarchyScene) -> Figure:
    """Draw the probability of each category for each test row, with a dot on its true category if that is known."""
    if not scene.summary:
        return no_results_figure("Test rows", scene)
    objects = scene.algorithm.objects
    known = np.flatnonzero(objects.test_categories >= 0)
    marks = [
        Matrix(np.column_stack(list(scene.summary["predictions"].values())), label="P(category)"),
        Points(
            objects.test_categories[known], known, size=3, tone="alert", label="the right answer" if len(known) else ""
        ),
    ]
    assert objects.test is not None
    axes = named_axis("category", objects.names), named_axis("test row", objects.test.row_names, True)
    return Figure("Test rows", *axes, marks, summary_caption(scene))


def accuracy(scene: HierarchyScene) -> Figure:
    """Draw a bar for the share of test rows that the model classifies correctly, and one for each baseline."""
    if not scene.summary:
        return no_results_figure("Accuracy", scene)
    by_method = scene.summary.get("accuracy")
    if not by_method:
        return replace(pictures.message_figure("No test row has a known category."), title="Accuracy")
    among_tested = f"among the {len(scene.algorithm.objects.tested_categories)} tested"
    names = [method if method == AMONG_ALL_CATEGORIES else f"{method}, {among_tested}" for method in by_method]
    texts = [f"{name}: {share:.2f}" for name, share in zip(names, by_method.values(), strict=True)]
    axes = Axis("share of test rows put in the right category", (0, 1)), Axis("", (len(by_method) - 0.5, -0.5))
    return Figure("Accuracy", *axes, labelled_bars(np.array(list(by_method.values())), texts), summary_caption(scene))


def number_of_superclasses(scene: HierarchyScene) -> Figure:
    """Draw the posterior distribution of the number of superclasses."""
    return count_figure(scene, "superclasses", len(scene.algorithm.component_ids(scene.state)))
